"""A tidy JSON Lines file straight into columns, several times as fast as record by record."""

from codecs import BOM_UTF8
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import polars as pl

from noworse.files.json_keys import may_repeat_a_key
from noworse.files.text import MOST_RECORD_BYTES
from noworse.files.values import as_text

# Small enough that a batch of records stays in the processor's cache.
_BATCH_BYTES = 1 << 18
_MOST_KEYS = 200


def tidy_columns(path: Path) -> pl.DataFrame | None:
    """None if anything is amiss, for the reader that can name the line."""
    keys: list[str] = []
    frames, decoder = [], _decoder(keys)
    try:
        with path.open("rb") as file:
            file.seek(len(BOM_UTF8) * (file.read(len(BOM_UTF8)) == BOM_UTF8))
            while batch := file.read(_BATCH_BYTES) + file.readline(
                MOST_RECORD_BYTES - _BATCH_BYTES
            ):
                try:
                    records = decoder.decode_lines(batch)
                except msgspec.ValidationError:  # a key that is new
                    seen = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode_lines(batch)
                    keys = list(dict.fromkeys([*keys, *(key for record in seen for key in record)]))
                    if len(keys) > _MOST_KEYS:
                        return None
                    records = (decoder := _decoder(keys)).decode_lines(batch)
                if not keys or not _one_to_a_line(batch, len(records)):
                    return None
                by_key = zip(*map(msgspec.structs.astuple, records), strict=True)
                columns = list(map(_column, keys, by_key))
                kept = sum(len(column) - column.null_count() for column in columns)
                if _most_keys(batch) > kept and may_repeat_a_key(batch, records):
                    return None
                frames.append(pl.DataFrame(columns))
    except (ValueError, RecursionError, ArithmeticError):
        return None
    return pl.concat(frames, how="diagonal", rechunk=True) if frames else None


def _most_keys(batch: bytes) -> int:
    """A key's colon follows a quote mark or white space, which few colons in a text do."""
    data = np.frombuffer(batch, np.uint8)
    return int(np.count_nonzero(data[np.flatnonzero(data[1:] == ord(":"))] <= ord('"')))


def _one_to_a_line(batch: bytes, records: int) -> bool:
    """The decoder takes any white space between records, and line ends within one."""
    data = np.frombuffer(batch.rstrip(), np.uint8)
    ends = np.flatnonzero(data == ord("\n"))
    returns = data[ends - 1] == ord("\r")
    return bool(
        len(ends) == records - 1
        and (data[ends - 1 - returns] == ord("}")).all()
        and (data[ends + 1] == ord("{")).all()
        and (b"\r" not in batch or np.count_nonzero(data == ord("\r")) == returns.sum())
    )


def _decoder(keys: Sequence[str]) -> msgspec.json.Decoder[Any]:
    fields = [
        (f"key{i}", Any, msgspec.field(default=msgspec.UNSET, name=key))
        for i, key in enumerate(keys)
    ]
    record = msgspec.defstruct("Record", fields, forbid_unknown_fields=True, gc=False)
    return msgspec.json.Decoder(record, float_hook=Decimal)


def _column(key: str, values: Sequence[Any]) -> pl.Series:
    kinds = set(map(type, values))
    if kinds == {int}:
        values = list(map(str, values))
    elif kinds != {str}:
        values = [None if value is msgspec.UNSET else as_text(value) for value in values]
    return pl.Series(key, values, dtype=pl.String)
