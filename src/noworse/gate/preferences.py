"""The rule for a check on preferences, where the judge's two orders may disagree.

Such a case is no tie. It leaves the count, and while only a sample is judged, it is given the
change at which it neither helps nor hurts the claim that the check is safe.
"""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from noworse.gate.audit import Audit
from noworse.gate.evidence import Evidence
from noworse.gate.status import held_back
from noworse.records.cases import Floats, Mask
from noworse.records.disputes import Bounds, Disputes, Preferences
from noworse.records.results import Check, Hold, Preferred, Status
from noworse.stats.paired_tests import mcnemar_one_sided

_CLEARLY_OVER_HALF = 0.001
_NEARLY_ALWAYS = 0.9
_ENOUGH_WINS = 30
_ENOUGH_SILENCE = 10
_DOUBTS = ("split_orders", "longer_wins", "empty_answers")


class _Doubt(NamedTuple):
    hold: Hold
    is_final: bool
    """Further verdicts are unlikely to lift it."""
    feared: Floats
    """The least that each change can be, if the judge is as bad as it looks."""


class PreferenceAudit(Audit):
    @cached_property
    def counted(self) -> Evidence:
        return self._evidence(self._left_out(np.where(self._is_known, self._known.low, 0)))

    @cached_property
    def outcome(self) -> tuple[Status, Hold | None]:
        status, hold = super().outcome
        if status != "worse" and self._if_silence_lost in ("worse", "suspect"):
            return "suspect", "empty_answers"
        doubts = [self._over_half_split()]
        if status == "safe" or (hold != "unlabelled" and self._may_hide_harm):
            doubts += [self._goes_by_length(), self._passes_silence()]
        doubt = next((own for own in doubts if own and not self._is_safe_anyway(own.feared)), None)
        if status == "worse" or not doubt:
            return status, hold
        if doubt.is_final or self.answered.all():
            return "suspect", doubt.hold
        return "thin", "unlabelled"

    def amended(self, check: Check) -> Check:
        amended, (status, hold) = super().amended(check), self.outcome
        if hold in _DOUBTS and self._may_hide_harm:
            amended = replace(amended, watch=False)
        if self.is_complete:
            if check.status == "worse" or hold not in _DOUBTS:
                return amended
            return held_back(amended, status, hold)
        if self.piece.must_pass or not self._split.any():
            return amended
        # So far each split stood as 0, which draws every figure towards no change.
        kept = 1 - self._split.sum() / self._is_known.sum()
        if not kept:
            return replace(amended, change=None, low=None, high=None)
        change, low, high = (
            None if own is None else float(np.clip(own / kept, -1, 1))
            for own in (self._estimate(self.seen.tally.n), amended.low, amended.high)
        )
        return replace(amended, change=change, low=low, high=high)

    @cached_property
    def _preferences(self) -> Preferences:
        if not self._disputes.preferences:
            raise TypeError(f"{self.metric} has no preferences")
        return self._disputes.preferences

    @cached_property
    def _split(self) -> Mask:
        return self._preferences.split[self.rows]

    def _left_out(self, changes: Floats) -> Floats:
        return np.where(self._split, np.nan, changes)

    def _neutral(self, changes: Floats) -> Floats:
        """A split gets the mean change that disputed cases have when the drop is the margin."""
        at_margin = self.piece.margin * len(self.seen.rows) / max(len(self.rows), 1)
        return np.where(self._split, -1 if self.piece.must_pass else -min(at_margin, 1), changes)

    def _is_safe(self, changes: Floats) -> bool:
        """Equal answers never leave the count, so leaving splits out alone would dilute a drop."""
        return super()._is_safe(self._left_out(changes)) and (
            not self._split.any() or super()._is_safe(self._neutral(changes))
        )

    def _status(self, changes: Floats) -> tuple[Status, Hold | None]:
        status, hold = super()._status(self._left_out(changes))
        if status == "safe" and self._split.any() and not self._is_safe(changes):
            return "thin", "split_orders"
        return status, hold

    def _safe_at(self, known: Bounds, sampled: Mask) -> int | None:
        return super()._safe_at(Bounds(*map(self._neutral, known)), sampled)

    def _is_safe_anyway(self, feared: Floats) -> bool:
        known = Bounds(feared, self._known.high)
        return super()._is_safe(feared) or super()._safe_at(known, self._sampled) is not None

    @cached_property
    def _may_hide_harm(self) -> bool:
        """A watched slice fails only when it is worse, so that is the doubt that must hold it."""
        if not self.piece.watch:
            return False
        statuses = [self._if_silence_lost]
        for doubt in filter(None, [self._over_half_split(), self._goes_by_length()]):
            statuses.append(super()._status(doubt.feared)[0])
        return "worse" in statuses

    def _over_half_split(self) -> _Doubt | None:
        split, judged = int(self._split.sum()), int(self._preferences.by_judge[self.rows].sum())
        if split <= judged / 2:
            return None
        is_final = mcnemar_one_sided(split, judged - split) <= _CLEARLY_OVER_HALF
        feared = np.where(self._preferences.by_judge[self.rows], -1, self._known.low)
        return _Doubt("split_orders", is_final, feared)

    def _goes_by_length(self) -> _Doubt | None:
        """Over all cases, since it is the judge that is in doubt, and not the slice."""
        own = self._preferences
        longer, decided = _longer_wins(own, own.by_judge)
        if not decided or longer < _NEARLY_ALWAYS * decided:
            return None
        doubted = (own.by_judge & (own.change > 0) & (own.longer > 0)) | own.split
        feared = np.where(doubted[self.rows], -1, self._known.low)
        return _Doubt("longer_wins", decided >= _ENOUGH_WINS, feared)

    @cached_property
    def _passed_silence(self) -> Mask:
        """A judge that is told to favour brevity may find no fault with an empty answer."""
        own = self._preferences
        return (own.by_judge & own.is_silent & ((own.change >= 0) | own.split))[self.rows]

    @cached_property
    def _if_silence_lost(self) -> Status | None:
        """At best, if the empty answers that it passed, or has yet to see, were losses."""
        if not self._passed_silence.any():
            return None
        lost = self._passed_silence | (self._preferences.is_silent[self.rows] & ~self.answered)
        return super()._status(np.where(lost, -1, self._known.high))[0]

    def _passes_silence(self) -> _Doubt | None:
        if not (doubted := self._passed_silence).any():
            return None
        feared = np.where(doubted, -1, self._known.low)
        return _Doubt("empty_answers", int(doubted.sum()) >= _ENOUGH_SILENCE, feared)


def preferred(metric: str, disputes: Disputes, own: Preferences) -> Preferred:
    disputed = disputes.disputed
    longer, decided = _longer_wins(own, disputed)
    return Preferred(
        metric=metric,
        won=int((own.change[disputed] > 0).sum()),
        lost=int((own.change[disputed] < 0).sum()),
        tied=int((own.change[disputed] == 0).sum()),
        judged=int(own.by_judge.sum()),
        split=int(own.split.sum()),
        longer_won=longer,
        shorter_won=decided - longer,
    )


def _longer_wins(own: Preferences, among: Mask) -> tuple[int, int]:
    """How often the longer answer won, and how often one of two unequal in length did."""
    agreement = (own.change * own.longer)[among]
    return int((agreement > 0).sum()), int((abs(agreement) > 0).sum())
