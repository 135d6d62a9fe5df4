"""The one step from a raw reply to its answer, for every scorer and for the judge's verdicts."""

import json
import re
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple

import msgspec

from noworse.files.values import as_text
from noworse.records.nested import text_at
from noworse.records.tables import column_key
from noworse.scoring.envelopes import opened
from noworse.scoring.reasoning import has_marker, spoken_parts

_FENCED = re.compile(r"(`{3,9}+|~{3,9}+)(.*)\1", re.DOTALL)
_LANGUAGE = re.compile(r'[ \t]*+(?:[a-z][\w+#.-]*+[ \t\r]*+\n|json\s*+(?=[{\["]))', re.IGNORECASE)
_decoder = msgspec.json.Decoder(float_hook=Decimal)


class Answer(NamedTuple):
    text: str
    """All that a reader of the reply would see."""
    conclusion: str
    """For reading one value: what follows the last reasoning, out of its code fence."""
    tool_calls: str | None
    """As JSON, if the reply is a message or content parts that hold some."""
    is_finished: bool
    """False if it stops within its reasoning."""


def answer_in(reply: str, *, keeps_data: bool = False) -> Answer:
    """`keeps_data` is for a scorer that parses JSON itself, to which a JSON string is a value."""
    text, calls = reply.strip().removeprefix("\ufeff"), None
    if not keeps_data:
        text = _unquoted(text)
    if contents := opened(text, keeps_data=keeps_data):
        text = contents.text
        calls = msgspec.json.encode(contents.calls).decode() if contents.calls else None
    parts, is_finished = spoken_parts(text) if _json_string(text) is None else ([text], True)
    conclusion = without_fence(parts[-1]) if parts and is_finished else ""
    return Answer("\n".join(parts), conclusion, calls, is_finished)


def _unquoted(text: str) -> str:
    """A string that an export encoded as JSON. Quotes alone may be the model's own, and stay."""
    while (inner := _json_string(text)) is not None and ("\\" in text or has_marker(inner)):
        text = inner.strip()
    return text


def _json_string(text: str) -> str | None:
    if text.startswith('"'):
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(text, type=str)
    return None


def without_fence(text: str) -> str:
    """What stands inside a Markdown code fence, if the text is one."""
    text = text.strip()
    if not (fenced := _FENCED.fullmatch(text)):
        return text
    inside = fenced[2].rstrip()
    language = _LANGUAGE.match(inside)
    return inside[language.end() if language else 0 :].strip()


def object_span(text: str) -> str | None:
    """From the first brace to the last. None if a further object was begun: this was a draft."""
    start, end = text.find("{"), text.rfind("}")
    return text[start : end + 1] if 0 <= start < end and "{" not in text[end:] else None


def part_at(reply: str, path: str) -> str | None:
    """None unless the answer is JSON, or holds one object, in which the path leads somewhere."""
    text = answer_in(reply).conclusion
    found = text_at(text, path)
    return text_at(object_span(text), path) if found is None and text[:1] != "[" else found


def json_fields(text: str) -> dict[str, str] | None:
    """The fields of the one JSON object in `text`, as text, under their `column_key`."""
    if (span := object_span(text)) is None:
        return None
    try:
        found: dict[str, Any] = _decoder.decode(span)
        fields = {column_key(key): as_text(value) for key, value in found.items()}
        return fields | _given_twice(span) if span.count(":") > len(fields) else fields
    except (ValueError, RecursionError, ArithmeticError):
        return None


def _given_twice(span: str) -> dict[str, str]:
    """A decoder would keep a key's last value, though the answer hedges: it says `b or a`."""
    values: dict[str, list[str]] = {}
    for key, value in json.loads(span, object_pairs_hook=list, parse_int=str, parse_float=str):
        values.setdefault(column_key(key), []).append(str(value))
    return {key: " or ".join(own) for key, own in values.items() if len(set(own)) > 1}
