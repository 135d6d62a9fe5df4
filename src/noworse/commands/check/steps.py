"""`check`: run a suite's arms, and give the verdict."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

from noworse.commands.check.batching import refuse_unbatchable, unbatched_notes
from noworse.commands.check.noise import noise_warning, twins
from noworse.commands.check.tool_warnings import tool_warnings
from noworse.errors import InputError
from noworse.evaluate.asking import Asking, recall
from noworse.evaluate.confirm import Confirming, obstacle, with_offers
from noworse.evaluate.early_stop import EarlyStop
from noworse.evaluate.findings import build_findings, finished
from noworse.evaluate.gate_warnings import gate_warnings
from noworse.evaluate.gating import gate_lineup, scored_arms, stored_arms
from noworse.evaluate.lineup import Lineup
from noworse.gate.unlabelled import NEEDS_A_RATE, refuse
from noworse.ledger.labels import Sitting, new_sitting
from noworse.project.accepting import accepting
from noworse.project.against import Sides, both_sides
from noworse.project.free_text import as_preferences
from noworse.project.judge_findings import judge_findings
from noworse.project.label_file import Cell, read_label_file
from noworse.project.labelled_arms import ByModel, labelled_arms
from noworse.project.labeller import Labeller, ModelLabeller
from noworse.project.labels import Labels
from noworse.project.ledger_findings import earlier_versions, ledger_findings
from noworse.project.looks import LookGuard
from noworse.project.pins import standing_pin
from noworse.project.preferring import PreferenceJudge
from noworse.project.suite_state import suite_state
from noworse.project.workspace import Workspace
from noworse.records.arms import Arm
from noworse.records.judge_figures import JudgeRecord
from noworse.records.metrics import BETTER
from noworse.records.notices import Notice, note, warning
from noworse.records.progress import Progress, Watcher
from noworse.records.results import Against
from noworse.records.runs import Run
from noworse.records.samples import Sample
from noworse.records.wording import listed
from noworse.running.reuse import OpenRun
from noworse.studies.lint import quick_findings
from noworse.suite.arms import read_arms, read_baseline
from noworse.suite.suite_file import Suite, find_suite, read_suite

_ROUNDS_OF_CALLS_IN_A_BATCH = 2


@dataclass(frozen=True, kw_only=True)
class CheckOptions:
    arms: Sequence[str] = ()
    against: str | None = None
    fresh: bool = False
    noise: bool = False
    stop_early: bool = False
    batch: bool = False
    seed: int = 0
    spend: bool = False
    labels: Any = None
    """A file or rows."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Suite keys, given as flags or arguments."""
    state_beside: Path | None = None


@dataclass(frozen=True, kw_only=True)
class Prepared:
    """A check that has passed every test that costs nothing."""

    options: CheckOptions
    workspace: Workspace
    lineup: Lineup
    guard: LookGuard
    earlier: Mapping[str | None, Workspace]
    """The versions that today's labels correct, the newest first."""
    sides: Sides | None
    against: Against | None
    labels: Sequence[Cell]
    labeller: Labeller | None
    preference_judge: PreferenceJudge | None
    notices: Sequence[Notice]

    @property
    def labelling_models(self) -> list[ModelLabeller]:
        return [own for own in (self.preference_judge, self.labeller) if own]

    @property
    def asks_nothing(self) -> bool:
        return not (self.lineup.targets or self.workspace.scorers.judge or self.labeller) or (
            self.lineup.has_nothing_to_compare and not (self.options.fresh or self.repriced)
        )

    @property
    def repriced(self) -> set[str]:
        """The candidates whose cost must be measured, even if their requests are unchanged."""
        if "cost_per_1k" not in self.workspace.layout.gate.caps:
            return set()
        usual = self.lineup.baseline.price
        return {arm.name for arm in self.lineup.candidates if arm.price != usual}


@contextmanager
def prepare_check(
    source: Path | Suite, options: CheckOptions, watcher: Watcher | None = None
) -> Iterator[Prepared]:
    if options.noise and (options.against is not None or options.arms or options.stop_early):
        raise InputError(
            "--noise runs the baseline against itself, in full. Leave out --against, --arm and "
            "--stop-early."
        )
    given = source if isinstance(source, Suite) else None
    if given and options.against is not None:
        raise InputError(
            "--against reads the suite's file and its code at a git ref, and a dict has no earlier "
            "version. Give the old version as the baseline, or write the suite to a file."
        )
    path = source.path if isinstance(source, Suite) else find_suite(source)
    with nullcontext() if options.against is None else both_sides(path, options.against) as sides:
        workspace = Workspace.of(
            sides.new if sides else given or read_suite(path),
            options.settings,
            options.state_beside,
        )
        suite, cases = workspace.suite, workspace.cases
        if options.noise:
            arms = twins(read_baseline(suite, cases))
        else:
            arms = (
                sides.arms(cases, options.arms) if sides else read_arms(suite, cases, options.arms)
            )
        if options.stop_early and len(arms) < 2:
            raise InputError("--stop-early needs a candidate to settle. Add one, or leave it out.")
        if suite.config.labeller and not suite.config.unlabelled:
            raise InputError(
                f"{suite.at(('labeller',))}: a labeller is for cases without a label. Add "
                "`unlabelled: true`, or leave it out."
            )
        if cases.unlabelled:
            _refuse_with_unlabelled(options, workspace, arms)
        lineup = workspace.lineup(
            arms,
            apart=[arms[1].name] if options.noise else [],
            differing=sides.changed if sides else (),
        )
        if options.batch:
            refuse_unbatchable(workspace, lineup, stops_early=options.stop_early)
        unconfirmed = _unconfirmed(options, workspace, lineup)
        shown = [lineup.baseline, *lineup.candidates]
        prints = {arm.name: lineup.fingerprint(arm.name) for arm in shown}
        shows_nothing = lineup.has_nothing_to_compare and not options.fresh
        guard = LookGuard(workspace, prints, spend=options.spend or shows_nothing)
        earlier = dict(earlier_versions(workspace, guard.ledger))
        scorers = replace(workspace.scorers, earlier=tuple(w.scorers for w in earlier.values()))
        is_compared = len(shown) > 1 and not options.noise
        pin = standing_pin(workspace, guard.ledger) if is_compared else None
        if pin:
            workspace = replace(workspace, layout=replace(workspace.layout, pin=pin.pinned))
        yield Prepared(
            guard=guard,
            earlier=earlier,
            options=options,
            workspace=replace(workspace, scorers=scorers),
            lineup=lineup,
            sides=sides,
            labels=() if options.labels is None else read_label_file(options.labels, cases),
            labeller=Labeller(workspace, model, lineup) if (model := workspace.labeller) else None,
            preference_judge=PreferenceJudge(workspace, scorers.judge, lineup)
            if scorers.judge and cases.preferred
            else None,
            against=sides.record(cases) if sides else None,
            notices=[
                *lineup.notices,
                *(pin.notices if pin else ()),
                *unconfirmed,
                *(unbatched_notes(workspace, lineup) if options.batch else ()),
                *(sides.notices(lineup) if sides else ()),
                *(warning(found.rule, found.message) for found in quick_findings(cases, arms)),
                *tool_warnings(workspace.layout, lineup, watcher or Watcher()),
                *(warning("read_only_folder", words) for words in workspace.state.warnings),
            ],
        )


def _unconfirmed(options: CheckOptions, workspace: Workspace, lineup: Lineup) -> list[Notice]:
    """A suite's `confirm` gives way where it cannot work. The flag is refused if it never can."""
    layout, changed = workspace.layout, lineup.changed
    reasons = {name: obstacle(layout, lineup, name) for name in changed if layout.gate.confirm > 1}
    if options.settings.get("confirm") and reasons and all(reasons.values()):
        raise InputError(f"--confirm cannot ask again, since {reasons[changed[0]]}. Leave it out.")
    return [
        note("not_confirmed", f"`confirm` does not apply to {name}, since {reason}.")
        for name, reason in reasons.items()
        if reason
    ]


def _refuse_with_unlabelled(
    options: CheckOptions, workspace: Workspace, arms: Sequence[Arm]
) -> None:
    if len(arms) < 2:
        raise InputError(
            "Unlabelled cases and `prefer` show only how two arms differ. Add a candidate, or pass "
            "--against."
        )
    if options.stop_early:
        refuse("--stop-early", "leaves cases unasked, and the disputes are found by asking all")
    if options.noise:
        refuse("--noise", "counts the cases that change score")
    if workspace.suite.config.orders > 1:
        refuse("`orders`", NEEDS_A_RATE)
    if any(arm.route for arm in arms):
        refuse("A route", "is also held against each arm that it draws on")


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
    with _open_run(prepared, writes=asks) as run:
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
        concluded = _concluded(
            prepared, asking, confirming, early.samples if early else {}, by_model
        )
        if models:
            watcher.finish()
        yield concluded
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


def _concluded(
    prepared: Prepared,
    asking: Asking,
    confirming: Confirming,
    samples: Mapping[str, Sample],
    by_model: ByModel,
) -> Run:
    workspace, lineup, layout = prepared.workspace, prepared.lineup, prepared.workspace.layout
    if asking.stopped or lineup.has_nothing_to_compare:
        layout = layout.excusing_nothing()
    arms, notices = scored_arms(lineup, workspace.scorers, samples), list[Notice]()
    arms = list(map(confirming.with_further, arms))
    cells, config = prepared.labels, workspace.suite.config
    takes_labels = config.expect or config.labeller or lineup.baseline.options
    if not takes_labels and (compared := as_preferences(layout, arms)):
        layout, arms = compared
        workspace = workspace.with_layout(layout)
        cells = [cell._replace(metric=BETTER) for cell in cells]
    if layout.cases.unlabelled:
        labels = Labels(layout, arms, prepared.guard.ledger.store, prepared.guard.ledger.name)
        arms, notices = labelled_arms(labels, cells, by_model=by_model)
    gated = with_offers(gate_lineup(layout, lineup, workspace.scorers, arms), lineup)
    judge = judge_findings(gated, workspace, prepared.guard.ledger)
    ledger = ledger_findings(gated, workspace, lineup, prepared.guard, prepared.earlier)
    if prepared.options.noise:
        notices.append(noise_warning(gated))
    notices += _notices(prepared, asking, is_sampled=bool(samples))
    findings = build_findings(
        gated,
        [*notices, *gate_warnings(gated), *judge.notices, *ledger.notices],
        accepted=ledger.accepted,
        judge=judge.record,
        against=prepared.against,
        set=ledger.set,
        predictions=ledger.predictions,
    )
    configuration = {"arms": stored_arms(lineup), **judge.configuration, "record": ledger.record}
    configuration["origin"] = workspace.origin()
    if layout.cases.unlabelled:
        configuration["suite_state"] = suite_state(prepared.workspace, lineup)
    if labeller := prepared.labeller:
        findings = replace(findings, labeller=labeller.record())
        configuration["labeller"] = {"fingerprint": labeller.fingerprint}
    if own := prepared.preference_judge:
        record = JudgeRecord(
            model=own.model.name, fingerprint=own.fingerprint, usage=own.model.usage(), checks=()
        )
        findings = replace(findings, judge=findings.judge or record)
        configuration["preference_judge"] = {"fingerprint": own.fingerprint}
    return finished(gated, findings, configuration)


def _notices(prepared: Prepared, asking: Asking, *, is_sampled: bool) -> Iterator[Notice]:
    lineup, layout, against = prepared.lineup, prepared.workspace.layout, prepared.against
    if against and against.loosened:
        yield warning(
            "loosened", f"This change also loosens the gate: {'; '.join(against.loosened)}."
        )
    yield from (*asking.warnings(), *prepared.notices, *asking.notes())
    for own in prepared.labelling_models:
        yield from (*own.notices, *own.model.warnings([]))
    if prepared.sides:
        yield from prepared.sides.unchanged_warnings(lineup)
    caps = [*layout.gate.takes_every_case, *(["a pin"] if layout.pin else [])]
    if is_sampled and caps:
        yield note(
            "takes_every_case",
            f"With {listed(caps)}, a verdict takes every case, so --stop-early could only end a "
            "block early.",
        )
    if prepared.asks_nothing and lineup.calls.pending():
        has_limits = layout.minimums or layout.gate.caps
        unmeasured = ", so minimums and budgets were not measured" if has_limits else ""
        yield note("no_call", f"No call was made{unmeasured}. --fresh asks the baseline.")
