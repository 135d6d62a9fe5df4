"""A reply in each wire format, with the vendor's own types for it."""

import collections.abc

from anthropic.types import Message
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from openai.types.chat import ChatCompletion
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from openai.types.responses import Response
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming
from typesafe_sdk._schemas.models import SystemOneRequest, SystemOneResponse

from support.server import completion


def chat(text="billing", **changes):
    usage = {
        "prompt_tokens": 1110,
        "completion_tokens": 5,
        "total_tokens": 1115,
        "prompt_tokens_details": {"cached_tokens": 1000},
        "completion_tokens_details": {"reasoning_tokens": 3},
    }
    return completion(text, usage=usage, **changes)


def response(*items, **changes):
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": "m-1",
        "status": "completed",
        "output": [{"type": "reasoning", "id": "r", "summary": []}, *items],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": 1110,
            "input_tokens_details": {"cached_tokens": 1000, "cache_write_tokens": 0},
            "output_tokens": 5,
            "output_tokens_details": {"reasoning_tokens": 3},
            "total_tokens": 1115,
        },
    } | changes


def item(text, kind="output_text", **changes):
    part = {"text": text, "annotations": []} if kind == "output_text" else {"refusal": text}
    shape = {"type": "message", "id": "m", "role": "assistant", "status": "completed"}
    return shape | {"content": [{"type": kind, **part}]} | changes


def message(text="billing", stop="end_turn"):
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "m-1",
        "content": [
            {"type": "thinking", "thinking": "shipping?", "signature": "s"},
            {"type": "text", "text": text},
        ],
        "stop_reason": stop,
        "usage": {
            "input_tokens": 10,
            "cache_read_input_tokens": 1000,
            "cache_creation_input_tokens": 100,
            "cache_creation": {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 100},
            "output_tokens": 5,
        },
    }


def decision(**choices):
    answers = {
        field: {
            "type": "choice",
            "choice": label,
            "confidence": 0.6,
            "probabilities": {label: 0.8, "x": 0.2},
        }
        for field, label in choices.items()
    }
    return {"model": "m-1", "answers": answers, "usage": {"input_tokens": 1110, "output_tokens": 5}}


FORMATS = {
    "openai": ("/v1/chat/completions", CompletionCreateParamsNonStreaming, ChatCompletion, chat()),
    "openai-responses": (
        "/v1/responses",
        ResponseCreateParamsNonStreaming,
        Response,
        response(item("shipping?", phase="commentary"), item("billing", phase="final_answer")),
    ),
    "anthropic": ("/v1/messages", MessageCreateParamsNonStreaming, Message, message()),
    "systemone": ("/v1/systemone", SystemOneRequest, SystemOneResponse, decision(label="billing")),
}


def spelled_out(value):
    """The SDKs' iterables are checked only as they are read."""
    if isinstance(value, dict):
        return {key: spelled_out(inner) for key, inner in value.items()}
    if isinstance(value, list | collections.abc.Iterator):
        return [spelled_out(inner) for inner in value]
    return value
