"""The gate on a lineup, with what only the arms themselves can tell."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

from noworse.evaluate.edits import differences
from noworse.evaluate.lineup import Lineup
from noworse.evaluate.scorers import Scorers
from noworse.gate.layout import Layout
from noworse.gate.scored_arms import Gated, gate_arms
from noworse.records.answers import ScoredArm
from noworse.records.arms import Arm
from noworse.records.results import Parent
from noworse.records.samples import Sample
from noworse.records.secrets import Redactor


def scored_arms(lineup: Lineup, scorers: Scorers, samples: Mapping[str, Sample]) -> list[ScoredArm]:
    """The baseline first. An arm that has no sample was asked every case."""
    shown = [lineup.baseline, *lineup.candidates]
    return [scorers.scored(lineup, arm.name, samples.get(arm.name)) for arm in shown]


def gate_lineup(
    layout: Layout, lineup: Lineup, scorers: Scorers, arms: Sequence[ScoredArm]
) -> Gated:
    gated = gate_arms(layout, arms)
    candidates = tuple(
        replace(
            candidate,
            differs_in=tuple(differences(lineup.baseline, arm)),
            parents=tuple(_parents(layout, lineup, scorers, scored))
            if arm.route and not candidate.unchanged
            else (),
        )
        for candidate, arm, scored in zip(
            gated.candidates, lineup.candidates, arms[1:], strict=True
        )
    )
    return replace(gated, candidates=candidates)


def _parents(
    layout: Layout, lineup: Lineup, scorers: Scorers, router: ScoredArm
) -> Iterator[Parent]:
    for name in lineup.sources(router.name):
        parent = scorers.scored(lineup, name, router.sample)
        gated = gate_arms(layout.without_limits(), [parent, router])
        [candidate] = gated.candidates
        # The router stopped when its checks against the baseline were settled, not these.
        is_cut_short = candidate.verdict == "incomplete" and not candidate.missing
        yield Parent(
            name=name,
            verdict="inconclusive" if is_cut_short else candidate.verdict,
            cost_per_1k=gated.figures[0].usage.cost_per_1k,
            checks=candidate.checks,
        )


def stored_arms(lineup: Lineup) -> list[Any]:
    return [stored_arm(arm, lineup.redactor) for arm in lineup.arms.values()]


def stored_arm(arm: Arm, redactor: Redactor) -> Any:
    parts = {
        part.name: getattr(arm, part.name)
        for part in fields(Arm)
        if part.name not in ("place", "varying_text", "reply_schema")
    }
    parts["answers"] = arm.answers and arm.answers.written_as
    parts["tools"] = [tool.plain() for tool in arm.tools]
    parts["route"] = arm.route and {
        "fields": {parent: list(share) for parent, share in arm.route.shares.items()},
        "below": arm.route.below,
        "steps": arm.route.steps,
    }
    for name in ("price", "caching"):
        parts[name] = parts[name] and parts[name].model_dump(exclude_none=True)
    return redactor.within(parts)
