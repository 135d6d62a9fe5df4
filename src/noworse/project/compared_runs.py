"""`compare RUN RUN`: an arm of each run folder, with the scores that it was given then."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from noworse.errors import InputError
from noworse.evaluate.findings import build_findings, finished
from noworse.evaluate.gate_warnings import gate_warnings
from noworse.files.text import display
from noworse.gate.layout import lay_out
from noworse.gate.scored_arms import gate_arms
from noworse.ledger.hashes import content_columns, content_keys
from noworse.project.flags import tightened
from noworse.project.pins import FEWEST_SHARED
from noworse.project.run_record import read_record
from noworse.project.shared_cases import on_rows, only_comparing
from noworse.project.stored_runs import StoredRun, is_run_folder, read_run
from noworse.records.answers import ScoredArm
from noworse.records.cases import Rows
from noworse.records.notices import note, warning
from noworse.records.runs import Run
from noworse.records.settings import Gate
from noworse.records.wording import counted, listed, quoted, suggestion


def compare_runs(
    sources: Sequence[Any], names: Sequence[str], arms: Sequence[str], flags: Gate
) -> Run:
    """The last run gives the cases and the gate, and `flags` replace its settings."""
    if len(sources) < 2 or not all(map(is_run_folder, sources)):
        raise InputError(
            "A run's folder is compared only with another run's, as in `noworse compare "
            ".noworse/runs/0001 .noworse/runs/0002`."
        )
    if len(arms) not in (0, 1, len(sources)):
        raise InputError(f"Give one --arm for all {len(sources)} runs, or one for each.")
    if len(set(names)) != len(sources) or len(names) != len(sources):
        raise InputError(f"Give one different name for each of the {len(sources)} runs.")
    folders = [Path(source) for source in sources]
    runs = [read_run(folder) for folder in folders]
    wanted = list(arms) if len(arms) > 1 else [arms[0] if arms else None] * len(runs)
    chosen = [_arm(*each) for each in zip(folders, runs, wanted, strict=True)]
    for folder, arm in zip(folders[1:], chosen[1:], strict=True):
        _refuse_other_scorers(folders[0], chosen[0], folder, arm)
    rows = _shared_rows(runs)
    given = {key: getattr(flags, key) for key in flags.model_fields_set}
    gate = only_comparing(runs[-1].gate).model_copy(update=given)
    layout = lay_out(tightened(runs[-1].cases.take(rows[-1]), flags), gate)
    scored = [
        replace(on_rows(arm, own), name=name)
        for arm, own, name in zip(chosen, rows, names, strict=True)
    ]
    if not arms and len(runs[-1].arms) > 1 and _have_the_same_answers(scored):
        raise InputError(
            f"These runs hold the very same answers of {chosen[-1].name}, so there is nothing to "
            f"compare. Name another arm, as in `--arm {shlex.quote(runs[-1].arms[-1].name)}`, or "
            "ask again with `check --fresh`."
        )
    gated = gate_arms(layout, scored)
    taken = (f"{arm.name} of {display(one)}" for arm, one in zip(chosen, folders, strict=True))
    notices = [note("run_arms", f"Compared: {listed(taken)}. --arm takes other arms.")]
    if left_out := max(len(run.cases) for run in runs) - len(rows[0]):
        words = (
            f"The set changed between these runs. Only the {counted(len(rows[0]), 'case')} that "
            f"they share are compared, which leaves out {left_out:,} or more."
        )
        notices.append(warning("set_changed", words))
    findings = build_findings(gated, [*notices, *gate_warnings(gated)])
    stored = [
        {"name": name, "answers": display(one)} for name, one in zip(names, folders, strict=True)
    ]
    return finished(gated, findings, {"arms": stored})


def own_baseline(folder: Path, run: StoredRun) -> ScoredArm:
    """The suite's baseline. After `--drift`, the pin comes before it."""
    record = read_record(folder)
    named = (arm for arm in run.arms if record and arm.name == record.arms[0].name)
    return next(named, run.arms[0])


def _arm(folder: Path, run: StoredRun, name: str | None) -> ScoredArm:
    if run.cases.unlabelled:
        raise InputError(
            f"{display(folder)} has unlabelled cases, and so no scores to compare with another run."
        )
    by_name = {arm.name: arm for arm in run.arms}
    if name is not None and name not in by_name:
        raise InputError(
            f"{display(folder)} has no arm {quoted(name)}.{suggestion(name, by_name)} Its arms: "
            f"{listed(by_name, 20)}."
        )
    arm = own_baseline(folder, run) if name is None else by_name[name]
    if not any(own.frame["value"].count() for own in arm.scores.values()):
        raise InputError(f"{display(folder)} has no scores for {arm.name}. Name another run.")
    if arm.name in run.stopped_early:
        raise InputError(
            f"{display(folder)} asked {arm.name} only the cases that its own verdict needed. Run "
            "it again without --stop-early."
        )
    return arm


def _have_the_same_answers(arms: Sequence[ScoredArm]) -> bool:
    """Down to the time at which each was given, as when a later run took them from the cache."""
    first, *others = (arm.answers.frame.drop("cached", strict=False) for arm in arms)
    return all(first.equals(other) for other in others)


def _refuse_other_scorers(first: Path, before: ScoredArm, other: Path, after: ScoredArm) -> None:
    then, now = (
        {(name, own.fingerprint) for name, own in arm.scores.items()} for arm in (before, after)
    )
    if differing := sorted({name for name, _ in then ^ now}):
        raise InputError(
            f"{display(first)} and {display(other)} did not score {listed(differing)} alike, so a "
            "difference may be the scorer's or the judge's. Run both versions in one `noworse "
            "check`."
        )


def _shared_rows(runs: Sequence[StoredRun]) -> list[Rows]:
    """For each run, its rows of the cases that all have, in the last one's order."""
    columns = set.intersection(*(set(content_columns(run.cases)) for run in runs))
    places = [
        {key: row for row, key in enumerate(content_keys(run.cases, columns))} for run in runs
    ]
    shared = [key for key in places[-1] if all(key in own for own in places)]
    if len(shared) < FEWEST_SHARED * len(runs[0].cases):
        raise InputError(
            f"These runs share only {len(shared):,} of the first one's {len(runs[0].cases):,} "
            "cases, with the same input and gold. Name runs of one set."
        )
    return [np.array([own[key] for key in shared], dtype=np.int64) for own in places]
