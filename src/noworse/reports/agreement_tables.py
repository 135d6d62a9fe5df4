"""The tables that show how far two sets of labels agree."""

from collections.abc import Sequence

from noworse.records.wording import shortened
from noworse.reports.numbers import ABSENT, percent
from noworse.reports.screen import Row, Screen
from noworse.studies.agreement import Concord

_MOST_LABELS_ACROSS = 6
_MOST_GROUPS = 30


def concord_table(screen: Screen, title: str, groups: Sequence[Concord]) -> None:
    if not groups:
        return
    shown = (
        groups
        if len(groups) <= _MOST_GROUPS
        else sorted(groups, key=lambda g: g.agreement)[:_MOST_GROUPS]
    )
    screen.gap()
    screen.columns(
        title,
        [shortened(group.name, 50) for group in shown],
        {
            "agree": [f"{group.agreed:,} of {group.n:,}" for group in shown],
            "share": [percent(group.agreement) for group in shown],
            "kappa": [ABSENT if group.kappa is None else f"{group.kappa:.2f}" for group in shown],
            "95% interval": [
                ABSENT if g.low is None else f"{g.low:.2f} … {g.high:.2f}" for g in shown
            ],
        },
    )
    if rest := len(groups) - len(shown):
        screen.paragraph(f"{rest:,} more agree better: see --json.")


def confusion_table(
    screen: Screen, found: Concord, down: str, across: str, order: Sequence[str] = ()
) -> None:
    counts = {(cell.first, cell.second): cell.count for cell in found.confusion}
    labels = order or sorted({label for pair in counts for label in pair})
    if len(labels) <= _MOST_LABELS_ACROSS:
        screen.gap()
        screen.table(
            Row(
                f"{shortened(down, 20)} ↓  {shortened(across, 20)} →",
                [shortened(label, 12) for label in labels],
            ),
            [Row(shortened(a, 30), [f"{counts.get((a, b), 0):,}" for b in labels]) for a in labels],
        )
