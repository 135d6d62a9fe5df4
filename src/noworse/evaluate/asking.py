"""Getting every answer that the cache cannot give."""

import time
from collections.abc import Iterable, Iterator

from noworse.errors import InputError
from noworse.evaluate.confirm import cost_of
from noworse.evaluate.lineup import Lineup
from noworse.evaluate.scorers import Scorers
from noworse.records.notices import Notice, note, warning
from noworse.records.progress import Progress, Watcher
from noworse.records.samples import Round
from noworse.records.wording import counted, duration, listed
from noworse.running.batches import BatchRunner
from noworse.running.calls import Call, Groups
from noworse.running.further import recall_further, refuse_other_models
from noworse.running.provenance import Provenance, adopt
from noworse.running.reuse import OpenRun, Reuse
from noworse.running.runner import CallPolicy
from noworse.targets.protocol import Target


def recall(lineup: Lineup, scorers: Scorers, run: OpenRun) -> Reuse:
    """Give the arms' calls, and the judge's, what the cache has. It makes no call."""
    reuse = Reuse(lineup.calls, run, lineup.timed_calls)
    reuse.fill()
    _find_unchanged(lineup, run)
    if scorers.judge:
        scorers.judge.recall(scorers.queries(lineup), run)
    return reuse


def _find_unchanged(lineup: Lineup, run: OpenRun) -> None:
    """Sides that differ only in files like the README share their calls, unless one is read."""
    lineup.find_unchanged()
    provenance = Provenance(run.cache)
    for name, reads in lineup.reads.items():
        if name in lineup.unchanged and lineup.arms[name].place != lineup.baseline.place:
            differing = {*reads.nearby.differing, *reads.nearby.differing_suite}
            for call in lineup.calls.by_lane[name, 0]:
                changed = provenance.changed_for(reads, call)
                if edited := [file for file in changed if file in differing]:
                    raise InputError(
                        f"{call.target.label} reads {listed(edited, 4)}, which this change edits. "
                        "List that in `depends_on`, so that both sides are asked."
                    )


class Asking:
    def __init__(self, lineup: Lineup, scorers: Scorers, run: OpenRun) -> None:
        """Takes what it can from the cache, and makes no call yet."""
        self._lineup, self._calls, self._run = lineup, lineup.calls, run
        self._scorers, self._reuse = scorers, recall(lineup, scorers, run)
        self._used: set[Call] = set()
        self._asks_all = True
        self.stopped: str | None = None
        """Why the run ended before every call was made."""

    def ask(
        self,
        policy: CallPolicy,
        watcher: Watcher,
        progress: Progress,
        rounds: Iterable[Round | None] | None = None,
        later: Iterable[Target] = (),
        *,
        batch: bool = False,
    ) -> None:
        """Each round, taking one when the last is answered. None is every case.

        `later` are asked afterwards, and connected first so that a missing key costs nothing.
        """
        calls, judge = self._calls, self._scorers.judge
        runner = BatchRunner(
            self._run,
            sends_batches=batch,
            policy=policy,
            watcher=watcher,
            progress=progress,
            has_answered={call.target.connected for call in calls.all if call.cached},
        )
        used, cached_earlier = self._used, progress.cached
        self._asks_all = False

        async def ask_round(asked: Round | None) -> None:
            self._asks_all |= asked is None
            further = self._recall_further(asked, watcher)
            used.update(calls.of(asked))
            while not runner.stopped:
                progress.cached = cached_earlier + sum(call.cached for call in used)
                if echoes := [call for call in calls.pending(asked) if call in calls.echoes]:
                    # The old side goes first: what it reads shows whether today's need be asked.
                    await runner.ask([c for c in calls.pending(asked) if c not in calls.echoes])
                    self._reuse.share(echoes)
                await runner.ask(calls.pending(asked))
                if not self._reuse.drop_other_models():
                    break
            refuse_other_models(further)
            if judge:
                await judge.ask(self._scorers.queries(self._lineup, asked), runner, self._run)

        async def work() -> None:
            targets = [call.target for call in calls.pending()]
            graders = [*later, judge.target] if judge else later
            await runner.connect([*targets, *graders] if targets else [])
            for asked in [None] if rounds is None else rounds:
                await ask_round(asked)
                if runner.stopped:
                    return
            own = self._lineup.targets.values()
            await runner.collect_others([*own, judge.target] if judge else own)

        if calls.pending() or (judge and judge.pending(self._scorers.queries(self._lineup))):
            self._run.begin()
        adopt(self._run.cache, calls.all)
        runner.run(work())
        _find_unchanged(self._lineup, self._run)
        provenance = Provenance(self._run.cache)
        for name in self._lineup.reads:
            self._lineup.was_read[name] = provenance.read_for(calls.by_lane[name, 0])
        self.stopped = runner.stopped

    def _recall_further(self, asked: Round | None, watcher: Watcher) -> Groups:
        if not asked or not asked.repeats:
            return Groups(())
        groups = self._calls.groups(asked)
        further = Groups(tuple(c for c in group if c not in self._used) for group in groups)
        recall_further(further, self._run)
        self._run.begin()
        if (cost := cost_of(self._lineup, asked)).calls and self._asks_all:
            watcher.say(
                f"Confirming {counted(cost.cases, 'case')} whose first scores differ: "
                f"{cost.words(is_judged=bool(self._scorers.judge))}."
            )
        return further

    def warnings(self, *, each_arm_matters: bool = True) -> Iterator[Notice]:
        if self.stopped:
            yield warning("run_stopped", f"The run stopped. {self.stopped}")
        reused = sum(call.cached and call.target.opaque for call in self._calls.all)
        if reused and self._run.is_resumed:
            yield warning(
                "resumed",
                f"This resumes a run of {duration(max(time.time() - self._run.started, 0))} ago, "
                f"with {counted(reused, 'answer')} from it. If you have since changed something "
                "that your program reads, run with --fresh.",
            )
        candidates = self._lineup.candidates
        deaf = [arm.name for arm in candidates if self._lineup.seems_to_ignore(arm.name)]
        if deaf and (each_arm_matters or len(deaf) == len(candidates)):
            yield warning(
                "edit_ignored",
                f"{listed(deaf, 3)} gave the baseline's very answers. If the program reads its own "
                "files, and not what it is sent under `_arm`, the edit was never tested.",
            )
        yield from self._scorers.warnings(self._lineup)
        cautions = (c.target.caution(c.case, c.reply) for c in self._calls.all if c.reply)
        yield from (warning("prompt_cut", words) for words in cautions if words)
        served: dict[str, set[str]] = {}
        for pair in self._calls.served_differently():
            names = (call.reply.model for call in pair if call.reply)
            served.setdefault(pair[0].target.label, set()).update(filter(None, names))
        for label, versions in served.items():
            yield warning(
                "model_versions_differ",
                f"{label} answered as {listed(sorted(versions))}, and not alike in both arms, so a "
                "difference may come from the model. Pin its version.",
            )

    def notes(self) -> Iterator[Notice]:
        reuse = self._reuse
        times = [
            c.entry.time
            for c in self._used or self._calls.all
            if c.cached and c.entry and c.target.drifts
        ]
        if times:
            yield note(
                "from_cache",
                f"{counted(len(times), 'answer')} came from the cache, up to "
                f"{duration(max(time.time() - min(times), 0))} old. --fresh asks again.",
            )
        for number, why in (
            (reuse.too_old, "older than `max_age`"),
            (reuse.other_model, "from another version of the model"),
        ):
            if number and self._asks_all:
                yield note(
                    "asked_again",
                    f"Asked again, to be comparable: {counted(number, 'cached answer')} {why}.",
                )
        if reuse.untimed and self._used:
            yield note(
                "asked_again",
                f"Asked again, for the latency budget: {counted(reuse.untimed, 'answer')} from a "
                "batch, which has no latency.",
            )
        if batched := sum(call.is_from_a_batch for call in self._used or self._calls.all):
            yield note(
                "from_batches",
                f"{counted(batched, 'answer')} came from batches, at half price and with no "
                "latency. Costs for 1,000 requests are at the full price.",
            )
        if outdated := [names for call, names in reuse.outdated.items() if not call.cached]:
            changed = sorted({name for names in outdated for name in names})
            yield note(
                "asked_again",
                f"Asked again: {counted(len(outdated), 'cached answer')} from before a change to "
                f"{listed(changed, 4)}, which the program reads or may read.",
            )
        opaque = [name for name, target in self._lineup.targets.items() if target.opaque]
        if self._scorers.judge and self._scorers.judge.target.opaque:
            opaque.append("the judge")
        if opaque:
            yield note(
                "never_cached",
                f"noworse cannot see inside {listed(opaque)}, so every run asks anew. List the "
                "files that decide the answers in `depends_on` to reuse them, and to pass without "
                "a call when none has changed.",
            )
