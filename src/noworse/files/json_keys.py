"""A key that an object has twice, of which a JSON decoder keeps the last value in silence."""

import json
import re
from collections import Counter
from typing import Any

import msgspec

from noworse.errors import InputError
from noworse.records.wording import quoted, shortened

_ESCAPED_COLON = re.compile(rb"\\u003[aA]")


def may_repeat_a_key(written: bytes, decoded: Any) -> bool:
    """A key that was dropped took its colon with it. Counting is far quicker than parsing again."""
    if _ESCAPED_COLON.search(written):
        return True
    return written.count(b":") != msgspec.json.encode(decoded).count(b":")


def refuse_repeated_key(text: str, name: str, first_line: int) -> None:
    def check(pairs: list[tuple[str, Any]]) -> None:
        if len(dict(pairs)) == len(pairs):
            return
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        where = f"{name}, line {first_line}"
        if "\n" in text.strip():  # the parser does not tell the line
            first_key, value = pairs[0]
            start = f" = {quoted(value)}" if isinstance(value, str) else ""
            where = f"{name}: the object that starts with {shortened(first_key, 40)}{start}"
        raise InputError(f"{where} has the key {quoted(key)} more than once. Keep one.")

    json.loads(text, object_pairs_hook=check, parse_int=str, parse_float=str)
