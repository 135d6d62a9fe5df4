"""One run's answers read again: on a part of the cases, or on other labels."""

from collections.abc import Sequence
from dataclasses import replace

from noworse.gate.layout import Layout
from noworse.gate.scored_arms import gate_arms
from noworse.records.answers import ScoredArm
from noworse.records.cases import Mask
from noworse.records.results import ArmScore, Reading


def reading(
    layout: Layout, arms: Sequence[ScoredArm], version: str | None, part: Mask | None = None
) -> Reading:
    if part is not None:
        slices = tuple(replace(piece, rows=piece.rows[part[piece.rows]]) for piece in layout.slices)
        applies = {metric: mask & part for metric, mask in layout.applies.items()}
        layout = replace(layout, slices=slices, applies=applies)
    gated = gate_arms(layout.without_search(), arms)
    # An early stop waits for the checks on the whole set, not for these.
    is_cut_short = any(own.skipped and not own.missing for own in gated.candidates)
    return Reading(
        version=version,
        cases=len(layout.slices[0].rows),
        verdict="inconclusive" if is_cut_short and gated.verdict == "incomplete" else gated.verdict,
        scores=tuple(
            ArmScore(
                arm=arm.name,
                metric=own.metric,
                right=round((own.rate or 0) * own.scored, 6),
                scored=own.scored,
            )
            for arm in gated.figures
            for own in arm.metrics
        ),
    )
