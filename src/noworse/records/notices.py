"""What a result says beside its verdict. The wording may change, and a code never does."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Level = Literal["warning", "note"]


@dataclass(frozen=True)
class Notice:
    code: str
    level: Level
    text: str


def warning(code: str, text: str) -> Notice:
    return Notice(code, "warning", text)


def note(code: str, text: str) -> Notice:
    return Notice(code, "note", text)


def texts(notices: Iterable[Notice], level: Level) -> tuple[str, ...]:
    return tuple(dict.fromkeys(notice.text for notice in notices if notice.level == level))
