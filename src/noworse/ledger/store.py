"""The ledger's folder. Files are only ever added, each whole or not at all, so branches merge."""

import hashlib
import os
import secrets
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import msgspec

from noworse.errors import InputError
from noworse.files.stored import DAMAGE, decode_stored
from noworse.files.text import display, read_bytes, write_whole
from noworse.ledger.events import (
    KINDS,
    LEDGER_FORMAT,
    CaseList,
    Decision,
    Event,
    Freeze,
    Look,
    Outcome,
)

FOLDER_NAME = "noworse-ledger"
_Event = TypeVar("_Event", bound=Event)
_Part = TypeVar("_Part")


class UnwritableError(InputError):
    pass


class _Header(msgspec.Struct):
    kind: str = ""


class Ledger:
    def __init__(self, home: Path, top: Path) -> None:
        """The nearest from `home` up to `top`. A new one goes there, for all suites to share."""
        folders = [
            folder / FOLDER_NAME for folder in (home, *home.parents) if folder.is_relative_to(top)
        ]
        self.folder = next((folder for folder in folders if folder.is_dir()), top / FOLDER_NAME)
        self._case_lists: dict[str, CaseList] = {}

    def name_of(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.folder.parent)).as_posix()

    @cached_property
    def events(self) -> list[Event]:
        """Oldest first."""
        events = []
        for path in self.folder.glob("[!.]*.json"):
            data = read_bytes(path)
            # A later release may add kinds. A file that is named as a known one must be one.
            named = next((kind for name, kind in KINDS.items() if f"-{name}-" in path.name), None)
            if kind := KINDS.get(self.decoded(data, _Header, path).kind, named):
                events.append(self.decoded(data, kind, path))
        return sorted(events, key=lambda event: (event.time, event.id))

    def of(self, kind: type[_Event]) -> list[_Event]:
        return [event for event in self.events if isinstance(event, kind)]

    def fingerprints(self) -> set[str]:
        """Of every arm that was frozen, seen or decided on."""
        tried = [arm for event in self.of(Look) for arm in event.arms]
        tried += (arm for event in self.of(Outcome) for arm in event.arms)
        tried += (arm for event in self.of(Decision) for arm in event.tried)
        frozen = (own for event in self.of(Freeze) for own in event.arms.values())
        return {*(arm.fingerprint for arm in tried), *frozen}

    def cases(self, name: str) -> CaseList:
        if name not in self._case_lists:
            path = self.folder / "cases" / f"{Path(name).name}.json"
            self._case_lists[name] = self.decoded(read_bytes(path), CaseList, path)
        return self._case_lists[name]

    def add_cases(self, cases: CaseList) -> str:
        """Named by its content, so two branches that add it add the same file."""
        data = msgspec.json.encode({"format": LEDGER_FORMAT, **msgspec.structs.asdict(cases)})
        name = hashlib.sha256(data).hexdigest()[:20]
        if not (path := self.folder / "cases" / f"{name}.json").exists():
            self.write(path, data + b"\n")
        return name

    def add(self, event: _Event) -> _Event:
        now, kind = datetime.now(UTC), type(event).__name__.lower()
        event = msgspec.structs.replace(
            event,
            id=f"{now:%Y%m%d-%H%M%S}-{kind}-{secrets.token_hex(4)}",
            time=now.isoformat(timespec="microseconds"),
        )
        earlier = self.events
        self.write(
            self.folder / f"{event.id}.json",
            msgspec.json.format(msgspec.json.encode(event), indent=1) + b"\n",
        )
        earlier.append(event)
        return event

    def write(self, path: Path, data: bytes) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(path, data)
        except OSError as error:
            raise UnwritableError(
                f"{display(self.folder)} cannot be written ({error.strerror})"
            ) from None

    @staticmethod
    def decoded(data: bytes, part: type[_Part], path: Path) -> _Part:
        try:
            return decode_stored(data, part, newest=LEDGER_FORMAT, source=path)
        except DAMAGE as error:
            raise InputError(
                f"{display(path)} is damaged ({error}). Restore it from git."
            ) from None
