"""What there is to explain: a run's harmed group, and the two arms as they stood in that run."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from noworse.errors import InputError
from noworse.evaluate.lineup import Lineup
from noworse.files.stored import DAMAGE
from noworse.files.text import display
from noworse.gate.groups.finding import with_gatherings
from noworse.gate.pairing import Pairing
from noworse.project.against import WORKING_TREE, Sides, both_sides
from noworse.project.finding_runs import FoundRun
from noworse.project.labels import Labels
from noworse.project.pins import standing_pin
from noworse.project.run_record import RunRecord, read_record
from noworse.project.stored_runs import StoredRun, read_run
from noworse.project.suite_ledger import SuiteLedger
from noworse.project.workspace import Workspace
from noworse.records.answers import ScoredArm
from noworse.records.arms import Arm
from noworse.records.cases import Floats
from noworse.records.judge_figures import LabellerRecord
from noworse.records.results import Against, AgainstPin, Check, Found, is_below_pin
from noworse.records.samples import shuffled_places
from noworse.records.settings import Gate
from noworse.records.wording import listed, quoted, suggestion
from noworse.suite.arms import read_arms
from noworse.suite.suite_file import read_suite

_CHECK_AGAIN = "Run `noworse check` again, and then `why`."
_NO_EDIT_IN_A_PIN = "A pin keeps only scores, so `why` has no edit to undo."


@dataclass(frozen=True, kw_only=True)
class WhyOptions:
    arm: str | None = None
    slice: str | None = None
    metric: str | None = None
    against: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    state_beside: Path | None = None


class Group(NamedTuple):
    arm: str
    metric: str
    name: str
    status: str
    ids: Sequence[str] | None = None
    """Of a found group. Any other is a slice."""


class _Candidate(msgspec.Struct):
    name: str
    checks: list[Check]
    found: tuple[Found, ...] = ()
    pin: AgainstPin | None = None


class _Result(msgspec.Struct):
    candidates: list[_Candidate]
    against: Against | None = None
    labeller: LabellerRecord | None = None


@dataclass(frozen=True, kw_only=True)
class Harm:
    group: Group
    others: Sequence[Group]
    workspace: Workspace
    """With the gate of the run, and the pin that the next check will be held against."""
    sides: Sides | None
    lineup: Lineup
    record: RunRecord
    labeller: str | None
    """The fingerprint of the model whose labels counted in the run."""
    broken: Sequence[int]
    """Rows, in a random order."""
    halfway: Floats
    """Between the two arms' scores for each case. A score above it restores the case."""

    @property
    def candidate(self) -> Arm:
        return self.lineup.arms[self.group.arm]


@contextmanager
def open_harm(run: FoundRun, options: WhyOptions) -> Iterator[Harm]:
    record, result = _read(run.folder)
    groups = _chosen(_groups(result), options, run.folder)
    stored, against = read_run(run.folder), result.against
    if options.against is not None and against is None:
        raise InputError(
            f"{display(run.folder)} was run without --against. Run `noworse check --against "
            f"{options.against}` first, or leave it out."
        )
    ref = options.against or (against and against.commit)
    with both_sides(run.suite, ref) if ref else nullcontext() as sides:
        suite = sides.new if sides else read_suite(run.suite)
        gate = {key: getattr(stored.gate, key) for key in Gate.model_fields}
        suite = replace(suite, config=suite.config.model_copy(update=gate))
        workspace = Workspace.of(suite, options.settings, options.state_beside)
        if not _has_same_cases(workspace, stored):
            raise InputError(f"The cases have changed since that run. {_CHECK_AGAIN}")
        workspace = _with_margins_of(stored, workspace)
        if pin := standing_pin(workspace, SuiteLedger(suite, workspace.cases)):
            workspace = replace(workspace, layout=replace(workspace.layout, pin=pin.pinned))
        lineup = _same_arms(workspace, sides, record, groups[0].arm)
        labeller = result.labeller.fingerprint if result.labeller else None
        arms = with_labels(workspace, stored.arms, labeller)
        broken, halfway = _broken(workspace, arms, groups[0])
        yield Harm(
            group=groups[0],
            others=groups[1:],
            workspace=workspace,
            sides=sides,
            lineup=lineup,
            record=record,
            labeller=labeller,
            broken=broken,
            halfway=halfway,
        )


def with_labels(
    workspace: Workspace, arms: Sequence[ScoredArm], labeller: str | None
) -> Sequence[ScoredArm]:
    if not workspace.cases.unlabelled:
        return arms
    ledger = SuiteLedger(workspace.suite, workspace.cases)
    labels = Labels(workspace.layout, arms, ledger.store, ledger.name)
    return labels.applied(labels.stored(), labeller)


def _read(folder: Path) -> tuple[RunRecord, _Result]:
    try:
        result = msgspec.json.decode((folder / "result.json").read_bytes(), type=_Result)
    except (OSError, *DAMAGE):
        result = None
    if result is None or (record := read_record(folder)) is None:
        raise InputError(
            f"{display(folder)} is not a run of `noworse check`. `why` asks the arms again with "
            "edits undone, which it cannot do after `compare` or another command. Check a suite "
            "whose arms have a `model`, or name such a run."
        )
    if result.candidates and len(record.arms) == 1:
        raise InputError(
            f"{display(folder)} is a run of --drift. {_NO_EDIT_IN_A_PIN} `noworse history` shows "
            "when the rates fell, and whether the served model changed."
        )
    fallen = [c.name for c in result.candidates if c.pin and any(map(is_below_pin, c.pin.checks))]
    if fallen and not _groups(result):
        raise InputError(
            f"In {display(folder)}, {fallen[0]} is worse only than the pin. {_NO_EDIT_IN_A_PIN} "
            "Run `noworse check --against COMMIT` with the commit that was pinned, and then `why`."
        )
    return record, result


def _groups(result: _Result) -> list[Group]:
    """The worst first, and last the watched slices that hold no verdict."""
    checks = [(check, c.name) for c in result.candidates for check in c.checks]
    failing, watched = list[Group](), list[Group]()
    for check, arm in sorted(checks, key=lambda pair: pair[0].severity):
        if check.status in ("worse", "suspect") and check.broke:
            own = failing if check.status == "worse" or check.is_open else watched
            own.append(Group(arm, check.metric, check.slice_name, check.status))
    unnamed = [
        Group(candidate.name, found.metric, found.description, "found", found.ids)
        for candidate in result.candidates
        for found in candidate.found
    ]
    return [*failing, *unnamed, *watched]


def _chosen(groups: list[Group], options: WhyOptions, folder: Path) -> list[Group]:
    if not groups:
        raise InputError(
            f"{display(folder)} has no worse, suspect or found group with a broken case, so there "
            "is nothing to explain."
        )
    for flag, part, wanted in (
        ("--arm", "arm", options.arm),
        ("--metric", "metric", options.metric),
        ("--slice", "name", options.slice),
    ):
        names = list(dict.fromkeys(getattr(group, part) for group in groups))
        if wanted is not None and wanted not in names:
            raise InputError(
                f"{flag}: that run shows no harm for {quoted(wanted)}.{suggestion(wanted, names)} "
                f"Choose {listed((quoted(name, 200) for name in names), 10, 'or')}."
            )
        groups = [group for group in groups if wanted in (None, getattr(group, part))]
    return groups


def _has_same_cases(workspace: Workspace, stored: StoredRun) -> bool:
    now, then = workspace.cases, stored.cases
    ours, theirs = ([(m.name, m.scorer) for m in own.metrics] for own in (now, then))
    return now.ids.equals(then.ids) and now.table.frame.equals(then.table.frame) and ours == theirs


def _with_margins_of(stored: StoredRun, workspace: Workspace) -> Workspace:
    """A flag of that run may have tightened a metric's own."""
    metrics = tuple(
        replace(now, margin=then.margin, slice_margin=then.slice_margin)
        for now, then in zip(workspace.cases.metrics, stored.cases.metrics, strict=True)
    )
    cases = replace(workspace.cases, metrics=metrics)
    return replace(workspace, layout=replace(workspace.layout, cases=cases))


def _same_arms(workspace: Workspace, sides: Sides | None, record: RunRecord, name: str) -> Lineup:
    suite, cases, baseline = workspace.suite, workspace.cases, record.arms[0].name
    named = [arm.name for arm in record.arms[1:] if arm.name in (suite.config.candidates or {})]
    if sides:
        arms = sides.arms(cases, named)
    else:
        arms = read_arms(suite, cases, named or [suite.config.baseline.name])
    if name not in (*named, WORKING_TREE if sides else None):
        raise InputError(f"The suite has no candidate {quoted(name)}. {_CHECK_AGAIN}")
    arms[0] = replace(arms[0], name=baseline)
    lineup = workspace.lineup(arms, differing=sides.changed if sides else ())
    for tried in (arm for arm in record.arms if arm.name in (baseline, name)):
        if lineup.fingerprint(tried.name) != tried.fingerprint:
            raise InputError(f"{tried.name} has changed since that run. {_CHECK_AGAIN}")
        if not lineup.arms[tried.name].model:
            raise InputError(
                f"{tried.name} takes answers that already exist, so it has no edit to undo. `why` "
                "needs two arms that each have a `model`."
            )
    return lineup


def _broken(
    workspace: Workspace, arms: Sequence[ScoredArm], group: Group
) -> tuple[list[int], Floats]:
    cases, layout = workspace.cases, with_gatherings(workspace.layout, arms)
    candidate = next(arm for arm in arms if arm.name == group.arm)
    pair = Pairing(layout, arms[0], candidate).pairs[group.metric]
    if group.ids is None:
        pieces = (*layout.slices, *pair.gatherings)
        slices = (piece.rows for piece in pieces if piece.name == group.name)
        is_inside = np.isin(np.arange(len(cases)), np.concatenate([[], *slices]))
    else:
        is_inside = cases.ids.is_in(list(group.ids)).to_numpy()
    rows = np.flatnonzero(is_inside & pair.broke)
    if not len(rows):
        raise InputError(
            f"No case of {group.name} is known to have broken. If its cases await labels, run "
            "`noworse label` first."
        )
    order = np.argsort(shuffled_places(cases.ids.gather(rows), 0))
    halfway = (pair.levels[0] + pair.levels[1]) / 2 if pair.levels else np.full(len(cases), 0.5)
    return rows[order].tolist(), halfway
