"""`import` of a promptfoo configuration."""

from collections.abc import Iterator
from pathlib import Path
from textwrap import fill
from typing import Any

from ruamel.yaml.scalarstring import LiteralScalarString

from noworse.commands.importing.result import Imported, Skipped
from noworse.commands.importing.writing import Content, json_lines, write_suite
from noworse.files.text import display
from noworse.importers.promptfoo_config.suite import CASES_FILE, Converted, convert
from noworse.importers.promptfoo_config.writer import BY_PEOPLE, NOT_IMPORTED, OWN_PROVIDER
from noworse.records.notices import Notice, note, warning
from noworse.records.wording import counted, listed, quoted
from noworse.suite.suite_file import SUITE_NAME

_LIST_NAME = "not-imported.txt"
_MOST_PLACES = 3
_HOLD = (
    f"The metric {NOT_IMPORTED} keeps any change from shipping until people have graded it with "
    "`noworse review`. To do without it, delete its line under `expect`."
)


def is_promptfoo_config(path: Path) -> bool:
    """No log is YAML."""
    ending = path.suffix.lower()
    return ending in (".yaml", ".yml") or (ending == ".json" and "promptfooconfig" in path.name)


def import_promptfoo(path: Path, folder: Path) -> Imported:
    found = convert(path)
    places = {what: list(dict.fromkeys(own)) for what, own in found.gaps.items()}
    files: dict[str, Content] = {CASES_FILE: json_lines(found.rows)}
    files |= {name: text.encode() for name, text in found.files.items()}
    comment = f"Imported from {path.name}."
    if places:
        lines = (f"{where}: {what}\n" for what, own in places.items() for where in own)
        files[_LIST_NAME] = "".join(lines).encode()
        comment += f" Not all of it is here: see {_LIST_NAME}."
    if NOT_IMPORTED in (found.suite["expect"] or ()):
        comment += "\n" + fill(_HOLD, 90)
    is_alone = list(found.suite["candidates"]) == ["edited"]
    return Imported(
        sources=["a promptfoo configuration"],
        folder=display(folder),
        files=write_suite(folder, _in_blocks(found.suite), files, comment=comment),
        cases=len(found.rows),
        skipped=[
            Skipped(reason=what, count=len(own), places=own[:_MOST_PLACES])
            for what, own in places.items()
        ],
        edit=SUITE_NAME if is_alone else None,
        notices=list(_notices(found)),
    )


def _in_blocks(value: Any) -> Any:
    """A prompt of several lines is written as such, for editing."""
    if isinstance(value, dict):
        return {key: _in_blocks(own) for key, own in value.items()}
    is_block = isinstance(value, str) and "\n" in value and value.replace("\n", "").isprintable()
    return LiteralScalarString(value) if is_block and not value[0].isspace() else value


def _notices(found: Converted) -> Iterator[Notice]:
    if held := sum(bool(row.get(NOT_IMPORTED)) for row in found.rows):
        yield warning(
            "assertions_not_imported",
            f"The suite checks less than promptfoo did, on {counted(held, 'case')}. {_HOLD}",
        )
    if BY_PEOPLE in (found.suite["expect"] or ()):
        yield warning(
            "no_assertions",
            "No test has an assertion, so people grade the answers with `noworse review`. To "
            "score them otherwise, change `expect`.",
        )
    if judge := found.suite.get("judge"):
        yield note(
            "judge_chosen",
            f"{judge['model']} grades the rubrics. Change `judge.model` for another, and check it "
            "against people with `noworse review`.",
        )
    if "similar" in found.scorers:
        yield warning(
            "other_embeddings",
            "`similar` uses a local encoder, whose similarities differ from those of promptfoo's "
            "embedding model. Check each `at_least` against some answers.",
        )
    if OWN_PROVIDER in found.files:
        yield warning(
            "no_provider",
            f"No provider could be imported. Call your system in {OWN_PROVIDER}, or name a "
            f"`model` in {SUITE_NAME}.",
        )
    else:
        yield note(
            "default_params",
            "Only the `params` in the suite are sent. promptfoo adds defaults of its own for many "
            "models, such as `temperature: 0`.",
        )
    if found.filled_in:
        yield note(
            "prompt_filled_in",
            f"{listed(map(quoted, found.filled_in))}: written out for each case in {CASES_FILE}, "
            "since an arm's template could not give the same request.",
        )
    yield note(
        "baseline_chosen",
        f"{found.suite['baseline']['name']} is the baseline, as the first prompt and provider.",
    )
