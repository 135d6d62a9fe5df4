"""The value that a dotted path names, inside a cell that holds an object or a list."""

import ast
import warnings
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import msgspec

from noworse.records.labels import name_key

_LONGEST_PLAIN_NUMBER = 400
_decoder = msgspec.json.Decoder(float_hook=Decimal)
_encoder = msgspec.json.Encoder(decimal_format="number", enc_hook=str)

Step = tuple[Any, str | int]
"""An object or a list, and the key or index that the path takes in it."""


def plain_number(number: Decimal) -> str:
    if not number.is_finite() or abs(number.adjusted()) > _LONGEST_PLAIN_NUMBER:
        return str(number)
    digits = format(number, "f") if number else "0"
    return digits.rstrip("0").removesuffix(".") if "." in digits else digits


def splits(path: str) -> list[tuple[str, str]]:
    """Each start with its rest. The longest comes first, since a name may itself hold dots."""
    dots = [place for place, sign in enumerate(path[:-1]) if sign == "."]
    return [(path[:place], path[place + 1 :]) for place in reversed(dots)]


def opened(value: Any) -> dict[str, Any] | list[Any] | None:
    """As JSON, or as a data frame writes it into a CSV cell. None if it has no inside."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            value = _decoder.decode(value)
        except (msgspec.DecodeError, RecursionError, ArithmeticError):
            value = _python_literal(value)
    return value if isinstance(value, dict | list) else None


def _python_literal(text: str) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):
            return _decoder.decode(_encoder.encode(ast.literal_eval(text.strip())))
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return None


def keys_of(value: Any) -> list[str]:
    inside = opened(value) or {}
    return list(map(str, range(len(inside)))) if isinstance(inside, list) else list(inside)


def steps_to(value: Any, path: str) -> list[Step] | None:
    """None if the path leads nowhere."""
    if (inside := opened(value)) is None:
        return None
    if (key := _key(inside, path)) is not None:
        return [(inside, key)]
    holder: Any = inside
    for start, rest in splits(path):
        if (key := _key(inside, start)) is not None and (further := steps_to(holder[key], rest)):
            return [(inside, key), *further]
    return None


def _key(inside: dict[str, Any] | list[Any], name: str) -> str | int | None:
    if isinstance(inside, list):
        is_index = name.isdecimal() and len(name) < 10 and int(name) < len(inside)
        return int(name) if is_index else None
    if name in inside:
        return name
    return next((key for key in inside if name_key(key) == name_key(name)), None)


def text_at(cell: str | None, path: str) -> str | None:
    """Spelled as a column of its own would have it. None if the key is absent."""
    if not (steps := steps_to(cell, path)):
        return None
    inside, key = steps[-1]
    value = inside[key]
    if value is None or isinstance(value, str):
        return value or ""
    return plain_number(value) if isinstance(value, Decimal) else _encoder.encode(value).decode()


def value_in(row: Mapping[str, str], column: str) -> str | None:
    """Of a column, or of a path into one."""
    if column in row:
        return row[column]
    return next((text_at(row[start], rest) for start, rest in splits(column) if start in row), None)


def changed_at(cell: str | None, path: str, text: str | None) -> str | None:
    """The cell with `text` at the path, or without the key for None."""
    whole = opened(cell)
    if text is not None and not cell:
        whole = {}
    if whole is None:
        return cell
    if steps := steps_to(whole, path):
        _change(steps, text)
    elif text is not None and isinstance(whole, dict):
        whole[path] = text
    return _encoder.encode(whole).decode()


def _change(steps: list[Step], text: str | None) -> None:
    (inside, key), *further = steps
    if further:
        _change(further, text)
        if isinstance(inside[key], str):  # JSON within a JSON string
            inside[key] = _encoder.encode(further[0][0]).decode()
    elif text is None and isinstance(inside, dict):
        del inside[key]
    else:
        inside[key] = text if isinstance(inside[key], str) else _typed(text)


def _typed(text: str | None) -> Any:
    try:
        return _decoder.decode(text or "null")
    except (msgspec.DecodeError, RecursionError, ArithmeticError):
        return text
