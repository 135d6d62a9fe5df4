"""LiteLLM's standard logging payload. Of its metadata, only the caller's own is read."""

from noworse.importers.traffic.contexts import context_of
from noworse.importers.traffic.requests import body_of, call_of
from noworse.importers.traffic.setups import RESPONSES
from noworse.importers.traffic.shape import (
    FAILED,
    Call,
    Json,
    UnusableError,
    decoded,
    first_text,
    mapping,
)

NAME = "LiteLLM logs"
_CHAT_CALLS = ("completion", "responses", "anthropic_messages")


def fits(record: Json) -> bool:
    return "call_type" in record


def read(row: Json) -> Call:
    kind = row["call_type"]
    if not kind.endswith(_CHAT_CALLS):
        raise UnusableError("It is not a chat request")
    if row.get("status") == "failure":
        raise UnusableError(FAILED)
    # The proxy tags each call with the caller's User-Agent header.
    tags = [t for t in decoded(row.get("request_tags")) or () if not t.startswith("User-Agent")]
    context = context_of(
        mapping(row.get("metadata")).get("requester_metadata"),
        trace=first_text(row, "trace_id"),
        session=first_text(row, "session_id"),
        tags=tags,
    )
    settings = mapping(row.get("model_parameters")) | {"model": row.get("model")}
    for key in ("metadata", "system", "instructions"):  # `messages` has the system text too
        settings.pop(key, None)
    provider = first_text(row, "custom_llm_provider")
    return call_of(
        settings | body_of(row.get("messages")),
        row.get("response"),
        context,
        provider=RESPONSES if provider == "openai" and kind.endswith("responses") else provider,
        call_id=first_text(row, "id"),
    )
