"""A live test's figures in words, and the part of `log` that lists the tests."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import floor, log10

from noworse.commands.ab.history import LiveTest, Pool
from noworse.records.live import Design
from noworse.records.wording import counted, listed, quoted
from noworse.reports.numbers import p_value
from noworse.reports.screen import Screen


@dataclass(frozen=True)
class Figures:
    """Rates in percent and points, or amounts as they are, with digits to suit the effect."""

    design: Design

    @property
    def _is_rate(self) -> bool:
        return self.design.measure == "rate"

    def _number(self, value: float, sign: str = "") -> str:
        scale, fewest = (100, 1) if self._is_rate else (1, 0)
        digits = max(fewest, 2 - fewest - floor(log10(self.design.effect * scale)))
        return f"{value * scale:{sign}z,.{digits}f}"

    def level(self, mean: float) -> str:
        return self._number(mean) + "%" * self._is_rate

    def size(self, change: float) -> str:
        figure = self._number(abs(change))
        figure = figure.rstrip("0").removesuffix(".") if "." in figure else figure
        return f"{figure} point{'s' * (figure != '1')}" if self._is_rate else figure

    def estimate(self, change: float, low: float, high: float) -> str:
        ends = " … ".join(self._number(end, "+") for end in (low, high))
        return f"{self._number(change, '+')}{' points' * self._is_rate} (95% interval {ends})"


def history_screen(screen: Screen, tests: Sequence[LiveTest], pools: Sequence[Pool]) -> None:
    if not tests:
        return
    screen.gap()
    screen.banner("live", counted(len(tests), "test"))
    screen.gap()
    for test in tests:
        screen.paragraph(_test_words(test), lead=f"  {test.state:<14}", lead_style="bold")
    for pool in pools:
        baseline, candidate = pool.design.arms
        screen.gap()
        screen.paragraph(
            f"{quoted(pool.question, 200)}, from {listed(pool.tests)}: {pool.design.metric}, "
            f"{candidate} against {baseline}, "
            f"{Figures(pool.design).estimate(pool.change, pool.low, pool.high)} on {pool.n:,}. "
            + _agreement(pool),
            lead=f"  {'pooled':<14}",
            lead_style="bold",
        )
    if pools:
        screen.notes(
            ["A pool names no winner: repeating until it looks good would find false ones."]
        )


def _test_words(test: LiveTest) -> str:
    design, found = test.design, test.estimate
    if found is None:
        return f"{test.name}: {design.metric}, no result yet; planned for {design.size:,}"
    return (
        f"{test.name}: {f'{found.winner} wins; ' if found.winner else ''}{design.metric}, "
        f"{design.arms[1]} against {design.arms[0]}, "
        f"{Figures(design).estimate(found.change, found.low, found.high)} on {found.n:,}"
    )


def _agreement(pool: Pool) -> str:
    evidence = f"I² {pool.i_squared:.0%}, {p_value(pool.heterogeneity_p)}"
    if pool.disagree:
        return f"They differ more than chance explains ({evidence}): read each, not the average."
    return f"They differ no more than chance explains ({evidence})."
