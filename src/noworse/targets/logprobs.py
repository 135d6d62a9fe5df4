"""A chat model's confidence: the probability of the tokens that spell its answer."""

import re
from collections.abc import Sequence
from itertools import accumulate
from math import exp, inf, isnan
from typing import Any

import msgspec

from noworse.records.answers import REASONING_END
from noworse.records.tables import column_key
from noworse.targets.protocol import Reply

_REASONING_END = re.compile(REASONING_END.encode())
_END_TOKEN = re.compile(rb"<\|\w+\|>\s*$")
_JSON_VALUE = re.compile(rb'"([^"\\]+)"\s*:\s*(?:"((?:[^"\\]|\\.)*+)"|([\w.-]+))')
_WRAPPING = b" \t\r\n\"'`*.!"


class _Token(msgspec.Struct):
    token: str
    logprob: float
    bytes: list[int] | None = None


def with_confidence(reply: Reply, logprobs: Any, fields: Sequence[str]) -> Reply:
    """Reasoning and the JSON around a label are left out. The least sure field counts."""
    if not logprobs:
        return reply
    try:
        tokens = msgspec.convert(logprobs, list[_Token])
        pieces = [bytes(token.bytes) if token.bytes else token.token.encode() for token in tokens]
    except (msgspec.ValidationError, ValueError):
        return reply
    if any(isnan(token.logprob) or token.logprob == inf for token in tokens):
        return reply
    text, ends = b"".join(pieces), list(accumulate(map(len, pieces)))
    first, last = _own_text(reply.text.strip().encode(), pieces, ends)
    chances = {}
    for field, (start, end) in _spans(text[:last], first, fields).items():
        inside = (
            t.logprob
            for t, piece, stop in zip(tokens, pieces, ends, strict=True)
            if stop > start and stop - len(piece) < max(end, start + 1)
        )
        chances[field] = {text[start:end].decode(errors="replace"): exp(min(sum(inside), 0))}
    if chances:
        reply.confidence = min(chance for own in chances.values() for chance in own.values())
        reply.probabilities = msgspec.json.encode(chances).decode()
    return reply


def _own_text(own: bytes, pieces: Sequence[bytes], ends: Sequence[int]) -> tuple[int, int]:
    """Where the reply lies among all that was generated, which may have reasoning and an end token.

    It must end where a token does, or the answer "s" would be found in "</s>".
    """
    text = b"".join(pieces)
    for piece, end in zip(reversed(pieces), reversed(ends), strict=True):
        last = end - len(piece) + len(piece.rstrip())
        if own and text.endswith(own, 0, last):
            return last - len(own), last
    return 0, len(text)


def _spans(text: bytes, first: int, fields: Sequence[str]) -> dict[str, tuple[int, int]]:
    text = _END_TOKEN.sub(b"", text)
    start = max((found.end() for found in _REASONING_END.finditer(text, first)), default=first)
    values = {
        column_key(found[1].decode(errors="replace")): found.span(2 if found[2] is not None else 3)
        for found in _JSON_VALUE.finditer(text, start)
    }
    if fields and all(column_key(field) in values for field in fields):
        return {field: values[column_key(field)] for field in fields}
    answer = text[start:].lstrip(_WRAPPING)
    start = len(text) - len(answer)
    return (
        {next(iter(fields), ""): (start, start + len(answer.rstrip(_WRAPPING)))}
        if answer and len(fields) < 2
        else {}
    )
