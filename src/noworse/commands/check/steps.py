"""`check`: run a suite's arms, and give the verdict."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import chain

from noworse.commands.check.concluding import concluded
from noworse.commands.check.preparing import Prepared
from noworse.errors import InputError
from noworse.evaluate.asking import Asking, recall
from noworse.evaluate.confirm import Confirming
from noworse.evaluate.early_stop import EarlyStop
from noworse.ledger.labels import Sitting, new_sitting
from noworse.project.accepting import accepting
from noworse.project.labels import Labels
from noworse.records.progress import Progress, Watcher
from noworse.records.runs import Run
from noworse.running.reuse import OpenRun

_ROUNDS_OF_CALLS_IN_A_BATCH = 2


@contextmanager
def run_check(prepared: Prepared, watcher: Watcher) -> Iterator[Run]:
    """The run counts as finished, and no longer resumes, once the block has reported it."""
    workspace, lineup, options = prepared.workspace, prepared.lineup, prepared.options
    asks = not prepared.asks_nothing
    is_unedited = lineup.has_nothing_to_compare and not (asks or prepared.against)
    if is_unedited and workspace.cases.unlabelled:
        # An imported suite starts so, and a `ship` would pass for a test of the coming change.
        raise InputError(
            "Each candidate is the same as the baseline, so there is nothing to compare. Make your "
            "change in a candidate: in its prompt, tools, model or params."
        )
    origin = workspace.origin()  # after a wait, it may be another commit
    with _open_run(prepared, writes=asks) as run:
        prepared.guard.admit()
        asking, early = Asking(lineup, workspace.scorers, run), None
        confirming = Confirming(workspace.layout, lineup, workspace.scorers)
        if asks and options.stop_early and not lineup.has_nothing_to_compare:
            early = _early_stop(prepared)
        progress, models = Progress(open_ended=bool(early)), prepared.labelling_models
        if asks:
            later = [own.model.target for own in models]
            rounds = early.rounds(confirming) if early else chain([None], confirming.rounds({}))
            asking.ask(workspace.policy, watcher, progress, rounds, later, batch=options.batch)
        if asking.stopped:
            lineup.unchanged -= prepared.repriced

        def by_model(labels: Labels, given: Sequence[Sitting]) -> Iterator[Sitting]:
            for own in models:
                if not asks or asking.stopped:
                    yield new_sitting(labels.scope, model=own.fingerprint)
                    continue
                others = [other.fingerprint for other in models if other is not own]
                yield own.label(labels, given, others, run, watcher, progress)
                asking.stopped = own.stopped

        if not models:
            watcher.finish()
        samples = early.samples if early else {}
        result = concluded(prepared, asking, confirming, samples, by_model, origin)
        if models:
            watcher.finish()
        yield result
        if asks and not asking.stopped:
            run.finish()


def _early_stop(prepared: Prepared) -> EarlyStop:
    workspace, lineup, ledger = prepared.workspace, prepared.lineup, prepared.guard.ledger
    return EarlyStop(
        workspace.layout,
        lineup,
        workspace.scorers,
        seed=prepared.options.seed,
        batch=_ROUNDS_OF_CALLS_IN_A_BATCH * workspace.policy.concurrency,
        # Only every case can show that the harm is no more than what was accepted.
        in_full=[name for name in lineup.changed if accepting(ledger, lineup.fingerprint(name))],
    )


def look_in_cache(prepared: Prepared) -> None:
    """Mark the calls that need not be made, and write nothing."""
    with _open_run(prepared, writes=False) as run:
        recall(prepared.lineup, prepared.workspace.scorers, run)


def _open_run(prepared: Prepared, *, writes: bool) -> AbstractContextManager[OpenRun]:
    options, against = prepared.options, prepared.against
    return prepared.workspace.open_run(
        prepared.lineup,
        writes=writes,
        fresh=options.fresh or options.noise,
        context=against and against.commit,
    )
