"""`set freeze` and `set status`."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from noworse.errors import InputError
from noworse.files.text import display
from noworse.ledger.events import Freeze, Relabel
from noworse.ledger.exposure import Exposure
from noworse.ledger.hashes import case_list
from noworse.ledger.versions import next_version, relabelled
from noworse.project.loosening import ANOTHER_JUDGE, changes_since
from noworse.project.suite_ledger import SuiteLedger
from noworse.project.workspace import Workspace
from noworse.records.settings import Gate
from noworse.records.wording import listed
from noworse.suite.arms import read_arms
from noworse.suite.loading import read_questions
from noworse.suite.suite_file import find_suite, read_suite


@dataclass(frozen=True, kw_only=True)
class VersionStatus:
    version: str | None
    current: bool
    cases: int
    frozen: str | None
    labels_frozen: str | None
    seen_cases: int
    looks: int
    decisions: int
    state: str
    """`fresh`; `seen`, after one look and no decision; or `spent`."""
    notes: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class SetStatus:
    format: int = 1
    file: str
    blind: bool
    edits: str | None
    versions: tuple[VersionStatus, ...]
    ledger: str


def freeze(
    path: Path, *, questions: bool, with_arms: bool, new_version: bool
) -> tuple[Freeze, bool]:
    """The version, and whether anything was recorded."""
    suite, arms, workspace = read_suite(find_suite(path)), {}, None
    if questions and with_arms:
        raise InputError("Arms are frozen with the labels. Leave out --questions or --arms.")
    if questions:
        ledger = SuiteLedger(suite, read_questions(suite), with_labels=False)
    else:
        workspace = Workspace.of(suite, {})
        ledger = SuiteLedger(suite, workspace.cases)
        if with_arms:
            lineup = workspace.lineup(read_arms(suite, workspace.cases))
            arms = {name: lineup.fingerprint(name) for name in lineup.arms}
    if ledger.edits and not new_version:
        ledger.refuse_edited()
    last = ledger.versions[-1] if ledger.edits else None
    is_comparable = last and last.gold_columns == ledger.cases.gold_columns
    if (
        last
        and is_comparable
        and (by_hand := relabelled(ledger.store.cases(last.cases), ledger.hashes))
    ):
        raise InputError(
            f"The labels of {listed(by_hand, 4)} were changed by hand. Undo that, and use `noworse "
            "set relabel`, which records a reason and an arbiter."
        )
    was = ledger.frozen
    fields = version_fields(ledger, workspace, ledger.file)
    is_same = (
        was
        and was.has_labels
        and all(getattr(was, key) == fields[key] for key in ("gate", "judge", "margins"))
    )
    if was and (questions or (is_same and arms in ({}, was.arms))):
        return was, False
    if was and was.arms and arms not in ({}, was.arms) and ledger.exposure.events:
        fields["marks"].append("the arms were frozen anew")
    version = was.version if was else next_version(ledger.versions)
    return ledger.add(
        Freeze(**fields, version=version, arms=arms or (was.arms if was else {}))
    ), True


def version_fields(ledger: SuiteLedger, labelled: Workspace | None, file: str) -> dict[str, Any]:
    """What every version records. Freezing again does not wash out a change made after a look."""
    cases, layout = (labelled.cases, labelled.layout) if labelled else (ledger.cases, None)
    judge = labelled.judge_print if labelled else None
    hashes = case_list(cases, with_labels=layout is not None)
    results_seen = bool(Exposure.of(ledger.store, hashes.seen).events)
    last, marks = ledger.frozen or next(reversed(ledger.versions), None), []
    if last and results_seen:
        gate = Gate.model_validate(last.gate)
        changes = changes_since(gate, layout, last.margins) if layout else ()
        rejudged = [ANOTHER_JUDGE] if last.judge and labelled and judge != last.judge else []
        marks = list(dict.fromkeys([*last.marks, *changes, *rejudged]))
    return {
        "file": file,
        "cases": ledger.store.add_cases(hashes),
        "size": len(cases),
        "has_labels": layout is not None,
        "gold_columns": cases.gold_columns,
        "blind": ledger.suite.config.blind,
        "gate": (layout.gate if layout else ledger.suite.config).stored(),
        "judge": judge,
        "margins": {metric.name: metric.margins for metric in cases.metrics if metric.margins},
        "results_seen": results_seen,
        "marks": marks,
    }


def status(path: Path) -> SetStatus:
    suite = read_suite(find_suite(path))
    try:
        ledger = SuiteLedger(suite, Workspace.of(suite, {}).cases)
    except InputError:  # the labels may be still to come
        ledger = SuiteLedger(suite, read_questions(suite), with_labels=False)
    by_version: dict[str | None, list[Freeze]] = {}
    for event in ledger.versions:
        by_version.setdefault(event.version, []).append(event)
    versions = [_status(ledger, events) for events in by_version.values()]
    return SetStatus(
        file=ledger.cases.table.name,
        blind=suite.config.blind,
        edits=ledger.edits.words() if ledger.edits else None,
        versions=tuple(versions or [_status(ledger, [])]),
        ledger=display(ledger.store.folder),
    )


def _status(ledger: SuiteLedger, events: list[Freeze]) -> VersionStatus:
    exposure = (
        Exposure.of(ledger.store, ledger.store.cases(events[-1].cases).seen)
        if events
        else ledger.exposure
    )
    looks, decisions = len(exposure.looks), len(exposure.decisions)
    labelled = next((event for event in events if event.has_labels), None)
    return VersionStatus(
        version=events[0].version if events else None,
        current=not events or events[0].version == ledger.version,
        cases=len(exposure.keys),
        frozen=events[0].time if events else None,
        labels_frozen=labelled.time if labelled else None,
        seen_cases=sum(exposure.is_seen),
        looks=looks,
        decisions=decisions,
        state="spent" if decisions or looks > 1 else "seen" if looks else "fresh",
        notes=tuple(_notes(events, labelled)) if events else (),
    )


def _notes(events: list[Freeze], labelled: Freeze | None) -> Iterator[str]:
    first = events[0]
    if isinstance(first, Relabel):
        when = "after" if first.results_seen else "before"
        yield (
            f"{listed(dict.fromkeys(c.id for c in first.changes), 4)} relabelled by "
            f"{first.arbiter}, {when} results were seen: {first.reason}"
        )
    if not labelled:
        yield "The questions are frozen, and the labels are not yet."
    elif labelled is not first:
        yield (
            "The questions were frozen first, and the labels later, "
            f"{'after' if labelled.results_seen else 'before any'} results were seen."
        )
    if marks := events[-1].marks:
        yield f"Changed after results were seen: {'; '.join(marks)}."
