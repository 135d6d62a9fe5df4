"""One `label` process: it deals cases to tabs, and keeps what they say."""

from itertools import chain
from math import ceil

from msgspec.structs import replace

from noworse.commands.unlabelled.leases import Leases
from noworse.commands.unlabelled.stored_verdict import StoredVerdict
from noworse.ledger.labels import Label, Sitting, new_sitting, save
from noworse.records.disputes import Due, Queue
from noworse.records.labels import fold
from noworse.records.wording import quoted, suggestion
from noworse.reports.numbers import about

Held = tuple[int, str]
"""A case's row, and the metric that needs its label."""

_GROWTH_OF_A_PASSED_ESTIMATE = 1.5


class Desk:
    def __init__(self, stored: StoredVerdict, *, by: str | None, again: bool) -> None:
        self.stored, self.labels = stored, stored.labels
        self.sitting = new_sitting(self.labels.scope, by=by)
        stored.state.create()
        self.leases = Leases(stored.state.folder / "leases.sqlite", self.labels.scope)
        earlier = (label for sitting in self.labels.stored() for label in sitting.labels)
        self._reopened = {label.time for label in earlier if again and label.skipped}
        self._unlabelled = stored.queue([], estimates=True)
        self._given: list[Sitting] = []
        self._queue: Queue = self._unlabelled
        self.labelled = self.skipped = 0
        self.refresh()

    def refresh(self) -> None:
        """Take in what anyone has saved."""
        given = [
            replace(own, labels=[one for one in own.labels if one.time not in self._reopened])
            for own in self.labels.stored()
        ]
        if given == self._given:
            return
        self._given, self._queue = given, self.stored.queue(given)
        by_metric = self.labels.by_row(own for own in given if not own.model).values()
        newest = [(row, own[0]) for rows in by_metric for row, own in rows.items()]
        self.labelled = len({row for row, _ in newest})
        self.skipped = len({row for row, label in newest if label.skipped})

    @property
    def is_settled(self) -> bool:
        return not len(self._queue.rows)

    @property
    def likely_left(self) -> int:
        """From the count alone. The gate's estimate moves with each label, which gives away whose
        answer was picked.
        """
        total = max(about(self._unlabelled.estimate), 1)
        while total <= self.labelled:
            total = ceil(total * _GROWTH_OF_A_PASSED_ESTIMATE)
        return max(min(total, len(self._unlabelled.rows)) - self.labelled, 1)

    def deal(self, tab: str, held: Held | None = None) -> Due | None:
        """The case that the tab has, if it is still open and its own; or else the first free."""
        wanted = chain(self._queue.due_on(*held) if held else (), self._queue.due())
        return next((due for due in wanted if self._take(due, tab)), None)

    def still(self, held: Held) -> Due | None:
        """What an idle tab goes on showing."""
        usual = None if self.labels.is_preference(held[1]) else Due(*held)
        return next(iter(self._queue.due_on(*held)), usual)

    def keep(self, label: Label) -> None:
        self._write([*self.sitting.labels, label])

    def undo(self, time: str) -> None:
        self._write([label for label in self.sitting.labels if label.time != time])

    def known_labels(self, metric: str) -> list[str]:
        cases = self.labels.cases
        if self.labels.is_preference(metric):
            return []
        golds = cases.table[metric].filter(~cases.unlabelled[metric])
        typed = (
            label.label
            for sitting in self._given
            for label in sitting.labels
            if label.metric == metric and label.is_gold and label.label
        )
        names = [*golds.unique(), *typed, *self.labels.label_names(metric)]
        return sorted({fold(name): name for name in names}.values())

    def doubt_about(self, label: Label) -> str | None:
        """A label that meets no answer makes every arm wrong, so a slip would hide a break."""
        text, known = label.label or "", self.known_labels(label.metric)
        if label.right or fold(text) in map(fold, known):
            return None
        return f"No case has had the label {quoted(text)}.{suggestion(text, known)}"

    def _take(self, due: Due, tab: str) -> bool:
        return self.leases.take(self.labels.cases.ids[due.row], tab)

    def _write(self, labels: list[Label]) -> None:
        """What could not be saved does not count here either."""
        sitting = replace(self.sitting, labels=labels)
        save(self.labels.ledger, sitting)
        self.sitting = sitting
