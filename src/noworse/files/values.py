"""Any value as text, spelled the same whichever format held it."""

import ast
import math
import re
import warnings
from collections.abc import Mapping
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

import msgspec
import numpy as np
import polars as pl

from noworse.files.text import MOST_NESTING
from noworse.records.nested import plain_number

_PYTHON_STRING = re.compile(r""" '(?:[^'\\]|\\.)*+' | "(?:[^"\\]|\\.)*+" """, re.VERBOSE)
_json = msgspec.json.Encoder(decimal_format="number", enc_hook=str)


def as_text(value: Any) -> str:
    """Raises RecursionError past the limit on nesting."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    match value:
        case None:
            return ""
        case bool():
            return "true" if value else "false"
        case float():
            return "" if math.isnan(value) else plain_number(Decimal(repr(value)))
        case Decimal():
            return plain_number(value)
        case datetime():
            return value.isoformat(sep=" ").removesuffix(" 00:00:00")
        case date() | time():
            return value.isoformat()
        case Mapping() | list() | tuple():
            _check_nesting(value, 1)
            return _json.encode(value).decode()
        case bytes():
            return value.decode(errors="replace")
    return str(value)


def _check_nesting(value: Any, depth: int) -> None:
    if depth > MOST_NESTING:
        raise RecursionError
    for item in value.values() if isinstance(value, Mapping) else value:
        if isinstance(item, Mapping | list | tuple):
            _check_nesting(item, depth + 1)


def as_list(text: str) -> list[str] | None:
    """The items of a value that is a list, in JSON or as a data frame writes one, as text."""
    if not text.lstrip().startswith("["):
        return None
    try:
        return [
            as_text(item) for item in msgspec.json.Decoder(list, float_hook=Decimal).decode(text)
        ]
    except (msgspec.DecodeError, RecursionError, ArithmeticError):
        return _python_strings(text)


def _python_strings(text: str) -> list[str] | None:
    """One by one, since NumPy writes `['a' 'b']`, which Python would join."""
    if not re.fullmatch(r"\s*+\[[\s,]*+\]\s*+", _PYTHON_STRING.sub("", text)):
        return None
    try:
        items = [ast.literal_eval(python_expression(one)) for one in _PYTHON_STRING.findall(text)]
    except (SyntaxError, ValueError):
        return None
    return items if is_storable(items) else None


def holds_json(column: pl.Series) -> bool:
    """Whether its values were lists or objects before they became text."""
    filled = column.filter(column != "")
    if not filled.len() or not filled.str.contains(r"^\s*[\[{]").all():
        return False
    try:
        for text in filled.unique():
            msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError):
        return False
    return True


def python_expression(text: str) -> ast.expr:
    """Parsed and never run. Its warnings are not ours to print."""
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(text, mode="eval").body


def is_storable(value: Any) -> bool:
    """Not nested past the limit, and without half a character or an endless integer."""
    try:
        as_text(value).encode()
    except (RecursionError, ValueError, TypeError):
        return False
    return True
