"""A history as a line for each slice, which the screen and the page share."""

from dataclasses import dataclass
from pathlib import Path

from noworse.commands.history.steps import History, Point
from noworse.ledger.events import Rate
from noworse.records.wording import counted, listed, shortened
from noworse.reports.numbers import Scale, in_unit


@dataclass(frozen=True)
class Series:
    name: str
    is_overall: bool
    rates: list[float | None]
    """One for each point."""
    change: float | None
    """From the last pin, or else the first point, to the last point."""
    scale: Scale

    def figure(self, point: int) -> str:
        return in_unit(self.rates[point], self.scale)


def start_of(history: History) -> int:
    return max((i for i, point in enumerate(history.points) if point.kind == "pin"), default=0)


def rate_name(rate: Rate, *, with_metric: bool) -> str:
    name = shortened(rate.slice_name, 70)
    return f"{rate.metric}: {name}" if with_metric else name


def series_of(history: History) -> list[Series]:
    """Overall first, and then the slices that fell furthest."""
    points = [{(r.metric, r.slice_name): r for r in point.rates} for point in history.points]
    every = {key: rate for point in points for key, rate in point.items()}
    has_several = len({metric for metric, _ in every}) > 1
    series, start = [], start_of(history)
    for key, rate in every.items():
        # Scores from before a change of `range` stand for other numbers.
        found = (point.get(key) for point in points)
        rates = [own.rate if own and own.scale == rate.scale else None for own in found]
        first, last = rates[start], rates[-1]
        change = None if first is None or last is None else last - first
        name = rate_name(rate, with_metric=has_several)
        series.append(Series(name, rate.is_overall, rates, change, rate.scale))
    return sorted(series, key=lambda own: (not own.is_overall, own.change or 0, own.name))


def point_name(point: Point) -> str:
    return "pin" if point.kind == "pin" else shortened(Path(point.name).name, 12)


def changed_words(point: Point) -> str:
    served = f"model (to {shortened(listed(point.models), 40)})"
    return ", ".join(served if what == "model" else what for what in point.changed)


def since_words(history: History) -> str:
    point = history.points[start_of(history)]
    return f"the {'pin' if point.kind == 'pin' else 'first run'} of {point.time[:10]}"


def headline(history: History) -> str:
    start, pins = start_of(history), sum(point.kind == "pin" for point in history.points)
    stored = f"{counted(len(history.points) - pins, 'run')} and {counted(pins, 'pin')}"
    moves = [
        f"{own.name} {own.figure(start)} → {own.figure(-1)}"
        for own in series_of(history)
        if own.is_overall and own.change is not None
    ]
    if not moves or start == len(history.points) - 1:
        return stored
    since = {what for point in history.points[start + 1 :] for what in point.changed}
    across = f", across a change of {listed(sorted(since))}" if since else ""
    return f"{listed(moves, 3)} since {since_words(history)}{across}; {stored}"


def history_notes(history: History) -> list[str]:
    notes = ["A run's rates are its baseline's. They are figures, and no verdict."]
    if measured := dict.fromkeys(r.metric for r in history.points[-1].rates if r.scale):
        notes.append(
            f"In its own unit: {listed(measured)}. Its changes are in points of its range, where "
            "a gain is positive."
        )
    if any({"set", "judge"} & set(point.changed) for point in history.points):
        notes.append("Rates from before and after a change of set or judge cannot be compared.")
    if history.left_out:
        runs = counted(history.left_out, "run")
        notes.append(f"Left out: {runs} in which the baseline was not scored in full.")
    return notes
