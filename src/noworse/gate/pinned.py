"""A candidate beside the pin. That comparison can block, and need not be safe."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from noworse.gate.case_scores import CaseScores, pair
from noworse.gate.checks import raw_p_fell, run_checks
from noworse.gate.comparison import Comparison
from noworse.gate.layout import Layout
from noworse.records.pins import Pinned
from noworse.records.results import AgainstPin, is_below_pin
from noworse.records.runs import Pair


def pin_pairs(
    pin: Pinned, baseline: Mapping[str, CaseScores], candidate: Mapping[str, CaseScores]
) -> dict[str, Pair]:
    pairs = {}
    for metric, own in candidate.items():
        then = replace(own, by_repeat=np.sort(pin.scores[metric], axis=1))
        paired = pair(then, own)
        # A must-pass case that the baseline still gets right is the baseline's to decide.
        was_broken = pair(then, baseline[metric]).broke_mostly
        pairs[metric] = replace(paired, broke_mostly=paired.broke_mostly & was_broken)
    return pairs


def pin_p_values(layout: Layout, comparison: Comparison, level: float) -> Sequence[float]:
    """Those that share Holm's correction with the checks against the baseline."""
    if not comparison.with_pin:
        return ()
    return raw_p_fell(layout, comparison.with_pin, level, comparison.sample)


def against_pin(layout: Layout, comparison: Comparison, level: float) -> AgainstPin | None:
    pin, pairs, sample = layout.pin, comparison.with_pin, comparison.sample
    if not pin or not pairs:
        return None
    beside = raw_p_fell(layout, comparison.pairs, level, sample)
    # The cases that the pin lacks are no missing answers.
    checks = run_checks(layout.excusing_nothing(), pairs, level, sample, beside)
    blocking = {(check.metric, check.slice_name) for check in checks if is_below_pin(check)}
    broken = np.zeros(len(layout.cases), dtype=np.bool_)
    for metric in layout.cases.metrics:
        own = pairs[metric.name]
        for piece, rows in layout.checks(metric):
            if (metric.name, piece.name) in blocking:
                broken[rows] |= (own.broke_mostly if piece.must_pass else own.broke)[rows]
    return AgainstPin(
        id=pin.id,
        time=pin.time,
        arm=pin.arm,
        checks=tuple(check for check in checks if check.n),
        broken=tuple(layout.cases.ids.filter(broken)),
    )
