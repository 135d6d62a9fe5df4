"""What every format of traffic log is read into."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import msgspec

Json = dict[str, Any]

NO_CONTENT = "The log does not hold the request's messages"
FAILED = "The call failed"


class UnusableError(Exception):
    """A record gives no case. The message is the reason, and is the same for all like it."""


class Setup(msgspec.Struct, kw_only=True):
    """All of a request but its messages."""

    provider: str
    """As a suite names it."""
    model: str
    tools: list[Json]
    params: Json
    left_out: list[str]
    """Settings that were not copied, and that may bear on the answer."""
    unknown_provider: str = ""
    """The log's own word, if `provider` only stands in for it."""


class Reply(msgspec.Struct, kw_only=True):
    text: str
    tool_calls: list[Json] = []
    """Each has `name` and `arguments`."""
    finish_reason: str | None = None


class Context(msgspec.Struct, kw_only=True):
    """Where a call belongs. Alone, it comes from a parent, and holds for the trace's calls."""

    trace: str | None = None
    session: str | None = None
    metadata: dict[str, str] = {}
    withheld: list[str] = []
    """The keys of metadata that must not be copied."""


class Call(msgspec.Struct, kw_only=True):
    prompt: str
    """The first system message."""
    turns: list[Json]
    """The other messages, as Chat Completions has them."""
    setup: Setup
    reply: Reply | None
    context: Context
    id: str | None = None
    """Tells the same call in two exports."""
    batch_id: str | None = None


class BatchResult(msgspec.Struct, kw_only=True):
    batch_id: str
    reply: Reply | None


Entry = Call | Context | BatchResult


def decoded(value: Any) -> Any:
    """Exports hold nested values either as they are, or as JSON in a string."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(value)
    return value


def mapping(value: Any) -> Json:
    value = decoded(value)
    return value if isinstance(value, dict) else {}


def as_string(value: Any) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def first_text(values: Mapping[str, Any], *keys: str) -> str | None:
    return next((as_string(values[key]) for key in keys if values.get(key) not in (None, "")), None)


def tool_call(call_id: Any, name: str, arguments: Any) -> Json:
    function = {"name": name, "arguments": as_string({} if arguments is None else arguments)}
    return {"id": call_id, "type": "function", "function": function}
