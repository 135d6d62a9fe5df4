"""`--stop-early`: ask a batch, score it, gate it, and choose the next."""

from collections.abc import Iterator, Mapping

import numpy as np

from noworse.evaluate.confirm import Confirming
from noworse.evaluate.lineup import Lineup
from noworse.evaluate.scorers import Scorers
from noworse.gate.layout import Layout
from noworse.gate.pairing import Pairing
from noworse.gate.status import level_for
from noworse.gate.stopping import next_cases
from noworse.records.cases import Mask
from noworse.records.samples import Round, Sample, shuffled_places

_SHARE_WORTH_FINISHING = 0.05


class EarlyStop:
    def __init__(
        self, layout: Layout, lineup: Lineup, scorers: Scorers, *, seed: int, batch: int
    ) -> None:
        self._layout, self._lineup, self._batch = layout, lineup, batch
        self._scorers = scorers
        self._places = shuffled_places(layout.unit_names(), seed)
        changed = [arm.name for arm in lineup.candidates if arm.name not in lineup.unchanged]
        self._level = level_for(len(changed))
        everything = np.ones(len(layout.cases), dtype=np.bool_)
        self._asked = {}
        for name in changed:
            needed = self._for_each_source({name: everything})
            # What is nearly all paid for already deserves the full rule.
            pending, every = len(lineup.calls.pending(needed)), len(lineup.calls.of(needed))
            if scorers.judge:
                queries = scorers.queries(lineup, needed)
                pending, every = (
                    pending + len(scorers.judge.pending(queries)),
                    every + sum(map(len, queries)),
                )
            is_cheap = pending <= _SHARE_WORTH_FINISHING * every
            self._asked[name] = everything & is_cheap

    @property
    def samples(self) -> dict[str, Sample]:
        """The baseline, and any arm that equals it, is asked what any candidate is."""
        asked = dict.fromkeys([self._lineup.baseline.name, *self._lineup.unchanged], self._any())
        return {name: Sample(self._places, mask) for name, mask in (asked | self._asked).items()}

    def rounds(self, confirming: Confirming) -> Iterator[Round]:
        """Ask each before taking the next."""
        layout, lineup = self._layout, self._lineup
        open_names = list(self._asked)
        if self._any().any():
            yield self._for_each_source(self._asked)
        while open_names:
            samples, wanted = self.samples, {}
            yield from confirming.rounds(samples)
            baseline, *arms = (
                confirming.with_further(self._scorers.scored(lineup, name, samples[name]))
                for name in (lineup.baseline.name, *open_names)
            )
            for name, arm in zip(open_names, arms, strict=True):
                comparison = Pairing(layout, baseline, arm).comparison(self._level)
                more = next_cases(layout, comparison, level=self._level, batch=self._batch)
                if more.any():
                    wanted[name] = more
                    self._asked[name] = self._asked[name] | more
            if open_names := list(wanted):
                yield self._for_each_source(wanted)

    def _any(self) -> Mask:
        mask: Mask = np.logical_or.reduce(list(self._asked.values()))
        return mask

    def _for_each_source(self, wanted: Mapping[str, Mask]) -> Round:
        return Round(self._lineup.for_each_source(wanted))
