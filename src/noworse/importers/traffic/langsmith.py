"""LangSmith's runs, from its wrappers or from LangChain."""

from typing import Any

from noworse.importers.traffic.contexts import context_of
from noworse.importers.traffic.requests import body_of, call_of
from noworse.importers.traffic.shape import (
    FAILED,
    Entry,
    Json,
    UnusableError,
    first_text,
    mapping,
    tool_call,
)

NAME = "LangSmith runs"


def fits(record: Json) -> bool:
    return "run_type" in record


def read(run: Json) -> Entry:
    """A run's own `session_id` is its project. The conversation is in its metadata."""
    extra = mapping(run.get("extra"))
    metadata = mapping(extra.get("metadata"))
    context = context_of(metadata, trace=first_text(run, "trace_id"))
    if run["run_type"] != "llm":
        return context
    if run.get("error"):
        raise UnusableError(FAILED)
    body = {"model": metadata.get("ls_model_name")} | mapping(extra.get("invocation_params"))
    body |= body_of(run.get("inputs"))
    match body.get("messages"):
        case [list(messages), *_] | list(messages):
            body["messages"] = list(map(_message, messages))
    reply: Any = mapping(run.get("outputs"))
    match reply:
        case {"generations": [[first, *_], *_] | [first, *_]}:
            reply = _message(first.get("message") or {"role": "ai", "content": first["text"]})
            reply["finish_reason"] = mapping(first.get("generation_info")).get("finish_reason")
        case {"output": only} if len(reply) == 1:
            reply = only
    provider = first_text(metadata, "ls_provider")
    return call_of(body, reply, context, provider=provider, call_id=first_text(run, "id"))


def _message(message: Json) -> Json:
    """LangChain keeps the role in the name of a class, or as a type."""
    match message:
        case {"kwargs": dict(own), "id": [*_, str(name)]}:
            role = own.get("role") or name.removesuffix("Chunk").removesuffix("Message")
        case {"type": "human" | "ai" | "system" | "tool" as role}:
            own = message.get("data", message)
        case _:
            return message
    content = own.get("content")
    calls = [tool_call(c.get("id"), c["name"], c.get("args")) for c in own.get("tool_calls") or ()]
    if calls and isinstance(content, list):
        content = [part for part in content if mapping(part).get("type") != "tool_use"] or None
    return {
        "role": role,
        "content": content,
        "tool_calls": calls,
        "tool_call_id": own.get("tool_call_id"),
    }
