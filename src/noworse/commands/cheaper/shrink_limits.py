"""What `shrink` makes sure of before it spends: enough cases, and enough money, to confirm."""

from noworse.errors import InputError
from noworse.gate.layout import Layout
from noworse.project.workspace import Workspace
from noworse.records.progress import Progress
from noworse.records.wording import listed, money

_SAFETY_ON_ESTIMATED_COST = 1.2


class Purse:
    """Keeps back enough of `max_cost` for the confirmation, without which a search is worthless."""

    def __init__(self, searching: Workspace, confirming: Workspace, each: float | None) -> None:
        self._most, self._each = searching.policy.max_cost, each
        repeats = searching.layout.gate.repeats * searching.suite.config.orders
        self._calls_to_confirm = 2 * len(confirming.cases) * repeats

    def allows(self, calls: int, progress: Progress) -> bool:
        if self._most is None or not calls:
            return True
        measured = progress.cost / progress.done if progress.done else 0
        each = max(measured, self._each or 0) * _SAFETY_ON_ESTIMATED_COST
        needed = progress.cost + (calls + self._calls_to_confirm) * each
        if needed > self._most and not progress.done:
            raise InputError(
                f"One trial and the confirmation take about {money(needed)}, over --max-cost "
                f"({money(self._most)}). Raise it; nothing was spent."
            )
        return needed <= self._most


def refuse_too_small(confirming: Layout, search_share: float) -> None:
    short = [f"{name} ({size})" for name, size in confirming.too_small().items()]
    if short and not confirming.gate.allow_thin:
        kept = 1 - search_share
        raise InputError(
            f"The set is too small to confirm anything, so nothing was spent. The {kept:.0%} that "
            f"is kept for confirming has too few cases in {listed(short)}, even if none changes. "
            f"Add cases (the set needs {1 / kept:.1f} times as many as that part does), widen "
            "--margin and --slice-margin, --watch the small slices, or pass --allow-thin."
        )
