"""promptfoo's tests as cases: their variables, and their assertions as checks."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from noworse.errors import InputError
from noworse.files.tables import read_table
from noworse.files.text import read_small_file
from noworse.files.values import as_text
from noworse.files.yaml_file import Document
from noworse.importers.promptfoo_config.assertions import (
    COUNTERPARTS,
    RUBRIC,
    Entry,
    assertion_in_cell,
    entries_for,
    text_of,
)
from noworse.importers.promptfoo_config.nunjucks import filled, variables_of
from noworse.importers.promptfoo_config.source import (
    DATA_ENDINGS,
    Item,
    NoCounterpartError,
    Source,
    is_file,
    read_data,
)
from noworse.records.wording import counted

_MOST_COMBINATIONS = 100_000
_TEST_KEYS = ("description", "vars", "assert", "metadata", "options", "threshold")
_OPTIONS = ("disableVarExpansion", "disableDefaultAsserts")
# Only graders read these.
_FOR_GRADING = ("provider", "rubricPrompt", "factuality", "__config")
_ASSERTION_KEYS = ("type", "value", "metric", "weight", "threshold")
_MEDIA = re.compile(r"\.(pdf|png|jpe?g|gif|webp|bmp|svg|wav|mp3|m4a|ogg|flac|mp4|mov|webm)$", re.I)
_SPECIAL_COLUMNS = ("__expected", "__expected1", "__expected2", "__description")


@dataclass(kw_only=True)
class ImportedCase:
    id: str
    description: str
    variables: dict[str, Any]
    metadata: dict[str, Any]
    checks: dict[str, list[Entry]] = field(default_factory=dict)
    rubrics: dict[str, list[str]] = field(default_factory=dict)
    """Both by the name of their metric."""
    lost: list[str] = field(default_factory=list)
    """The assertions that no scorer checks, in words."""


def default_test(source: Source, config: Item) -> Item:
    defaults = source.expanded(config.get("defaultTest"), "tests")
    return defaults[0] if defaults else config.get("defaultTest")


def read_cases(source: Source, config: Item, *, obstacle: str | None) -> list[ImportedCase]:
    """With an `obstacle`, which holds for all tests, no assertion means what it meant."""
    default = default_test(source, config)
    known, cases = _count(source.gaps), []
    tests = list(_tests(source, config.get("tests")))
    unread = _count(source.gaps) - known
    unread += len(config.get("scenarios").each()) + len(config.get("redteam").each())
    for number, test in enumerate(tests, 1):
        try:
            cases += _TestReader(source, default, test, obstacle).cases(f"test-{number}")
        except NoCounterpartError as error:
            source.leave_out(f"a test with {error}", test.where)
            unread += 1
    for case in cases if unread else ():
        case.lost.append(f"This set lacks {counted(unread, 'test or group', 'tests or groups')}.")
    return cases


def _count(gaps: Mapping[str, list[str]]) -> int:
    return sum(map(len, gaps.values()))


def _tests(source: Source, given: Item) -> Iterator[Item]:
    for item in given.each():
        if isinstance(item.value, dict) and "path" in item.value:
            source.leave_out("tests from a program", item.where)
        elif not isinstance(item.value, str):
            yield item
        else:
            with source.listing_gaps(item.where):
                for path in source.files(item, "tests"):
                    is_data = path.suffix.lower() in DATA_ENDINGS
                    yield from read_data(path).each() if is_data else _rows(path)


def _rows(path: Path) -> Iterator[Item]:
    table = read_table(path, expected=_SPECIAL_COLUMNS)
    for number, row in enumerate(table.frame.fill_null("").iter_rows(named=True)):
        test: dict[str, Any] = {"vars": {}, "assert": [], "metadata": {}, "options": {}}
        metric = next((cell for name, cell in row.items() if name.lower() == "__metric"), None)
        for name, cell in row.items():
            kind, _, key = name.partition(":")
            kind = kind.lower()
            if not name.startswith("__"):
                test["vars"][name] = cell
            elif not cell.strip() or kind == "__metric":
                continue
            elif kind.startswith("__expected"):
                test["assert"].append(assertion_in_cell(cell) | {"metric": metric})
            elif kind == "__metadata" and key:
                tags = [tag.strip().replace("\\,", ",") for tag in re.split(r"(?<!\\),", cell)]
                test["metadata"][key.removesuffix("[]")] = tags if key.endswith("[]") else cell
            elif kind == "__config":
                test["options"]["__config"] = cell
            else:
                test[kind.removeprefix("__")] = cell
        yield Item(Document(table.at(number)), (), test)


class _TestReader:
    def __init__(self, source: Source, default: Item, test: Item, obstacle: str | None) -> None:
        self._source, self._test, self._layers = source, test, (default, test)
        self._options = {key: own.value for key, own in self._merged("options").items()}
        keys = [key for layer in self._layers for key in layer.fields() if key not in _TEST_KEYS]
        keys += (key for key in self._options if key not in (*_OPTIONS, *_FOR_GRADING))
        for layer in self._layers:
            source.leave_out_keys(layer, _TEST_KEYS, "a test's")
            read = (*_OPTIONS, "provider") if layer is default else _OPTIONS
            source.leave_out_keys(layer.get("options"), read, "a test's option")
        self._obstacle = f"its test's `{keys[0]}`" if keys else obstacle
        if any(layer.get("threshold").value is not None for layer in self._layers):
            source.leave_out("a test's `threshold`: each assertion counts on its own", test.where)

    def cases(self, name: str) -> list[ImportedCase]:
        choices = {key: self._choices(own) for key, own in self._merged("vars").items()}
        count = prod(map(len, choices.values()))
        if count > _MOST_COMBINATIONS:
            raise InputError(
                f"{self._test.where}: its lists make {count:,} cases, over the limit of "
                f"{_MOST_COMBINATIONS:,}. Shorten them."
            )
        layers = [self._test] if self._options.get("disableDefaultAsserts") else self._layers
        cases = []
        for number, values in enumerate(product(*choices.values()), 1):
            case = ImportedCase(
                id=f"{name}-{number}" if count > 1 else name,
                description=as_text(self._test.get("description").value),
                variables=_with_each_other(dict(zip(choices, values, strict=True))),
                metadata={key: own.value for key, own in self._merged("metadata").items()},
            )
            for layer in layers:
                self._add_all(case, layer.get("assert"))
            cases.append(case)
        return cases

    def _merged(self, key: str) -> dict[str, Item]:
        merged: dict[str, Item] = {}
        for layer in self._layers:
            for item in layer.get(key).each():
                files = self._source.files(item, key) if isinstance(item.value, str) else None
                for own in map(read_data, files) if files else [item]:
                    merged |= own.fields()
        return merged

    def _choices(self, item: Item) -> list[Any]:
        """A list of texts makes a case of each, and so does a pattern of files."""
        is_list = isinstance(item.value, list) and item.value and isinstance(item.value[0], str)
        expands = is_list and not self._options.get("disableVarExpansion")
        choices: list[Any] = []
        for own in item.each() if expands else [item]:
            if is_file(own.value):
                choices += map(_variable_in, self._source.files(own, "a variable"))
            else:
                is_text = isinstance(own.value, str)
                choices.append(own.value.removesuffix("\n") if is_text else own.value)
        return choices

    def _add_all(self, case: ImportedCase, assertions: Item) -> None:
        for item in assertions.each():
            try:
                for own in self._source.expanded(item, "assertions"):
                    self._add(case, own)
            except NoCounterpartError as error:
                self._lose(case, item, str(error), as_text(item.value))

    def _add(self, case: ImportedCase, item: Item) -> None:
        given = {key: own.value for key, own in item.fields().items()}
        kind, value = as_text(given.get("type") or "$ref"), given.get("value")
        if given.get("weight") == 0:
            self._source.leave_out("an assertion of weight 0, which never fails", item.where)
            return
        if kind == "assert-set" and given.keys() <= {"type", "assert", "metric", "weight"}:
            self._add_all(case, item.get("assert"))
            return
        name, threshold = as_text(given.get("metric")) or kind, given.get("threshold")
        try:
            if kind != RUBRIC and kind.removeprefix("not-") not in COUNTERPARTS:
                raise NoCounterpartError(f"the assertion `{kind}`")
            if unknown := [key for key in given if key not in _ASSERTION_KEYS]:
                raise NoCounterpartError(f"an assertion with `{unknown[0]}`")
            if self._obstacle:
                raise NoCounterpartError(f"an assertion that depends on {self._obstacle}")
            wanted = self._value(item.get("value"), case)
            if kind != RUBRIC:
                entries = entries_for(kind, wanted, threshold)
                case.checks.setdefault(name, []).extend(entries)
            elif threshold or "rubricPrompt" in self._options:
                raise NoCounterpartError(f"an `{RUBRIC}` with a `threshold` or a `rubricPrompt`")
            else:
                rubric = text_of(wanted)
                case.rubrics.setdefault(name, []).append(rubric)
        except NoCounterpartError as error:
            with suppress(NoCounterpartError):
                value = filled(value, case.variables) if isinstance(value, str) else value
            # A webhook's address may be a credential.
            parts = [None if "webhook" in kind else value, threshold]
            parts += (own.get("type").value for own in item.get("assert").each())
            words = " ".join([f"{kind}:", *filter(None, map(as_text, parts))])
            self._lose(case, item, str(error), words.removesuffix(":"))

    def _value(self, item: Item, case: ImportedCase) -> Any:
        if isinstance(item.value, list):
            return [self._value(own, case) for own in item.each()]
        if is_file(item.value):
            return self._source.content(item, "an assertion's value")
        return filled(item.value, case.variables) if isinstance(item.value, str) else item.value

    def _lose(self, case: ImportedCase, item: Item, what: str, words: str) -> None:
        self._source.leave_out(what, item.where)
        case.lost.append(words)


def _variable_in(path: Path) -> str:
    if _MEDIA.search(path.name):
        raise NoCounterpartError("an image, a recording or a PDF")
    if path.suffix.lower() in (".yaml", ".yml"):
        return as_text(read_data(path).value)
    return read_small_file(path).strip()


def _with_each_other(variables: dict[str, Any]) -> dict[str, Any]:
    """A variable may read others. Braces that name none are its own text."""
    for _ in variables:
        before = dict(variables)
        for name, value in before.items():
            with suppress(NoCounterpartError):
                names = variables_of(value) if isinstance(value, str) else frozenset()
                if names and names <= before.keys() - {name}:
                    variables[name] = filled(value, before)
        if variables == before:
            break
    return variables
