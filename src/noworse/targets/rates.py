"""A model's price: the user's own, or the list price from genai-prices."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from noworse.records.prices import Price

_Tiers = list[tuple[int, Price]]
_LISTED_AS = {
    "input": "input_mtok",
    "output": "output_mtok",
    "cache_read": "cache_read_mtok",
    "cache_write": "cache_write_mtok",
    "cache_write_1h": "cache_write_1h_mtok",
}


class Rates:
    """Looks each model up once: the library's own sum takes longer than the rest of a call."""

    def __init__(
        self,
        given: Price | None = None,
        *,
        vendor: str | None = None,
        url: str = "",
        model: str = "",
    ) -> None:
        self.is_given = given is not None
        self._given = given
        self._vendor = vendor
        self._url = url
        self._model = model
        self._tiers: dict[str | None, _Tiers] = {}

    def price(self, served: str | None = None, input_tokens: int = 0) -> Price | None:
        """`served` is the model that answered. Long inputs cost more on some."""
        if self._given or not self._vendor:
            return self._given
        if served not in self._tiers:
            self._tiers[served] = self._look_up(served)
        for start, price in self._tiers[served]:
            if input_tokens > start:
                return price
        return None

    def _look_up(self, served: str | None) -> _Tiers:
        from genai_prices.data_snapshot import get_snapshot

        for model in filter(None, [served, self._model]):
            for vendor, url in ((None, self._url), (self._vendor, None)):
                with suppress(LookupError):
                    _, info = get_snapshot().find_provider_model(model, None, vendor, url)
                    return _tiers(info.get_prices(datetime.now(UTC)))
        return []


def _tiers(listed: Any) -> _Tiers:
    """From the longest inputs down."""
    rates = {ours: getattr(listed, theirs, None) for ours, theirs in _LISTED_AS.items()}
    starts = {-1, *(tier.start for rate in rates.values() for tier in getattr(rate, "tiers", ()))}
    request = float(getattr(listed, "requests_kcount", None) or 0) / 1000
    return [
        (
            start,
            Price.model_construct(
                request=request,
                **{name: _at(rate, start) for name, rate in rates.items() if rate is not None},
            ),
        )
        for start in sorted(starts, reverse=True)
    ]


def _at(rate: Any, start: int) -> Any:
    reached = [tier.price for tier in getattr(rate, "tiers", ()) if tier.start <= start]
    return float(reached[-1] if reached else getattr(rate, "base", rate))
