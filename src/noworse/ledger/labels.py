"""Labels for disputed cases. Each sitting has a file of its own, so branches merge."""

import secrets
from collections.abc import Iterator
from datetime import UTC, datetime

import msgspec

from noworse.files.text import read_bytes
from noworse.ledger.events import LEDGER_FORMAT
from noworse.ledger.store import Ledger


class Label(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What was said of the answers to one case. Answers go by their hashes."""

    case: str
    """A hash of its content."""
    id: str
    metric: str
    label: str | None = None
    """The right answer, if one was picked or typed."""
    is_gold: bool = False
    """Answers that were not shown can be scored by `label` too."""
    right: list[str] = []
    wrong: list[str] = []
    skipped: list[str] = []
    is_split: bool = False
    """A judge gave another verdict on the two `skipped` answers when their order was changed."""
    reason: str = ""
    first: str = ""
    """The answer that `reason` knows as the first."""
    time: str = ""

    @property
    def answers(self) -> set[str]:
        return {*self.right, *self.wrong, *self.skipped}


class Sitting(msgspec.Struct, kw_only=True):
    format: int = LEDGER_FORMAT
    id: str
    scope: str
    """The suite's path; or, after `compare`, a hash of the baseline's answers."""
    by: str | None
    model: str | None
    """The fingerprint of the model that gave these labels, if one did."""
    labels: list[Label]


def new_sitting(scope: str, *, by: str | None = None, model: str | None = None) -> Sitting:
    name = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(4)}"
    return Sitting(id=name, scope=scope, by=by, model=model, labels=[])


def sittings(ledger: Ledger, scope: str) -> Iterator[Sitting]:
    for path in sorted(ledger.folder.glob("labels/[!.]*.json")):
        if (sitting := ledger.decoded(read_bytes(path), Sitting, path)).scope == scope:
            yield sitting


def save(ledger: Ledger, sitting: Sitting) -> None:
    data = msgspec.json.format(msgspec.json.encode(sitting), indent=1) + b"\n"
    ledger.write(ledger.folder / "labels" / f"{sitting.id}.json", data)
