"""Finding the answer in what a model wrote."""

import re
from decimal import Decimal
from typing import Any

import msgspec

from noworse.files.values import as_text
from noworse.records.answers import REASONING_TAGS
from noworse.records.tables import column_key

_REASONING_ENDS = re.compile(rf"</(?:{REASONING_TAGS})>", re.IGNORECASE)
_REASONING_STARTS = re.compile(rf"<(?:{REASONING_TAGS})>", re.IGNORECASE)
_decoder = msgspec.json.Decoder(float_hook=Decimal)


def without_reasoning(text: str) -> str:
    """Some chat templates open the reasoning themselves, so a closing tag is enough."""
    first, *rest = _REASONING_ENDS.split(text)
    before, *reasoning = _REASONING_STARTS.split(first)
    if not rest:
        return before
    after = _REASONING_STARTS.split(rest[-1])[0].strip()
    return after or (before.strip() if reasoning else "")


def without_fence(text: str) -> str:
    """What stands inside a Markdown code fence, if the text is one."""
    text = text.strip()
    if text.startswith("```") and text.endswith("```") and "\n" in text:
        return text[text.index("\n") + 1 : -3].strip()
    return text


def json_fields(text: str) -> dict[str, str] | None:
    """The fields of the one JSON object in `text`, as text, under their `column_key`."""
    start, end = text.find("{"), text.rfind("}")
    if not 0 <= start < end:
        return None
    try:
        found: dict[str, Any] = _decoder.decode(text[start : end + 1])
        return {column_key(key): as_text(value) for key, value in found.items()}
    except (msgspec.DecodeError, RecursionError, ArithmeticError):
        return None
