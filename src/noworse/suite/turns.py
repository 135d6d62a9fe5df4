"""A case as the turns of a conversation. Most cases are one turn."""

from collections.abc import Mapping
from typing import Any

import msgspec

from noworse.errors import InputError
from noworse.records.arms import LOCAL, Arm
from noworse.records.cases import CaseSet
from noworse.records.nested import value_in
from noworse.records.wording import quoted
from noworse.suite.parts import Api, readable, translated
from noworse.suite.templates import InputTemplate

Message = dict[str, Any]

_ROLES = ("system", "developer", "user", "assistant", "tool")
_SHAPE = 'Write a JSON list, as in [{"role": "user", "content": "Hello"}].'


class _Function(msgspec.Struct):
    name: str
    arguments: str


class _Call(msgspec.Struct):
    id: str
    function: _Function


class Turns:
    """The turns in the conversation column, then the case's text as the user's last."""

    def __init__(
        self, arm: Arm, cases: CaseSet, *, reads_any_column: bool = False, api: Api | None = None
    ) -> None:
        """With `reads_any_column`, a case that has no text is all its columns, as for a program.

        Without an `api`, content parts stay as they were written.
        """
        self._api: Api | None = "text" if arm.provider in (LOCAL, "systemone") else api
        self._arm = arm.name
        self._set = cases.table.name
        self._column = _conversation_column(arm, cases)
        has_text = arm.input is not None or cases.text_column not in (
            None,
            self._column,
            arm.attach,
        )
        self._joins_columns = reads_any_column and not has_text and not self._column
        needs_text = has_text or not (self._column or reads_any_column or arm.attach)
        self._template = InputTemplate(arm, cases) if needs_text else None

    def of(self, values: Mapping[str, str], what: str) -> list[Message]:
        """`what` names the case or example in an error."""
        text = self._template.render(values, what) if self._template else ""
        last = {
            "role": "user",
            "content": " ".join(values.values()) if self._joins_columns else text,
        }
        if not self._column:
            return [last]
        where = f"{self._set}: the {quoted(self._column)} of {what}"
        turns = _parsed(value_in(values, self._column) or "", where)
        if text and turns[-1:] != [last]:
            turns.append(last)
        if not turns or turns[-1]["role"] not in ("user", "tool"):
            raise InputError(
                f"{where} must end with the user's turn, for the model to answer. "
                "Move a final reply to the gold column."
            )
        for number, turn in enumerate(turns, 1):
            if self._api and isinstance(turn.get("content"), list):
                place = f"Arm {quoted(self._arm)} cannot be sent {where}, turn {number}"
                turn["content"] = translated(turn["content"], turn["role"], self._api, place)
        return turns

    def as_text(self, values: Mapping[str, str], what: str) -> str:
        """For a model that reads one text."""
        turns = self.of(values, what)
        if len(turns) == 1:
            return readable(turns[0].get("content"))
        return "\n".join(f"{turn['role']}: {readable(turn.get('content'))}" for turn in turns)


def _conversation_column(arm: Arm, cases: CaseSet) -> str | None:
    if arm.conversation:
        column = cases.table.require(arm.conversation, "for `conversation`")
        if not cases.is_input(column):
            raise InputError(f"Arm {quoted(arm.name)}: {quoted(column)} is no input column.")
        return column
    for column in filter(None, [cases.table.find("messages"), cases.text_column]):
        opens_with_a_turn = cases.table[column].str.contains(
            r"""^\s*\[\s*\{\s*["'](role|content)["']"""
        )
        is_usual = (
            opens_with_a_turn.all() if column == cases.text_column else opens_with_a_turn.any()
        )
        if arm.input is None and column in cases.input_columns and is_usual:
            return column
    return None


def _parsed(text: str, where: str) -> list[Message]:
    try:
        turns = msgspec.json.decode(text.strip() or "[]", type=list[Message])
    except (msgspec.DecodeError, RecursionError):
        raise InputError(f"{where} is not a conversation. {_SHAPE}") from None
    for number, turn in enumerate(turns, 1):
        has_content = isinstance(turn.get("content"), str | list) or turn.get("tool_calls")
        try:
            msgspec.convert(turn.get("tool_calls") or [], list[_Call])
            has_content = has_content and (turn.get("role") != "tool" or turn.get("tool_call_id"))
        except msgspec.ValidationError:
            raise InputError(
                f"{where}: write the tool_calls of turn {number} as Chat Completions has them."
            ) from None
        if turn.get("role") not in _ROLES or not has_content:
            raise InputError(
                f"{where} has no known role, or no content, in turn {number}. {_SHAPE}"
            )
    # Parquet gives every turn the keys of all the others, as nulls.
    return [{key: value for key, value in turn.items() if value is not None} for turn in turns]
