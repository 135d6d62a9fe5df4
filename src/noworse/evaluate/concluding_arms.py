"""The verdict on a lineup: what `conclude` finds, and what only the arms themselves can tell."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

from noworse.evaluate.concluding import conclude
from noworse.evaluate.edits import differences
from noworse.evaluate.lineup import Lineup
from noworse.gate.layout import Layout
from noworse.gate.verdict import decide
from noworse.records.answers import ScoredArm
from noworse.records.arms import Arm
from noworse.records.results import Parent
from noworse.records.runs import Run
from noworse.records.samples import Sample
from noworse.records.secrets import Redactor


def conclude_lineup(
    layout: Layout,
    lineup: Lineup,
    samples: Mapping[str, Sample],
    *,
    warnings: Sequence[str] = (),
    notes: Sequence[str] = (),
) -> Run:
    """An arm that has no sample was asked every case."""
    shown = [lineup.baseline, *lineup.candidates]
    scored = {arm.name: lineup.scored(arm.name, samples.get(arm.name)) for arm in shown}
    stored = [stored_arm(arm, lineup.redactor) for arm in lineup.arms.values()]
    run = conclude(
        layout,
        list(scored.values()),
        configuration={"arms": stored},
        warnings=warnings,
        notes=notes,
    )
    candidates = tuple(
        replace(
            candidate,
            differs_in=tuple(differences(lineup.baseline, arm)),
            parents=tuple(_parents(layout, lineup, scored[arm.name]))
            if arm.route and not candidate.unchanged
            else (),
        )
        for candidate, arm in zip(run.findings.candidates, lineup.candidates, strict=True)
    )
    return replace(run, findings=replace(run.findings, candidates=candidates))


def _parents(layout: Layout, lineup: Lineup, router: ScoredArm) -> Iterator[Parent]:
    unlimited = layout.without_limits()
    for name in lineup.sources(router.name):
        findings = decide(unlimited, [lineup.scored(name, router.sample), router]).findings
        [candidate] = findings.candidates
        # The router stopped when its checks against the baseline were settled, not these.
        is_cut_short = candidate.verdict == "incomplete" and not candidate.missing
        yield Parent(
            name=name,
            verdict="inconclusive" if is_cut_short else candidate.verdict,
            cost_per_1k=findings.arms[0].usage.cost_per_1k,
            checks=candidate.checks,
        )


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
    }
    for name in ("price", "caching"):
        parts[name] = parts[name] and parts[name].model_dump(exclude_none=True)
    return redactor.within(parts)
