"""Spans by OpenTelemetry's GenAI conventions."""

from collections.abc import Iterator
from typing import Any

from noworse.importers.traffic import otlp
from noworse.importers.traffic.setups import RESPONSES
from noworse.importers.traffic.shape import (
    Call,
    Json,
    UnusableError,
    as_string,
    decoded,
    first_text,
    tool_call,
)

NAME = "OpenTelemetry GenAI spans"
_MODEL_CALLS = ("chat", "generate_content", "text_completion")


def fits(record: Json) -> bool:
    return (
        otlp.is_span(record) and record["attributes"].get("gen_ai.operation.name") in _MODEL_CALLS
    )


def read(span: Json) -> Call:
    otlp.refuse_failed(span)
    attributes = span["attributes"]
    if "gen_ai.input.messages" not in attributes:
        raise UnusableError(
            "The span holds no messages: set "
            "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only"
        )
    messages = decoded(attributes["gen_ai.input.messages"])
    if isinstance(messages, str):
        raise UnusableError("The span's messages are cut short")
    if system := decoded(attributes.get("gen_ai.system_instructions")):
        parts = [{"type": "text", "content": system}] if isinstance(system, str) else system
        messages = [{"role": "system", "parts": parts}, *messages]
    body = settings(attributes) | {
        "messages": [turn for message in messages for turn in _turns(message)],
        "tools": attributes.get("gen_ai.tool.definitions"),
    }
    provider = first_text(attributes, "gen_ai.provider.name", "gen_ai.system")
    if provider == "openai" and attributes.get("openai.api.type") == "responses":
        provider = RESPONSES
    return otlp.call_in(span, body, _reply(attributes), provider)


def settings(attributes: Json) -> Json:
    asked = otlp.under(attributes, "gen_ai.request")
    asked.setdefault("model", attributes.get("gen_ai.response.model"))
    if attributes.get("gen_ai.output.type") == "json":
        asked["the JSON format"] = True  # the span has no schema, so it counts as left out
    return asked


def _reply(attributes: Json) -> Json | None:
    match decoded(attributes.get("gen_ai.output.messages")):
        case [dict(message), *_]:
            said = [part for part in message["parts"] if part["type"] in ("text", "tool_call")]
            turn = next(_turns({"role": "assistant", "parts": said}), {"role": "assistant"})
            return turn | {"finish_reason": message.get("finish_reason")}
    return None


def _turns(message: Json) -> Iterator[Json]:
    """Each result of a tool is a turn of its own."""
    content, calls = [], []
    for part in message["parts"]:
        match part["type"]:
            case "tool_call":
                calls.append(tool_call(part.get("id"), part["name"], part.get("arguments")))
            case "tool_call_response":
                result = as_string(part.get("response", part.get("result")))
                yield {"role": "tool", "tool_call_id": part.get("id"), "content": result}
            case "reasoning":
                pass
            case _:
                content.append(_part(part))
    if content or calls:
        yield {
            "role": message["role"],
            "name": message.get("name"),
            "content": _lone_text(content) or content or None,
            "tool_calls": calls,
        }


def _lone_text(content: list[Json]) -> Any:
    return content[0].get("text") if len(content) == 1 else None


def _part(part: Json) -> Json:
    match part:
        case {"type": "text", "content": text}:
            return {"type": "text", "text": text}
        case {"type": "uri", "modality": "image", "uri": url}:
            return {"type": "image_url", "image_url": {"url": url}}
        case {"type": "blob", "modality": "image", "mime_type": kind, "content": data}:
            return {"type": "image_url", "image_url": {"url": f"data:{kind};base64,{data}"}}
        case {"type": "blob", "mime_type": "application/pdf", "content": data}:
            file = {"filename": "file.pdf", "file_data": f"data:application/pdf;base64,{data}"}
            return {"type": "file", "file": file}
    raise UnusableError("A message has a part that cannot be sent again")
