"""promptfoo's results: the rows of several arms, mixed and in no order."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from math import ceil
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from noworse.errors import InputError
from noworse.files.text import display
from noworse.files.values import as_text
from noworse.importers.logs.parsing import Count, canonical, checked, reading, refuse_newer
from noworse.importers.logs.promptfoo_row import PASS, SCORE, LoggedRow, trial_of
from noworse.importers.logs.shape import LoggedArm, LoggedTrial

TOOL = "promptfoo"
_KNOWN_VERSION = 3
_LONGEST_LABEL = 40
_ROW_KEYS = {"promptIdx", "testIdx", "testCase", "gradingResult", "failureReason", "namedScores"}
_Rows = Sequence[tuple[str, LoggedRow]]


class _Results(Struct):
    results: list[Any]
    version: int = _KNOWN_VERSION
    prompts: list[Any] = []


class _Config(Struct):
    tests: Any = None


class _Options(Struct):
    repeat: Count | None = None


class _Document(Struct, rename="camel"):
    results: _Results
    config: _Config = field(default_factory=_Config)
    runtime_options: _Options | None = None


def is_document(document: Mapping[str, Any]) -> bool:
    results = document.get("results")
    return isinstance(results, dict) and (
        "evalId" in document or {"results", "stats"} <= {*results}
    )


def is_row(row: Mapping[str, Any]) -> bool:
    return len(_ROW_KEYS & row.keys()) >= len(_ROW_KEYS) / 2


def read_document(path: Path, raw: Mapping[str, Any]) -> list[LoggedArm]:
    name = display(path)
    document = checked(raw, _Document, name, TOOL)
    refuse_newer(document.results.version, _KNOWN_VERSION, name, TOOL)
    rows = ((f"result {number}", row) for number, row in enumerate(document.results.results, 1))
    tests = document.config.tests
    # Tests that the configuration only points to cannot be counted.
    listed = [test for test in tests if isinstance(test, dict)] if isinstance(tests, list) else []
    repeats = (document.runtime_options and document.runtime_options.repeat) or 1
    return _read(name, rows, len(document.results.prompts), len(listed), repeats)


def read_rows(path: Path, rows: Iterable[tuple[str, Any]]) -> list[LoggedArm]:
    name = display(path)
    caveat = (
        f"{name} does not tell whether promptfoo finished. Its .json output does, and "
        "`--cases FILE` names the cases that are due."
    )
    return [replace(arm, caveat=caveat) for arm in _read(name, rows, 0, 0, 1)]


def _read(
    name: str, raw_rows: Iterable[tuple[str, Any]], arms: int, tests: int, repeats: int
) -> list[LoggedArm]:
    """`arms`, `tests` and `repeats` are the least that the header promises."""
    rows = [(place, checked(raw, LoggedRow, f"{name}, {place}", TOOL)) for place, raw in raw_rows]
    rows.sort(key=lambda placed: placed[1].test_idx)
    columns = _by_arm(name, rows, arms)
    with reading(name):
        ids, are_positions = _case_ids(rows)
    trials = [_trials(name, column, ids) for column in columns]
    repeats = max(repeats, *(trial.repeat + 1 for own in trials for trial in own))
    # testIdx counts every repeat, so a gap in it is a result that never came.
    planned = max(tests, ceil((rows[-1][1].test_idx + 1) / repeats))
    return [
        LoggedArm(
            tool=TOOL,
            file=name,
            name_parts=parts,
            trials=own,
            ids_are_positions=are_positions,
            planned_cases=planned,
            planned_repeats=repeats,
            echoes=frozenset([SCORE] if all(map(_score_is_pass, own)) else []),
        )
        for parts, own in zip(_arm_names([c[0][1] for c in columns]), trials, strict=True)
    ]


def _by_arm(name: str, rows: _Rows, promised: int) -> list[_Rows]:
    columns: dict[int, list[tuple[str, LoggedRow]]] = defaultdict(list)
    for place, row in rows:
        column = columns[row.prompt_idx]
        if column and column[-1][1].test_idx == row.test_idx:
            raise InputError(
                f"{name}: {column[-1][0]} and {place} are the same test of the same arm, so the "
                "file holds more than one run. Write each run to a file of its own."
            )
        column.append((place, row))
    for index in range(max(promised, len(columns), 1)):
        if index not in columns:
            raise InputError(
                f"{name} has no result for its arm number {index + 1}. Run promptfoo to the end."
            )
    return [columns[index] for index in sorted(columns)]


def _case_ids(rows: _Rows) -> tuple[dict[str, str], bool]:
    """The id of the case at each place, and whether the ids are only positions."""
    groups: dict[object, str] = {}
    test_at: dict[str, str] = {}
    tests: dict[str, LoggedRow] = {}
    for place, row in rows:
        case = row.test_case
        content = canonical([_own_id(row), case.description, row.variables, case.assertions])
        if row.repeat_group_id is not None:
            content = groups.setdefault(row.repeat_group_id, content)
        test_at[place] = content
        tests.setdefault(content, row)
    own_ids = [_own_id(row) for row in tests.values()]
    descriptions = [(row.test_case.description or "").strip() for row in tests.values()]
    usable = [ids for ids in (own_ids, descriptions) if all(ids) and len(set(ids)) == len(ids)]
    positions = [f"test {number}" for number in range(1, len(tests) + 1)]
    id_of = dict(zip(tests, usable[0] if usable else positions, strict=True))
    return {place: id_of[test] for place, test in test_at.items()}, not usable


def _own_id(row: LoggedRow) -> str:
    return as_text((row.test_case.metadata or {}).get("id")).strip()


def _trials(name: str, rows: _Rows, ids: Mapping[str, str]) -> list[LoggedTrial]:
    # Older versions mark no repeats: every test then simply comes equally often.
    is_even = len(set(Counter(ids[place] for place, _ in rows).values())) == 1
    earlier: Counter[str] = Counter()
    trials = []
    for place, row in rows:
        repeat = earlier[ids[place]] if row.repeat_index is None and is_even else row.repeat_index
        earlier[ids[place]] += 1
        with reading(f"{name}, {place}"):
            trials.append(trial_of(row, place=place, case_id=ids[place], repeat=repeat or 0))
    return trials


def _score_is_pass(trial: LoggedTrial) -> bool:
    return not trial.marks or trial.marks[SCORE].value == trial.marks[PASS].value


def _arm_names(firsts: Sequence[LoggedRow]) -> list[tuple[str, ...]]:
    """By prompt, provider or both: whatever tells the arms of this file apart."""
    labels = list(dict.fromkeys(row.prompt.label or "" for row in firsts))
    prompts = []
    for row in firsts:
        # Unless it was given one, a prompt's label is its text, or "FILE: its text".
        label = row.prompt.label or ""
        short = label if len(label) <= _LONGEST_LABEL else label.partition(": ")[0]
        is_name = 0 < len(short) <= _LONGEST_LABEL and not {"\n", "{"} & set(short)
        prompts.append(short if is_name else f"prompt {labels.index(label) + 1}")
    providers = [row.provider.label or row.provider.id or "" for row in firsts]
    both = [f"{prompt} {provider}" for prompt, provider in zip(prompts, providers, strict=True)]
    numbered = [f"{name} {number}" for number, name in enumerate(both, 1)]
    names = next(n for n in (prompts, providers, both, numbered) if all(n) and len({*n}) == len(n))
    return list(zip(names, providers, strict=True))
