"""JSON as a value: one spelling for it, and the paths at which two values differ."""

import json
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple

import msgspec

from noworse.files.values import is_storable
from noworse.records.nested import opened, plain_number
from noworse.records.tables import column_key
from noworse.records.wording import listed, shortened
from noworse.scoring.replies import object_span, without_fence

_encoder = msgspec.json.Encoder(decimal_format="number", order="sorted")


class Step(NamedTuple):
    """Into a list."""

    which: str


Path = tuple[str | Step, ...]


def parsed(text: str) -> Any:
    """Raises a ValueError, also where a key has two values."""
    try:
        value = json.loads(
            text,
            object_pairs_hook=_object,
            parse_float=_number,
            parse_int=_number,
            parse_constant=_no_number,
        )
    except (RecursionError, ArithmeticError):
        raise ValueError("it is too large") from None
    if not is_storable(value):
        raise ValueError("it is too deep, or has half a character")
    return composed(value)


def object_in(answer: str) -> Any:
    """The answer as JSON, or else the one object in it. Raises a ValueError."""
    text = without_fence(answer)
    try:
        return parsed(text)
    except json.JSONDecodeError:
        if text.startswith("[") or not (span := object_span(text)):
            raise
        return parsed(span)


def parsed_gold(text: str) -> Any:
    """A data frame writes an object into a CSV cell as Python spells it."""
    try:
        return parsed(text)
    except json.JSONDecodeError:
        if (value := opened(text)) is None:
            raise
        return parsed(_encoder.encode(value).decode())


def composed(value: Any) -> Any:
    """With each accent joined to its letter. A Mac may save them apart."""
    if isinstance(value, dict):
        return {composed(key): composed(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(composed, value))
    return unicodedata.normalize("NFC", value) if isinstance(value, str) else value


def part_for(gold: Any, answer: Any, column: str | None) -> Any:
    """The answer's field with the column's name, unless the gold has one too. Else all of it."""
    own = _fields_named(answer, column)
    return own[0] if len(own) == 1 and not _fields_named(gold, column) else answer


def _fields_named(value: Any, column: str | None) -> list[Any]:
    if not column or not isinstance(value, dict):
        return []
    return [inner for key, inner in value.items() if column_key(key) == column_key(column)]


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if any(found[key] != value for key, value in pairs):
        raise ValueError("a key has two values")
    return found


def _number(digits: str) -> Decimal:
    return Decimal(plain_number(Decimal(digits)))


def _no_number(word: str) -> Any:
    raise ValueError(f"{word} is no value of JSON")


def spelled(value: Any, match_by: Sequence[str] = ()) -> str:
    """The lists that `match_by` pairs are put in one order."""
    return _encoder.encode(_ordered(value, match_by) if match_by else value).decode()


def _ordered(value: Any, match_by: Sequence[str]) -> Any:
    if isinstance(value, dict):
        return {key: _ordered(inner, match_by) for key, inner in value.items()}
    if not isinstance(value, list):
        return value
    items = [_ordered(inner, match_by) for inner in value]
    is_paired = any(_name_of(item, match_by) for item in items)
    return sorted(items, key=spelled) if is_paired else items


def _name_of(item: Any, match_by: Sequence[str]) -> str:
    keys = [key for key in match_by if isinstance(item, dict) and key in item]
    return ",".join(f"{key}={spelled(item[key])}" for key in keys)


def _leaves(value: Any, match_by: Sequence[str], path: Path = ()) -> Iterator[tuple[Path, str]]:
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            yield from _leaves(inner, match_by, (*path, key))
    elif isinstance(value, list) and value:
        seen = Counter[str]()
        for item in value:
            name = _name_of(item, match_by)
            which = f"{name} #{seen[name] + 1}" if seen[name] else name
            yield from _leaves(item, match_by, (*path, Step(which if name else str(seen[name]))))
            seen[name] += 1
    else:
        yield path, spelled(value)


class Difference:
    """Between two values, each as `spelled` gives it."""

    def __init__(self, answer: str, gold: str, match_by: Sequence[str] = ()) -> None:
        self._given, self._wanted = (dict(_leaves(parsed(t), match_by)) for t in (answer, gold))
        self._every = list(self._wanted | self._given)
        self.paths = [p for p in self._every if self._given.get(p) != self._wanted.get(p)]

    @property
    def share_right(self) -> float:
        """An extra value costs as much as a lacking one."""
        return 1 - len(self.paths) / len(self._every)

    @property
    def reason(self) -> str:
        return f"It gives {listed(map(self._fault, self.paths), 3)}"

    def _fault(self, path: Path) -> str:
        if path not in self._given:
            return f"no {path_name(path)}"
        if path not in self._wanted:
            return f"an extra {path_name(path)}"
        given, wanted = (shortened(own[path], 40) for own in (self._given, self._wanted))
        return f"{path_name(path)} as {given} for {wanted}"


def path_name(path: Path, *, of_any_item: bool = False) -> str:
    parts = (
        f".{step}" if isinstance(step, str) else "[]" if of_any_item else f"[{step.which}]"
        for step in path
    )
    return shortened("".join(parts).removeprefix("."), 80) or "value"


def by_value(value: Any) -> str:
    """As JSON in which neither the order of keys nor `5.0` for `5` shows."""
    return msgspec.json.encode(_with_whole_numbers(value), order="sorted").decode()


def as_plain_json(text: str) -> str | None:
    """None unless it is an object or a list."""
    if text.lstrip().startswith(("{", "[")):
        with suppress(msgspec.DecodeError, RecursionError):
            return by_value(msgspec.json.decode(text))
    return None


def _with_whole_numbers(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_whole_numbers(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_with_whole_numbers(inner) for inner in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
