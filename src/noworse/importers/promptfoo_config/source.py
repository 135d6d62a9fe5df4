"""A configuration with the files that it names, and what of it could not be taken."""

import glob
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from noworse.errors import InputError
from noworse.files.text import MOST_NESTING, bounded_lines, display, opening, read_small_file
from noworse.files.values import as_text
from noworse.files.yaml_file import Document, KeyPath, read_yaml
from noworse.records.wording import quoted

FILE = "file://"
DATA_ENDINGS = (".yaml", ".yml", ".json", ".jsonl")
_CODE_ENDINGS = (".py", ".js", ".cjs", ".mjs", ".ts", ".cts", ".mts", ".rb", ".go", ".sh")


class NoCounterpartError(Exception):
    """Its message names the thing, as in `a prompt that a program writes`."""


@dataclass(frozen=True)
class Item:
    """A value, and where it was written."""

    document: Document
    key: KeyPath
    value: Any

    @property
    def where(self) -> str:
        return self.document.at(self.key)

    def fields(self) -> dict[str, "Item"]:
        if not isinstance(self.value, dict | None):
            raise InputError(
                f"{self.where}: {quoted(as_text(self.value))} stands where promptfoo takes keys "
                "with values. Mend it."
            )
        filled = {key: own for key, own in (self.value or {}).items() if own is not None}
        return {key: self._inner(key, own) for key, own in filled.items()}

    def get(self, key: str) -> "Item":
        return self.fields().get(key) or Item(self.document, self.key, None)

    def each(self) -> list["Item"]:
        """A single value is a list of one."""
        if isinstance(self.value, list):
            return [self._inner(index, own) for index, own in enumerate(self.value)]
        return [] if self.value is None else [self]

    def _inner(self, key: str | int, value: Any) -> "Item":
        return Item(self.document, (*self.key, key), value)


@dataclass
class Source:
    path: Path
    gaps: dict[str, list[str]] = field(default_factory=dict)
    """What was left out, each with its places."""

    def leave_out(self, what: str, where: str) -> None:
        self.gaps.setdefault(what, []).append(where)

    def leave_out_keys(self, item: Item, known: Sequence[str], kind: str) -> None:
        for key, own in item.fields().items():
            if key not in known:
                self.leave_out(f"{kind} `{key}`", own.where)

    @contextmanager
    def listing_gaps(self, where: str) -> Iterator[None]:
        try:
            yield
        except NoCounterpartError as error:
            self.leave_out(str(error), where)

    def files(self, item: Item, kind: str) -> list[Path]:
        """Those that a `file://` name or pattern means. `kind` is what they hold, as `tests`."""
        name = str(item.value).removeprefix(FILE)
        if "://" in name:
            raise NoCounterpartError(f"{kind} from an address")
        if name.endswith(_CODE_ENDINGS) or name.rpartition(":")[0].endswith(_CODE_ENDINGS):
            raise NoCounterpartError(f"{kind} from a program")
        home = self.path.parent
        if (home / name).is_file():
            return [home / name]
        found = (home / own for own in glob.glob(name, root_dir=home, recursive=True))  # noqa: PTH207
        if not (paths := sorted(path for path in found if path.is_file())):
            raise InputError(
                f"{item.where}: there is no file {quoted(name, 200)} in {display(home)}. Run the "
                "import on the configuration where it lies among its files."
            )
        return paths

    def expanded(self, item: Item, kind: str) -> list[Item]:
        """The items of a list, with those of the files that it names in their place."""
        items = []
        for own in item.each():
            if is_file(own.value):
                items += [one for path in self.files(own, kind) for one in read_data(path).each()]
            else:
                items.append(own)
        return items

    def content(self, item: Item, kind: str) -> Any:
        """The value itself, or the data or text of the file that it names."""
        if not is_file(item.value):
            return item.value
        path, *others = self.files(item, kind)
        if others:
            raise NoCounterpartError(f"{kind} from several files")
        is_data = path.suffix.lower() in DATA_ENDINGS
        return read_data(path).value if is_data else read_small_file(path).strip()


def is_file(value: Any) -> bool:
    return isinstance(value, str) and value.startswith(FILE)


def read_data(path: Path) -> Item:
    document = _json_lines(path) if path.suffix.lower() == ".jsonl" else read_yaml(path, typed=True)
    return Item(document, (), _with_references(document.value, document, ()))


def _json_lines(path: Path) -> Document:
    document = Document(display(path), [])
    with opening(path):
        for number, line in enumerate(bounded_lines(path), 1):
            if not line.strip():
                continue
            document.lines[(len(document.value),)] = number
            try:
                document.value.append(msgspec.json.decode(line))
            except (msgspec.DecodeError, RecursionError):
                raise InputError(f"{document.name}, line {number} is not JSON. Mend it.") from None
    return document


def _with_references(value: Any, document: Document, key: KeyPath) -> Any:
    """`$ref: "#/assertionTemplates/x"` is replaced. A JSON Schema keeps its own references."""
    if len(key) > MOST_NESTING:
        raise InputError(f"{document.at(key)} refers to itself, or is nested too deep. Flatten it.")
    if isinstance(value, list):
        return [_with_references(own, document, (*key, n)) for n, own in enumerate(value)]
    if not isinstance(value, dict):
        return value
    if (target := _target(value.get("$ref"), document.value)) is not None:
        others = {name: own for name, own in value.items() if name != "$ref"}
        merged = target | others if isinstance(target, dict) else target
        return _with_references(merged, document, (*key, "$ref"))
    return {name: _with_references(own, document, (*key, name)) for name, own in value.items()}


def _target(reference: Any, root: Any) -> Any:
    if not isinstance(reference, str) or not reference.startswith("#/"):
        return None
    for step in reference.split("/")[1:]:
        if isinstance(root, list):
            root = {str(index): own for index, own in enumerate(root)}
        root = root.get(step) if isinstance(root, dict) else None
    return root
