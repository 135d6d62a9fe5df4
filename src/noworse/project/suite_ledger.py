"""The ledger as one suite sees it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

import msgspec

from noworse.errors import InputError
from noworse.ledger.events import CaseList, Event, Freeze, LabelChange
from noworse.ledger.exposure import Exposure
from noworse.ledger.hashes import case_list, input_keys, seen_keys, short_ids
from noworse.ledger.versions import Edits, edits_since, matching, versions_of
from noworse.project.git import head_commit
from noworse.project.ledger_folder import ledger_at
from noworse.records.cases import CaseSet
from noworse.suite.suite_file import Suite

_Event = TypeVar("_Event", bound=Event)


class SuiteLedger:
    """Where nothing was ever recorded, it costs nothing."""

    def __init__(self, suite: Suite, cases: CaseSet, *, with_labels: bool = True) -> None:
        self.suite, self.cases, self._with_labels = suite, cases, with_labels
        self.store = ledger_at(suite.place.home)
        self.name = self.store.name_of(suite.place.home / suite.path.name)
        self.file = self.store.name_of(suite.place.home / suite.config.cases)
        self.versions = versions_of(self.store, self.name, self.file)

    @cached_property
    def hashes(self) -> CaseList:
        return case_list(self.cases, with_labels=self._with_labels)

    @cached_property
    def frozen(self) -> Freeze | None:
        """The version that the cases are."""
        return matching(self.store, self.versions, self.hashes) if self.versions else None

    @property
    def version(self) -> str | None:
        return self.frozen.version if self.frozen else None

    @cached_property
    def edits(self) -> Edits | None:
        """Since the last version, if the cases are none of them."""
        if self.frozen or not self.versions:
            return None
        return edits_since(self.store.cases(self.versions[-1].cases), self.hashes)

    @cached_property
    def exposure(self) -> Exposure:
        return Exposure.of(self.store, seen_keys(self.cases))

    def catch_up(self) -> None:
        """Take in what other runs have recorded since."""
        known = self.store.events
        del self.store.events
        if self.store.events != known:
            vars(self).pop("exposure", None)

    def refuse_edited(self) -> None:
        if self.edits:
            raise InputError(
                f"{self.cases.table.name} is not version {self.versions[-1].version} as it was "
                f"frozen: {self.edits.words()}. Undo that; or make a version, with `noworse set "
                "relabel` for a label or a type, `noworse set add` for new cases, or `noworse set "
                "freeze --new-version`."
            )

    def own(self, kind: type[_Event]) -> list[_Event]:
        suites = {self.name, *(freeze.suite for freeze in self.versions)}
        return [event for event in self.store.of(kind) if event.suite in suites]

    def seen_list(self, keys: Iterable[str]) -> str:
        return self.store.add_cases(CaseList(seen=sorted(set(keys))))

    def add(self, event: _Event) -> _Event:
        stamps = {
            "suite": self.name,
            "commit": head_commit(self.suite.place.home),
            "version": event.version or self.version,
        }
        return self.store.add(msgspec.structs.replace(event, **stamps))


def with_values(cases: CaseSet, values: Iterable[tuple[int, str, str]]) -> CaseSet:
    """Each row and column takes its new value."""
    table = cases.table
    for row, column, value in values:
        table = table.with_values(column, {row: value})
    return replace(cases, table=table)


def undone(cases: CaseSet, changes: Sequence[LabelChange]) -> CaseSet:
    """The cases as they were before these changes."""
    keys, ids = input_keys(cases), short_ids(cases)
    values = []
    for change in changes:
        rows = [row for row, key in enumerate(keys) if key == change.inputs]
        row = next((row for row in rows if ids[row] == change.id), rows[0])
        values.append(
            (row, cases.table.require(change.column, "that was relabelled"), change.before)
        )
    return with_values(cases, values)
