"""What production is billed for a request, with the provider's prefix cache."""

import re
from collections.abc import Iterator, Mapping
from math import expm1

from noworse.records.arms import Arm
from noworse.records.prices import Caching, Price
from noworse.records.wording import duration
from noworse.studies.tokens import Shape
from noworse.targets.providers import rates_of

DAYS_A_YEAR = 365
_USUAL_MINIMUM, _USUAL_LIFETIME, _HOUR = 1024, 300, 3600
# From the vendors' pages as of December 2026, some at second hand.
_MINIMUMS = (
    (r"claude-(fable-5|opus-5|sonnet-5[.-]5|haiku-5[.-]5)", 512),
    (r"claude-opus-4[.-]7", 2048),
    (r"claude-(opus-4[.-][56]|haiku-4[.-]5)|gemini.*pro", 4096),
)
_LASTS_HALF_AN_HOUR = r"gpt-(5\.[6-9]|[6-9])"


class Tariff:
    def __init__(
        self,
        arm: Arm,
        requests_per_day: float | None = None,
        prices: Mapping[str, float] | None = None,
    ) -> None:
        """`prices` replace single rates of the arm's own."""
        self._arm, self._rates, self._prices = arm, rates_of(arm), prices or {}
        self.requests_per_day = requests_per_day
        given, model = arm.caching or Caching(), arm.model_name.lower()
        marked = arm.params.get("cache_control")
        self._must_be_asked = (
            "claude" in model
            and not marked
            and not given.model_dump(exclude_none=True, exclude={"variable_from"})
        )
        published = next(
            (tokens for name, tokens in _MINIMUMS if re.search(name, model)), _USUAL_MINIMUM
        )
        self.minimum = published if given.minimum is None else given.minimum
        lifetime = 1800 if re.search(_LASTS_HALF_AN_HOUR, model) else _USUAL_LIFETIME
        if isinstance(marked, dict) and marked.get("ttl") == "1h":
            lifetime = _HOUR
        self._lifetime = lifetime if given.lifetime is None else given.lifetime
        self._is_rate_given = given.hit_rate is not None
        # Each use renews the prefix, so it is cold only after a gap longer than its lifetime.
        arrivals = None if requests_per_day is None else requests_per_day / 86_400 * self._lifetime
        self._hit_rate = 1.0 if arrivals is None else -expm1(-arrivals)
        if given.hit_rate is not None:
            self._hit_rate = given.hit_rate

    def price(self, shape: Shape) -> Price | None:
        listed = self._rates.price(None, round(shape.input))
        if listed is None and not self._prices.keys() >= {"input", "output"}:
            return None
        return (listed or Price.model_construct()).model_copy(update=self._prices)

    def caches(self, shape: Shape) -> bool:
        price = self.price(shape)
        is_off = self._must_be_asked or (self._is_rate_given and not self._hit_rate)
        return price is not None and price.cache_read is not None and not is_off

    def cached_tokens(self, shape: Shape) -> float:
        return shape.fixed if self.caches(shape) and round(shape.fixed) >= self.minimum else 0

    def uncached(self, shape: Shape) -> float | None:
        price = self.price(shape)
        return price.of(shape.input, shape.output) if price else shape.reported_cost

    def a_request(self, shape: Shape) -> float | None:
        if (price := self.price(shape)) is None:
            return shape.reported_cost
        cached = self.cached_tokens(shape)
        written = cached * (1 - self._hit_rate)
        return price.of(
            shape.input,
            shape.output,
            cached - written,
            written,
            written * (self._lifetime >= _HOUR),
        )

    def a_year(self, a_request: float | None) -> float | None:
        if a_request is None or self.requests_per_day is None:
            return None
        return a_request * self.requests_per_day * DAYS_A_YEAR

    def assumptions(self, shape: Shape) -> Iterator[str]:
        """Each with what overrides it."""
        model = self._arm.model_name or self._arm.provider
        if model is None and self.price(shape) is None:
            yield "For costs, name a model, as in --model openai:gpt-4o-mini."
            return
        if (price := self.price(shape)) is None:
            yield (
                f"The price of {model} is unknown. Set `price`, or --price input=0.15 --price "
                "output=0.6."
            )
            return
        rates = price.model_dump(exclude_none=True, exclude={"request"})
        if not any(rates.values()) and not price.request:
            yield (
                f"{model} costs nothing. To price it as a hosted model: --model openai:gpt-4o-mini."
            )
            return
        each = ", ".join(f"{name} ${rate:g}" for name, rate in rates.items())
        whose = "your" if self._rates.is_given or self._prices else "list"
        yield (
            f"{model or 'The model'}, at {whose} prices a million tokens: {each or 'none'} "
            "(--price NAME=DOLLARS)."
        )
        if self._must_be_asked:
            yield (
                "Nothing is cached, since the arm does not ask for it. If production does: "
                "--cache-lifetime 5m."
            )
        elif not self.caches(shape):
            yield "Nothing is cached (--price cache_read=DOLLARS, --hit-rate)."
        else:
            arrivals = (
                "as given"
                if self._is_rate_given
                else "arriving at random"
                if self.requests_per_day
                else "with no traffic given"
            )
            yield (
                f"A prefix of {self.minimum:,} tokens or more is cached (--cache-minimum) for "
                f"{duration(self._lifetime)} (--cache-lifetime), and {self._hit_rate:.0%} of "
                f"requests find it there, {arrivals} (--hit-rate)."
            )
