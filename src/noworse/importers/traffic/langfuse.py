"""Langfuse's observations and traces, from its API (camelCase) or an export (snake_case)."""

from noworse.importers.traffic.contexts import context_of
from noworse.importers.traffic.requests import body_of, call_of
from noworse.importers.traffic.shape import (
    FAILED,
    Entry,
    Json,
    UnusableError,
    decoded,
    first_text,
    mapping,
)

NAME = "Langfuse observations"
_UNSET = ("Infinity", "inf", "None", "")


def fits(record: Json) -> bool:
    is_observation = "type" in record and ("trace_id" in record or "traceId" in record)
    is_trace = {"id", "timestamp", "tags"} <= record.keys() and "messages" not in record
    return is_observation or is_trace


def read(row: Json) -> Entry:
    context = context_of(
        row.get("metadata"),
        trace=first_text(row, "trace_id", "traceId", "id"),
        session=first_text(row, "session_id", "sessionId"),
        tags=decoded(row.get("tags")),
    )
    if row.get("type") != "GENERATION":
        return context
    if row.get("level") == "ERROR":
        raise UnusableError(FAILED)
    given = mapping(row.get("model_parameters") or row.get("modelParameters"))
    body = {key: value for key, value in given.items() if value not in _UNSET}
    body |= {"model": first_text(row, "provided_model_name", "providedModelName", "model")}
    body |= body_of(row.get("input"))
    return call_of(body, row.get("output"), context, call_id=first_text(row, "id"))
