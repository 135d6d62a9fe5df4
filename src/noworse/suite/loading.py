"""From a suite file to its settings and its cases."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from noworse.errors import InputError
from noworse.files.tables import read_table
from noworse.files.text import display
from noworse.files.yaml_file import Document, KeyPath, read_yaml
from noworse.records.cases import GIVEN, LABEL, CaseSet, Metric
from noworse.records.places import Place, Side
from noworse.records.settings import Gate
from noworse.records.tables import Table, column_key
from noworse.records.tools import TOOL
from noworse.records.wording import listed, quoted, suggestion
from noworse.suite.cases import load_cases, refuse_absent_gold
from noworse.suite.columns import ALL_USUAL_NAMES, choose, first_usual, usual_columns
from noworse.suite.config import TYPED_KEYS, SuiteConfig
from noworse.suite.slices import gate_columns
from noworse.suite.validation import validated

SUITE_NAME = "noworse.yaml"
SCORERS = (LABEL, TOOL, "contains", "not_contains", "regex", "number", "json_schema", "python")
_TAKE_AN_ARGUMENT = ("number", "json_schema", "python")


@dataclass(frozen=True)
class Suite:
    path: Path
    document: Document
    config: SuiteConfig
    place: Place

    def at(self, key: Sequence[str | int]) -> str:
        return _place(self.document, key)

    def file(self, written: str, key: KeyPath) -> Path:
        if "\n" in written or len(written) > 250 or not self.place.path(written).exists():
            near = suggestion(written, [file.name for file in self.place.folder.iterdir()])
            inline = " For the prompt itself, write `{text: ...}`." if key[-1] == "prompt" else ""
            raise InputError(
                f"{self.at(key)}: there is no file {quoted(written)} beside the "
                f"suite.{near or inline}"
            )
        if self.place.is_ignored(written):
            raise InputError(
                f"{self.at(key)}: git ignores {quoted(written)}, so it has no earlier version. "
                f"Commit it."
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
    config = validated(SuiteConfig, document.value or {}, lambda key: _place(document, key))
    return Suite(path, document, config, place)


def _place(document: Document, key: Sequence[str | int]) -> str:
    names = ".".join(part for part in key if isinstance(part, str) and "[" not in part)
    return f"{document.at(key)}, {names}" if names else document.at(key)


def read_cases(suite: Suite, gate: Gate, table: Table | None = None) -> CaseSet:
    """From the suite's own file, unless another `table` is given."""
    cases = _as_cases(suite, gate, table or read_set_file(suite, gate))
    refuse_absent_gold(cases)
    return cases


def read_questions(suite: Suite) -> CaseSet:
    """The cases, whose gold columns need not exist yet."""
    table = read_set_file(suite, suite.config)
    wanted = suite.config.expect or ([] if usual_columns(table, "gold") else ["gold"])
    blanks = [pl.lit("").alias(name) for name in wanted if not table.find(name)]
    return _as_cases(suite, suite.config, replace(table, frame=table.frame.with_columns(blanks)))


def read_set_file(suite: Suite, gate: Gate, path: Path | None = None) -> Table:
    config = suite.config
    named = [*(config.expect or ()), *filter(None, [config.id]), *gate_columns(gate)]
    return read_table(
        path or suite.file(config.cases, ("cases",)), expected=[*ALL_USUAL_NAMES, *named]
    )


def _as_cases(suite: Suite, gate: Gate, table: Table) -> CaseSet:
    config = suite.config
    metrics = _metrics(suite, table)
    text_column = first_usual(table, "text")
    return load_cases(
        table,
        id_column=table.require(config.id, "for `id`")
        if config.id
        else choose(table, "id", None, "id:"),
        text_column=None if text_column in [metric.column for metric in metrics] else text_column,
        metrics=metrics,
        exact=gate.exact,
    )


def _metrics(suite: Suite, table: Table) -> list[Metric]:
    expect = suite.config.expect
    if expect is None:
        column = choose(table, "gold", None, "expect:")
        arms = [suite.config.baseline, *filter(None, (suite.config.candidates or {}).values())]
        if not column and not any(arm.model for arm in arms):
            return [Metric("score", GIVEN, None)]
        if not column:
            raise InputError(
                f"{suite.document.name} does not say which column of {table.name} holds the right "
                f"answers. Add `expect: COLUMN`. {table.column_list()}"
            )
        expect = {column: LABEL}
    names_scorers = isinstance(suite.document.value.get("expect"), dict)
    if suite.config.baseline.tools and len(expect) == 1 and not names_scorers:
        expect = dict.fromkeys(expect, TOOL)
    metrics = [_metric(suite, table, name, scorer) for name, scorer in expect.items()]
    if sum(metric.scorer == TOOL for metric in metrics) > 1:
        raise InputError(
            f"{suite.at(('expect',))}: only one column can have the scorer `tool`. List the "
            f"acceptable tools in it."
        )
    return list({metric.name: metric for metric in metrics}.values())


def _metric(suite: Suite, table: Table, name: str, scorer: str) -> Metric:
    kind, _, argument = (part.strip() for part in scorer.partition(":"))
    kind = column_key(kind)
    if kind not in SCORERS or (argument and kind not in _TAKE_AN_ARGUMENT):
        raise InputError(
            f"{suite.at(('expect', name))}: there is no scorer {quoted(scorer)}."
            f"{suggestion(kind, SCORERS)} Choose {listed(SCORERS, most=20, last='or')}."
        )
    needs_no_gold = kind in ("python", "json_schema") and argument
    # A misspelt gold column would be left among the inputs, for an arm to read.
    if needs_no_gold and not table.find(name) and not suggestion(name, table.columns):
        return Metric(name, kind, None, argument)
    column = table.require(name, "for `expect`")
    return Metric(column, kind, column, argument)
