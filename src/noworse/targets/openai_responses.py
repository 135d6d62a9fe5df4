"""OpenAI's Responses API."""

from collections.abc import Iterator

from noworse.records.answers import Ending
from noworse.records.cases import Case, CaseSet
from noworse.suite.parts import BREAKPOINT
from noworse.suite.rendering import Renderer
from noworse.suite.turns import Message
from noworse.targets.hosted import HostedModel, with_format
from noworse.targets.http_errors import error_in_reply, is_filtered
from noworse.targets.logprobs import with_confidence
from noworse.targets.openai_chat import marked_for_caching
from noworse.targets.protocol import Reply
from noworse.targets.reply_json import Json, count, generated, text_of, tool_calls
from noworse.targets.tool_schemas import with_properties


class Responses(HostedModel):
    path = "/responses"
    count_path = "/input_tokens"
    reserved_params = ("input", "instructions", "background")

    def prepare(self, cases: CaseSet) -> None:
        self._renderer = renderer = Renderer(self.arm, cases, api="responses")
        self.notes = tuple(renderer.notes)
        params, self._fields = self.arm.params, cases.label_fields
        self.may_give_confidence = "logprobs" in str(params.get("include"))
        if renderer.schema:
            wanted = {
                "type": "json_schema",
                "name": "answer",
                "strict": True,
                "schema": renderer.schema,
            }
            params = with_format(self.arm, "text", "format", wanted)
        if renderer.tools:
            # Left unsaid, this API would make a tool strict, and Chat Completions would not.
            offered = (with_properties(tool, self.arm, self.server) for tool in renderer.tools)
            tools = [
                {"type": "function", **tool.plain(), "strict": bool(tool.strict)}
                for tool in offered
            ]
            params = {"tools": tools, **params}
        self._instructions, self._shared = renderer.system, renderer.examples
        if params.get(BREAKPOINT):
            if self._instructions:  # which cannot hold a breakpoint
                self._shared = [{"role": "developer", "content": renderer.system}, *self._shared]
                self._instructions = ""
            self._shared, params = marked_for_caching(self.arm, self._shared, params, "responses")
        # Otherwise the vendor keeps every case for a month.
        self._params = {"store": False, **params}

    def body(self, case: Case) -> Json:
        return {
            "model": self.arm.model_name,
            **({"instructions": self._instructions} if self._instructions else {}),
            "input": [
                item
                for turn in (*self._shared, *self._renderer.messages(case))
                for item in _items(turn)
            ],
            **self._params,
        }

    def is_answer(self, status: int, body: bytes) -> bool:
        return status in (400, 403) and is_filtered(body)

    def reply(self, body: Json) -> Reply:
        if is_filtered(body):
            return Reply(ending="refused", finish_reason="content_filter", cost=0.0)
        status = body.get("status") or "completed"
        if body.get("error") or status not in ("completed", "incomplete"):
            raise error_in_reply(body.get("error") or f"the response is {status}")
        items = body["output"]
        messages = [i for i in items if i["type"] == "message" and i.get("phase") != "commentary"]
        parts = [part for message in messages for part in message["content"]]
        refusals = [part["refusal"] for part in parts if part["type"] == "refusal"]
        texts = [part["text"] for part in parts if part["type"] == "output_text"]
        reason = text_of((body.get("incomplete_details") or {}).get("reason"))
        usage, cap = body.get("usage"), count(self._params, "max_output_tokens")
        # llama.cpp calls every response completed.
        is_capped = (
            "incomplete_details" not in body and cap and count(usage, "output_tokens") == cap
        )
        ending: Ending = "cut_off" if status == "incomplete" or is_capped else "complete"
        output, reasoning = generated(usage, "input", "output")
        reply = Reply(
            text="".join(texts or refusals),
            ending="refused" if refusals or reason == "content_filter" else ending,
            finish_reason=reason or status,
            tool_calls=tool_calls(
                (item["name"], item.get("arguments"))
                for item in items
                if item["type"] == "function_call"
            ),
            model=text_of(body.get("model")),
            tier=text_of(body.get("service_tier")),
            input_tokens=count(usage, "input_tokens"),
            cache_read_tokens=count(usage, "input_tokens_details", "cached_tokens"),
            cache_write_tokens=count(usage, "input_tokens_details", "cache_write_tokens"),
            cache_write_12h_tokens=count(
                usage, "input_tokens_details", "cache_write_tokens_details", "ttl_12h_tokens"
            ),
            output_tokens=output,
            reasoning_tokens=reasoning,
        )
        return with_confidence(
            reply, [t for part in parts for t in part.get("logprobs") or ()], self._fields
        )


def _items(turn: Message) -> Iterator[Json]:
    if turn["role"] == "tool":
        yield {
            "type": "function_call_output",
            "call_id": turn["tool_call_id"],
            "output": turn["content"],
        }
    elif "content" in turn:
        yield {"type": "message", "role": turn["role"], "content": turn["content"]}
    for call in turn.get("tool_calls", ()):
        yield {"type": "function_call", "call_id": call["id"], **call["function"]}
