"""Tools as a model is offered them, and calls to them."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec

from noworse.records.labels import NONE, fold

ANY, ALL, SEQUENCE = "any", "all", "sequence"
EITHER, BOTH = " | ", " + "
ARGUMENT_KEYS = ("arguments", "input", "args", "parameters")
_WORDS_FOR_NONE = ("", "none", NONE, "null", "no tool", "no_tool", "-")


@dataclass(frozen=True, kw_only=True)
class Tool:
    name: str
    description: str
    parameters: Mapping[str, Any]
    strict: bool | None = None
    for_anthropic: Mapping[str, Any] = field(default_factory=dict)
    """Keys that only that API reads."""
    written: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """The definition in the shape that the user gave it."""

    def plain(self) -> dict[str, Any]:
        return {"name": self.name, "description": self.description, "parameters": self.parameters}


class ToolCall(NamedTuple):
    name: str
    """`(none)` stands for calling nothing."""
    arguments: Any = None


class ToolGold(NamedTuple):
    calls: list[ToolCall]
    rule: str | None
    """ANY, ALL or SEQUENCE. None for JSON that does not say, which is read as ANY."""


def read_gold(text: str) -> ToolGold | None:
    """None if it is not one."""
    rule, listed = split_rule(text)
    if (calls := read_calls(listed)) is None:
        return None
    if rule in (ALL, SEQUENCE) and len(calls) > 1 and any(call.name == NONE for call in calls):
        return None
    return ToolGold(calls, rule)


def split_rule(gold: str) -> tuple[str | None, str]:
    """The rule that a gold states, and the text of its calls."""
    if not gold.lstrip().startswith(("[", "{")):
        return ANY, gold
    with suppress(ValueError, RecursionError):
        [(rule, calls)] = msgspec.json.decode(gold, type=dict[str, msgspec.Raw]).items()
        if rule in (ANY, ALL, SEQUENCE) and bytes(calls).startswith(b"["):
            return rule, bytes(calls).decode()
    return None, gold


def read_calls(text: str) -> list[ToolCall] | None:
    """From a name, names between bars, or JSON in any vendor's shape. None if it is other JSON."""
    try:
        value = (
            msgspec.json.decode(text)
            if text.lstrip().startswith(("[", "{", '"'))
            else text.split("|")
        )
    except (msgspec.DecodeError, RecursionError):
        return None
    if isinstance(value, dict) and value.keys() & {"tool_calls", "function_call"}:
        value = value.get("tool_calls") or value.get("function_call") or []
    calls = [call_of(item) for item in (value if isinstance(value, list) else [value])]
    return None if None in calls else list(filter(None, calls)) or [ToolCall(NONE)]


def call_of(item: Any) -> ToolCall | None:
    if isinstance(item, Mapping):
        if isinstance(item.get("function"), Mapping):
            item = item["function"]
        names = [item[key] for key in ("name", "tool") if key in item]
        arguments = next((item[key] for key in ARGUMENT_KEYS if key in item), None)
        named = call_of(names[0]) if names and not isinstance(names[0], Mapping) else None
        return named and named._replace(arguments=arguments)
    if not isinstance(item, str | None):
        return None
    return ToolCall(NONE if fold(item or "") in _WORDS_FOR_NONE else (item or "").strip())


def gold_names(text: str) -> str:
    """A gold as a label: its tools, without their arguments."""
    if (gold := read_gold(text)) is None:
        return text
    names = [call.name for call in gold.calls]
    if gold.rule in (ALL, SEQUENCE):
        return BOTH.join(sorted(names) if gold.rule == ALL else names)
    return EITHER.join(sorted(set(names)))


def tools_in(label: str) -> list[str]:
    """Of a label that `gold_names` made."""
    return label.replace(BOTH, EITHER).split(EITHER)
