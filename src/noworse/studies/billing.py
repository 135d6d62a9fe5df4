"""What production is billed for a request, with the provider's prefix cache."""

import re
from collections.abc import Iterator, Mapping
from math import expm1
from typing import Any

from noworse.records.arms import Arm
from noworse.records.model_names import CHEAP_MODEL
from noworse.records.prices import Caching, Price
from noworse.records.wording import duration
from noworse.studies.tokens import Shape
from noworse.suite.parts import BREAKPOINT
from noworse.targets.providers import rates_of

DAYS_A_YEAR = 365
_USUAL_MINIMUM, _USUAL_LIFETIME, _HALF_AN_HOUR, _HOUR = 1024, 300, 1800, 3600
_TTLS = {"1h": _HOUR, "12h": 12 * _HOUR}
# From the vendors' pages as of December 2026, some at second hand.
_MINIMUMS = (
    (r"claude-(fable-5|opus-5|sonnet-5[.-]5|haiku-5[.-]5)", 512),
    (r"claude-opus-4[.-]7", 2048),
    (r"claude-(opus-4[.-][56]|haiku-4[.-]5)|gemini.*pro", 4096),
)
_HAS_BREAKPOINTS = r"gpt-(5\.[6-9]|[6-9])"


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
        self._has_breakpoints = bool(re.search(_HAS_BREAKPOINTS, model))
        mark = BREAKPOINT if self._has_breakpoints else "cache_control"
        is_marked = bool(arm.params.get(mark))
        is_asked = is_marked or given.model_dump(exclude_none=True, exclude={"variable_from"})
        self._must_be_asked = ("claude" in model or self._has_breakpoints) and not is_asked
        options: dict[str, Any] = {}
        for name in ("prompt_cache_options", mark):
            if isinstance(arm.params.get(name), dict):
                options = {**arm.params[name], **options}
        # OpenAI's own breakpoint ends the case, so what it writes is never read.
        mode = options.get("mode", "explicit" if is_asked else "implicit")
        self._writes_the_rest = self._has_breakpoints and mode == "implicit"
        published = next(
            (tokens for name, tokens in _MINIMUMS if re.search(name, model)), _USUAL_MINIMUM
        )
        self.minimum = published if given.minimum is None else given.minimum
        lifetime = _HALF_AN_HOUR if self._has_breakpoints else _USUAL_LIFETIME
        lifetime = _TTLS.get(str(options.get("ttl")), lifetime)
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
        return self._billed(shape, cached=0)

    def a_request(self, shape: Shape) -> float | None:
        return self._billed(shape, self.cached_tokens(shape))

    def _billed(self, shape: Shape, cached: float) -> float | None:
        if (price := self.price(shape)) is None:
            return shape.reported_cost
        read = cached * self._hit_rate
        writes_all = self._writes_the_rest and round(shape.input) >= self.minimum
        written = (shape.input if writes_all else cached) - read
        if self._has_breakpoints:
            for_an_hour, for_twelve = 0.0, written * (self._lifetime > _HALF_AN_HOUR)
        else:
            for_an_hour, for_twelve = written * (self._lifetime >= _HOUR), 0.0
        return price.of(shape.input, shape.output, read, written, for_an_hour, for_twelve)

    def a_year(self, a_request: float | None) -> float | None:
        if a_request is None or self.requests_per_day is None:
            return None
        return a_request * self.requests_per_day * DAYS_A_YEAR

    def assumptions(self, shape: Shape) -> Iterator[str]:
        """Each with what overrides it."""
        model = self._arm.model_name or self._arm.provider
        price = self.price(shape)
        if price is None and model is None:
            yield f"For costs, name a model, as in --model {CHEAP_MODEL}."
            return
        if price is None:
            yield (
                f"The price of {model} is unknown. Set `price`, or --price input=0.15 --price "
                "output=0.6."
            )
            return
        rates = price.model_dump(exclude_none=True, exclude={"request"})
        if not any(rates.values()) and not price.request:
            yield f"{model} costs nothing. To price it as a hosted model: --model {CHEAP_MODEL}."
            return
        each = ", ".join(f"{name} ${rate:g}" for name, rate in rates.items())
        whose = "your" if self._rates.is_given or self._prices else "list"
        yield (
            f"{model or 'The model'}, at {whose} prices a million tokens: {each or 'none'} "
            "(--price NAME=DOLLARS)."
        )
        if self._rates.varies_by_hour:
            yield "Prices vary by the hour. These are for requests spread evenly over all 24 hours."
        if self._must_be_asked and self._writes_the_rest:
            yield (
                f"The arm sets no `{BREAKPOINT}`, so no prefix is taken to be reused, and a "
                f"request of {self.minimum:,} tokens or more is billed as written to the cache. If "
                "production reuses one: --cache-lifetime 30m."
            )
        elif self._must_be_asked:
            yield (
                "Nothing is cached, since the arm does not ask for it. If production does: "
                f"--cache-lifetime {self._lifetime // 60:g}m."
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
