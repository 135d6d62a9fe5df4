"""OpenAI's Chat Completions, which most other servers also speak."""

from noworse.records.answers import Ending
from noworse.records.cases import Case
from noworse.targets.hosted import HostedModel, Json, count, text_of
from noworse.targets.http_errors import error_in_reply
from noworse.targets.protocol import Reply

_ENDINGS: dict[str | None, Ending] = {"length": "cut_off", "content_filter": "refused"}


class ChatCompletions(HostedModel):
    path = "/chat/completions"
    reserved_params = ("messages",)

    def body(self, case: Case) -> Json:
        system = (
            [{"role": "system", "content": self.renderer.system}] if self.renderer.system else []
        )
        messages = [*system, *self.renderer.examples, *self.renderer.messages(case)]
        return {"model": self.arm.model_name, "messages": messages, **self.arm.params}

    def reply(self, body: Json) -> Reply:
        choice = body["choices"][0]
        finish = text_of(choice.get("finish_reason"))
        if (error := body.get("error") or choice.get("error")) or finish == "error":
            raise error_in_reply(error or "the model failed while answering")
        message = choice.get("message") or {} if finish == "content_filter" else choice["message"]
        content = message.get("content")
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part.get("type") == "text")
        usage = body.get("usage")
        return Reply(
            text=text_of(content or message.get("refusal")) or "",
            ending="refused" if message.get("refusal") else _ENDINGS.get(finish, "complete"),
            finish_reason=finish,
            tool_calls=text_of(message.get("tool_calls") or None),
            model=text_of(body.get("model")),
            input_tokens=count(usage, "prompt_tokens"),
            cache_read_tokens=count(usage, "prompt_tokens_details", "cached_tokens"),
            cache_write_tokens=count(usage, "prompt_tokens_details", "cache_write_tokens"),
            output_tokens=count(usage, "completion_tokens"),
            reasoning_tokens=count(usage, "completion_tokens_details", "reasoning_tokens"),
        )
