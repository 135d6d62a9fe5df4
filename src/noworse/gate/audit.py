"""The rule for a check whose disputed cases are not all labelled.

A random sample of them is to prove what the ordinary rule would say with every label. Its error
rates come on top of that rule's, as those of stopping early do.
"""

from dataclasses import replace
from functools import cached_property
from math import floor, sqrt

import numpy as np

from noworse.gate.draws import Claim, Draws
from noworse.gate.early import FALSE_WORSE, false_safe
from noworse.gate.evidence import Evidence, evidence_of
from noworse.gate.layout import Layout
from noworse.gate.status import ALPHA
from noworse.records.cases import Floats, Mask, Rows
from noworse.records.disputes import SAID, Bounds, Disputes
from noworse.records.results import Check, Hold, Status
from noworse.records.runs import Pair
from noworse.records.slices import Slice
from noworse.stats.bisection import furthest_true
from noworse.stats.intervals import critical_z, tango
from noworse.stats.paired_tests import sign_flip

_HALVINGS = 40
# Before any label, a change is taken to be harmless: of 4 disputes, 1.5 break and 1.5 are fixed.
_PRIOR_DISPUTES, _PRIOR_EACH_WAY = 4, 1.5
_FURTHEST_FORECAST = 5_000


class Audit:
    def __init__(
        self,
        layout: Layout,
        metric: str,
        piece: Slice,
        pair: Pair,
        disputes: Disputes,
        *,
        level: float,
        tests: int,
    ) -> None:
        self.metric, self.piece = metric, piece
        self._layout, self._pair, self._level, self._tests = layout, pair, level, tests
        self._disputes = disputes
        self.rival = disputes.preferences.rival if disputes.preferences else 0
        self.rows: Rows = piece.rows[disputes.disputed[piece.rows]]
        """The disputed ones."""
        self.answered, self._places = disputes.answered[self.rows], disputes.places[self.rows]
        self._possible = _counted(disputes.possible, disputes, piece, self.rows)
        self._known = _counted(disputes.known, disputes, piece, self.rows)
        self._is_known = self._known.low == self._known.high
        self.seen = self._evidence(np.where(self._is_known, self._known.low, 0))
        """With no change where a label is lacking."""

    @cached_property
    def counted(self) -> Evidence:
        """What the report gives the numbers of."""
        return self.seen

    @property
    def is_complete(self) -> bool:
        return bool(self._is_known.all())

    @cached_property
    def outcome(self) -> tuple[Status, Hold | None]:
        """The hold is `unlabelled` while labels could still change it."""
        if self.is_complete:
            return self._status(self._known.low)
        (at_worst, hold), (at_best, _) = (self._status(side) for side in self._known)
        if at_best == "worse" or self._worse_at(self._known, self._sampled) is not None:
            return "worse", None
        if self._is_safe(self._known.low) or self._safe_at(self._known, self._sampled) is not None:
            return "safe", None
        so_far: Status = "suspect" if self.seen.rule.looks_harmed(self.seen.tally) else "thin"
        if at_worst == at_best:
            return at_worst, hold
        if self.piece.watch and at_worst != "worse":
            return so_far, None
        if not self.answered.all() and not self._is_held_by_skips():
            return so_far, "unlabelled"
        return "thin" if at_worst == "thin" else "suspect", "skipped_labels"

    @cached_property
    def turns(self) -> Rows:
        return np.full(len(self.rows), -1) if self.piece.must_pass else self._draws.turns

    def amended(self, check: Check) -> Check:
        """`check` is what the ordinary rule makes of the labels so far."""
        check = replace(check, disputed=len(self.rows), labelled=int(self._is_known.sum()))
        if self.is_complete:
            return check
        (status, hold), has_interval = self.outcome, not self.piece.must_pass
        return replace(
            check,
            status=status,
            held_by=hold,
            watch=check.watch and hold != "skipped_labels",  # it may be worse
            change=self._estimate(check.n) if has_interval else None,
            low=self._end(1) if has_interval else None,
            high=-self._end(-1) if has_interval else None,
            p_adjusted=None,
            cases_needed=None,
            traffic_change=None,
        )

    def forecast(self, random: np.random.Generator) -> tuple[float, bool]:
        """The last place that it may need a label for, and whether it would then be worse."""
        if self.piece.must_pass:
            return np.inf, False
        luck, (low, high) = random.random(len(self.rows)), self._known
        broke, fixed = self._rate(-1), self._rate(1)
        guess = np.clip(1.0 * (luck > 1 - fixed) - (luck < broke), low, high)
        known = Bounds(np.where(self.answered, low, guess), np.where(self.answered, high, guess))
        furthest = np.sort(self.turns)[:_FURTHEST_FORECAST][-1]
        sampled = self._draws.sampled(self.turns <= furthest)
        safe, worse = self._safe_at(known, sampled), self._worse_at(known, sampled)
        if worse is not None and (safe is None or worse < safe):
            return worse, True
        return np.inf if safe is None else safe, False

    def _is_held_by_skips(self) -> bool:
        """So many were skipped that it stays suspect, whatever the other labels are."""
        if (self.answered == self._is_known).all():
            return False
        low, high = self._known
        hoped, feared = np.where(self.answered, low, high), np.where(self.answered, high, low)
        holding = ("worse",) if self.piece.watch else ("worse", "suspect")
        return (
            self._status(hoped)[0] in holding
            and not self._is_safe(hoped)
            and self._status(feared)[0] != "worse"
        )

    def _is_safe(self, changes: Floats) -> bool:
        """Whether they rule out the margin, even if they show a smaller drop."""
        return self._evidence(changes).status(1, self._tests)[0] == "safe"

    def _safe_at(self, known: Bounds, sampled: Mask) -> int | None:
        if self.piece.must_pass or self.seen.tally.n < self.piece.min_cases:
            return None
        places = [self._draws.proven_at(claim, known, sampled) for claim in self._safe_claims]
        proven = [place for place in places if place is not None]
        return max(proven) if len(proven) == len(places) else None

    def _worse_at(self, known: Bounds, sampled: Mask) -> int | None:
        if self.piece.must_pass:
            return None
        return self._draws.proven_at(self._worse_claim, known, sampled)

    @cached_property
    def _worse_claim(self) -> Claim:
        sizes = self._draws.sizes(self._shares)
        spread = critical_z(1 - 2 * ALPHA / self._tests) * sqrt((sizes**2).sum())
        lost = max(self.seen.rule.tolerance * self.seen.tally.n, spread + sizes.max())
        return Claim(-self._shares, lost, FALSE_WORSE / self._tests)

    @cached_property
    def _safe_claims(self) -> list[Claim]:
        """By case or cluster, as the interval counts; and each drop that must be ruled out too."""
        layout, margin, alpha = self._layout, self.piece.margin, false_safe(self._level)
        claims = [Claim(self._shares, self._highest_unsafe_total(), alpha)]
        if layout.clusters is not None:
            claims.append(Claim(np.ones(len(self.rows)), -margin * len(self.seen.rows), alpha))
        if layout.weights is not None:
            whole = layout.weights[self.seen.rows].sum()
            claims.append(Claim(layout.weights[self.rows], -margin * whole, alpha))
        return claims

    def _highest_unsafe_total(self) -> float:
        """Were every disputed case to change, which gives the widest interval."""
        rule, n, changed = self.seen.rule, self.seen.tally.n, float(self._shares.sum())

        def is_safe(net: float) -> bool:
            return rule.is_safe((changed - net) / 2, (changed + net) / 2, n)

        safe = furthest_true(is_safe, true_at=changed, false_at=-changed, halvings=_HALVINGS)
        is_whole = self._layout.clusters is None and not self._disputes.preferences
        return floor(safe) if is_whole else safe

    @cached_property
    def _shares(self) -> Floats:
        """What each disputed case counts for: 1, or its share of its cluster."""
        if (clusters := self._layout.clusters) is None:
            return np.ones(len(self.rows))
        names, sizes = np.unique(clusters[self.seen.rows], return_counts=True)
        return 1 / sizes[np.searchsorted(names, clusters[self.rows])]

    @cached_property
    def _draws(self) -> Draws:
        return Draws(self._places, self._possible, self._safe_claims)

    @cached_property
    def _sampled(self) -> Mask:
        return self._draws.sampled(self.answered)

    def _evidence(self, changes: Floats) -> Evidence:
        change = self._pair.change.copy()
        change[self.rows] = changes
        pair = replace(self._pair, change=change, broke_mostly=change < 0)
        return evidence_of(self._layout, self.metric, self.piece, pair, self._level)

    def _status(self, changes: Floats) -> tuple[Status, Hold | None]:
        """By the ordinary rule. Holm's correction finds a first drop just when this one does."""
        evidence = self._evidence(changes)
        return evidence.status(sign_flip(evidence.tally.changes)[0] * self._tests, self._tests)

    def _estimate(self, n: int) -> float | None:
        sampled, is_light = self._sampled & self._is_known, self.turns >= 0
        if not sampled.any():
            return None
        changes = self._shares * np.where(self._is_known, self._known.low, 0)
        scale = self._shares[is_light].sum() / self._shares[sampled].sum()
        return round(float(changes[~is_light].sum() + scale * changes[sampled].sum()) / n, 9)

    def _end(self, sign: int) -> float:
        """The lower end of the interval, for the changes times `sign`."""
        claim = Claim(sign * self._shares, 0, false_safe(self._level))
        net = self._draws.highest_proven(claim, self._known, self._sampled)
        worst = self._evidence(self._known.low if sign > 0 else self._known.high).tally
        changed, n = float(self._shares.sum()), worst.n
        by_bet = tango((changed - net) / 2, (changed + net) / 2, n, self._level)[0]
        return max(by_bet, sign * worst.interval(self._level)[sign < 0])

    def _rate(self, change: int) -> float:
        """Among the labelled cases that could have changed that way, the share that did."""
        could = self._is_known & (self._possible[change > 0] == change)
        did = np.count_nonzero(self._known.low[could] == change)
        return (did + _PRIOR_EACH_WAY) / (np.count_nonzero(could) + _PRIOR_DISPUTES)


def _counted(bounds: Bounds, disputes: Disputes, piece: Slice, rows: Rows) -> Bounds:
    """In `said=X`, a case changes only if X is its label: one arm said X, and was right."""
    if not piece.is_by_answer:
        return Bounds(bounds.low[rows], bounds.high[rows])
    before, after = (said.gather(rows).eq_missing(piece.where[SAID]) for said in disputes.said)
    low, high = (
        side[rows] * np.where(side[rows] < 0, before.to_numpy(), after.to_numpy())
        for side in bounds
    )
    return Bounds(low, high)
