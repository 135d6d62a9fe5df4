"""`confirm`: ask again, but only the cases whose first scores differ."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from noworse.evaluate.lineup import Lineup
from noworse.evaluate.scorers import Scorers
from noworse.gate.confirmed import to_confirm
from noworse.gate.layout import Layout, lay_out
from noworse.gate.pairing import Pairing
from noworse.gate.scored_arms import Gated
from noworse.records.answers import ScoredArm
from noworse.records.arms import LOCAL
from noworse.records.cases import Mask
from noworse.records.prices import total_cost
from noworse.records.results import Candidate, FurtherCost, holding_groups
from noworse.records.runs import Pair
from noworse.records.samples import Round, Sample
from noworse.records.settings import USUAL_CONFIRM


def obstacle(layout: Layout, lineup: Lineup, candidate: str) -> str | None:
    """Why this candidate cannot be asked again, if so."""
    if layout.cases.preferred:
        return "`prefer` compares one answer of each arm"
    if layout.cases.unlabelled:
        return "unlabelled cases have no first scores"
    if layout.gate.repeats > 1:
        return "`repeats` asks every case again"
    if files := [name for name in lineup.both_sources(candidate) if name not in lineup.targets]:
        return f"{files[0]} is a file of answers"
    if len(layout.cases.graded_by("person")) == len(layout.cases.metrics):
        return "people grade only the first answers"
    return None


def confirmable(layout: Layout, lineup: Lineup) -> list[str]:
    """The candidates that further answers could tell more about. `local` never varies."""
    return [
        name
        for name in lineup.changed
        if not obstacle(layout, lineup, name)
        and any(lineup.arms[own].provider != LOCAL for own in lineup.both_sources(name))
    ]


class Confirming:
    def __init__(self, layout: Layout, lineup: Lineup, scorers: Scorers) -> None:
        self._layout, self._lineup, self._scorers = layout, lineup, scorers
        self._repeats = range(1, layout.gate.confirm)
        self.candidates = confirmable(layout, lineup) if self._repeats else []
        self._asked = {name: np.zeros(len(layout.cases), np.bool_) for name in self.candidates}

    def rounds(self, samples: Mapping[str, Sample]) -> Iterator[Round]:
        """At most one, for the cases that have had their first answers since the last."""
        if not self.candidates:
            return
        wanted: dict[str, Mask] = {}
        for name, differing in self._differing(samples):
            if (new := differing & ~self._asked[name]).any():
                wanted[name] = wanted.get(name, new) | new
                self._asked[name] |= new
        if wanted:
            yield Round(self._lineup.for_each_source(wanted), self._repeats)

    def _differing(self, samples: Mapping[str, Sample]) -> Iterator[tuple[str, Mask]]:
        """For each candidate, under each version of the labels that is reported."""
        lineup, gate = self._lineup, self._layout.gate
        earlier = ((lay_out(own.cases, gate), own) for own in self._scorers.earlier)
        for layout, scorers in ((self._layout, self._scorers), *earlier):
            baseline, *arms = (
                scorers.scored(lineup, name, samples.get(name))
                for name in (lineup.baseline.name, *self.candidates)
            )
            for arm in arms:
                yield arm.name, _differing(layout, Pairing(layout, baseline, arm).pairs)

    def with_further(self, arm: ScoredArm, scorers: Scorers | None = None) -> ScoredArm:
        """`scorers` are those of an earlier version of the labels."""
        asked = self._asked.get(arm.name)
        if arm.name == self._lineup.baseline.name and self._asked:
            asked = np.logical_or.reduce(list(self._asked.values()))
        if asked is None:
            return arm
        further = (scorers or self._scorers).on_cases(self._lineup, arm.name, asked, self._repeats)
        return replace(arm, further=further)


def cost_of(lineup: Lineup, asked: Round) -> FurtherCost:
    """Of the calls still to make, if each costs what its first did."""
    firsts = [call.first for call in lineup.calls.pending(asked) if call.first]
    costs = [first.target.cost(first.reply) for first in firsts if first.reply]
    return FurtherCost(
        cases=len({first.case.row for first in firsts}),
        calls=len(firsts),
        cost=total_cost(costs),
    )


def with_offers(gated: Gated, lineup: Lineup) -> Gated:
    """Where a check or group is suspect and `confirm` is off, what turning it on would take."""
    layout = gated.layout
    able = confirmable(layout, lineup) if layout.gate.confirm < 2 else []

    def offered(candidate: Candidate) -> Candidate:
        is_suspect = any(c.is_open and c.status == "suspect" for c in candidate.checks)
        is_suspect |= bool(holding_groups(candidate, layout.gate.discover))
        if candidate.name not in able or candidate.verdict != "inconclusive" or not is_suspect:
            return candidate
        differing = {candidate.name: _differing(layout, gated.pairs[candidate.name])}
        cost = cost_of(lineup, Round(lineup.for_each_source(differing), range(1, USUAL_CONFIRM)))
        return replace(candidate, to_confirm=cost if cost.calls else None)

    return replace(gated, candidates=tuple(map(offered, gated.candidates)))


def _differing(layout: Layout, pairs: Mapping[str, Pair]) -> Mask:
    masks = [to_confirm(metric, pairs[metric.name]) for metric in layout.cases.metrics]
    differing: Mask = np.logical_or.reduce(masks)
    return differing
