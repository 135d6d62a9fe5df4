"""Reading the judge's reply. Whatever is not plainly one verdict is no verdict."""

import json
from typing import Any

from noworse.records.grades import Brief, Ruling
from noworse.records.labels import fold
from noworse.records.wording import quoted
from noworse.scoring.replies import answer_in, object_span


class _UnreadableError(ValueError):
    pass


def read_ruling(brief: Brief, reply: str) -> Ruling:
    try:
        return Ruling(_fitted(_only_object(reply), json.loads(brief.schema), "it"))
    except _UnreadableError as error:
        return Ruling(None, str(error))


def _only_object(reply: str) -> Any:
    answer = answer_in(reply)
    if not answer.is_finished:
        raise _UnreadableError("it stops within its reasoning")
    text = answer.conclusion
    if not text.strip():
        raise _UnreadableError("it is empty")
    try:
        found = json.loads(object_span(text) or "", object_pairs_hook=_without_twins, strict=False)
        json.dumps(found, ensure_ascii=False).encode()  # half a character could not be stored
    except _UnreadableError:
        raise
    except (ValueError, RecursionError):
        raise _UnreadableError(f"{quoted(text)} is not one JSON object") from None
    return found


def _without_twins(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = {fold(key): value for key, value in pairs}
    if len(found) < len(pairs):
        raise _UnreadableError("it gives a key twice")
    return found


def _fitted(value: Any, schema: dict[str, Any], name: str) -> Any:
    """Only a reason may be left out, and only the letter case of a verdict may differ."""
    if schema["type"] == "object" and isinstance(value, dict):
        value = {"reason": ""} | value
        if lacking := [key for key in schema["properties"] if key not in value]:
            raise _UnreadableError(f"{name} lacks {lacking[0]}")
        # One that was not asked for may say the opposite of those that were.
        if extra := [
            k for k in value if k not in schema["properties"] and _is_verdict(k, value[k])
        ]:
            raise _UnreadableError(f"{name} has a further verdict, {quoted(extra[0])}")
        return {key: _fitted(value[key], part, key) for key, part in schema["properties"].items()}
    if schema["type"] == "string" and isinstance(value, str):
        if "enum" not in schema:
            return value.strip()
        if fold(value) in schema["enum"]:
            return fold(value)
    raise _UnreadableError(
        f"{name} is {quoted(json.dumps(value, ensure_ascii=False).strip(chr(34)), 40)}"
    )


def _is_verdict(key: str, value: Any) -> bool:
    return "verdict" in key or isinstance(value, dict | list)
