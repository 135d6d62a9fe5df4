"""`set status`: the versions of a set, and how much each has been seen."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from noworse.errors import InputError
from noworse.files.text import display
from noworse.ledger.events import Freeze, Relabel
from noworse.ledger.exposure import Exposure
from noworse.project.suite_ledger import SuiteLedger
from noworse.project.workspace import Workspace
from noworse.records.wording import listed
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
