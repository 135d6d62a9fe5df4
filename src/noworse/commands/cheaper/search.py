"""The search for blocks that can go. It proves nothing: the gate does that afterwards."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from math import ceil, fsum, sqrt

import numpy as np

from noworse.evaluate.lineup import Lineup
from noworse.evaluate.scorers import Scorers
from noworse.gate.checks import gather
from noworse.gate.evidence import Evidence
from noworse.gate.layout import Layout
from noworse.gate.pairing import Pairing
from noworse.gate.status import level_for
from noworse.records.samples import Round, Sample, shuffled_places

_SHARES_ASKED = (0.125, 0.25, 0.5, 1)
_FEWEST_IN_A_ROUND = 16
# Net broken cases, in standard errors. Set by trial on scripted models and on Banking77.
_SPREADS_OF_CLEAR_HARM, _SPREADS_IN_A_SLICE, _SPREADS_OVERALL = 2.5, 1.7, 0.55


class Harm(Enum):
    NONE = auto()
    MAYBE = auto()
    CLEAR = auto()


def search(
    names: Sequence[str], harm_without: Callable[[list[str]], Harm | None]
) -> list[list[str]]:
    """Each harmless set of blocks that was found; every one holds the one before.

    A group is tried on top of all that has gone, so of two blocks that stand in for each other
    one stays. A group that harms is halved. None from `harm_without` ends the search.
    """
    found: list[list[str]] = [[]]
    groups = deque([list(names)])
    doubted: list[list[str]] = []
    for may_doubt in (True, False):
        while groups:
            group = groups.popleft()
            harm = harm_without([*found[-1], *group])
            if harm is None:
                return found[1:]
            if harm is Harm.NONE:
                found.append([*found[-1], *group])
            elif len(group) > 1:
                half = len(group) // 2
                groups += [group[:half], group[half:]]
            elif harm is Harm.MAYBE and may_doubt:
                doubted.append(group)
        # A noisy model makes some useless blocks look needed.
        groups += doubted
    return found[1:]


class Trial:
    """One arm against the baseline, asked in growing rounds so that clear harm costs little."""

    def __init__(
        self, layout: Layout, lineup: Lineup, scorers: Scorers, *, seed: int, confirm_ratio: float
    ) -> None:
        """The set that will confirm is `confirm_ratio` times as large as this one."""
        self._layout, self._lineup, self._ratio = layout, lineup, confirm_ratio
        self._scorers = scorers
        self._places = shuffled_places(layout.unit_names(), seed)
        self.harm = Harm.CLEAR

    def rounds(self) -> Iterator[Round]:
        layout, lineup = self._layout, self._lineup
        must_pass = layout.must_pass()
        for share in _SHARES_ASKED:
            if share < 1 and share * len(layout.cases) < _FEWEST_IN_A_ROUND:
                continue
            last = np.quantile(self._places, share, method="higher")
            sample = Sample(self._places, must_pass | (self._places <= last))
            yield Round(dict.fromkeys(lineup.arms, sample.asked))
            arms = (self._scorers.scored(lineup, name, sample) for name in lineup.arms)
            pairs = Pairing(layout, *arms).pairs
            harms = [self._harm(item) for item, _ in gather(layout, pairs, level_for(1), sample)]
            self.harm = max(harms, key=lambda harm: harm.value)
            if self.harm is Harm.CLEAR:
                return

    def _harm(self, item: Evidence) -> Harm:
        """Stricter than the gate, since a search settles on whatever was lucky on its cases."""
        tally, rule, is_overall = item.tally, item.rule, not item.piece.where
        if item.piece.must_pass:
            return Harm.CLEAR if item.any_broke_mostly else Harm.NONE
        if not tally.n:
            return Harm.CLEAR if is_overall and not item.skipped else Harm.NONE
        spreads = (tally.broke - tally.fixed) / (sqrt(fsum(tally.changes**2)) or 1)
        if spreads >= _SPREADS_OF_CLEAR_HARM and tally.drop > rule.margin / 2:
            return Harm.CLEAR
        looks_real = spreads >= _SPREADS_IN_A_SLICE and tally.drop > rule.tolerance
        if is_overall:
            looks_real = spreads >= _SPREADS_OVERALL and tally.drop > rule.tolerance / 4
        must_be_safe = not (item.piece.watch or self._layout.gate.allow_thin)
        confirming = ceil(tally.n * self._ratio)
        would_be_thin = must_be_safe and tally.broke and not rule.is_safe_at(tally, confirming)
        return Harm.MAYBE if looks_real or would_be_thin or rule.looks_harmed(tally) else Harm.NONE
