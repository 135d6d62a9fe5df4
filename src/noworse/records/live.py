"""A live A/B test: what is fixed before it starts, and what it finds."""

from typing import Literal

from msgspec import Struct

Measure = Literal["rate", "amount"]
Blank = Literal["zero", "omit"]
Conclusion = Literal["winner", "tie", "inconclusive", "hint"]
Weakness = Literal["small_plan", "stopped", "noisy", "redone", "uneven_blanks"]


class Design(Struct, frozen=True, kw_only=True):
    variable: str
    question: str | None
    metric: str
    measure: Measure
    lower_is_better: bool
    arms: tuple[str, str]
    """The baseline, then the candidate."""
    effect: float
    """The smallest change worth having, in the metric's own unit."""
    rate: float | None
    sd: float | None
    power: float
    needed: int
    """The size that has that power. Sizes count both arms."""
    size: int
    id_column: str | None

    @property
    def is_underpowered(self) -> bool:
        return self.size < self.needed


class ArmMean(Struct, frozen=True):
    name: str
    n: int
    mean: float


class Estimate(Struct, frozen=True, kw_only=True):
    verdict: Conclusion
    winner: str | None
    weakness: Weakness | None
    """Why it is only a hint."""
    arms: tuple[ArmMean, ArmMean]
    change: float
    low: float
    high: float
    standard_error: float
    p: float
    omitted: int
    counted_as_zero: int

    @property
    def n(self) -> int:
        return sum(arm.n for arm in self.arms)
