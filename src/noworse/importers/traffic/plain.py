"""A chat request on each line: bare, or as `request` beside its `response`."""

from noworse.importers.traffic.contexts import SESSION_KEYS, context_of
from noworse.importers.traffic.requests import body_of, call_of
from noworse.importers.traffic.shape import (
    FAILED,
    Call,
    Json,
    UnusableError,
    decoded,
    first_text,
    mapping,
)

NAME = "chat requests"
_REPLY_KEYS = ("response", "reply", "output", "completion")
_ABOUT_THE_CALL = (*_REPLY_KEYS, *SESSION_KEYS, "id", "trace_id", "timestamp", "provider", "error")


def fits(record: Json) -> bool:
    body = record.get("request", record)
    return isinstance(body, str) or (
        isinstance(body, dict) and ("messages" in body or {"input", "model"} <= body.keys())
    )


def read(row: Json) -> Call:
    reply = next((row[key] for key in _REPLY_KEYS if row.get(key) is not None), None)
    if row.get("error") or (isinstance(reply, dict) and mapping(reply.get("error")).get("message")):
        raise UnusableError(FAILED)
    if "request" in row:
        body = body_of(row["request"])
    else:
        body = {key: value for key, value in row.items() if key not in _ABOUT_THE_CALL}
    match decoded(body.get("messages")):
        # A stored conversation ends with the reply.
        case [*earlier, {"role": "assistant"} as last] if reply is None:
            body["messages"], reply = earlier, last
    context = context_of(
        row.get("metadata"),
        trace=first_text(row, "trace_id"),
        session=first_text(row, *SESSION_KEYS),
    )
    return call_of(body, reply, context, provider=first_text(row, "provider"))
