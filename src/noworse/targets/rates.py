"""A model's price: the user's own, or the list price from genai-prices."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from statistics import mean
from typing import Any

from noworse.records.prices import Price

_Steps = list[tuple[int, Price]]
"""From the longest inputs down, each with the length above which it holds."""
_LISTED_AS = {
    "input": "input_mtok",
    "output": "output_mtok",
    "cache_read": "cache_read_mtok",
    "cache_write": "cache_write_mtok",
    "cache_write_1h": "cache_write_1h_mtok",
}
_DEARER_TIERS = ("priority", "fast", "ultrafast")


class Rates:
    """Looks each model up once: the library's own sum takes longer than the rest of a call."""

    def __init__(
        self,
        given: Price | None = None,
        *,
        vendor: str | None = None,
        url: str = "",
        model: str = "",
        params: Mapping[str, Any] | None = None,
    ) -> None:
        self.is_given = given is not None
        self._given = given
        self._vendor = vendor
        self._url = url
        self._model = model
        asked = params or {}
        self._asked_tier = str(asked.get("speed") or asked.get("service_tier") or "")
        self._listings: dict[str | None, Any] = {}
        self._steps: dict[tuple[str | None, str, float | None], _Steps] = {}

    def price(
        self,
        served: str | None = None,
        input_tokens: int = 0,
        tier: str | None = None,
        time: float | None = None,
    ) -> Price | None:
        """`served` is the model that answered. Long inputs cost more on some.

        Without a `tier` it is the one asked for. Without a `time` it is the mean of today's hours.
        """
        if self._given or not self._vendor:
            return self._given
        minute = None if time is None else time - time % 60
        if (key := (served, tier or self._asked_tier, minute)) not in self._steps:
            self._steps[key] = self._look_up(*key)
        return next((price for start, price in self._steps[key] if input_tokens > start), None)

    @property
    def varies_by_hour(self) -> bool:
        prices = [self.price(time=moment.timestamp()) for moment in _today()]
        return any(price != prices[0] for price in prices)

    def _look_up(self, served: str | None, tier: str, time: float | None) -> _Steps:
        if served not in self._listings:
            self._listings[served] = self._listing(served)
        if (listing := self._listings[served]) is None:
            return []
        tiers = [name for variant in listing.price_variants or () for name in variant.when.values()]
        if tier in _DEARER_TIERS and tier not in tiers:
            return []  # at the usual price it could pass a budget
        moments = _today() if time is None else [datetime.fromtimestamp(time, UTC)]
        context = {"service_tier": tier, "speed": tier} if tier else None
        return _steps([listing.get_prices(moment, context) for moment in moments])

    def _listing(self, served: str | None) -> Any:
        from genai_prices.data_snapshot import get_snapshot

        for model in filter(None, [served, self._model]):
            for vendor, url in ((None, self._url), (self._vendor, None)):
                with suppress(LookupError):
                    return get_snapshot().find_provider_model(model, None, vendor, url)[1]
        return None


def _today() -> list[datetime]:
    """Each half hour, on which the list's prices change."""
    midnight = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    return [midnight + timedelta(minutes=minute) for minute in range(0, 24 * 60, 30)]


def _steps(listed: Sequence[Any]) -> _Steps:
    """The mean of several lists of one model."""
    rates: dict[str, list[Any]] = {}
    for one in listed:
        for ours, theirs in _LISTED_AS.items():
            if (rate := getattr(one, theirs, None)) is not None:
                rates.setdefault(ours, []).append(rate)
    every_rate = [rate for own in rates.values() for rate in own]
    starts = {-1, *(tier.start for rate in every_rate for tier in getattr(rate, "tiers", ()))}
    request = float(getattr(listed[0], "requests_kcount", None) or 0) / 1000
    steps = []
    for start in sorted(starts, reverse=True):
        means: dict[str, Any] = {
            name: mean(_at(rate, start) for rate in own) for name, own in rates.items()
        }
        steps.append((start, Price.model_construct(request=request, **means)))
    return steps


def _at(rate: Any, start: int) -> Any:
    reached = [tier.price for tier in getattr(rate, "tiers", ()) if tier.start <= start]
    return float(reached[-1] if reached else getattr(rate, "base", rate))
