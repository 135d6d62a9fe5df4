"""`history`: each slice's rate over a suite's pins and stored runs. It makes no call."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

from noworse.commands.history.rates import slice_rates
from noworse.errors import InputError
from noworse.files.text import display
from noworse.gate.layout import lay_out
from noworse.gate.usage import usage_of
from noworse.ledger.events import Pin, Rate
from noworse.ledger.hashes import content_columns, content_keys
from noworse.project.compared_runs import own_baseline
from noworse.project.pins import pins_of
from noworse.project.run_record import RunRecord, read_record
from noworse.project.stored_runs import read_run
from noworse.project.suite_ledger import SuiteLedger
from noworse.project.workspace import Workspace
from noworse.records.cases import content_hash

MOST_RUNS = 200
_FEWEST_SCORED = 0.95
Change = Literal["set", "judge", "model"]


@dataclass(frozen=True, kw_only=True)
class Point:
    kind: Literal["pin", "run"]
    name: str
    """A pin's id, or a run's folder."""
    time: str
    arm: str
    models: list[str]
    changed: tuple[Change, ...] = ()
    """Since the point before."""
    rates: list[Rate]


@dataclass(frozen=True, kw_only=True)
class History:
    format: int = 1
    suite: str
    points: list[Point]
    """Oldest first."""
    left_out: int
    """Runs that are damaged, or whose baseline was not scored on nearly every case."""
    page: str


class _Measured(NamedTuple):
    point: Point
    cases: str
    judge: str | None


def history_of(workspace: Workspace) -> History:
    ledger = SuiteLedger(workspace.suite, workspace.cases)
    records = ((folder, read_record(folder)) for folder in workspace.state.runs())
    own = [(folder, record) for folder, record in records if record and record.suite == ledger.name]
    runs = [_of_run(folder, record) for folder, record in own[-MOST_RUNS:]]
    pins = map(_of_pin, pins_of(ledger.store, ledger.name, workspace.cases))
    measured = sorted([*pins, *filter(None, runs)], key=lambda one: one.point.time)
    if not measured:
        raise InputError(
            f"{display(workspace.suite.path)} has no pin, and no run that scored its baseline on "
            "labelled cases. Run `noworse pin` or `noworse check` first."
        )
    return History(
        suite=ledger.name,
        points=list(_marked(measured)),
        left_out=runs.count(None),
        page=display(page_path(workspace)),
    )


def page_path(workspace: Workspace) -> Path:
    return workspace.state.folder / "history.html"


def _of_pin(pin: Pin) -> _Measured:
    point = Point(
        kind="pin", name=pin.id, time=pin.time, arm=pin.arm, models=pin.models, rates=pin.rates
    )
    return _Measured(point, content_hash(sorted(pin.cases)), pin.judge)


def _of_run(folder: Path, record: RunRecord) -> _Measured | None:
    try:
        run = read_run(folder)
    except InputError:
        return None
    if run.cases.unlabelled:
        return None
    layout, arm = lay_out(run.cases, run.gate), own_baseline(folder, run)
    rates = slice_rates(layout, arm)
    scored = {rate.metric: rate.n for rate in rates if rate.is_overall}
    # An early stop asks some slices more than others, so its rates are no sample of the set.
    if any(
        scored.get(name, 0) < _FEWEST_SCORED * own.sum() for name, own in layout.applies.items()
    ):
        return None
    point = Point(
        kind="run",
        name=display(folder),
        time=record.time,
        arm=arm.name,
        models=list(usage_of(arm.answers).models),
        rates=rates,
    )
    keys = content_keys(run.cases, content_columns(run.cases))
    return _Measured(point, content_hash(sorted(keys)), record.arms[0].judge)


def _marked(measured: Sequence[_Measured]) -> Iterator[Point]:
    before, models = measured[0], set[str]()
    for now in measured:
        served = set(now.point.models) or models  # a point that names none says nothing
        changes: dict[Change, bool] = {
            "set": now.cases != before.cases,
            "judge": now.judge != before.judge,
            "model": bool(models) and served != models,
        }
        yield replace(now.point, changed=tuple(what for what in changes if changes[what]))
        before, models = now, served
