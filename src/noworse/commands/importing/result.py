"""What `import` reports. It is the JSON result, field for field."""

from collections.abc import Sequence
from dataclasses import dataclass

from noworse.records.notices import Notice


@dataclass(frozen=True, kw_only=True)
class Skipped:
    reason: str
    count: int
    places: Sequence[str]
    """The first few, such as `log.jsonl, line 12`."""


@dataclass(frozen=True, kw_only=True)
class Application:
    """The calls of a log that share a system prompt and the names of their tools."""

    id: str
    prompt: str
    """Its opening words."""
    tools: int
    calls: int
    taken: bool


@dataclass(frozen=True, kw_only=True)
class Imported:
    format: int = 1
    sources: Sequence[str]
    """The formats that were found."""
    folder: str
    files: Sequence[str]
    cases: int
    calls: int | None = None
    """Of a log: the calls that the cases stand for."""
    applications: Sequence[Application] = ()
    skipped: Sequence[Skipped] = ()
    edit: str | None = None
    """The file to change before `check` has anything to compare."""
    unlabelled: bool = False
    notices: Sequence[Notice] = ()
