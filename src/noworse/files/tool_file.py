"""Tool definitions in the shapes of OpenAI, Anthropic and MCP."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from noworse.errors import InputError
from noworse.files.json_records import decode_json
from noworse.files.text import display, read_small_file, too_deep
from noworse.files.values import as_text
from noworse.files.yaml_file import read_yaml
from noworse.records.labels import NONE, fold
from noworse.records.tools import Tool, call_of
from noworse.records.wording import quoted, suggestion

SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema")
_READ_KEYS = ("name", "description", *SCHEMA_KEYS)
_OTHER_KEYS = {
    "type",
    "strict",
    "title",
    "outputSchema",
    "output_schema",
    "annotations",
    "icons",
    "_meta",
    "meta",
    "execution",
}
_ANTHROPIC_KEYS = ("input_examples", "cache_control")
_plain = msgspec.json.Decoder()
_SHAPE = 'Write a list of tools, each as {"name": ..., "description": ..., "parameters": ...}.'


def read_tool_file(path: Path) -> tuple[Tool, ...]:
    name, ending = display(path), path.suffix.lower()
    if ending in (".yaml", ".yml"):
        return tools_from(read_yaml(path, typed=True).value, name)
    if ending in (".jsonl", ".ndjson"):
        lines = enumerate(read_small_file(path).split("\n"), 1)
        return tools_from(
            [decode_json(text, name, line, _plain) for line, text in lines if text.strip()], name
        )
    if ending != ".json":
        raise InputError(f"{name}: tools are read from .json, .jsonl or .yaml. {_SHAPE}")
    return tools_from(decode_json(read_small_file(path), name, 1, _plain), name)


def tools_from(value: Any, where: str) -> tuple[Tool, ...]:
    try:
        as_text(value)
    except RecursionError:
        raise too_deep(where) from None
    tools = tuple(
        _tool(item, f"{where}, tool {n}") for n, item in enumerate(_definitions(value, where), 1)
    )
    for name, times in Counter(fold(tool.name) for tool in tools).items():
        if times > 1:
            raise InputError(
                f"{where} has {times} tools named {quoted(name)}. Keep one, or rename them."
            )
    return tools


def _definitions(value: Any, where: str) -> list[Any]:
    if isinstance(value, dict) and isinstance(value.get("result"), dict):
        value = value["result"]
    if isinstance(value, dict) and (value.get("nextCursor") or value.get("next_cursor")):
        raise InputError(
            f"{where} is one page of a longer list. Join the pages, or list the server with `mcp:`."
        )
    if isinstance(value, dict):
        if "mcpServers" in value:
            raise InputError(
                f"{where} names MCP servers, and not their tools. List one with `mcp:COMMAND`."
            )
        if lists := [
            value[key] for key in ("tools", "functions") if isinstance(value.get(key), list | dict)
        ]:
            return _definitions(lists[0], where)
        if "function" in value or (
            "name" in value and value.keys() & {"description", *SCHEMA_KEYS}
        ):
            value = [value]
        elif "jsonrpc" not in value and all(map(_describes_a_tool, value.values())):
            value = [
                {"name": name, **({"description": own} if isinstance(own, str) else own)}
                for name, own in value.items()
            ]
    if not isinstance(value, list) or not value:
        raise InputError(f"{where} holds no tools. {_SHAPE}")
    return value


def _describes_a_tool(value: Any) -> bool:
    return isinstance(value, str) or (
        isinstance(value, dict) and bool(value.keys() & {"description", *SCHEMA_KEYS})
    )


def _tool(written: Any, where: str) -> Tool:
    if not isinstance(written, dict):
        raise InputError(f"{where} is not a definition. {_SHAPE}")
    if (kind := written.get("type")) not in (None, "function", "custom"):
        raise InputError(
            f"{where} has the type {quoted(as_text(kind))}, which the provider would run by "
            "itself. Tools are only offered here: take it out, or describe it as a function."
        )
    own: Mapping[str, Any] = (
        written["function"] if isinstance(written.get("function"), dict) else written
    )
    # A misspelt key would quietly leave out what it holds.
    for key in own.keys() - {*_READ_KEYS, *_ANTHROPIC_KEYS} - _OTHER_KEYS:
        if near := suggestion(key, _READ_KEYS) if not key.startswith(("x-", "_")) else "":
            raise InputError(f"{where} has the key {quoted(key)}.{near}")
    name = as_text(own.get("name")).strip()
    if (call := call_of(name)) is None or call.name == NONE or "|" in name:
        raise InputError(f'{where} has no usable "name". {_SHAPE}')
    schema = next(
        (own[key] for key in SCHEMA_KEYS if own.get(key)), {"type": "object", "properties": {}}
    )
    if not isinstance(schema, dict) or schema.get("type", "object") != "object":
        raise InputError(
            f'{where} ({name}): its parameters must be a JSON Schema with "type": "object".'
        )
    return Tool(
        name=name,
        description=as_text(own.get("description")),
        parameters=schema if "type" in schema else {"type": "object", **schema},
        strict=own["strict"] if isinstance(own.get("strict"), bool) else None,
        for_anthropic={key: own[key] for key in _ANTHROPIC_KEYS if own.get(key)},
        written=written,
    )


def as_written(tool: Tool) -> dict[str, Any]:
    """In the user's own shape, with the descriptions that it has now."""
    is_wrapped = isinstance(tool.written.get("function"), dict)
    own = dict(tool.written["function"] if is_wrapped else tool.written)
    if "description" in own:
        own["description"] = tool.description
    own |= {key: tool.parameters for key in SCHEMA_KEYS if own.get(key)}
    return {**tool.written, "function": own} if is_wrapped else own
