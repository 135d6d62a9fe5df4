"""A provider's endpoint for counting the tokens of a request."""

import operator
from contextlib import AbstractAsyncContextManager
from dataclasses import replace

import msgspec

from noworse.errors import InputError
from noworse.records.arms import Arm
from noworse.records.cases import Case, CaseSet
from noworse.records.progress import Watcher
from noworse.records.wording import quoted
from noworse.targets.anthropic_messages import Messages
from noworse.targets.hosted import HostedModel, Provider
from noworse.targets.protocol import Reply, Send, Target
from noworse.targets.providers import LLAMACPP_URL, make_target
from noworse.targets.reply_json import read_reply

_COUNTED_KEYS = {
    "model",
    "system",
    "instructions",
    "messages",
    "input",
    "tools",
    "text",
    "output_config",
    "response_format",
}


class TokenCount(Target):
    def __init__(self, arm: Arm, cases: CaseSet) -> None:
        if arm.provider == "openai" and not arm.base_url:  # the vendor counts only for Responses
            arm = replace(arm, model=f"openai-responses:{arm.model_name}", params={})
        model: Target
        if arm.provider == "llamacpp":  # older builds count only for Messages
            model = Messages(
                replace(arm, params={}), cases, Provider(base_url=LLAMACPP_URL, needs_key=False)
            )
        else:
            model = make_target(arm, cases)
        if not isinstance(model, HostedModel) or not model.count_path:
            raise InputError(
                f"The provider of arm {quoted(arm.name)} has no endpoint for counting tokens. "
                "Name a tokenizer, or run `noworse check` first, whose usage is then used."
            )
        self._model = model
        self.identity, self.server = f"count {model.identity}", model.server
        self.address, self.label = (
            model.address + model.count_path,
            f"token counts of {model.label}",
        )

    def request(self, case: Case) -> bytes:
        body = self._model.body(case)
        return msgspec.json.encode({key: body[key] for key in body if key in _COUNTED_KEYS})

    def connect(self, watcher: Watcher) -> AbstractAsyncContextManager[Send]:
        return self._model.connect_to(self._model.path + self._model.count_path)

    def read(self, raw: bytes) -> Reply:
        return read_reply(
            raw, lambda body: Reply(input_tokens=operator.index(body["input_tokens"]))
        )
