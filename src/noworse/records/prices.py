"""What tokens cost."""

from collections.abc import Sequence
from math import fsum
from typing import Annotated, Self

from pydantic import Field, model_validator

from noworse.records.settings import Dollars, Rate, Seconds, Settings

_TWELVE_HOUR_MARKUP = 2.5


class Price(Settings):
    """Dollars a million tokens."""

    input: Dollars | None = None
    """Dollars a million input tokens."""
    output: Dollars | None = None
    """Dollars a million output tokens, reasoning included."""
    cache_read: Dollars | None = None
    """Dollars a million tokens read from the provider's cache. By default, `input`."""
    cache_write: Dollars | None = None
    """Dollars a million tokens written to it. By default, `input`."""
    cache_write_1h: Dollars | None = None
    """The same for an hour. By default, `cache_write`."""
    cache_write_12h: Dollars | None = None
    """The same for 12 hours. By default 2.5 times `input`, as at OpenAI."""
    request: Dollars | None = None
    """Dollars for each request, beside its tokens."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        by_token = self.model_dump(exclude_none=True).keys() - {"request"}
        if (by_token or self.request is None) and not by_token >= {"input", "output"}:
            raise ValueError("give dollars a million tokens, as in {input: 0.15, output: 0.6}")
        return self

    def of(
        self,
        input_tokens: float,
        output_tokens: float,
        read: float = 0,
        written: float = 0,
        written_1h: float = 0,
        written_12h: float = 0,
    ) -> float:
        """One request. The input includes the cached tokens, and `written` the longer writes."""
        plain = self.input or 0.0
        write = plain if self.cache_write is None else self.cache_write
        longest = self.cache_write_12h
        by_million = (
            max(input_tokens - read - written, 0) * plain
            + read * (plain if self.cache_read is None else self.cache_read)
            + max(written - written_1h - written_12h, 0) * write
            + written_1h * (write if self.cache_write_1h is None else self.cache_write_1h)
            + written_12h * (plain * _TWELVE_HOUR_MARKUP if longest is None else longest)
            + output_tokens * (self.output or 0.0)
        )
        return by_million / 1e6 + (self.request or 0.0)


class Caching(Settings):
    """What is left out comes from the provider's published rules, and from the traffic."""

    minimum: Annotated[int, Field(ge=0)] | None = None
    """The fewest tokens that the provider caches."""
    lifetime: Seconds | None = None
    """How long a cached prefix lasts unused."""
    hit_rate: Rate | None = None
    """The share of requests that find it cached. With 0, nothing is cached."""
    variable_from: str | None = None
    """The first block of the prompt that differs between requests, or `none`."""


def total_cost(costs: Sequence[float | None]) -> float | None:
    """Unknown if any is."""
    return None if None in costs else round(fsum(filter(None, costs)), 12)
