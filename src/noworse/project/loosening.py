"""The ways in which today's suite asks less than an earlier one did."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

import numpy as np

from noworse.errors import InputError
from noworse.files.text import file_digest
from noworse.gate.layout import Layout, lay_out
from noworse.programs.python_name import PYTHON, PythonName
from noworse.records.cases import CaseSet, values_hash
from noworse.records.labels import label_key
from noworse.records.metrics import Metric
from noworse.records.settings import Gate
from noworse.records.slices import Slice
from noworse.records.tables import column_key
from noworse.records.wording import counted, listed, shortened
from noworse.suite.loading import read_cases
from noworse.suite.suite_file import Suite

ANOTHER_JUDGE = "the judge or a rubric"
_LOOSER_WHEN_HIGHER = ("margin", "slice_margin", "tolerance", "partial_credit")


def loosenings(old: Suite, new: Suite, cases: CaseSet) -> Iterator[str]:
    """Only the files are compared: flags apply to both sides alike."""
    yield from _settings(old.config, new.config)
    if new.config.trust_labeller and _labeller(new) not in (None, _labeller(old)):
        yield "the trusted labeller changed"
    if "flip_rate" in old.config.caps and new.config.orders < old.config.orders:
        yield _change("orders", old.config.orders, new.config.orders)
    after = lay_out(cases, new.config)
    try:
        old_cases = read_cases(old, old.config)
        before = lay_out(old_cases, old.config)
    except InputError:
        yield "the earlier cases cannot be read, so cases and slices may have changed unseen"
        return
    yield from _minimums(before, after)
    todays = {metric.name: metric for metric in after.cases.metrics}
    for was in before.cases.metrics:
        if (name := was.name) not in todays:
            yield f"{name} is no longer scored"
            continue
        yield from _margins(was.margins, old.config, todays[name], new.config)
        if _scorer(old, was) != _scorer(new, todays[name]):
            is_judged = was.traits.graded_by == "judge"
            yield f"the {'judge or rubric' if is_judged else 'scorer'} of {name} changed"
    rows = _same_cases(old_cases, cases)
    yield from _cases(old_cases, cases, rows)
    yield from _slices(before, after, rows)


def _change(what: str, before: float, after: float | None) -> str:
    return (
        f"{what} ({before:g}) is gone"
        if after is None
        else f"{what} went from {before:g} to {after:g}"
    )


def changes_since(
    frozen: Gate, after: Layout, margins: Mapping[str, Mapping[str, float]] | None = None
) -> Iterator[str]:
    """What is looser than a registered gate, and the slices that it did not have."""
    yield from _settings(frozen, after.gate)
    for metric in after.cases.metrics:
        yield from _margins((margins or {}).get(metric.name, {}), frozen, metric, after.gate)
    try:
        before = lay_out(after.cases, frozen)
    except InputError:
        yield "the registered slices no longer fit the cases"
        return
    yield from _minimums(before, after)
    yield from _slices(before, after, {row: row for row in range(len(after.cases))})
    known = {tuple(piece.rows.tolist()) for piece in before.slices}
    if added := [piece.name for piece in after.slices if tuple(piece.rows.tolist()) not in known]:
        yield f"slices added: {listed(added, 4)}"


def _minimums(before: Layout, after: Layout) -> Iterator[str]:
    for metric, minimum in before.minimums.items():
        if after.minimums.get(metric, 0) < minimum:
            yield _change(f"the minimum for {metric}", minimum, after.minimums.get(metric))


def _margins(was: Mapping[str, float], before: Gate, now: Metric, after: Gate) -> Iterator[str]:
    for key in ("margin", "slice_margin"):
        if key in was or key in now.margins:
            old, new = was.get(key, getattr(before, key)), now.margins.get(key, getattr(after, key))
            if new > old:
                yield _change(f"the {key} of {now.name}", old, new)


def _settings(before: Gate, after: Gate) -> Iterator[str]:
    for key in _LOOSER_WHEN_HIGHER:
        if getattr(after, key) > getattr(before, key):
            yield _change(key, getattr(before, key), getattr(after, key))
    if after.min_cases < before.min_cases:
        yield _change("min_cases", before.min_cases, after.min_cases)
    if after.repeats < before.repeats:
        yield _change("repeats", before.repeats, after.repeats)
    if before.repeats == 1 and max(after.confirm, after.repeats) < before.confirm:
        yield _change("confirm", before.confirm, after.confirm or None)
    for name, cap in before.caps.items():
        if after.caps.get(name, np.inf) > cap:
            yield _change(f"the budget for {name}", cap, after.caps.get(name))
    switches = {
        "allow_thin is now on": after.allow_thin and not before.allow_thin,
        "found groups no longer hold the verdict": before.discover is True
        and after.discover == "report",
        "the search for unnamed groups is now off": bool(before.discover) and not after.discover,
        "missing answers no longer make a run incomplete": (
            before.missing == "incomplete" and after.missing != "incomplete"
        ),
        f"combine is now {after.combine}": after.combine != before.combine,
        "trust_labeller is now on": after.trust_labeller and not before.trust_labeller,
        "empty golds are now unlabelled": after.unlabelled and not before.unlabelled,
        f"cases are no longer weighed by {before.weight}": before.weight
        not in (None, after.weight),
        "exact is now off": before.exact and not after.exact,
        f"cases no longer cluster by {before.cluster}": before.cluster not in (None, after.cluster),
    }
    yield from (words for words, happened in switches.items() if happened)


def _labeller(suite: Suite) -> object:
    if not (config := suite.config.labeller):
        return None
    code = None
    if config.model.startswith(PYTHON):
        with suppress(InputError):
            name = PythonName.parse(config.model, suite.place, "")
            code = name.digests(name.function())
    return config.model_dump(exclude={"price", "api_key_env", "headers"}), code


def _scorer(suite: Suite, metric: Metric) -> object:
    return metric.column and column_key(metric.column), metric.options, _grader(suite, metric)


def _grader(suite: Suite, metric: Metric) -> object:
    if metric.traits.graded_by == "program":
        with suppress(InputError):
            name = PythonName.parse(PYTHON + metric.argument, suite.place, "")
            return metric.argument, name.digests(name.function())
    if metric.traits.graded_by in ("judge", "preference") and (judge := suite.config.judge):
        return judge.model_dump(include={"model", "base_url", "params", "input"}), metric.argument
    file = suite.place.path(metric.argument)
    return metric.scorer, metric.argument, file.is_file() and file_digest(file)


def _same_cases(before: CaseSet, after: CaseSet) -> dict[int, int]:
    """Each earlier case's row today, found by id or else by its input."""
    shared = [column for column in before.input_columns if column in after.input_columns]
    known = [before.text_column] if before.text_column in shared else shared
    by_id = {case.id: case.row for case in after}
    earlier = set(before.ids)
    by_input = {
        values_hash({c: case.inputs[c] for c in known}): case.row
        for case in after
        if case.id not in earlier
    }
    rows = {
        case.row: by_id.get(case.id, by_input.get(values_hash({c: case.inputs[c] for c in known})))
        for case in before
    }
    return {old: new for old, new in rows.items() if new is not None}


def _cases(before: CaseSet, after: CaseSet, rows: Mapping[int, int]) -> Iterator[str]:
    def differ(columns: list[str], *, exact: bool) -> list[str]:
        pairs = [
            (before.table[c].to_list(), after.table[c].to_list())
            for c in columns
            if after.table.source_of(c) in after.table.columns
        ]
        return [
            before.ids[old]
            for old, new in rows.items()
            if any(_key(a[old], exact=exact) != _key(b[new], exact=exact) for a, b in pairs)
        ]

    read = [before.text_column] if before.text_column else before.input_columns
    changes = {
        "removed": [case.id for case in before if case.row not in rows],
        "relabelled": differ(before.gold_columns, exact=after.exact),
        "reworded": differ(read, exact=True),
    }
    for what, ids in changes.items():
        if ids:
            some = listed((shortened(case, 24) for case in ids), 3)
            yield f"{counted(len(ids), 'case was', 'cases were')} {what} ({some})"


def _key(text: str | None, *, exact: bool) -> str:
    return label_key((text or "").replace("\r\n", "\n"), exact=exact)


def _slices(before: Layout, after: Layout, rows: Mapping[int, int]) -> Iterator[str]:
    def identity(piece: Slice) -> object:
        return str(sorted(piece.where.items())).casefold()

    todays: dict[object, list[Slice]] = {}
    for piece in after.slices[1:]:
        todays.setdefault(identity(piece), []).append(piece)
        if piece.must_pass or any(not isinstance(value, str) for value in piece.where.values()):
            todays.setdefault(piece.name, []).append(piece)
    found: dict[str, list[str]] = {}
    for was in before.slices[1:]:
        alike = todays.get(identity(was)) or todays.get(was.name, [])
        now = next((p for p in alike if p.must_pass == was.must_pass), next(iter(alike), None))
        members = [rows[row] for row in was.rows.tolist() if row in rows]
        if now is None:
            found.setdefault("no longer checked", []).append(was.name)
            continue
        eased = {
            "no longer must_pass": was.must_pass and not now.must_pass,
            "now only watched": now.watch and not was.watch,
            "given a wider margin": now.margin > was.margin
            and (was.margin, now.margin) != (before.gate.slice_margin, after.gate.slice_margin),
            "given a lower min_cases": now.min_cases < was.min_cases
            and (was.min_cases, now.min_cases) != (before.gate.min_cases, after.gate.min_cases),
            "left by some of their cases": not np.isin(members, now.rows).all(),
        }
        for words in (words for words, happened in eased.items() if happened):
            found.setdefault(words, []).append(was.name)
    for words, names in found.items():
        yield f"slices {words}: {listed(names, 4)}"
