"""Figures as people read them: rates in percent, changes in points."""

from math import ceil, floor, log10

from noworse.records.results import Findings
from noworse.records.wording import money

ABSENT = "-"
Scale = tuple[float, float] | None


def percent(rate: float | None) -> str:
    return ABSENT if rate is None else f"{rate:.1%}"


def in_unit(rate: float | None, scale: Scale) -> str:
    """A rate in percent, or a mean in its metric's own unit."""
    return percent(rate) if scale is None or rate is None else _scaled(rate, scale)


def scale_of(findings: Findings, metric: str) -> Scale:
    return next((own.scale for own in findings.arms[0].metrics if own.metric == metric), None)


def _scaled(rate: float, scale: tuple[float, float]) -> str:
    """As fine as a tenth of a point."""
    worst, best = scale
    decimals = max(0, 3 - floor(log10(abs(best - worst))))
    return f"{worst + rate * (best - worst):,.{decimals}f}"


def points(change: float | None) -> str:
    if change is None:
        return ABSENT
    return f"{change * 100:+.1f}" if abs(change) >= 0.0005 else "0.0"


def plain_points(size: float) -> str:
    figure = f"{size * 100:.1f}".removesuffix(".0")
    return f"{figure} {'point' if figure == '1' else 'points'}"


def change_interval(low: float | None, high: float | None) -> str:
    return ABSENT if low is None else f"{points(low)} … {points(high)}"


def rate_interval(low: float | None, high: float | None, scale: Scale = None) -> str:
    if low is None or high is None:
        return ABSENT
    if scale is None:
        return f"{low * 100:.1f} … {high * 100:.1f}"
    ends = (low, high) if scale[0] < scale[1] else (high, low)
    return " … ".join(_scaled(end, scale) for end in ends)


def level_name(level: float) -> str:
    return f"{level * 100:.1f}".removesuffix(".0") + "%"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def about(cases: int) -> int:
    """Rounded up, since an estimate should not look exact."""
    step = 1 if cases <= 10 else 5 if cases <= 100 else 10 ** (floor(log10(cases)) - 1)
    return int(ceil(cases / step) * step)


def milliseconds(time: float | None) -> str:
    return ABSENT if time is None else f"{time:,.0f} ms"


def whole(number: float | None) -> str:
    return ABSENT if number is None else f"{number:,.0f}"


def dollars(amount: float | None) -> str:
    return ABSENT if amount is None else money(amount)


def per_thousand(per_request: float | None) -> str:
    return dollars(per_request and per_request * 1000)


def tokens(count: float | None, is_estimate: bool) -> str:
    return ABSENT if count is None else "~" * is_estimate + whole(count)
