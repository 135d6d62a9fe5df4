"""What a Parquet file will unpack to, by its footer. Polars does not tell it."""

import io
from contextlib import suppress
from typing import Any, BinaryIO

from noworse.errors import InputError
from noworse.files.text import MOST_RECORD_BYTES, MOST_UNPACKED_BYTES, too_large

_BYTES_A_CELL = 16  # what Polars holds for even an empty text
# The numbers of the fields in parquet.thrift.
_ROW_GROUPS, _COLUMNS, _BYTES, _ROWS = 4, 1, 2, 3
# The types of Thrift's compact protocol.
_TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST, _SET, _MAP, _STRUCT = range(1, 13)


def refuse_large_parquet(file: BinaryIO, name: str) -> None:
    unpacked = rows_before = 0
    for size, rows, columns in _row_groups(file):
        if rows and size > rows * MOST_RECORD_BYTES:
            place = f"row {rows_before + 1}" + " or one soon after it" * (rows > 1)
            raise too_large(f"{name}, {place}")
        unpacked += size + rows * columns * _BYTES_A_CELL
        rows_before += rows
    if unpacked > MOST_UNPACKED_BYTES:
        raise InputError(f"{name} unpacks past the limit of 8 GB. Leave out columns or rows.")


def _row_groups(file: BinaryIO) -> list[tuple[int, int, int]]:
    """Empty for a damaged file, which Polars then reports."""
    with suppress(OSError, LookupError, TypeError, ValueError, OverflowError, RecursionError):
        file.seek(-8, io.SEEK_END)
        length = int.from_bytes(file.read(4), "little")
        file.seek(-8 - length, io.SEEK_END)
        groups = _value(file, _STRUCT)[_ROW_GROUPS]
        return [(int(own[_BYTES]), int(own[_ROWS]), len(own[_COLUMNS])) for own in groups]
    return []


def _value(file: BinaryIO, kind: int) -> Any:
    """Only whole numbers, lists and structs are kept."""
    if kind in (_I16, _I32, _I64):
        zigzag = _varint(file)
        return (zigzag >> 1) ^ -(zigzag & 1)
    if kind in (_LIST, _SET):
        length, item = divmod(file.read(1)[0], 16)
        return [_value(file, item) for _ in range(_varint(file) if length == 15 else length)]
    if kind == _STRUCT:
        fields, number = {}, 0
        while header := file.read(1)[0]:
            step, field = divmod(header, 16)
            number = number + step if step else _value(file, _I16)
            fields[number] = None if field in (_TRUE, _FALSE) else _value(file, field)
        return fields
    width = _varint(file) if kind == _BINARY else {_BYTE: 1, _DOUBLE: 8}[kind]
    file.seek(width - 1, io.SEEK_CUR)
    file.read(1)[0]  # raises past the end, so that a damaged length cannot keep a list going
    return None


def _varint(file: BinaryIO) -> int:
    number = 0
    for shift in range(0, 70, 7):
        byte = file.read(1)[0]
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            return number
    raise ValueError
