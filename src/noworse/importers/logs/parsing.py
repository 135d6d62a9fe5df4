"""What the readers share: tolerant JSON, checked records, and values as text."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal
from typing import Annotated, Any, TypeVar

import msgspec

from noworse.errors import InputError
from noworse.files.json_records import decode_json
from noworse.files.text import too_deep
from noworse.files.values import as_text
from noworse.records.wording import shortened

Count = Annotated[int, msgspec.Meta(ge=0, le=2**32)]
Amount = Annotated[float, msgspec.Meta(ge=0, le=2**30)]
_SECRET = re.compile(r"key$|token$|secret|password|credential|headers|^env$", re.IGNORECASE)
_HALF_CHARACTER = re.compile(
    r"(?P<whole>\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w", re.IGNORECASE
)
_Record = TypeVar("_Record")


def decode_log(text: str, name: str, first_line: int = 1) -> Any:
    """Python's tools write a bare NaN, read as null, and JavaScript's may cut an emoji in half."""
    try:
        return decode_json(text, name, first_line)
    except InputError as refusal:
        mended = _HALF_CHARACTER.sub(
            lambda found: found["whole"] or "\N{REPLACEMENT CHARACTER}", text
        )
        try:
            return json.loads(mended, parse_float=Decimal, parse_constant=lambda _: None)
        except (ValueError, RecursionError, ArithmeticError):
            raise refusal from None


def damaged(where: str, tool: str, cause: str) -> InputError:
    return InputError(
        f"{where} is not as {tool} writes it: {cause}. Have {tool} write the file again, or give "
        "the answers as a table."
    )


def checked(value: Any, shape: type[_Record], where: str, tool: str) -> _Record:
    try:
        with reading(where):
            return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        cause = shortened(str(error), 200).replace(" - at `$.", " at `")
        raise damaged(where, tool, cause[0].lower() + cause[1:]) from None


@contextmanager
def reading(where: str) -> Iterator[None]:
    """Turn a value that is nested too deeply into a message."""
    try:
        yield
    except RecursionError:
        raise too_deep(where) from None


def refuse_newer(version: int, known: int, name: str, tool: str) -> None:
    if version > known:
        raise InputError(
            f"{name} is in version {version} of {tool}'s format, and noworse knows up to {known}. "
            "Upgrade noworse, or give the answers as a table."
        )


def input_text(value: Any) -> str:
    """The same input is the same text in any tool, and in any order of its keys."""
    if not isinstance(value, Mapping):
        return as_text(value)
    if len(value) == 1:
        return as_text(*value.values())
    return "\n".join(f"{key}: {as_text(value[key])}" for key in sorted(value))


def columns_of(metadata: Any) -> dict[str, str]:
    if isinstance(metadata, Mapping):
        return {key: as_text(value) for key, value in metadata.items()}
    return {} if metadata is None else {"metadata": as_text(metadata)}


def canonical(value: Any) -> str:
    return msgspec.json.encode(value, order="sorted").decode()


def grading_settings(settings: Any) -> str:
    """Without credentials, since a warning may quote it."""
    return canonical(_without_secrets(settings))


def _without_secrets(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_secrets(v) for key, v in value.items() if not _SECRET.search(key)}
    return list(map(_without_secrets, value)) if isinstance(value, list) else value
