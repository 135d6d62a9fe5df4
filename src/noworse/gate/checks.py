"""Every check of one candidate."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from noworse.gate.layout import Layout
from noworse.gate.status import ALPHA, Rule
from noworse.gate.tally import Tally
from noworse.records.cases import Metric, Slice
from noworse.records.results import Check, Status
from noworse.records.runs import Pair
from noworse.stats.intervals import tango
from noworse.stats.paired_tests import holm, sign_flip

Hold = Literal["nothing_right", "drop_by_case"]


@dataclass(frozen=True)
class _Evidence:
    metric: str
    piece: Slice
    cases: int
    by_case: Tally
    tally: Tally
    """By cluster where there are clusters."""
    any_broke_mostly: bool
    traffic_change: float | None


def run_checks(layout: Layout, pairs: Mapping[str, Pair], level: float) -> tuple[Check, ...]:
    evidence = [
        item
        for metric in layout.cases.metrics
        for item in _gather(layout, metric, pairs[metric.name])
    ]
    tested = [index for index, item in enumerate(evidence) if not item.piece.must_pass]
    raw = [sign_flip(evidence[index].tally.changes) for index in tested]
    p_fell = dict(zip(tested, holm([fell for fell, _ in raw]), strict=True))
    p_rose = dict(zip(tested, holm([rose for _, rose in raw]), strict=True))
    checks = []
    for index, item in enumerate(evidence):
        rule = Rule(
            margin=item.piece.margin,
            tolerance=layout.gate.tolerance,
            min_cases=item.piece.min_cases,
            level=level,
        )
        checks.append(_check(item, rule, p_fell.get(index), p_rose.get(index), len(tested)))
    return tuple(checks)


def _gather(layout: Layout, metric: Metric, pair: Pair) -> list[_Evidence]:
    scored, change = pair.scored, pair.after - pair.before
    evidence = []
    for piece, every_row in layout.checks(metric):
        rows = every_row[scored[every_row]]
        before, after = pair.before[rows], pair.after[rows]
        tally = by_case = Tally.of(before, after)
        if layout.clusters is not None and len(rows) and not piece.must_pass:
            tally = Tally.of_clusters(before, after, layout.clusters[rows])
        evidence.append(
            _Evidence(
                metric=metric.name,
                piece=piece,
                cases=len(every_row),
                by_case=by_case,
                tally=tally,
                any_broke_mostly=bool(pair.broke_mostly[rows].any()),
                traffic_change=layout.traffic.mean(change, rows) if layout.traffic else None,
            )
        )
    return evidence


def _status(item: _Evidence, rule: Rule, p_fell: float | None) -> tuple[Status, Hold | None]:
    if p_fell is None:
        return "worse" if item.any_broke_mostly else "safe" if item.tally.n else "thin", None
    status = rule.status(item.tally, p_fell)
    if not item.piece.where and item.tally.n and not item.tally.before and not item.tally.after:
        return "suspect", "nothing_right"
    if status in ("safe", "thin") and item.by_case.drop >= rule.margin:
        held: Hold | None = "drop_by_case" if status == "safe" else None
        return "suspect" if rule.looks_harmed(item.by_case) else "thin", held
    return status, None


def _check(
    item: _Evidence, rule: Rule, p_fell: float | None, p_rose: float | None, tests: int
) -> Check:
    tally, piece = item.tally, item.piece
    status, held_by = _status(item, rule, p_fell)
    low, high = tango(tally.broke, tally.fixed, tally.n, rule.level) if tally.n else (None, None)
    needed = None
    if status in ("suspect", "thin") and not held_by:
        needed = 1 if piece.must_pass else rule.cases_needed(tally, tests)
    return Check(
        metric=item.metric,
        slice=piece.where,
        slice_name=piece.name,
        status=status,
        n=tally.n,
        cases=item.cases,
        broke=tally.broke,
        fixed=tally.fixed,
        baseline=tally.before / tally.n if tally.n else None,
        candidate=tally.after / tally.n if tally.n else None,
        change=(tally.fixed - tally.broke) / tally.n if tally.n else None,
        low=low,
        high=high,
        margin=piece.margin,
        min_cases=piece.min_cases,
        p_adjusted=p_fell,
        cases_needed=needed,
        improved=p_rose is not None and p_rose <= ALPHA and -tally.drop > rule.tolerance,
        watch=piece.watch,
        must_pass=piece.must_pass,
        held_by=held_by,
        traffic_change=item.traffic_change,
    )
