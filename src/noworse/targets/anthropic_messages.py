"""Anthropic's Messages API."""

from typing import Any
from urllib.parse import SplitResult

import msgspec

from noworse.errors import InputError
from noworse.records.answers import Ending
from noworse.records.cases import Case, CaseSet
from noworse.records.tools import Tool
from noworse.records.wording import quoted
from noworse.suite.rendering import Renderer
from noworse.suite.turns import Message
from noworse.targets.hosted import HostedModel, with_format
from noworse.targets.http_errors import error_in_reply
from noworse.targets.protocol import Reply
from noworse.targets.reply_json import Json, count, text_of, tool_calls

_VERSION = "2026-10-21"
_LAST_VERSION_WITH_SAMPLING = "2023-06-01"
_REQUIRED_TOKEN_CAP = 4096
_ENDINGS: dict[str | None, Ending] = {
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "cut_off",
    "pause_turn": "cut_off",
    "refusal": "refused",
}


class Messages(HostedModel):
    path = "/v1/messages"
    count_path = "/count_tokens"
    reserved_params = ("messages", "system")

    def prepare(self, cases: CaseSet) -> None:
        self._renderer = renderer = Renderer(self.arm, cases, api="anthropic")
        self.notes = tuple(renderer.notes)
        params = dict(self.arm.params)
        if renderer.schema:
            wanted = {"type": "json_schema", "schema": renderer.schema}
            params = with_format(self.arm, "output_config", "format", wanted)
        self._system = _blocks(renderer.system)
        self._examples = [_turn(turn) for turn in renderer.examples if not _is_system(turn)]
        # At the top level it would mark the case's text, which no other request shares.
        tools = [_tool(tool) for tool in renderer.tools]
        if "cache_control" in params and (self._examples or self._system or tools):
            if self._examples:
                marked = _blocks(self._examples[-1]["content"])
                self._examples[-1] = self._examples[-1] | {"content": marked}
            else:
                marked = self._system or tools
            marked[-1]["cache_control"] = params.pop("cache_control")
        self._params = {
            **({"tools": tools} if tools else {}),
            "max_tokens": _REQUIRED_TOKEN_CAP,
            **params,
        }

    def full_path(self, base: SplitResult) -> str:
        return base.path.removesuffix("/messages").removesuffix("/v1") + self.path

    def headers(self) -> dict[str, str]:
        samples = self.arm.params.keys() & {"temperature", "top_p", "top_k"}
        return {"anthropic-version": _LAST_VERSION_WITH_SAMPLING if samples else _VERSION}

    def body(self, case: Case) -> Json:
        turns = self._renderer.messages(case)
        system = self._system + [
            b for turn in turns if _is_system(turn) for b in _blocks(turn["content"])
        ]
        return {
            "model": self.arm.model_name,
            **({"system": system} if system else {}),
            "messages": self._examples + [_turn(turn) for turn in turns if not _is_system(turn)],
            **self._params,
        }

    def reply(self, body: Json) -> Reply:
        blocks, stop = body["content"], text_of(body.get("stop_reason"))
        if stop == "schema_enforcement_failed":
            raise error_in_reply("the reply could not be held to its schema")
        usage = body.get("usage")
        plain = count(usage, "input_tokens")
        read = count(usage, "cache_read_input_tokens")
        written = count(usage, "cache_creation_input_tokens")
        return Reply(
            text="".join(block["text"] for block in blocks if block["type"] == "text"),
            ending=_ENDINGS.get(stop, "complete"),
            finish_reason=stop,
            tool_calls=tool_calls(
                (block["name"], block.get("input"))
                for block in blocks
                if block["type"] == "tool_use"
            ),
            model=text_of(body.get("model")),
            tier=text_of((usage or {}).get("speed")),
            input_tokens=None if plain is None else plain + (read or 0) + (written or 0),
            cache_read_tokens=read,
            cache_write_tokens=written,
            cache_write_1h_tokens=count(usage, "cache_creation", "ephemeral_1h_input_tokens"),
            output_tokens=count(usage, "output_tokens"),
            reasoning_tokens=count(usage, "output_tokens_details", "thinking_tokens"),
        )


def _is_system(turn: Message) -> bool:
    return turn["role"] in ("system", "developer")


def _blocks(content: Any) -> list[Json]:
    if isinstance(content, list):
        return content
    return [{"type": "text", "text": content}] if content else []


def _tool(tool: Tool) -> Json:
    strict = {} if tool.strict is None else {"strict": tool.strict}
    return {
        "name": tool.name,
        "description": tool.description,
        "input_schema": tool.parameters,
        **strict,
        **tool.for_anthropic,
    }


def _turn(turn: Message) -> Message:
    if turn["role"] == "tool":
        result = {
            "type": "tool_result",
            "tool_use_id": turn["tool_call_id"],
            "content": turn["content"],
        }
        return {"role": "user", "content": [result]}
    uses = [
        {
            "type": "tool_use",
            "id": call["id"],
            "name": call["function"]["name"],
            "input": _arguments(call["function"]["arguments"]),
        }
        for call in turn.get("tool_calls", ())
    ]
    return {
        "role": turn["role"],
        "content": [*_blocks(turn.get("content")), *uses] if uses else turn["content"],
    }


def _arguments(text: str) -> Any:
    try:
        return msgspec.json.decode(text or "{}", type=dict)
    except (msgspec.DecodeError, RecursionError):
        raise InputError(
            f"The arguments {quoted(text)} of an earlier tool call are not a JSON object. Correct "
            "them."
        ) from None
