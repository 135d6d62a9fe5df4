"""The slices of a set, made from the rules before any answer is looked at."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl

from noworse.errors import InputError
from noworse.files.values import as_list, holds_json
from noworse.records.answer_key import SHOULD_REFUSE, truth_of
from noworse.records.arm_figures import Where
from noworse.records.cases import CaseSet, Rows
from noworse.records.labels import NONE, fold, label_key, unify
from noworse.records.settings import Gate, SliceRule
from noworse.records.slices import Slice
from noworse.records.spellings import meaning_among
from noworse.records.wording import listed, quoted, suggestion
from noworse.suite.cases import mixed_truths

MOST_CHECKS = 10_000
_MOST_DEFAULT_LABELS = 100
_FEWEST_CASES_A_LABEL = 5
_CROSSED_ROWS_AT_ONCE = 500_000


def gate_columns(gate: Gate) -> list[str]:
    """Every column that the gate's settings name."""
    rules = [*(gate.slices or ()), *gate.watch]
    return [
        *(column for rule in rules for column in (*rule.by, *rule.where)),
        *filter(None, [gate.cluster, gate.weight]),
        *(gate.traffic.shares if gate.traffic else ()),
    ]


def make_slices(cases: CaseSet, gate: Gate) -> tuple[Slice, ...]:
    """All cases first. Of two rules for one slice, the one that singles it out decides."""
    ranked: list[tuple[int, Slice]] = []
    if gate.has_label_slices:
        ranked += [(0, piece) for piece in _label_slices(cases, gate)]
    if (
        (column := cases.tool_field)
        and column not in cases.unlabelled
        and NONE in cases.labels(column)
    ):
        [no_tool] = slices_of(cases, gate, SliceRule(where={column: (NONE,)}))
        ranked.append((0, replace(no_tool, only_metric=column)))
    if cases.to_refuse.any() and not cases.to_refuse.all():
        kinds = SliceRule(by=(cases.key_columns[SHOULD_REFUSE],))
        ranked += [(0, piece) for piece in slices_of(cases, gate, kinds)]
    for watch, rules in ((True, gate.watch), (False, gate.slices or ())):
        for rule in rules:
            if _is_by_unknown_gold(cases, rule, watch=watch):
                continue
            # The defaults rank lowest. `where` outranks `by`, and then `slices` outranks `watch`.
            rank = (1 if rule.by else 3) + (0 if watch else 1)
            ranked += [
                (rank, replace(piece, watch=watch)) for piece in slices_of(cases, gate, rule)
            ]

    chosen: dict[object, tuple[int, Slice]] = {}
    for rank, piece in ranked:
        identity = (frozenset(piece.where.items()), piece.must_pass)
        earlier_rank, earlier = chosen.get(identity, (-1, piece))
        if rank == earlier_rank:  # a rule that is given twice keeps its stricter settings
            piece = replace(
                piece,
                margin=min(piece.margin, earlier.margin),
                has_own_margin=piece.has_own_margin or earlier.has_own_margin,
                min_cases=max(piece.min_cases, earlier.min_cases),
            )
        if rank >= earlier_rank:
            chosen[identity] = (rank, piece)
    overall = Slice(
        name="overall",
        where={},
        rows=np.arange(len(cases)),
        margin=gate.margin,
        min_cases=gate.min_cases,
    )
    slices = (overall, *(piece for _, piece in chosen.values()))
    _refuse_too_many(sum(1 if piece.only_metric else len(cases.metrics) for piece in slices), "")
    return slices


def wants_label_slices(cases: CaseSet, gate: Gate, column: str) -> bool:
    by_alone = [rule.by[0] for rule in gate.slices or () if len(rule.by) == 1]
    return gate.has_label_slices or column in map(cases.table.find, by_alone)


def _is_by_unknown_gold(cases: CaseSet, rule: SliceRule, *, watch: bool) -> bool:
    """Slices by what the arms said take its place, and those come with the answers."""
    names = (*rule.by, *rule.where)
    if not (unknown := [name for name in names if cases.table.find(name) in cases.unlabelled]):
        return False
    if watch or rule != SliceRule(by=(unknown[0],)):
        raise InputError(
            f"Some cases have no {quoted(unknown[0])} yet, so no slice can pick cases by it. List "
            "it alone under `slices`, for a slice by each answer, or use another column."
        )
    return True


def sliceable_columns(cases: CaseSet) -> list[str]:
    columns = (c for c in cases.table.columns if c not in (cases.id_column, cases.text_column))
    return [c for c in columns if _has_few_values(cases.table[c]) and cases.table[c].n_unique() > 1]


def empty_slice_notes(cases: CaseSet, slices: tuple[Slice, ...]) -> Iterator[str]:
    for piece in slices:
        if len(piece.rows):
            continue
        column, wanted = next(iter(piece.where.items()))
        values = (
            set(cases.labels(column).unique().sort().head(1000))
            if column in cases.table.columns
            else set()
        )
        hint = (
            suggestion(wanted, values) if isinstance(wanted, str) and wanted not in values else ""
        )
        yield f"No case is in the slice {piece.name}.{hint}"


def _has_few_values(values: pl.Series) -> bool:
    return values.n_unique() <= min(_MOST_DEFAULT_LABELS, len(values) / _FEWEST_CASES_A_LABEL)


def _label_slices(cases: CaseSet, gate: Gate) -> Iterator[Slice]:
    for column in cases.gold_columns:
        owners = [
            metric for metric in cases.metrics if metric.has_labels and metric.column == column
        ]
        if not owners or column in cases.unlabelled or not _has_few_values(cases.labels(column)):
            continue
        if column == cases.tool_field or not holds_json(cases.table[column]):
            for piece in slices_of(cases, gate, SliceRule(by=(column,))):
                yield replace(piece, only_metric=owners[0].name if len(owners) == 1 else None)


def slices_of(cases: CaseSet, gate: Gate, rule: SliceRule) -> Iterator[Slice]:
    where: dict[str, str | tuple[str, ...]] = {}
    rows = np.arange(len(cases))
    for name, wanted in rule.where.items():
        column, members = _memberships(cases, name)
        exact = cases.exact or column == (cases.id_column or "id")
        if column == cases.key_columns.get(SHOULD_REFUSE):
            wanted = tuple(v if truth_of(v) is None else str(truth_of(v)).lower() for v in wanted)
        present = members["value"].unique()
        found = set(_as_spelled(wanted, present, exact=exact))
        if rule.must_pass and not exact and column not in cases.gold_columns:
            found.update(_listing_any(wanted, present))
        values = sorted(found)
        where[column] = values[0] if len(values) == 1 else tuple(values)
        rows = np.intersect1d(rows, members.filter(pl.col("value").is_in(values))["row"].to_numpy())

    if rule.must_pass and not len(rows):
        column, wanted = next(iter(rule.where.items()))
        near = (
            suggestion(wanted[0], _memberships(cases, column)[1]["value"].unique().head(1000))
            if wanted
            else ""
        )
        raise InputError(
            f"No case is in the must_pass slice {_name(where)}, so it would guard nothing.{near} "
            "Correct it, or take it out."
        )
    for group, group_rows in _groups(cases, rule.by, rows):
        name = _name(where | group)
        if rule.name:
            name = f"{rule.name},{_name(group)}" if group else rule.name
        yield Slice(
            name=name,
            where=where | group,
            rows=group_rows,
            margin=rule.margin or gate.slice_margin,
            has_own_margin=rule.margin is not None,
            min_cases=rule.min_cases or gate.min_cases,
            must_pass=rule.must_pass,
        )


def _as_spelled(wanted: Sequence[str], values: pl.Series, *, exact: bool) -> Iterator[str]:
    """`true` also finds a column's `yes`, and `1` its `1.0`, if only one value can be meant."""
    spelled = {label_key(value, exact=exact): value for value in values}
    meaning = meaning_among(values)
    for value in map(str.strip, wanted):
        if known := spelled.get(label_key(value, exact=exact)):
            yield known
            if not exact:
                yield from (own for own in values if _without_point(own) == _without_point(known))
        else:
            # Not 1.1 for 1.10, which may be versions.
            is_loose = not exact and "." not in meaning(value)
            alike = [own for own in values if meaning(own) == meaning(value)] if is_loose else []
            yield from alike if len(set(map(_without_point, alike))) == 1 else [value]


def _without_point(value: str) -> str:
    """A data frame writes 2 as `2.0`."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", value)


def _listing_any(wanted: Sequence[str], values: pl.Series) -> Iterator[str]:
    """`vip,eu` may be two tags, and 2.50 may be 2.5. A guard had better cover a case too many."""

    def key(tag: str) -> str:
        return re.sub(r"^(-?\d+\.\d+?)0+$", r"\1", fold(tag))

    keys = set(map(key, wanted))
    return (value for value in values if keys & set(map(key, re.split("[,;|]", value))))


def _groups(
    cases: CaseSet, names: tuple[str, ...], rows: Rows
) -> Iterator[tuple[dict[str, str], Rows]]:
    if not names or not len(rows):
        yield {}, rows
        return
    frame = pl.DataFrame({"row": rows})
    columns: dict[str, str] = {}
    tagged: dict[str, str] = {}
    for index, name in enumerate(names):
        key = str(index)
        columns[key], members = _memberships(cases, name)
        if members.height > len(cases):  # some case has several values
            members = members.group_by("row", maintain_order=True).agg("value")
            tagged[key] = name
        frame = frame.with_columns(members["value"].gather(rows).alias(key))
    if len(tagged) > 1:
        _refuse_too_many_crossings(frame.drop("row"), tagged)
    grouped = _crossed(frame, tagged).group_by(list(columns)).agg("row").sort(list(columns))
    _refuse_too_many(grouped.height, f" Is {listed(map(quoted, names), last='or')} an id column?")
    for values, group in zip(grouped.drop("row").iter_rows(), grouped["row"], strict=True):
        yield dict(zip(columns.values(), values, strict=True)), group.to_numpy()


def _crossed(frame: pl.DataFrame, lists: Iterable[str]) -> pl.DataFrame:
    """A row for each combination of a case's tags."""
    for column in lists:
        frame = frame.explode(column)
    return frame


def _refuse_too_many_crossings(frame: pl.DataFrame, tagged: Mapping[str, str]) -> None:
    """Counted part by part, since all combinations at once may not fit in memory."""
    sizes = np.prod([frame[key].list.len() for key in tagged], axis=0, dtype=np.float64)
    ends = np.flatnonzero(np.diff(sizes.cumsum() // _CROSSED_ROWS_AT_ONCE)) + 1
    refusal = InputError(
        f"Crossing the tags in {listed(map(quoted, tagged.values()))} goes over the limit of "
        f"{MOST_CHECKS:,} checks. Slice by each column alone."
    )
    if sizes.max() > MOST_CHECKS:
        raise refusal
    seen = _crossed(frame.clear(), tagged)
    for start, end in pairwise([0, *ends.tolist(), frame.height]):
        seen = pl.concat([seen, _crossed(frame[start:end], tagged)]).unique()
        if seen.height > MOST_CHECKS:
            raise refusal


def _memberships(cases: CaseSet, name: str) -> tuple[str, pl.DataFrame]:
    """Each `row` with its `value`. A case whose value is a list of tags belongs to each."""
    rows = np.arange(len(cases))
    if (cases.table.find(name) or name) == (cases.id_column or "id"):
        return cases.id_column or "id", pl.DataFrame({"row": rows, "value": cases.ids})
    column = cases.table.require(name, "to slice by")
    if column not in cases.gold_columns and (mixed := mixed_truths(cases, column)):
        raise InputError(mixed)
    members = pl.DataFrame({"row": rows, "value": cases.labels(column)})
    bracketed = members["value"].filter(members["value"].str.starts_with("[")).unique()
    tags = {value: items or [""] for value in bracketed if (items := as_list(value)) is not None}
    if tags and column not in cases.gold_columns:
        spread = [
            (row, tag) for row, value in members.iter_rows() for tag in tags.get(value, [value])
        ]
        members = pl.DataFrame(spread, schema=members.schema, orient="row")
        members = members.with_columns(value=unify(members["value"], exact=cases.exact))
        members = members.unique(maintain_order=True)
    return column, members


def _name(where: Where) -> str:
    return ",".join(f"{c}={v if isinstance(v, str) else '|'.join(v)}" for c, v in where.items())


def _refuse_too_many(checks: int, hint: str) -> None:
    if checks > MOST_CHECKS:
        raise InputError(
            f"These slices make {checks:,} checks, over the limit of {MOST_CHECKS:,}.{hint} "
            "Slice by columns with fewer values."
        )
