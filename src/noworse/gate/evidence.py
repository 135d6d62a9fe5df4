"""What the cases of one check show, and its status by the ordinary rule."""

from dataclasses import dataclass

import numpy as np

from noworse.gate.early import EarlyRule
from noworse.gate.layout import Layout
from noworse.gate.status import Rule
from noworse.gate.tally import Tally
from noworse.records.cases import Floats, Rows
from noworse.records.results import Hold, Status
from noworse.records.runs import Pair
from noworse.records.samples import Sample
from noworse.records.slices import Slice

_MOST_LEFT_OUT = 0.05


@dataclass(frozen=True, kw_only=True)
class Evidence:
    metric: str
    piece: Slice
    rule: Rule
    rows: Rows
    """Those that count: scored in both arms, and part of a fair sample."""
    skipped: int
    by_case: Tally
    tally: Tally
    """By cluster where there are clusters."""
    weighted_drop: float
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
        if status in ("safe", "thin") and self.weighted_drop >= rule.margin:
            return "suspect", "drop_by_weight"
        if status in ("safe", "thin") and self.by_case.drop >= rule.margin:
            held: Hold | None = "drop_by_case" if status == "safe" else None
            return "suspect" if rule.looks_harmed(self.by_case) else "thin", held
        return status, None


def evidence_of(
    layout: Layout,
    metric: str,
    piece: Slice,
    pair: Pair,
    level: float,
    sample: Sample | None = None,
) -> Evidence:
    """`piece` holds only cases to which the metric applies."""
    seen = sample.fair_part(piece.rows) if sample else piece.rows
    rows = seen[~np.isnan(pair.change[seen])]
    tally = by_case = Tally.of(pair, rows)
    room, weighted_drop = None, 0.0
    if layout.clusters is not None and len(rows) and not piece.must_pass:
        tally = Tally.of(pair, rows, layout.clusters)
        largest = np.unique(layout.clusters[piece.rows], return_counts=True)[1].max()
        members = np.unique(layout.clusters[rows], return_inverse=True)[1]
        room = np.bincount(members, pair.change[rows] + piece.margin) / largest
    if layout.weights is not None and len(rows):
        weighted_drop = round(-np.average(pair.change[rows], weights=layout.weights[rows]), 9)
    return Evidence(
        metric=metric,
        piece=piece,
        rule=layout.rule(piece, level),
        rows=rows,
        skipped=len(piece.rows) - len(seen),
        by_case=by_case,
        tally=tally,
        weighted_drop=weighted_drop,
        any_broke_mostly=bool(pair.broke_mostly[rows].any()),
        room_by_cluster=room,
        leaves_out_too_many=layout.gate.missing == "wrong"
        and _leaves_out_too_many(piece, pair, seen),
    )


def _leaves_out_too_many(piece: Slice, pair: Pair, rows: Rows) -> bool:
    before, after = pair.levels or (pair.change, pair.change)
    left_out = rows[np.isnan(before[rows])]
    if piece.must_pass:
        return not (after[left_out] == 1).all()
    return len(left_out) > min(_MOST_LEFT_OUT, piece.margin) * len(rows)
