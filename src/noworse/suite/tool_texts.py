"""The descriptions in a tool's definition, at any depth of its schema."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from noworse.records.tools import Tool

Steps = tuple[str, ...]
_STRUCTURE = {
    "properties",
    "items",
    "$defs",
    "definitions",
    "anyOf",
    "oneOf",
    "allOf",
    "prefixItems",
    "additionalProperties",
}
_HOLD_NAMES = {"properties", "$defs", "definitions"}


def descriptions(tool: Tool) -> list[tuple[Steps, str]]:
    """The tool's own has no steps. A parameter's are the names that lead to it."""
    found: list[tuple[Steps, str]] = []

    def note(steps: Steps, text: str) -> str:
        found.append((steps, text))
        return text

    reworded(tool, note)
    return found


def reworded(tool: Tool, reword: Callable[[Steps, str], str]) -> Tool:
    return replace(
        tool,
        description=reword((), tool.description),
        parameters=_schema(tool.parameters, (), reword),
    )


def _schema(schema: Any, steps: Steps, reword: Callable[[Steps, str], str]) -> Any:
    if isinstance(schema, list):
        return [_schema(item, (*steps, f"option{n}"), reword) for n, item in enumerate(schema, 1)]
    if not isinstance(schema, Mapping):
        return schema
    copy: dict[str, Any] = {}
    for key, value in schema.items():
        if key == "description" and isinstance(value, str):
            if (text := reword(steps or ("parameters",), value)) or not value:
                copy[key] = text
        elif key in _HOLD_NAMES and isinstance(value, Mapping):
            prefix = steps if key == "properties" else (*steps, "defs")
            copy[key] = {
                name: _schema(inner, (*prefix, name), reword) for name, inner in value.items()
            }
        elif key in _STRUCTURE:
            copy[key] = _schema(value, steps if isinstance(value, list) else (*steps, key), reword)
        else:
            copy[key] = value
    return copy
