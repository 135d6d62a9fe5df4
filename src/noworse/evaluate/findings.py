"""The result, built once. Only here are the overall verdict and the exit code set."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from noworse.gate.scored_arms import Gated
from noworse.records.arm_figures import ArmFigures
from noworse.records.judge_figures import JudgeRecord
from noworse.records.notices import Notice, texts
from noworse.records.results import (
    EXIT_CODES,
    VERDICTS,
    Against,
    Candidate,
    Findings,
    Predicted,
    SetRecord,
    holding_groups,
)
from noworse.records.runs import Run
from noworse.records.settings import Gate


def build_findings(
    gated: Gated,
    notices: Iterable[Notice] = (),
    *,
    accepted: Mapping[str, str | None] | None = None,
    judge: JudgeRecord | None = None,
    against: Against | None = None,
    set: SetRecord | None = None,
    predictions: Sequence[Predicted] = (),
) -> Findings:
    """`accepted` gives, by candidate, why its regression is taken on purpose."""
    gate, notices = gated.layout.gate, tuple(dict.fromkeys(notices))
    candidates = tuple(replace(c, accepted=(accepted or {}).get(c.name)) for c in gated.candidates)
    return Findings(
        verdict=gated.verdict,
        exit_code=_exit_code(candidates, gate) if candidates else EXIT_CODES[gated.verdict],
        baseline=gated.arms[0].name,
        cases=len(gated.layout.cases),
        candidates=candidates,
        arms=gated.figures,
        gate=gate.stored(),
        cheapest=_cheapest(candidates, gated.figures[1:]),
        judge=judge,
        against=against,
        set=set,
        predictions=tuple(predictions),
        warnings=texts(notices, "warning"),
        notes=texts(notices, "note"),
        notices=notices,
    )


def finished(gated: Gated, findings: Findings, configuration: Mapping[str, Any]) -> Run:
    return Run(
        findings=findings,
        cases=gated.layout.cases,
        slices=gated.layout.every_slice,
        arms=gated.arms,
        pairs=gated.pairs,
        pin_pairs=gated.pin_pairs,
        queue=gated.queue,
        configuration=configuration,
    )


def _exit_code(candidates: Sequence[Candidate], gate: Gate) -> int:
    standing = [candidate for candidate in candidates if not candidate.accepted]
    if not standing:
        return 0
    verdict = min((candidate.verdict for candidate in standing), key=VERDICTS.index)
    open_checks = [check for candidate in standing for check in candidate.checks if check.is_open]
    is_suspect = any(check.status != "thin" for check in open_checks) or any(
        holding_groups(candidate, gate.discover) for candidate in standing
    )
    if verdict == "inconclusive" and gate.allow_thin and not is_suspect:
        return 0
    return EXIT_CODES[verdict]


def _cheapest(candidates: Sequence[Candidate], figures: Sequence[ArmFigures]) -> str | None:
    """None unless the cost of each that ships is known, and some arm costs anything."""
    shipping = [
        own
        for own, c in zip(figures, candidates, strict=True)
        if c.verdict == "ship" and not c.unchanged
    ]
    costs = {
        own.name: own.usage.cost_per_1k for own in shipping if own.usage.cost_per_1k is not None
    }
    if (
        len(candidates) < 2
        or len(costs) < len(shipping)
        or not any(f.usage.cost_per_1k for f in figures)
    ):
        return None
    return min(costs, key=costs.__getitem__, default=None)
