"""`--stop-early`: ask a batch, score it, gate it, and choose the next."""

from collections.abc import Collection, Iterator, Mapping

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
        self,
        layout: Layout,
        lineup: Lineup,
        scorers: Scorers,
        *,
        seed: int,
        batch: int,
        in_full: Collection[str],
    ) -> None:
        """The candidates in `in_full` are asked every case."""
        self._layout, self._lineup, self._batch = layout, lineup, batch
        self._scorers = scorers
        self._places = shuffled_places(layout.unit_names(), seed)
        self._level = level_for(len(lineup.changed))
        self._asked = {
            name: np.full(len(layout.cases), name in in_full or self._is_nearly_paid_for(name))
            for name in lineup.changed
        }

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

    def _is_nearly_paid_for(self, name: str) -> bool:
        """Then it deserves the full rule."""
        calls, scorers = self._lineup.calls, self._scorers
        needed = self._for_each_source({name: np.ones(len(self._layout.cases), dtype=np.bool_)})
        pending, every = len(calls.pending(needed)), len(calls.of(needed))
        if scorers.judge:
            queries = scorers.queries(self._lineup, needed)
            pending += len(scorers.judge.pending(queries))
            every += sum(map(len, queries))
        return pending <= _SHARE_WORTH_FINISHING * every

    def _any(self) -> Mask:
        mask: Mask = np.logical_or.reduce(list(self._asked.values()))
        return mask

    def _for_each_source(self, wanted: Mapping[str, Mask]) -> Round:
        return Round(self._lineup.for_each_source(wanted))
