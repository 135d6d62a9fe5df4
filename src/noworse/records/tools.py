"""Tools as a model is offered them, and calls to them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec

from noworse.records.labels import NONE, fold

TOOL = "tool"
"""The scorer."""
EITHER = " | "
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
    """A gold as a label: its acceptable tools, without their arguments."""
    calls = read_calls(text)
    return text if calls is None else EITHER.join(sorted({call.name for call in calls}))
