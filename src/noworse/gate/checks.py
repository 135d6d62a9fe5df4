"""Every check of one candidate."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from noworse.gate.early import EarlyRule
from noworse.gate.layout import Layout
from noworse.gate.status import ALPHA, Rule
from noworse.gate.tally import Tally
from noworse.records.cases import Rows, Slice
from noworse.records.results import Check, Hold, Status
from noworse.records.runs import Floats, Pair
from noworse.records.samples import Sample
from noworse.stats.intervals import tango
from noworse.stats.paired_tests import holm, sign_flip

_MOST_LEFT_OUT = 0.05


@dataclass(frozen=True, kw_only=True)
class Evidence:
    metric: str
    piece: Slice
    rule: Rule
    every_row: Rows
    rows: Rows
    """Those that count: scored in both arms, and part of a fair sample."""
    skipped: int
    by_case: Tally
    tally: Tally
    """By cluster where there are clusters."""
    any_broke_mostly: bool
    room_by_cluster: Floats | None
    leaves_out_too_many: bool
    """Under `missing: wrong`, the cases that the baseline lacks could hide a drop."""

    def status(self, p_fell: float | None, tests: int) -> tuple[Status, Hold | None]:
        """`p_fell` is adjusted, and matters only if no case was skipped."""
        status, hold = self._on_scored_cases(p_fell, tests)
        if self.leaves_out_too_many:
            return "thin" if status == "safe" else status, "baseline_missing"
        return status, hold

    def _on_scored_cases(self, p_fell: float | None, tests: int) -> tuple[Status, Hold | None]:
        tally, rule = self.tally, self.rule
        if self.piece.must_pass:
            if self.any_broke_mostly:
                return "worse", None
            return "safe" if tally.n and not self.skipped else "thin", None
        if not self.piece.where and tally.n and tally.levels == (0, 0):
            return "suspect", "nothing_right"
        if self.skipped:
            return EarlyRule(rule, tests).status(tally, self.by_case, self.room_by_cluster), None
        status = rule.status(tally, 1 if p_fell is None else p_fell)
        if status in ("safe", "thin") and self.by_case.drop >= rule.margin:
            held: Hold | None = "drop_by_case" if status == "safe" else None
            return "suspect" if rule.looks_harmed(self.by_case) else "thin", held
        return status, None


def gather(
    layout: Layout, pairs: Mapping[str, Pair], level: float, sample: Sample | None = None
) -> list[Evidence]:
    evidence = []
    for metric in layout.cases.metrics:
        pair = pairs[metric.name]
        scored = pair.scored
        for piece, every_row in layout.checks(metric):
            seen = sample.fair_part(every_row) if sample else every_row
            rows = seen[scored[seen]]
            tally = by_case = Tally.of(pair, rows)
            room = None
            if layout.clusters is not None and len(rows) and not piece.must_pass:
                tally = Tally.of(pair, rows, layout.clusters)
                largest = np.unique(layout.clusters[every_row], return_counts=True)[1].max()
                members = np.unique(layout.clusters[rows], return_inverse=True)[1]
                room = np.bincount(members, pair.change[rows] + piece.margin) / largest
            evidence.append(
                Evidence(
                    metric=metric.name,
                    piece=piece,
                    rule=layout.rule(piece, level),
                    every_row=every_row,
                    rows=rows,
                    skipped=len(every_row) - len(seen),
                    by_case=by_case,
                    tally=tally,
                    any_broke_mostly=bool(pair.broke_mostly[rows].any()),
                    room_by_cluster=room,
                    leaves_out_too_many=layout.gate.missing == "wrong"
                    and _leaves_out_too_many(piece, pair, seen),
                )
            )
    return evidence


def _leaves_out_too_many(piece: Slice, pair: Pair, rows: Rows) -> bool:
    before, after = pair.levels or (pair.change, pair.change)
    left_out = rows[np.isnan(before[rows])]
    if piece.must_pass:
        return not (after[left_out] == 1).all()
    return len(left_out) > min(_MOST_LEFT_OUT, piece.margin) * len(rows)


def run_checks(
    layout: Layout, pairs: Mapping[str, Pair], level: float, sample: Sample | None = None
) -> tuple[Check, ...]:
    evidence = gather(layout, pairs, level, sample)
    tested = {index: item for index, item in enumerate(evidence) if not item.piece.must_pass}
    raw = [
        (1.0, 1.0) if item.skipped else sign_flip(item.tally.changes) for item in tested.values()
    ]
    p_fell = dict(zip(tested, holm([fell for fell, _ in raw]), strict=True))
    p_rose = dict(zip(tested, holm([rose for _, rose in raw]), strict=True))
    return tuple(
        _check(
            item,
            p_fell.get(index),
            p_rose.get(index),
            len(tested),
            layout.traffic.mean(pairs[item.metric].change, item.rows) if layout.traffic else None,
        )
        for index, item in enumerate(evidence)
    )


def _check(
    item: Evidence,
    p_fell: float | None,
    p_rose: float | None,
    tests: int,
    traffic_change: float | None,
) -> Check:
    tally, piece, rule = item.tally, item.piece, item.rule
    status, held_by = item.status(p_fell, tests)
    improved = p_rose is not None and p_rose <= ALPHA and -tally.drop > rule.tolerance
    low = high = needed = None
    if tally.n and item.skipped and not piece.must_pass:
        early = EarlyRule(rule, tests)
        low, high = early.interval(tally)
        p_fell, improved = early.p_moved(-tally.changes, tally.n), early.improved(tally)
    elif tally.n:
        low, high = tango(tally.broke, tally.fixed, tally.n, rule.level)
    if status in ("suspect", "thin") and not held_by and not item.skipped:
        needed = 1 if piece.must_pass else rule.cases_needed(tally, tests)
    return Check(
        metric=item.metric,
        slice=piece.where,
        slice_name=piece.name,
        status=status,
        n=tally.n,
        cases=len(item.every_row),
        skipped=item.skipped,
        broke=tally.broke,
        fixed=tally.fixed,
        baseline=tally.levels[0] / tally.n if tally.n and tally.levels else None,
        candidate=tally.levels[1] / tally.n if tally.n and tally.levels else None,
        change=(tally.fixed - tally.broke) / tally.n if tally.n else None,
        low=low,
        high=high,
        margin=piece.margin,
        min_cases=piece.min_cases,
        p_adjusted=p_fell,
        cases_needed=needed,
        improved=improved,
        watch=piece.watch,
        must_pass=piece.must_pass,
        held_by=held_by,
        traffic_change=traffic_change,
    )
