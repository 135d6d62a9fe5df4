"""The sizes of a JSON document's records, measured on disk before it is loaded."""

import mmap
from codecs import BOM_UTF8
from contextlib import suppress
from pathlib import Path

import msgspec

from noworse.errors import InputError
from noworse.files.text import (
    MOST_RECORD_BYTES,
    MOST_UNPACKED_BYTES,
    display,
    opening,
    read_text,
    too_large,
)

# Raw values are views of the file, and no copies.
_parts = msgspec.json.Decoder(list[msgspec.Raw] | dict[str, msgspec.Raw])


def read_document_text(path: Path) -> str:
    with opening(path), path.open("rb") as file:
        if (size := path.stat().st_size) > MOST_UNPACKED_BYTES:
            raise InputError(f"{display(path)} is over the limit of 8 GB. Use JSON Lines.")
        if size > MOST_RECORD_BYTES:
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                place = _large_part(data)
            if place:
                raise too_large(f"{display(path)}, {place}")
    return read_text(path)


def _large_part(data: mmap.mmap) -> str | None:
    # Damage, a log's NaN and UTF-16 are for the reader that loads the file.
    with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return _large_record(memoryview(data)[len(BOM_UTF8) * (data[:3] == BOM_UTF8) :])
    # In those, a stretch with no quote mark is within one value.
    for start in range(0, len(data) - MOST_RECORD_BYTES, MOST_RECORD_BYTES):
        if data.find(b'"', start, start + MOST_RECORD_BYTES) < 0:
            return f"the value at byte {start:,}"
    return None


def _large_record(value: memoryview | msgspec.Raw) -> str | None:
    """Records are the items of a list, which objects may wrap."""
    parts = _parts.decode(value)
    if isinstance(parts, list):
        large = (n for n, item in enumerate(parts, 1) if len(item) > MOST_RECORD_BYTES)
        return next((f"item {n}" for n in large), None)
    inner = (_large_record(part) for part in parts.values() if len(part) > MOST_RECORD_BYTES)
    return next(filter(None, inner), None)
