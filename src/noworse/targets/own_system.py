"""What the user's own systems share: what they are given, and how their replies are read."""

from typing import Any

import msgspec

from noworse.files.values import as_text, holds_json
from noworse.records.arms import EXAMPLE_REPLY, Arm
from noworse.records.cases import Case, CaseSet
from noworse.records.labels import NONE
from noworse.records.tables import column_key
from noworse.records.tools import ToolCall, call_of
from noworse.records.wording import shortened
from noworse.suite.attaching import files_of_case
from noworse.suite.templates import InputTemplate
from noworse.targets.protocol import CallError, Failure, Reply, Target
from noworse.targets.rates import Rates
from noworse.targets.reply_json import Json, count, figure, text_of, tool_calls

ATTACHMENTS = "attachments"
_ANSWER_KEYS = ("answer", "output")
_EXTRAS = (
    "context",
    "confidence",
    "probabilities",
    "tool_calls",
    "cost",
    "model",
    "input_tokens",
    "output_tokens",
    "error",
)


class OwnSystem(Target):
    drifts = True
    names_a_model = False
    may_give_confidence = True
    may_ignore_its_arm = True
    ignores = frozenset(["structured", "conversation", "base_url", "headers"])

    def __init__(self, arm: Arm, cases: CaseSet) -> None:
        self.arm = arm
        self.opaque = arm.depends_on is None
        self.rates = Rates(arm.price)
        self._id_column = cases.id_column if cases.id_column in cases.table.columns else None
        self._template = None if arm.input is None else InputTemplate(arm, cases)
        self._nested = [
            column
            for column in cases.input_columns
            if column != cases.text_column and holds_json(cases.inputs[column])
        ]
        names = {column_key(metric.name) for metric in cases.metrics}
        # With several fields, a key with a field's name is that field.
        self._fields = names if len(names) > 1 else set()
        options = dict(arm.options)
        parts = {
            "prompt": arm.prompt,
            "options": next(iter(options.values()), None)
            if len(cases.label_fields) == 1
            else options,
            "tools": [tool.plain() for tool in arm.tools],
            "examples": [
                {"reply" if name == EXAMPLE_REPLY else name: text for name, text in example.items()}
                for example in arm.examples
            ],
        }
        self._parts: Json = {name: part for name, part in parts.items() if part}

    def columns(self, case: Case) -> Json:
        """Never the gold."""
        values: Json = {self._id_column: case.id} if self._id_column else {}
        values |= case.inputs
        for column in self._nested:
            values[column] = msgspec.json.decode(values[column] or "null")
        return values

    def parts(self, case: Case) -> Json:
        """What the arm sets, apart from its params."""
        parts = dict(self._parts)
        if self._template is not None:
            parts["input"] = self._template.render(case.inputs, f"case {case.id}")
        if self.arm.attach:
            files = files_of_case(self.arm, case)
            parts[ATTACHMENTS] = [{"media_type": f.media_type, "data": f.base64()} for f in files]
        return parts

    def request(self, case: Case) -> bytes:
        arm = self.parts(case) | ({"params": self.arm.params} if self.arm.params else {})
        return msgspec.json.encode(self.columns(case) | ({"_arm": arm} if arm else {}))

    def read(self, raw: bytes) -> Reply:
        text = raw.decode(errors="replace").strip()
        try:
            value = msgspec.json.decode(text)
            if isinstance(value, dict):
                return self._with_extras(value)
        except (msgspec.DecodeError, RecursionError):
            return Reply(text=text)
        return Reply(text=(value or "") if isinstance(value, str | None) else text)

    @staticmethod
    def _calls(given: Any) -> str:
        items = given if isinstance(given, list) else [given]
        calls = (call_of(item) or ToolCall(as_text(item)) for item in items)
        return tool_calls(call for call in calls if call.name != NONE) or "[]"

    def _with_extras(self, reply: Json) -> Reply:
        extras = {key: reply[key] for key in _EXTRAS if key in reply and key not in self._fields}
        for key in {"function_call", "tool"} - self._fields:
            if reply.get(key) and not extras.get("tool_calls"):
                extras["tool_calls"] = reply if key == "tool" else reply[key]
        if error := extras.get("error"):
            raise CallError(
                f"It reported an error: {shortened(as_text(error), 300)}", Failure.THIS_CASE
            )
        rest = {key: value for key, value in reply.items() if key not in extras}
        keys = (key for key in _ANSWER_KEYS if key in reply and key not in self._fields)
        return Reply(
            text=as_text(next((reply[key] for key in keys), reply if rest else None)),
            context=None
            if extras.get("context") is None
            else msgspec.json.encode(extras["context"]).decode(),
            confidence=figure(extras, "confidence"),
            probabilities=text_of(extras.get("probabilities")),
            tool_calls=self._calls(extras["tool_calls"]) if "tool_calls" in extras else None,
            model=text_of(extras.get("model")),
            input_tokens=count(extras, "input_tokens"),
            output_tokens=count(extras, "output_tokens"),
            cost=figure(extras, "cost"),
        )
