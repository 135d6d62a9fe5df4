"""OpenTelemetry spans. Those that are no model call may still name their trace's session."""

from collections.abc import Iterator
from typing import Any

from noworse.importers.traffic.contexts import context_of
from noworse.importers.traffic.requests import call_of
from noworse.importers.traffic.shape import (
    FAILED,
    Call,
    Context,
    Json,
    UnusableError,
    first_text,
    mapping,
)

NAME = "OpenTelemetry spans"
_SESSIONS = ("gen_ai.conversation.id", "session.id", "langfuse.session.id")
_ERROR_CODES = (2, "STATUS_CODE_ERROR")


def spans(batch: Json) -> Iterator[Json]:
    """Each with its attributes as a plain mapping."""
    for resource in batch["resourceSpans"]:
        for scope in resource.get("scopeSpans", ()):
            for span in scope.get("spans", ()):
                yield span | {"attributes": _pairs(span.get("attributes", ()))}


def is_span(record: Json) -> bool:
    return "spanId" in record and isinstance(record.get("attributes"), dict)


fits = is_span


def read(span: Json) -> Context:
    attributes = span["attributes"]
    return context_of(
        mapping(attributes.get("metadata")) | under(attributes, "traceloop.association.properties"),
        trace=first_text(span, "traceId"),
        session=first_text(attributes, *_SESSIONS),
        tags=attributes.get("tag.tags"),
    )


def call_in(span: Json, body: Json, reply: Any, provider: str | None) -> Call:
    return call_of(
        body,
        reply,
        read(span),
        provider=provider,
        call_id=f"{span.get('traceId')} {span['spanId']}",
    )


def refuse_failed(span: Json) -> None:
    if (
        mapping(span.get("status")).get("code") in _ERROR_CODES
        or "error.type" in span["attributes"]
    ):
        raise UnusableError(FAILED)


def refuse_partial(span: Json) -> None:
    """For messages that are spread over attributes, of which a span keeps only so many."""
    if span.get("droppedAttributesCount"):
        raise UnusableError("The span lost attributes: raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT")


def under(attributes: Json, prefix: str) -> Json:
    start = f"{prefix}."
    return {key[len(start) :]: value for key, value in attributes.items() if key.startswith(start)}


def numbered(attributes: Json, prefix: str) -> list[Json]:
    """`PREFIX.0.role` and `PREFIX.1.role` as a list of two mappings."""
    items: dict[int, Json] = {}
    for key, value in under(attributes, prefix).items():
        number, _, rest = key.partition(".")
        if number.isdecimal():
            items.setdefault(int(number), {})[rest] = value
    if items and max(items) != len(items) - 1:
        raise UnusableError("The span lacks some of its messages")
    return [items[number] for number in range(len(items))]


def _pairs(pairs: Any) -> Json:
    return {pair["key"]: _value(pair.get("value", {})) for pair in pairs}


def _value(typed: Json) -> Any:
    for kind, value in typed.items():
        match kind:
            case "intValue":
                return int(value)
            case "arrayValue":
                return [_value(item) for item in value.get("values", ())]
            case "kvlistValue":
                return _pairs(value.get("values", ()))
        return value
    return None
