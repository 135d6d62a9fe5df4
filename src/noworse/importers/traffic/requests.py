"""A request's body, in the shape of Chat Completions, Responses or Messages, as a call."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from noworse.errors import InputError
from noworse.importers.traffic.contexts import context_of
from noworse.importers.traffic.replies import reply_of
from noworse.importers.traffic.setups import api_of, setup_of
from noworse.importers.traffic.shape import (
    NO_CONTENT,
    Call,
    Context,
    Json,
    UnusableError,
    as_string,
    decoded,
    tool_call,
)
from noworse.suite.parts import Api, translated

_SYSTEM_ROLES = ("system", "developer")
_ROLES = {role: role for role in (*_SYSTEM_ROLES, "user", "assistant", "tool")}
_ROLES |= {"human": "user", "ai": "assistant", "model": "assistant"}
_HELD_BY_THE_VENDOR = ("previous_response_id", "conversation", "prompt")
_HIDDEN = re.compile(
    rb"__REDACTED__|redacted-by-litellm|@@@langfuseMedia:|\[base64_data truncated"
    rb"|litellm_truncated"
)


def call_of(
    body: Json,
    reply: Any,
    context: Context | None = None,
    *,
    provider: str | None = None,
    call_id: str | None = None,
) -> Call:
    setup = setup_of(body, provider or "")
    turns = [_turn(message, api_of(setup.provider)) for message in _messages(body)]
    if _HIDDEN.search(msgspec.json.encode(turns)):
        raise UnusableError("The log hides or cuts short a part of the request")
    if not turns or turns[-1]["role"] not in ("user", "tool"):
        raise UnusableError("The request does not end with a turn to answer")
    if turns[-1]["role"] == "user" and not turns[-1]["content"]:
        raise UnusableError("The user's message is empty")
    prompt = _take_prompt(turns)
    context = context_of(body.get("metadata"), within=context)
    return Call(
        prompt=prompt, turns=turns, setup=setup, reply=reply_of(reply), context=context, id=call_id
    )


def body_of(logged: Any) -> Json:
    """Tracers keep a request whole, or its messages, or only the user's text."""
    match value := decoded(logged):
        case {"messages": _} | {"input": _, "model": _}:
            return dict(value)
        case [{"role": _} | {"type": _}, *_]:
            return {"messages": value}
        case {"role": _}:
            return {"messages": [value]}
        case str() if value:
            return {"messages": [{"role": "user", "content": value}]}
    raise UnusableError(NO_CONTENT)


def _messages(body: Json) -> Iterator[Json]:
    if any(body.get(key) for key in _HELD_BY_THE_VENDOR):
        raise UnusableError("A part of the request is stored with the vendor, and not in the log")
    items = decoded(body.get("messages")) or body.get("input")
    if not items:
        raise UnusableError(NO_CONTENT)
    if system := body.get("system") or body.get("instructions"):
        yield {"role": "system", "content": system}
    if isinstance(items, str):
        items = [{"role": "user", "content": items}]
    calls: list[Json] = []
    for item in items:
        if item.get("type") == "function_call":
            calls.append(tool_call(item["call_id"], item["name"], item["arguments"]))
        elif item.get("type") != "reasoning":
            if calls:
                yield {"role": "assistant", "tool_calls": calls}
                calls = []
            if item.get("type") == "function_call_output":
                yield {"role": "tool", "tool_call_id": item["call_id"], "content": item["output"]}
            else:
                yield item
    if calls:
        yield {"role": "assistant", "tool_calls": calls}


def _turn(message: Json, api: Api) -> Json:
    """With only the keys that an API reads."""
    role, content = _ROLES.get(str(message.get("role")).lower()), message.get("content")
    if role is None:
        raise UnusableError("A message has no role that a chat model takes")
    turn: Json = {"role": role}
    if isinstance(content, list) and (role != "tool" or _are_parts(content)):
        try:
            translated(content, role, api, "")
        except InputError:
            raise UnusableError("A message has a part that cannot be sent again") from None
        turn["content"] = content
    elif content is not None:
        turn["content"] = as_string(content)
    if message.get("name"):
        turn["name"] = str(message["name"])
    if calls := message.get("tool_calls"):
        turn["tool_calls"] = [_earlier_call(call, api) for call in calls]
    elif content is None:
        raise UnusableError("A message has no content")
    if role == "tool":
        turn["tool_call_id"] = _call_id(message.get("tool_call_id"))
    return turn


def _are_parts(content: list[Any]) -> bool:
    """A tool may also return a list of its own."""
    return bool(content) and all(isinstance(part, dict) and "type" in part for part in content)


def _earlier_call(call: Json, api: Api) -> Json:
    name, arguments = call["function"]["name"], call["function"].get("arguments")
    is_object = isinstance(decoded(arguments or {}), dict)
    if not isinstance(name, str) or (api == "anthropic" and not is_object):
        raise UnusableError("An earlier tool call cannot be sent again")
    return tool_call(_call_id(call.get("id")), name, arguments)


def _call_id(given: Any) -> str:
    if not given:
        raise UnusableError("An earlier tool call has no id")
    return str(given)


def _take_prompt(turns: list[Json]) -> str:
    """Of a system message in several blocks, the first is the prompt, and the rest stay."""
    if turns[0]["role"] not in _SYSTEM_ROLES:
        return ""
    match turns[0].get("content"):
        case str(text) | [{"text": str(text)}]:
            del turns[0]
            return text
        case [{"text": str(text)}, *rest]:
            turns[0]["content"] = rest
            return text
    return ""
