"""JSON that noworse stored itself, which names its format."""

from pathlib import Path
from typing import TypeVar

import msgspec

from noworse.errors import InputError
from noworse.files.text import display

DAMAGE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
"""What decoding a damaged file can raise."""
_Part = TypeVar("_Part")


class _Versioned(msgspec.Struct):
    format: int


def decode_stored(data: bytes, part: type[_Part], *, newest: int, source: Path) -> _Part:
    """The format comes first, since a newer file need not have today's shape."""
    if (version := msgspec.json.decode(data, type=_Versioned).format) > newest:
        raise InputError(
            f"{display(source)} has format {version}, from a newer noworse. Upgrade noworse."
        )
    return msgspec.json.decode(data, type=part)
