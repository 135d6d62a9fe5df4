"""Finding and reading a suite file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from noworse.errors import InputError
from noworse.files.text import display
from noworse.files.yaml_file import Document, KeyPath, read_yaml
from noworse.records.places import Place, Side
from noworse.records.tables import Table
from noworse.records.wording import quoted, suggestion
from noworse.suite.config import TYPED_KEYS, SuiteConfig
from noworse.suite.validation import validated

SUITE_NAME = "noworse.yaml"


@dataclass(frozen=True)
class Suite:
    path: Path
    document: Document
    config: SuiteConfig
    place: Place
    table: Table | None = None
    """The cases, if they were given as rows or a frame."""

    def at(self, key: Sequence[str | int]) -> str:
        return key_position(self.document, key)

    def file(self, written: str, key: KeyPath) -> Path:
        if "\n" in written or len(written) > 250 or not self.place.path(written).exists():
            near = suggestion(written, [file.name for file in self.place.folder.iterdir()])
            is_text = key[-1] == "prompt" or key[:2] == ("judge", "rubrics")
            inline = (
                f" For the {'prompt' if key[-1] == 'prompt' else 'rubric'} itself, write "
                f"`{{text: ...}}`." * is_text
            )
            folder = "beside the suite" if self.path.exists() else "in the working folder"
            raise InputError(
                f"{self.at(key)}: there is no file {quoted(written)} {folder}.{near or inline}"
            )
        if self.place.is_ignored(written):
            raise InputError(
                f"{self.at(key)}: git ignores {quoted(written)}, so it has no earlier version. "
                "Commit it."
            )
        return self.place.path(written)


def find_suite(path: Path) -> Path:
    path = path.absolute() / SUITE_NAME if path.is_dir() else path.absolute()
    if not path.exists():
        raise InputError(
            f"There is no suite at {display(path)}. Name its file or folder, "
            "or write one with `noworse init`."
        )
    return path


def read_suite(path: Path, side: Side | None = None) -> Suite:
    """`path` is in the working tree, whichever side's version is read."""
    place = Place(path.parent.resolve() if side else path.parent, side)
    path = place.path(path.name)
    document = read_yaml(path, typed_keys=TYPED_KEYS)
    config = validated(SuiteConfig, document.value or {}, lambda key: key_position(document, key))
    return Suite(path, document, config, place)


def key_position(document: Document, key: Sequence[str | int]) -> str:
    names = ".".join(part for part in key if isinstance(part, str) and "[" not in part)
    return f"{document.at(key)}, {names}" if names else document.at(key)
