"""Replies that were saved as an API gave them: whole responses, messages and content parts."""

import ast
from contextlib import suppress
from itertools import takewhile
from typing import Any, NamedTuple

import msgspec

from noworse.files.values import is_storable, python_expression

_MODEL_ROLES = ("assistant", "model", "ai")
_OTHER_ROLES = ("user", "system", "developer", "tool")
_MESSAGE_KEYS = {"content", "parts", "tool_calls", "function_call"}
_CALL_TYPES = (
    *("tool_use", "function_call", "tool_call", "tool-call"),
    *("custom_tool_call", "mcp_call", "mcp_tool_use"),
)
_CALL_KEYS = ("toolUse", "functionCall", "function_call")
_CALL_PART_KEYS = {*_CALL_KEYS, "thoughtSignature", "thought_signature"}
_THOUGHT_TYPES = ("thinking", "redacted_thinking", "reasoning")
_TEXT_KEYS = {"type", "text", "index", "id", "annotations", "citations", "cache_control"}


class Contents(NamedTuple):
    text: str
    calls: list[Any]


def opened(reply: str, *, keeps_data: bool) -> Contents | None:
    """None for any other text or JSON. With `keeps_data`, also for shapes that data may have."""
    if not reply.startswith(("[", "{")):
        return None
    value = _decoded(reply)
    if keeps_data and isinstance(value, dict) and _is_text(value):
        return None
    if isinstance(value, dict) and isinstance(value.get("messages"), list) and not keeps_data:
        turns = value["messages"]
        if all(isinstance(turn, dict) for turn in turns) and is_storable(turns):
            return _last_turn(turns)
    items = value if isinstance(value, list) else [_within_response(value)]
    if not items or not all(isinstance(item, dict) for item in items):
        return None
    if not is_storable(items):
        return None
    if any(item.get("role") in _OTHER_ROLES for item in items):
        return None if keeps_data else _last_turn(items)
    if not any(map(_is_from_an_api, items)) and not all(map(_is_text, items)):
        return None
    return _contents(items)


def stop_reason(reply: str) -> str | None:
    """In the API's own word, if the reply is a saved response that says why it ended."""
    match _decoded(reply.strip()):
        case {"choices": [{"message": {"refusal": str(refusal)}}, *_]} if refusal:
            return "refusal"
        case (
            {"choices": [{"finish_reason": str(reason)}, *_]}
            | {"candidates": [{"finishReason": str(reason)} | {"finish_reason": str(reason)}, *_]}
            | {"role": "assistant", "stop_reason": str(reason)}
            | {"output": {"message": _}, "stopReason": str(reason)}
            | {"message": {"role": _}, "done_reason": str(reason)}
            | {"response_metadata": {"finish_reason": str(reason)} | {"stop_reason": str(reason)}}
            | {"object": "response", "incomplete_details": {"reason": str(reason)}}
            | {"object": "response", "status": str(reason)}
        ):
            return reason
        case {"type": "error", "error": {"type": _}} | {"error": {"type": _, "param": _}}:
            return "error"
    return None


def _last_turn(messages: list[dict[str, Any]]) -> Contents | None:
    """The final message's text, with every call that was made since the user last spoke."""
    turn = list(takewhile(lambda item: item.get("role") != "user", reversed(messages)))
    if not (own := list(filter(_is_from_an_api, reversed(turn)))):
        return None
    return Contents(_contents(own[-1:]).text, _contents(own).calls)


def _decoded(reply: str) -> Any:
    """JSON, JSON Lines, or Python's spelling, which a data frame writes to a CSV file."""
    for decode in (msgspec.json.decode, msgspec.json.Decoder().decode_lines, _python_value):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return decode(reply)
    return None


def _python_value(reply: str) -> Any:
    return ast.literal_eval(python_expression(reply)) if reply.startswith(("{'", "[{'")) else None


def _within_response(value: Any) -> Any:
    match value:
        case {"object": "response", "output": list(items)}:
            return {"role": "assistant", "content": items}
        case (
            {"choices": [{"message": {"role": _} as message}, *_]}
            | {"candidates": [{"content": {"role": _} as message}, *_]}
            | {"output": {"message": {"role": _} as message}}
            | {"message": {"role": _} as message}
        ):
            return message
        case {"type": "ai", "data": {"content": _} as message} | {
            "lc": _,
            "id": [*_, "AIMessage"],
            "kwargs": {"content": _} as message,
        }:
            return {"role": "assistant"} | message
        case {"content": _, "reasoning_content": _} | {"content": _, "additional_kwargs": _}:
            return {"role": "assistant"} | value
        case {"content": [dict(first), *_]} if _is_thought(first):
            return {"role": "assistant"} | value
    return value


def _is_from_an_api(item: dict[str, Any]) -> bool:
    return (
        _is_message(item)
        or _is_thought(item)
        or (_call(item) is not None and ("type" in item or _filled(item) <= _CALL_PART_KEYS))
        or item.get("type") == "output_text"
    )


def _is_message(item: dict[str, Any]) -> bool:
    return item.get("role", item.get("type")) in _MODEL_ROLES and bool(item.keys() & _MESSAGE_KEYS)


def _is_text(item: dict[str, Any]) -> bool:
    has_text = item.get("type") == "text" and isinstance(item.get("text"), str)
    return has_text and _filled(item) <= _TEXT_KEYS


def _filled(item: dict[str, Any]) -> set[str]:
    """Parquet gives every part the keys of all the others, as nulls."""
    return {key for key, value in item.items() if value is not None}


def _is_thought(item: dict[str, Any]) -> bool:
    if item.get("type") in _THOUGHT_TYPES:
        return bool(item.keys() & {"thinking", "reasoning", "summary", "text", "data"})
    return (item.get("thought") is True and "text" in item) or bool(item.get("reasoningContent"))


def _call(item: dict[str, Any]) -> Any:
    if item.get("type") in _CALL_TYPES and "name" in item:
        return item
    if item.get("type") in _CALL_TYPES and "toolName" in item:
        return item | {"name": item["toolName"]}
    inner = (item.get(key) for key in _CALL_KEYS)
    return next((call for call in inner if isinstance(call, dict) and "name" in call), None)


def _calls_of(message: Any) -> Any:
    if not isinstance(message, dict):
        return []
    return message.get("tool_calls") or message.get("toolCalls") or _call(message) or []


def _contents(items: list[Any]) -> Contents:
    """Parts of other kinds, such as images and search results, say nothing."""
    texts, calls = [], []
    for item in items:
        if isinstance(item, str):
            texts.append(item)
        elif not isinstance(item, dict) or _is_thought(item):
            continue
        elif _is_message(item):
            content = item.get("content") or item.get("parts") or item.get("refusal")
            inner = _contents(content if isinstance(content, list) else [content])
            texts.append(f"{inner.text}\n")
            listed = _calls_of(item) or inner.calls or _calls_of(item.get("additional_kwargs"))
            calls += listed if isinstance(listed, list) else [listed]
            if invalid := item.get("invalid_tool_calls"):
                calls.append({"unreadable": invalid})
        elif call := _call(item):
            calls.append(call)
        elif isinstance(text := item.get("text") or item.get("refusal"), str):
            texts.append(text)
    return Contents("".join(texts), calls)
