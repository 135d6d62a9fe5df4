"""A logged reply, in any vendor's shape, as its text and tool calls."""

from typing import Any

from noworse.importers.traffic.shape import Json, Reply, as_string, decoded, first_text

_HIDDEN = ("__REDACTED__", "redacted-by-litellm", "FILTERED")
_TEXT_TYPES = ("text", "output_text")
_CALL_TYPES = ("tool_use", "function_call")
_ITEM_TYPES = (*_CALL_TYPES, *_TEXT_TYPES, "message", "reasoning", "thinking")


def reply_of(logged: Any) -> Reply | None:
    """None if the log does not hold it: that is not an empty reply."""
    reply = _reply(logged)
    is_known = reply.text or reply.tool_calls or reply.finish_reason == "refusal"
    return reply if is_known and reply.text not in _HIDDEN else None


def _reply(logged: Any) -> Reply:
    match value := decoded(logged):
        case {"choices": [{"message": dict(message)} as choice, *_]}:
            return _message(message, first_text(choice, "finish_reason"))
        case {"output": list(items), "status": _}:
            reason = first_text(value.get("incomplete_details") or {}, "reason")
            return _message({"content": items}, reason)
        case {"role": _}:
            return _message(value, first_text(value, "stop_reason", "finish_reason"))
        case {"type": str(kind)} if kind in _CALL_TYPES:
            return _message({"content": [value]}, None)
        case [{"type": str(kind)}, *_] if kind in _ITEM_TYPES:
            return _message({"content": value}, None)
        case [*_, {"role": _} as last] | {"messages": [*_, {"role": _} as last]}:
            return _reply(last)
        case None | {"choices": _} | {"error": {"message": _}}:
            return Reply(text="")
    return Reply(text=as_string(logged) if value != {} else "")


def _message(message: Json, finish_reason: str | None) -> Reply:
    content = message.get("content")
    parts = _parts(content) if isinstance(content, list) else []
    text = "".join(part["text"] for part in parts if part.get("type") in _TEXT_TYPES)
    if content is not None and not isinstance(content, list):
        text = as_string(content)
    if refusal := next((one["refusal"] for one in (message, *parts) if one.get("refusal")), None):
        return Reply(text=as_string(refusal), finish_reason="refusal")
    functions = [call["function"] for call in message.get("tool_calls") or ()]
    functions += filter(None, [message.get("function_call")])
    functions = functions or [part for part in parts if part.get("type") in _CALL_TYPES]
    calls = [
        {"name": one["name"], "arguments": decoded(one.get("arguments", one.get("input"))) or {}}
        for one in functions
    ]
    return Reply(text=text, tool_calls=calls, finish_reason=finish_reason)


def _parts(items: list[Any]) -> list[Json]:
    parts: list[Json] = []
    for item in items:
        if isinstance(item, str):
            parts.append({"type": "text", "text": item})
        elif item.get("type") == "message":
            parts += _parts(item["content"])
        else:
            parts.append(item)
    return parts
