"""Further answers to a request, which count only beside a first answer that they fit."""

from collections.abc import Iterable, Iterator

from noworse.running.calls import Call
from noworse.running.provenance import adopt
from noworse.running.reuse import OpenRun, Reuse

ANOTHER_VERSION = "Another version of the model gave the cached first answer: run with --fresh"


class FurtherCalls:
    def __init__(self, groups: Iterable[tuple[Call, ...]]) -> None:
        """A group is every arm's calls for one case and repeat."""
        self._groups = list(groups)
        self.all = list(dict.fromkeys(call for group in self._groups for call in group))

    def side_by_side(self) -> Iterator[tuple[Call, ...]]:
        return iter(self._groups)

    def served_differently(self) -> Iterator[tuple[Call, Call]]:
        """Each is held against its own first answer instead."""
        return iter(())

    def recall(self, run: OpenRun) -> None:
        """Take what the cache has, unless the first answer has been renewed since."""
        Reuse(self, run).fill()
        for call in self.all:
            entry, first = call.entry or call.promise, call.first and call.first.entry
            if entry and first and entry.run != first.run:
                lag = first.time - entry.time
                is_old = call.target.drifts and lag > run.max_age
                if is_old or (lag > 0 and _is_from_another_model(call)):
                    call.take(None)
        adopt(run.cache, self.all)

    def refuse_other_models(self) -> None:
        for call in self.all:
            if _is_from_another_run(call) and _is_from_another_model(call):
                call.take(None)
                call.error = ANOTHER_VERSION


def _is_from_another_run(call: Call) -> bool:
    first = call.first and call.first.entry
    return bool(first and call.entry and first.run != call.entry.run)


def _is_from_another_model(call: Call) -> bool:
    first = call.first and call.first.reply
    return bool(
        call.target.names_a_model and first and call.reply and first.model != call.reply.model
    )
