"""Whether a live test may be read yet, and what it then says."""

from dataclasses import dataclass
from math import sqrt
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from noworse.commands.ab.outcomes import Outcomes
from noworse.errors import InputError
from noworse.records.live import ArmMean, Blank, Conclusion, Design, Estimate, Weakness
from noworse.stats.two_groups import (
    ALPHA,
    Difference,
    even_split_p,
    mean_difference,
    mean_power,
    rate_difference,
)

Obstacle = Literal["running", "incomplete", "imbalanced"]
_Values = NDArray[np.float64]

# Strict, because the split is checked anew each day.
_IMBALANCE_P = 0.001
_UNEVEN_BLANKS_P = 0.01
_LEAST_POWER = 0.5


@dataclass(frozen=True)
class Progress:
    """Counts that say nothing about the effect."""

    rows: int
    blank: int
    counted: int
    split: tuple[int, int]
    split_p: float


def progress_of(outcomes: Outcomes, blank: Blank | None) -> Progress:
    is_blank, rows = np.isnan(outcomes.values), len(outcomes.values)
    # A blank may still mean no, and the split of the other rows would then give the effect away.
    groups = [outcomes.in_candidate] + [outcomes.in_candidate[~is_blank]] * (blank == "omit")
    splits = [(int((~group).sum()), int(group.sum())) for group in groups]
    split = min(splits, key=lambda counts: even_split_p(*counts))
    blanks = int(is_blank.sum())
    return Progress(rows, blanks, rows - blanks * (blank != "zero"), split, even_split_p(*split))


def obstacle_to(
    design: Design, progress: Progress, blank: Blank | None, *, stop: bool
) -> Obstacle | None:
    if progress.split_p < _IMBALANCE_P:
        return "imbalanced"
    if progress.counted < design.size and not stop:
        return "running"
    return "incomplete" if progress.blank and not blank else None


def estimate(
    design: Design, outcomes: Outcomes, blank: Blank | None, *, stop: bool, is_redone: bool
) -> Estimate:
    blanks = int(np.isnan(outcomes.values).sum())
    values = np.nan_to_num(outcomes.values) if blank == "zero" else outcomes.values
    a, b = (values[(outcomes.in_candidate == side) & ~np.isnan(values)] for side in (False, True))
    _refuse_unmeasurable(design, outcomes.source, a, b, stop=stop)
    if design.measure == "rate":
        difference = rate_difference(int(a.sum()), len(a), int(b.sum()), len(b))
    else:
        difference = mean_difference(a, b)
    weakness = "redone" if is_redone else _weakness(design, a, b)
    rows = [int((outcomes.in_candidate == side).sum()) for side in (False, True)]
    if rate_difference(len(a), rows[0], len(b), rows[1]).p < _UNEVEN_BLANKS_P:
        weakness = "uneven_blanks"
    verdict = "hint" if weakness else _conclusion(design, difference)
    leader = design.arms[(difference.change > 0) != design.lower_is_better]
    return Estimate(
        verdict=verdict,
        winner=leader if verdict == "winner" else None,
        weakness=weakness,
        arms=(
            ArmMean(design.arms[0], len(a), float(a.mean())),
            ArmMean(design.arms[1], len(b), float(b.mean())),
        ),
        omitted=blanks * (blank == "omit"),
        counted_as_zero=blanks * (blank == "zero"),
        **difference._asdict(),
    )


def _refuse_unmeasurable(
    design: Design, source: str, a: _Values, b: _Values, *, stop: bool
) -> None:
    if min(len(a), len(b)) < 2:
        raise InputError(f"{source} has too few outcomes to compare. Each arm needs at least 2.")
    if design.measure == "amount" and not any(np.ptp(arm) and arm.var() for arm in (a, b)):
        raise InputError(
            f"{source}: {design.metric} does not vary within either arm, so there is nothing to "
            "estimate. Check that the outcomes are filled in."
        )
    if design.measure == "rate" and not stop and not np.ptp(np.concatenate([a, b])):
        raise InputError(
            f"{source}: {design.metric} is {'yes' if a[0] else 'no'} in every row. Check that the "
            "outcomes are in, for everyone who took part. If they are, pass --stop."
        )


def _weakness(design: Design, a: _Values, b: _Values) -> Weakness | None:
    size = len(a) + len(b)
    if size < design.size:
        return "stopped"
    if size < design.needed:
        return "small_plan"
    # The planned effect with the spread that was found: the observed effect plays no part.
    sd = sqrt((a.var(ddof=1) + b.var(ddof=1)) / 2)
    return "noisy" if sd and mean_power(design.effect, sd, size / 2) < _LEAST_POWER else None


def _conclusion(design: Design, difference: Difference) -> Conclusion:
    if difference.p <= ALPHA and not difference.low <= 0 <= difference.high:
        return "winner"
    return "tie" if max(-difference.low, difference.high) < design.effect else "inconclusive"
