"""Reading a reply's JSON, of which any server may leave parts out."""

from collections.abc import Callable, Iterable
from typing import Any

import msgspec

from noworse.records.wording import shortened
from noworse.targets.http_errors import error_in_reply
from noworse.targets.protocol import CallError, Failure, Reply

Json = dict[str, Any]


def read_reply(raw: bytes, read: Callable[[Json], Reply]) -> Reply:
    try:
        body = msgspec.json.decode(raw)
        return read(body)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        body = None
    except (KeyError, IndexError, TypeError, AttributeError):
        pass
    if isinstance(body, dict) and body.get("error"):
        raise error_in_reply(body["error"])
    sample = shortened(raw[:1000].decode(errors="replace"), 120)
    raise CallError(f"The reply is not in this provider's format: {sample}", Failure.PASSING)


def figure(record: Any, *path: str) -> float | None:
    """A number, wherever a server leaves parts of its reply out."""
    for key in path:
        record = record.get(key) if isinstance(record, dict) else None
    return float(record) if type(record) in (int, float) and 0 <= record < 2**40 else None


def count(usage: Any, *path: str) -> int | None:
    found = figure(usage, *path)
    return None if found is None else int(found)


def generated(usage: Any, sent: str, received: str) -> tuple[int | None, int | None]:
    """All output tokens, and those of reasoning. Gemini and xAI add these only to the total."""
    prompt, shown, total = (count(usage, f"{name}_tokens") for name in (sent, received, "total"))
    reasoning = count(usage, f"{received}_tokens_details", "reasoning_tokens")
    if not prompt or not total or total - prompt <= (shown or 0):
        return shown, reasoning
    output = total - prompt
    return output, reasoning or (None if shown is None else output - shown)


def text_of(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else msgspec.json.encode(value).decode()


def tool_calls(calls: Iterable[tuple[Any, Any]]) -> str | None:
    """One shape for every provider. The arguments stay text, since they may be invalid JSON."""
    return text_of([{"name": name, "arguments": text_of(given)} for name, given in calls] or None)
