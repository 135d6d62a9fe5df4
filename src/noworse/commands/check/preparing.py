"""A check made ready: every test that costs nothing."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from noworse.commands.check.batching import refuse_unbatchable, unbatched_notes
from noworse.commands.check.noise import twins
from noworse.commands.check.tool_warnings import tool_warnings
from noworse.errors import InputError
from noworse.evaluate.confirm import obstacle
from noworse.evaluate.lineup import Lineup
from noworse.gate.unlabelled import NEEDS_A_RATE, refuse
from noworse.project.against import Sides, both_sides
from noworse.project.label_file import Cell, read_label_file
from noworse.project.labeller import Labeller, ModelLabeller
from noworse.project.ledger_findings import earlier_versions
from noworse.project.looks import LookGuard
from noworse.project.pins import standing_pin
from noworse.project.preferring import PreferenceJudge
from noworse.project.workspace import Workspace
from noworse.records.arms import Arm
from noworse.records.notices import Notice, note, warning
from noworse.records.progress import Watcher
from noworse.records.results import Against
from noworse.studies.lint import quick_findings
from noworse.suite.arms import read_arms, read_baseline
from noworse.suite.suite_file import Suite, find_suite, read_suite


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
