"""An arm and a case as the messages of a chat, before any provider's wire format."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from noworse.errors import InputError
from noworse.records.arms import EXAMPLE_REPLY, Arm
from noworse.records.attachments import Files
from noworse.records.cases import Case, CaseSet
from noworse.records.labels import NONE
from noworse.records.tools import read_calls
from noworse.records.wording import quoted
from noworse.suite.attaching import files_of_case, files_of_examples, with_files
from noworse.suite.parts import Api
from noworse.suite.tool_names import wire_name
from noworse.suite.turns import Message, Turns


class Renderer:
    """Everything that the cases share comes first, where a provider can cache it."""

    def __init__(
        self, arm: Arm, cases: CaseSet, *, reads_any_column: bool = False, api: Api | None = None
    ) -> None:
        self._turns = Turns(arm, cases, reads_any_column=reads_any_column, api=api)
        self._arm, self._api = arm, api
        self._fields = cases.label_fields
        self._as_object = len(self._fields) > 1 or arm.structured
        self.schema = self._schema(arm) if arm.structured else arm.reply_schema
        parts = filter(None, [arm.prompt, self._answer_format(arm)])
        self.system = "\n\n".join(part.rstrip("\n") if arm.options else part for part in parts)
        self.notes = list(_placeholder_notes(arm, cases))
        self.tools = [replace(tool, name=wire_name(tool.name)) for tool in arm.tools]
        self.examples: list[Message] = []
        with_their_files = zip(arm.examples, files_of_examples(arm), strict=True)
        for number, (example, files) in enumerate(with_their_files, 1):
            self.examples += self._asked(example, files, f"example {number}")
            gold = example.get(cases.tool_field or "")
            self.examples += self._reply(example, gold, number)

    def messages(self, case: Case) -> list[Message]:
        return self._asked(case.inputs, files_of_case(self._arm, case), f"case {case.id}")

    def _asked(self, values: Mapping[str, str], files: Files, what: str) -> list[Message]:
        turns, where = self._turns.of(values, what), f"Arm {quoted(self._arm.name)}, {what}"
        if files:
            return with_files(turns, files, self._api, where)
        if self._arm.attach and not turns[-1].get("content"):
            raise InputError(f"{where}: there is no text and no file to send. Fill one in.")
        return turns

    def _answer_format(self, arm: Arm) -> str:
        """Empty without `options`: the prompt is then sent exactly as production sends it."""
        if not arm.options:
            return ""
        if not self._as_object:
            listing = _listing(arm.options[self._fields[0]])
            return f"Reply with exactly one of these labels, and nothing else:\n{listing}"
        keys = ", ".join(json.dumps(field, ensure_ascii=False) for field in self._fields)
        listings = (
            f"{field} is one of:\n{_listing(labels)}" for field, labels in arm.options.items()
        )
        return "\n\n".join([f"Reply with only a JSON object, with the keys {keys}.", *listings])

    def _schema(self, arm: Arm) -> dict[str, Any]:
        if not self._fields:
            raise InputError(
                f"Arm {quoted(arm.name)}: `structured` needs a column in `expect` with the scorer "
                "`label`. For another shape, put the provider's own setting in `params`."
            )
        return {
            "type": "object",
            "properties": {
                field: {"type": "string"}
                | ({"enum": list(arm.options[field])} if field in arm.options else {})
                for field in self._fields
            },
            "required": self._fields,
            "additionalProperties": False,
        }

    def _reply(
        self, example: Mapping[str, str], gold_tool: str | None, number: int
    ) -> list[Message]:
        """Tool turns are in the shape of Chat Completions."""
        if gold_tool is None:
            return [{"role": "assistant", "content": self._answer(example)}]
        if (calls := read_calls(gold_tool)) is None:
            raise InputError(
                f"Example {number}: {quoted(gold_tool)} is not a tool's name, or a call."
            )
        name, arguments = calls[0]
        if not self.tools:
            return [{"role": "assistant", "content": name}]
        if name == NONE:
            return [
                {
                    "role": "assistant",
                    "content": example.get(EXAMPLE_REPLY) or "That needs none of my tools.",
                }
            ]
        given = (
            arguments
            if isinstance(arguments, str)
            else json.dumps(arguments or {}, ensure_ascii=False)
        )
        call = {
            "id": f"call{number:05}",
            "type": "function",
            "function": {"name": wire_name(name), "arguments": given},
        }
        return [
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": call["id"], "content": "OK"},
        ]

    def _answer(self, example: Mapping[str, str]) -> str:
        if self._as_object:
            empty = NONE if self.schema else None
            answer = {field: example[field] or empty for field in self._fields}
            return json.dumps(answer, ensure_ascii=False)
        return example[self._fields[0] if self._fields else EXAMPLE_REPLY] or NONE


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
