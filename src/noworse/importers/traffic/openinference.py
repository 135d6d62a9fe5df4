"""Spans by OpenInference's conventions."""

from noworse.importers.traffic import otlp
from noworse.importers.traffic.shape import Call, Json, first_text, mapping, tool_call

NAME = "OpenInference spans"


def fits(record: Json) -> bool:
    return otlp.is_span(record) and record["attributes"].get("openinference.span.kind") == "LLM"


def read(span: Json) -> Call:
    """The whole request and reply come first: the numbered attributes lose a refusal."""
    otlp.refuse_failed(span)
    attributes = span["attributes"]
    match body := mapping(attributes.get("input.value")):
        case {"messages": [{"role": _}, *_]} | {"input": _, "model": _}:
            pass
        case _:
            otlp.refuse_partial(span)
            tools = otlp.numbered(attributes, "llm.tools")
            body = {
                "messages": list(map(_message, otlp.numbered(attributes, "llm.input_messages"))),
                "tools": [mapping(tool["tool.json_schema"]) for tool in tools],
            }
    asked = mapping(attributes.get("llm.invocation_parameters"))
    body = {"model": attributes.get("llm.model_name")} | asked | body
    provider = first_text(attributes, "llm.provider", "llm.system")
    return otlp.call_in(span, body, _reply(attributes), provider)


def _reply(attributes: Json) -> Json | None:
    whole = mapping(attributes.get("output.value"))
    if whole.keys() & {"choices", "stop_reason"} or whole.get("object") == "response":
        return whole
    if not (replies := otlp.numbered(attributes, "llm.output_messages")):
        return None
    return _message(replies[0]) | {"finish_reason": attributes.get("llm.finish_reason")}


def _message(attributes: Json) -> Json:
    flat = otlp.under(attributes, "message")
    calls = [otlp.under(call, "tool_call") for call in otlp.numbered(flat, "tool_calls")]
    parts = [_part(otlp.under(part, "message_content")) for part in otlp.numbered(flat, "contents")]
    return flat | {
        "content": parts or flat.get("content"),
        "tool_calls": [
            tool_call(call.get("id"), call["function.name"], call.get("function.arguments"))
            for call in calls
        ],
    }


def _part(flat: Json) -> Json:
    if "image.image.url" in flat:
        return {"type": "image_url", "image_url": {"url": flat["image.image.url"]}}
    return {"type": "text", "text": flat["text"]}
