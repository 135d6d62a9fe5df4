"""Spans from the versions of OpenLLMetry that number their messages."""

import re

from noworse.importers.traffic import genai, otlp
from noworse.importers.traffic.shape import Call, Json, decoded, first_text, mapping, tool_call

NAME = "OpenLLMetry spans"
_NUMBERED_PROMPT = re.compile(r"gen_ai\.prompt\.\d")


def fits(record: Json) -> bool:
    if not otlp.is_span(record) or record["attributes"].get("llm.request.type") == "embedding":
        return False
    return any(map(_NUMBERED_PROMPT.match, record["attributes"]))


def read(span: Json) -> Call:
    otlp.refuse_failed(span)
    otlp.refuse_partial(span)
    attributes = span["attributes"]
    body = genai.settings(attributes) | {
        "frequency_penalty": attributes.get("llm.frequency_penalty"),
        "presence_penalty": attributes.get("llm.presence_penalty"),
        "messages": list(map(_message, otlp.numbered(attributes, "gen_ai.prompt"))),
        "tools": list(map(_tool, otlp.numbered(attributes, "llm.request.functions"))),
    }
    replies = otlp.numbered(attributes, "gen_ai.completion")
    reply = _message(replies[0]) | {"role": "assistant"} if replies else None
    return otlp.call_in(span, body, reply, first_text(attributes, "gen_ai.system"))


def _message(flat: Json) -> Json:
    calls = [
        tool_call(call.get("id"), call["name"], call.get("arguments"))
        for call in otlp.numbered(flat, "tool_calls")
    ]
    match decoded(flat.get("content")):
        # A user may also send a JSON list as plain text.
        case [{"type": "text" | "image_url" | "image" | "tool_use" | "tool_result"}, *_] as parts:
            return flat | {"content": parts, "tool_calls": calls}
    return flat | {"tool_calls": calls}


def _tool(flat: Json) -> Json:
    schema = mapping(flat.get("parameters") or flat.get("input_schema"))
    return {"name": flat["name"], "description": flat.get("description", ""), "parameters": schema}
