"""From log files to calls. Each record is told by its own keys, so formats may be mixed."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from noworse.files.text import display
from noworse.importers.traffic import (
    batches,
    genai,
    langfuse,
    langsmith,
    litellm,
    openinference,
    openllmetry,
    otlp,
    plain,
)
from noworse.importers.traffic.rows import rows
from noworse.importers.traffic.shape import Entry, UnusableError

# The first that fits is taken, so the general ones come last.
_FORMATS = (openinference, openllmetry, genai, otlp, batches, langsmith, litellm, langfuse, plain)
# What a value of the wrong type raises, at any depth of a record.
MISSHAPEN = (AttributeError, LookupError, TypeError, ValueError, RecursionError)
MISSHAPEN_REASON = "The record does not have the shape of its format"


class Found(NamedTuple):
    place: str
    format: str | None
    entry: Entry | UnusableError


def read_log(path: Path) -> Iterator[Found]:
    name = display(path)
    for position, value in rows(path):
        place = f"{name}, {position}"
        if isinstance(value, UnusableError):
            yield Found(place, None, value)
            continue
        try:
            records = _records(value)
        except MISSHAPEN:
            yield Found(place, None, UnusableError(MISSHAPEN_REASON))
            continue
        for number, record in enumerate(records, 1):
            yield _read(record, f"{place}, record {number}" if len(records) > 1 else place)


def _records(value: Any) -> list[Any]:
    match value:
        case {"resourceSpans": _}:
            return list(otlp.spans(value))
        case {"data": list(records)} | {"runs": list(records)} | {"requests": list(records)}:
            return records
        case [{"role": _}, *_]:
            return [{"messages": value}]
        case list():
            return [record for item in value for record in _records(item)]
    return [value]


def _read(record: Any, place: str) -> Found:
    kind = next((one for one in _FORMATS if isinstance(record, dict) and one.fits(record)), None)
    if kind is None:
        return Found(place, None, UnusableError("The record is in no known format"))
    try:
        return Found(place, kind.NAME, kind.read(record))
    except UnusableError as error:
        return Found(place, kind.NAME, error)
    except MISSHAPEN:
        return Found(place, kind.NAME, UnusableError(MISSHAPEN_REASON))
