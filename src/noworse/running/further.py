"""Further answers to a request, which count only beside a first answer that they fit."""

from noworse.running.calls import Call, Groups
from noworse.running.provenance import adopt
from noworse.running.reuse import OpenRun, Reuse

ANOTHER_VERSION = "Another version of the model gave the cached first answer: run with --fresh"


def recall_further(further: Groups, run: OpenRun) -> None:
    """Take what the cache has, unless the first answer has been renewed since."""
    Reuse(further, run).fill()
    for call in further.all:
        entry, first = call.entry or call.promise, call.first and call.first.entry
        if entry and first and entry.run != first.run:
            lag = first.time - entry.time
            is_old = call.target.drifts and lag > run.max_age
            if is_old or (lag > 0 and _is_from_another_model(call)):
                call.take(None)
    adopt(run.cache, further.all)


def refuse_other_models(further: Groups) -> None:
    for call in further.all:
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
