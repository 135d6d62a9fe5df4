"""`why`: find the changes that broke a group's cases, and gate the candidate without them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Literal

import numpy as np

from noworse.commands.why.changes import Changes, Kind
from noworse.commands.why.harm import Harm, with_labels
from noworse.commands.why.patch import Patch, write_patch
from noworse.commands.why.search import Search
from noworse.commands.why.trials import StoppedError, Trials
from noworse.errors import InputError
from noworse.evaluate.asking import Asking
from noworse.evaluate.confirm import Confirming
from noworse.evaluate.findings import build_findings
from noworse.evaluate.gate_warnings import gate_warnings
from noworse.evaluate.gating import gate_lineup, scored_arms
from noworse.ledger.events import Tried
from noworse.project.judge_findings import judge_findings
from noworse.project.looks import LookGuard
from noworse.project.run_record import run_record
from noworse.records.arms import Arm
from noworse.records.cases import content_hash
from noworse.records.notices import Notice, texts, warning
from noworse.records.progress import Progress, Watcher
from noworse.records.results import EXIT_CODES, Findings
from noworse.running.reuse import OpenRun

Outcome = Literal["explained", "noise", "unexplained", "incomplete"]


@dataclass(frozen=True, kw_only=True)
class Cause:
    change: str
    kind: Kind
    text: str
    """What was removed or reworded, or else what was added."""
    before: str
    after: str
    restored: int
    of: int
    undone: bool
    """In the repair. Of changes that harm only together, undoing one is enough."""
    group: int
    """Causes that act together share a number."""


@dataclass(frozen=True, kw_only=True)
class Explanation:
    format: int = 1
    outcome: Outcome
    exit_code: int
    """Never 0, since the candidate is as harmful as it was."""
    baseline: str
    candidate: str
    metric: str
    slice_name: str
    status: str
    changes: int
    asked_again: int
    broke_again: int
    calls: int
    causes: tuple[Cause, ...]
    repair: Findings | None
    patch: Patch | None
    warnings: tuple[str, ...]
    notices: tuple[Notice, ...]


def explain(
    harm: Harm, watcher: Watcher, *, spend: bool, writes_patch: bool = True
) -> tuple[Explanation, Arm | None]:
    """With the repaired arm, if there is a cause to undo."""
    workspace, group, baseline = harm.workspace, harm.group, harm.lineup.baseline
    if workspace.cases.preferred:
        raise InputError(
            "`why` scores each trial's answers alone, and `prefer` only compares two. Read the "
            "judge's reasons in the report, or try each edit as a candidate."
        )
    if any(metric.name == group.metric for metric in workspace.cases.graded_by("person")):
        raise InputError(
            f"People grade {group.metric}, and `why` needs a score for each new answer at once. "
            "Choose another with --metric."
        )
    changes = Changes(baseline, harm.candidate, workspace.cases)
    prints = [harm.lineup.fingerprint(name) for name in (baseline.name, group.arm)]
    tried = [
        Tried(baseline.name, prints[0]),
        Tried("why", content_hash([prints, group.metric, group.name])[:20]),
    ]
    guard = LookGuard(workspace, {arm.name: arm.fingerprint for arm in tried}, spend=spend)
    progress, notices = Progress(open_ended=True), list[Notice]()
    repaired, repair, patch, is_stopped = None, None, None, False
    with workspace.open_run(harm.lineup, writes=True, context=("why", harm.record.time)) as run:
        trials = Trials(harm, changes, run, watcher, progress)
        search = Search(len(changes.all), trials.ask, changes.families())
        try:
            search.run(harm.broken)
            if search.culprits:
                repaired = changes.undoing(search.undone, f"{group.arm}-repaired")
                repair, its_record = _gate(harm, repaired, guard, run, watcher, progress)
                tried.append(its_record)
        except StoppedError as stop:
            is_stopped = True
            notices.append(warning("run_stopped", f"The run stopped. {stop}"))
        watcher.finish()
        seen = np.isin(np.arange(len(workspace.cases)), harm.broken) | bool(repair)
        notices += guard.record("why", tried, seen, is_complete=not is_stopped).notices
        if repaired and repair and writes_patch:
            patch = write_patch(harm, repaired, [changes.all[n] for n in sorted(search.undone)])
        if not is_stopped:
            run.finish()
    exit_code = EXIT_CODES["block" if group.status == "worse" else "inconclusive"]
    explanation = Explanation(
        outcome="incomplete" if is_stopped else _outcome(search),
        exit_code=EXIT_CODES["incomplete"] if is_stopped else exit_code,
        baseline=baseline.name,
        candidate=group.arm,
        metric=group.metric,
        slice_name=group.name,
        status=group.status,
        changes=len(changes.all),
        asked_again=search.asked_again,
        broke_again=len(search.steady),
        calls=progress.done,
        causes=tuple(_causes(harm, changes, search)),
        repair=repair,
        patch=patch,
        warnings=texts(notices, "warning"),
        notices=tuple(notices),
    )
    return explanation, repaired


def _outcome(search: Search) -> Outcome:
    if search.culprits:
        return "explained"
    return "unexplained" if 2 * len(search.steady) > search.asked_again else "noise"


def _causes(harm: Harm, changes: Changes, search: Search) -> Iterator[Cause]:
    hide, named = harm.lineup.redactor.text, set(search.undone)
    for group, culprit in enumerate(search.culprits, 1):
        restored = dict.fromkeys(sorted(culprit.changes), culprit.restored) | culprit.partners
        for number, cases in restored.items():
            if number in culprit.partners and number in named:
                continue
            named.add(number)
            change = changes.all[number]
            yield Cause(
                change=change.name,
                kind=change.kind,
                text=hide(change.before or change.after),
                before=hide(change.before),
                after=hide(change.after),
                restored=cases,
                of=len(search.steady),
                undone=number in culprit.changes,
                group=group,
            )


def _gate(
    harm: Harm, repaired: Arm, guard: LookGuard, run: OpenRun, watcher: Watcher, progress: Progress
) -> tuple[Findings, Tried]:
    """On answers that the search never saw."""
    workspace, differing = harm.workspace, harm.sides.changed if harm.sides else ()
    lineup = workspace.lineup([harm.lineup.baseline, repaired], differing=differing)
    asking = Asking(lineup, workspace.scorers, run)
    confirming = Confirming(workspace.layout, lineup, workspace.scorers)
    layout = workspace.layout
    if lineup.has_nothing_to_compare:
        layout = layout.excusing_nothing()
    else:
        asking.ask(workspace.policy, watcher, progress, chain([None], confirming.rounds({})))
    if asking.stopped:
        raise StoppedError(asking.stopped)
    arms = with_labels(workspace, scored_arms(lineup, workspace.scorers, {}), harm.labeller)
    gated = gate_lineup(layout, lineup, workspace.scorers, [*map(confirming.with_further, arms)])
    judge = judge_findings(gated, workspace, guard.ledger)
    notices = [*asking.warnings(), *gate_warnings(gated), *judge.notices]
    record = run_record(gated, lineup, guard.ledger, workspace.judge_print)
    return build_findings(gated, notices, judge=judge.record), record.arms[1]
