"""How large a live test must be, and what a smaller one can tell."""

from dataclasses import dataclass
from math import floor, log10

from noworse.records.live import Design
from noworse.stats.sample_size import smallest_size
from noworse.stats.two_groups import mean_power, rate_power

_FEWEST_IN_AN_ARM = 30


@dataclass(frozen=True)
class Assumption:
    """How much outcomes vary: by the baseline's rate, or by a standard deviation."""

    rate: float | None
    sd: float | None
    lower_is_better: bool

    @classmethod
    def of(cls, design: Design) -> "Assumption":
        return cls(design.rate, design.sd, design.lower_is_better)

    @property
    def room(self) -> float:
        """The largest gain that is possible."""
        if self.rate is None:
            return float("inf")
        return self.rate if self.lower_is_better else round(1 - self.rate, 12)

    def power(self, effect: float, size: int) -> float:
        if self.rate is None:
            return mean_power(effect, self.sd or 0, size / 2)
        gain = min(effect, self.room) * (-1 if self.lower_is_better else 1)
        return rate_power(self.rate, self.rate + gain, size / 2)

    def size_needed(self, effect: float, power: float) -> int | None:
        each = smallest_size(lambda n: self.power(effect, 2 * n) >= power, _FEWEST_IN_AN_ARM)
        return each and 2 * each

    def detectable(self, size: int, power: float, *, near: float) -> float | None:
        """Rounded up, in the second digit of `near`. None if this size can tell no effect."""
        if size < 2 * _FEWEST_IN_AN_ARM:
            return None
        digits = 1 - floor(log10(near))
        steps = smallest_size(lambda k: self.power(k / 10**digits, size // 2 * 2) >= power, 1)
        effect = steps and round(steps / 10**digits, digits)
        return effect if effect and effect <= self.room else None
