"""An arm and a case as the messages of a chat, before any provider's wire format."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from noworse.records.arms import Arm
from noworse.records.cases import LABEL, Case, CaseSet
from noworse.records.labels import NONE
from noworse.suite.templates import InputTemplate

Message = dict[str, Any]


class Renderer:
    """Everything that the cases share comes first, where a provider can cache it."""

    def __init__(self, arm: Arm, cases: CaseSet) -> None:
        self._template = InputTemplate(arm, cases)
        self._fields = [metric.name for metric in cases.metrics if metric.scorer == LABEL]
        self._gold_columns = cases.gold_columns
        parts = filter(None, [arm.prompt, self._answer_format(arm)])
        self.system = "\n\n".join(part.rstrip("\n") if arm.options else part for part in parts)
        self.notes = list(_placeholder_notes(arm, cases))
        self.examples: list[Message] = []
        for number, example in enumerate(arm.examples, 1):
            self.examples += [
                {"role": "user", "content": self._template.render(example, f"example {number}")},
                {"role": "assistant", "content": self._answer(example)},
            ]

    def messages(self, case: Case) -> list[Message]:
        return [{"role": "user", "content": self._template.render(case.inputs, f"case {case.id}")}]

    def _answer_format(self, arm: Arm) -> str:
        """Empty without `options`: the prompt is then sent exactly as production sends it."""
        if not arm.options:
            return ""
        if len(self._fields) == 1:
            listing = _listing(arm.options[self._fields[0]])
            return f"Reply with exactly one of these labels, and nothing else:\n{listing}"
        keys = ", ".join(json.dumps(field, ensure_ascii=False) for field in self._fields)
        listings = (
            f"{field} is one of:\n{_listing(labels)}" for field, labels in arm.options.items()
        )
        return "\n\n".join([f"Reply with only a JSON object, with the keys {keys}.", *listings])

    def _answer(self, example: Mapping[str, str]) -> str:
        if len(self._fields) > 1:
            answer = {field: example[field] or None for field in self._fields}
            return json.dumps(answer, ensure_ascii=False)
        return example[(self._fields or self._gold_columns)[0]] or NONE


def _placeholder_notes(arm: Arm, cases: CaseSet) -> Iterator[str]:
    for placeholder, name in re.findall(r"(\{\{?\s*(\w{1,80})\s*\}\}?)", arm.prompt or ""):
        if name in cases.input_columns:
            yield (
                f"A prompt is sent as it is, so {placeholder} in it is not filled in. "
                "The case follows as the user's message; shape that with `input`."
            )
            return


def _listing(options: Mapping[str, str]) -> str:
    return "\n".join(
        f"- {label}: {about}" if about else f"- {label}" for label, about in options.items()
    )
