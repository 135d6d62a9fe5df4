"""The screens of `pin` and `history`."""

from noworse.commands.history.pin import NewPin
from noworse.commands.history.series import (
    changed_words,
    headline,
    history_notes,
    point_name,
    rate_name,
    series_of,
    start_of,
)
from noworse.commands.history.steps import History
from noworse.records.notices import texts
from noworse.records.wording import counted
from noworse.reports.numbers import ABSENT, in_unit, points
from noworse.reports.screen import Row, Screen

_MOST_SLICES = 15
_MOST_POINTS = 12
_WIDTH_OF_NAMES = 36
_WIDTH_OF_A_RATE = 8


def pin_screen(screen: Screen, pin: NewPin) -> None:
    screen.banner("pinned", f"{pin.arm}, on {counted(pin.cases, 'case')}")
    screen.warnings(texts(pin.notices, "warning"))
    earlier = {(r.metric, r.slice_name): in_unit(r.rate, r.scale) for r in pin.earlier_rates}
    shown = sorted(pin.rates, key=lambda rate: (not rate.is_overall, rate.rate))[:_MOST_SLICES]
    has_several = len({rate.metric for rate in pin.rates}) > 1
    screen.gap()
    screen.columns(
        "slice",
        [rate_name(rate, with_metric=has_several) for rate in shown],
        {
            "cases": [f"{rate.n:,}" for rate in shown],
            "last pin": [earlier.get((rate.metric, rate.slice_name), ABSENT) for rate in shown],
            "score": [in_unit(rate.rate, rate.scale) for rate in shown],
        },
    )
    if rest := len(pin.rates) - len(shown):
        screen.paragraph(f"{counted(rest, 'more slice scores', 'more slices score')} no lower.")
    screen.notes(texts(pin.notices, "note"))
    screen.paragraph("`noworse check` holds each changed candidate against these scores too.")
    screen.paragraph(f"Commit {pin.file}", "bold")


def history_screen(screen: Screen, history: History) -> None:
    screen.banner("history", headline(history))
    every = series_of(history)
    fitting = max((screen.width - _WIDTH_OF_NAMES) // _WIDTH_OF_A_RATE, 2)
    numbers = _latest(history, _MOST_POINTS)
    listed_points = [history.points[number] for number in numbers]
    screen.gap()
    screen.columns(
        "time (UTC)",
        [f"{point.time[:16].replace('T', ' ')}  {point_name(point)}" for point in listed_points],
        {
            **{own.name: [own.figure(n) for n in numbers] for own in every if own.is_overall},
            "changed": [changed_words(point) for point in listed_points],
        },
    )
    if slices := [own for own in every if not own.is_overall][:_MOST_SLICES]:
        columns = _latest(history, fitting)
        header = Row("slice", [*(point_name(history.points[n]) for n in columns), "change"])
        rows = [
            Row(own.name, [*(own.figure(n) for n in columns), points(own.change)]) for own in slices
        ]
        screen.gap()
        screen.table(header, rows)
    screen.notes(history_notes(history))
    screen.paragraph(f"The charts, with every point and slice: {history.page}", "bold")


def _latest(history: History, most: int) -> list[int]:
    """The last points, after the one from which the change is counted."""
    every = range(len(history.points))
    return list(every) if len(every) <= most else sorted({start_of(history), *every[1 - most :]})
