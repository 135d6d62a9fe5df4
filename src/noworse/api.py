"""The commands as Python functions."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import wraps
from os import PathLike
from pathlib import Path
from typing import Any, Literal, ParamSpec, TypedDict, Unpack

import polars as pl

from noworse.commands.compare import run_compare
from noworse.errors import InputError, as_arguments
from noworse.importers.answers.joining import ColumnChoice
from noworse.project.flags import gate_from
from noworse.records.progress import Watcher
from noworse.records.results import Findings
from noworse.records.runs import Run
from noworse.records.settings import one_or_several
from noworse.reports import case_tables

_Arguments = ParamSpec("_Arguments")
_SliceRules = str | Sequence[str | Sequence[str] | Mapping[str, Any]]


class GateOptions(TypedDict, total=False):
    """The gate's keys, as in a suite file."""

    slices: _SliceRules
    label_slices: bool
    watch: _SliceRules
    margin: float | str
    slice_margin: float | str
    tolerance: float | str
    min_cases: int
    minimums: Mapping[str, float | str]
    budget: Mapping[str, float]
    allow_thin: bool
    discover: bool | Literal["report"]
    missing: Literal["incomplete", "wrong"]
    repeats: int
    combine: Literal["mean", "all"]
    confirm: int
    cluster: str
    weight: str
    unlabelled: bool
    trust_labeller: bool
    exact: bool
    partial_credit: float | str
    traffic: Mapping[str, Any]
    threshold: float | str
    required_accuracy: float | str


@dataclass(frozen=True, kw_only=True, repr=False)
class Result(Findings):
    """A verdict with its evidence. Its attributes are the keys of the JSON result."""

    _run: Run = field(compare=False)
    _folder: Path | None = field(compare=False)

    def regressions(self) -> pl.DataFrame:
        """The broken cases, worst slice first."""
        return case_tables.regressions(self._run)

    def outcomes(self) -> pl.DataFrame:
        """Every case, with both answers and its outcome."""
        return case_tables.all_cases(self._run)

    def checks(self) -> pl.DataFrame:
        """A row for each check of each candidate."""
        return case_tables.checks(self)

    def assert_passes(self) -> None:
        """Raise AssertionError, with the screen, wherever the command would not exit 0."""
        __tracebackhide__ = True
        if self.exit_code:
            raise AssertionError(f"\n{self!r}")

    def __bool__(self) -> bool:
        """So that a bare `assert result` cannot pass a block."""
        return not self.exit_code

    def _repr_html_(self) -> str:
        from noworse.reports.page.rendering import notebook_html

        return notebook_html(self._run)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        from noworse.reports.run_folder import result_json

        data: dict[str, Any] = json.loads(result_json(self))
        return data

    def __repr__(self) -> str:
        """The screen."""
        from noworse.reports.terminal import render

        return render(self._run, width=100, folder=self._folder).plain


def _naming_arguments(function: Callable[_Arguments, Result]) -> Callable[_Arguments, Result]:
    """Messages are written with flags. A caller from Python reads its own arguments."""
    types = GateOptions.__annotations__ | function.__annotations__

    @wraps(function)
    def call(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> Result:
        try:
            return function(*args, **kwargs)
        except InputError as error:
            error.args = (as_arguments(str(error), types),)
            raise

    return call


@_naming_arguments
def compare(
    baseline: Any,
    *candidates: Any,
    cases: Any = None,
    names: Sequence[str] = (),
    arms: str | Sequence[str] = (),
    id: str | None = None,
    text: str | None = None,
    gold: str | None = None,
    predicted: str | None = None,
    score: str | Sequence[str] = (),
    fields: str | Sequence[str] = (),
    scorer: str | Mapping[str, Any] | Sequence[str | Mapping[str, Any]] = (),
    orders: Mapping[str, Sequence[str] | None] | None = None,
    labels: Any = None,
    out: str | PathLike[str] | None = None,
    **gate: Unpack[GateOptions],
) -> Result:
    """Give the verdict on answers that already exist, as `noworse compare` does.

    Each arm, and `cases`, is a path, a list of dicts, or a pandas or Polars frame. A path may
    be another eval tool's log, and `arms` chooses and orders the arms of one that holds several.
    Each `scorer` is written as in a suite's `expect`: a name, or a dict with its options.
    Reports are written only if `out` names a folder. Bad input raises InputError.
    """
    folder = _claimed(out)
    choice = ColumnChoice(
        id=_column(id),
        text=_column(text),
        gold=_column(gold),
        predicted=_column(predicted),
        scores=_several(score),
        fields=_several(fields),
        scorers=tuple(one_or_several(scorer or ())),
        orders={str(column): _several(shown) for column, shown in (orders or {}).items()},
    )
    run = run_compare(
        [baseline, *candidates],
        cases=cases,
        names=_several(names),
        arms=_several(arms),
        choice=choice,
        gate=gate_from(gate),
        labels=labels,
        keeps_labels=folder is not None,
    )
    return _result(run, folder)


@_naming_arguments
def check(
    suite: str | PathLike[str] | Mapping[str, Any] = "noworse.yaml",
    *,
    arms: str | Sequence[str] = (),
    against: str | None = None,
    fresh: bool = False,
    noise: bool = False,
    stop_early: bool = False,
    batch: bool = False,
    seed: int = 0,
    spend: bool = False,
    max_age: float | str | None = None,
    max_cost: float | None = None,
    concurrency: int | None = None,
    ray: bool | str | None = None,
    orders: int | None = None,
    labels: Any = None,
    out: str | PathLike[str] | None = None,
    **gate: Unpack[GateOptions],
) -> Result:
    """Run a suite's arms and give the verdict, as `noworse check` does.

    `suite` is a path, or a dict with a suite file's keys. In a dict, `cases` may be rows or a
    frame, and a `model` or a scorer may be a function, which runs here and is never cached.

    `arms` picks candidates by name. Answers are cached beside the suite, and reports are
    written only if `out` names a folder. Bad input raises InputError before any call.
    """
    from noworse.commands.check.preparing import CheckOptions, prepare_check
    from noworse.commands.check.steps import run_check
    from noworse.suite.from_python import suite_from

    folder = _claimed(out)
    options = CheckOptions(
        arms=_several(arms),
        against=against,
        fresh=fresh,
        noise=noise,
        stop_early=stop_early,
        batch=batch,
        seed=seed,
        labels=labels,
        spend=spend,
        settings={
            **gate,
            "max_age": max_age,
            "max_cost": max_cost,
            "concurrency": concurrency,
            "ray": ray,
            "orders": orders,
        },
    )
    source = suite_from(suite) if isinstance(suite, Mapping) else Path(suite)
    with prepare_check(source, options) as prepared, run_check(prepared, Watcher()) as run:
        if folder is None or isinstance(suite, Mapping):
            return _result(run, folder)
        with prepared.workspace.state.run_folder(folder, prepared.workspace.suite.path):
            return _result(run, folder)


def _several(names: str | Sequence[str] | None) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(map(str, names or ()))


def _column(name: object) -> str | None:
    """A frame's columns may be numbers."""
    return None if name is None else str(name)


def _claimed(out: str | PathLike[str] | None) -> Path | None:
    if out is None:
        return None
    from noworse.reports.run_folder import claim_folder

    claim_folder(Path(out))
    return Path(out)


def _result(run: Run, folder: Path | None) -> Result:
    if folder:
        from noworse.reports.run_folder import write_run

        write_run(run, folder)
    found = {part.name: getattr(run.findings, part.name) for part in fields(Findings)}
    return Result(**found, _run=run, _folder=folder)
