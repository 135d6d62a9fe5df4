"""OpenAI's Chat Completions, which most other servers also speak."""

from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import SplitResult

from noworse.errors import InputError
from noworse.records.answers import Ending
from noworse.records.arms import Arm
from noworse.records.cases import Case, CaseSet
from noworse.records.wording import quoted
from noworse.suite.parts import BREAKPOINT, Api, with_breakpoint
from noworse.suite.rendering import Renderer
from noworse.suite.turns import Message
from noworse.targets.hosted import HostedModel, with_format
from noworse.targets.http_errors import error_in_reply, is_filtered
from noworse.targets.logprobs import with_confidence
from noworse.targets.protocol import Reply
from noworse.targets.reply_json import Json, count, figure, generated, text_of, tool_calls
from noworse.targets.tool_schemas import with_properties

_ENDINGS: dict[str, Ending] = {"length": "cut_off", "content_filter": "refused"}


class ChatBodies:
    def __init__(self, arm: Arm, cases: CaseSet, server: str = "") -> None:
        self.renderer = renderer = Renderer(arm, cases, api="chat")
        self.fields = cases.label_fields
        system = [{"role": "system", "content": renderer.system}] if renderer.system else []
        self._shared = [*system, *renderer.examples]
        self._model, self._params = arm.model_name, arm.params
        if renderer.schema:
            schema = {"name": "answer", "strict": True, "schema": renderer.schema}
            wanted = {"type": "json_schema", "json_schema": schema}
            self._params = with_format(arm, "response_format", None, wanted)
        if renderer.tools:
            functions = (
                with_properties(tool, arm, server).plain()
                | ({} if tool.strict is None else {"strict": tool.strict})
                for tool in renderer.tools
            )
            self._params = {
                "tools": [{"type": "function", "function": f} for f in functions],
                **self._params,
            }
        if self._params.get(BREAKPOINT):
            self._shared, self._params = marked_for_caching(arm, self._shared, self._params, "chat")

    def of(self, case: Case) -> Json:
        messages = self._shared + self.renderer.messages(case)
        return {"model": self._model, "messages": messages, **self._params}


def marked_for_caching(
    arm: Arm, shared: list[Message], params: Mapping[str, Any], api: Api
) -> tuple[list[Message], Json]:
    """Moves the breakpoint from `params` to the last shared turn that can hold one."""
    fitting = [
        index
        for index, turn in enumerate(shared)
        if turn.get("content") and (api == "chat" or turn["role"] != "assistant")
    ]
    if not fitting:
        raise InputError(
            f"Arm {quoted(arm.name)} has `{BREAKPOINT}`, but no prompt or examples for it to end. "
            "Take it out."
        )
    turns, rest = list(shared), dict(params)
    last = turns[fitting[-1]]
    content = with_breakpoint(last["content"], api, rest.pop(BREAKPOINT))
    turns[fitting[-1]] = last | {"content": content}
    # In the default mode each case's own text is written too, at a higher price.
    if isinstance(options := rest.get("prompt_cache_options") or {}, dict):
        rest["prompt_cache_options"] = {"mode": "explicit", **options}
    return turns, rest


def chat_reply(body: Json, fields: Sequence[str]) -> Reply:
    if is_filtered(body):
        return Reply(ending="refused", finish_reason="content_filter", cost=0.0)
    choice = body["choices"][0]
    finish = text_of(choice.get("finish_reason"))
    if (error := body.get("error") or choice.get("error")) or finish == "error":
        raise error_in_reply(error or "the model failed while answering")
    # Gemini adds its reason, as in "content_filter: RECITATION".
    ending = _ENDINGS.get((finish or "").partition(":")[0].strip().lower(), "complete")
    message = (choice.get("message") or {}) if ending == "refused" else choice["message"]
    content = message.get("content")
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    functions = [call["function"] for call in message.get("tool_calls") or () if "function" in call]
    functions += filter(None, [message.get("function_call")])
    usage, logprobs = body.get("usage"), choice.get("logprobs")
    output, reasoning = generated(usage, "prompt", "completion")
    reply = Reply(
        text=text_of(content or message.get("refusal")) or "",
        ending="refused" if message.get("refusal") else ending,
        finish_reason=finish,
        tool_calls=tool_calls(
            (function["name"], function.get("arguments")) for function in functions
        ),
        model=text_of(body.get("model")),
        tier=text_of(body.get("service_tier")),
        input_tokens=count(usage, "prompt_tokens"),
        cache_read_tokens=count(usage, "prompt_tokens_details", "cached_tokens"),
        cache_write_tokens=count(usage, "prompt_tokens_details", "cache_write_tokens"),
        output_tokens=output,
        reasoning_tokens=reasoning,
        cost=figure(usage, "cost"),
    )
    return with_confidence(reply, isinstance(logprobs, dict) and logprobs.get("content"), fields)


class ChatCompletions(HostedModel):
    path = "/chat/completions"
    count_path = "/input_tokens"  # newer builds of llama.cpp have it
    reserved_params = ("messages",)

    def prepare(self, cases: CaseSet) -> None:
        self._bodies = ChatBodies(self.arm, cases, self.server)
        self.notes = tuple(self._bodies.renderer.notes)
        self.may_give_confidence = bool(self.arm.params.get("logprobs"))

    def body(self, case: Case) -> Json:
        return self._bodies.of(case)

    def reply(self, body: Json) -> Reply:
        return chat_reply(body, self._bodies.fields)

    def is_answer(self, status: int, body: bytes) -> bool:
        return status in (400, 403) and is_filtered(body)


class AzureChat(ChatCompletions):
    def full_path(self, base: SplitResult) -> str:
        if base.path in ("", "/openai"):
            is_classic = "api-version=20" in base.query
            inner = f"deployments/{self.arm.model_name}" if is_classic else "v1"
            base = base._replace(path=f"/openai/{inner}")
        return super().full_path(base)


class OpenRouterChat(ChatCompletions):
    @property
    def may_be_priced(self) -> bool:
        return True  # each reply gives its cost


class OllamaChat(ChatCompletions):
    _SMALLEST_CONTEXT = 2048
    _MOST_BYTES_A_TOKEN = 7

    def prepare(self, cases: CaseSet) -> None:
        super().prepare(cases)
        for name in ("max_completion_tokens", "tool_choice"):
            if name in self.arm.params:
                raise InputError(
                    f"Arm {quoted(self.arm.name)}: Ollama ignores `{name}`. "
                    + ("Write `max_tokens`." if "tokens" in name else "Take it out.")
                )

    def caution(self, case: Case, reply: Reply) -> str | None:
        fewest = len(self.request(case)) / self._MOST_BYTES_A_TOKEN
        if reply.input_tokens and fewest > max(reply.input_tokens, self._SMALLEST_CONTEXT):
            return (
                f"Ollama read far fewer tokens than arm {quoted(self.arm.name)} sent, so it may "
                "have cut the prompt. Raise OLLAMA_CONTEXT_LENGTH, and run with --fresh."
            )
        return None
