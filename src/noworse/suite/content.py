"""What a model reads beside the case: options, examples and tools, from a file or inline."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from noworse.errors import InputError
from noworse.files.tables import read_table
from noworse.files.text import display
from noworse.files.tool_file import read_tool_file, tools_from
from noworse.files.values import as_text
from noworse.files.yaml_file import read_yaml
from noworse.programs.mcp_server import MCP, list_tools
from noworse.records.arms import EXAMPLE_REPLY, Options
from noworse.records.cases import CaseSet
from noworse.records.labels import label_key
from noworse.records.places import Place
from noworse.records.tools import Tool
from noworse.records.wording import listed, quoted, suggestion

_OPTION_SHAPES = "Write `label: description` on each line, or a list of labels."


def read_options(source: Any, cases: CaseSet, where: str) -> Options:
    if isinstance(source, Path):
        where, source = display(source), _options_file(source)
    fields = cases.label_fields
    if not fields:
        raise InputError(f"{where}: options need a column in `expect` with the scorer `label`.")
    by_field = isinstance(source, Mapping) and all(
        isinstance(options, Mapping | list | tuple) for options in source.values()
    )
    if not by_field or not source:
        if len(fields) > 1:
            raise InputError(
                f"{where}: with several fields, put each one's options under its name: "
                f"{listed(fields)}."
            )
        return {fields[0]: _one_field(source, where, exact=cases.exact)}
    options = {}
    for name, listing in source.items():
        if (field := cases.table.find(name)) is None or field not in fields:
            raise InputError(
                f"{where}: {quoted(name)} is not a label column in `expect`."
                + (suggestion(name, fields) or f" {_OPTION_SHAPES}")
            )
        options[field] = _one_field(listing, where, exact=cases.exact)
    return options


def _options_file(path: Path) -> Any:
    if path.suffix.lower() in (".yaml", ".yml", ".json"):
        return read_yaml(path).value
    table = read_table(path, expected=("label", "description"))
    label = table.require("label", "to name the options")
    if (fences := table[label].str.starts_with("```").arg_true()).len():
        raise InputError(f"{table.at(fences[0])} is a code fence, and not an option. Delete it.")
    description = table.find("description")
    return [{row[label]: row.get(description or "")} for row in table.frame.iter_rows(named=True)]


def _one_field(source: Any, where: str, *, exact: bool) -> dict[str, str]:
    if not source or not isinstance(source, Mapping | list | tuple):
        raise InputError(f"{where} holds no options. {_OPTION_SHAPES}")
    items = [source] if isinstance(source, Mapping) else source
    pairs = [
        p for item in items for p in (item.items() if isinstance(item, Mapping) else [(item, "")])
    ]
    options: dict[str, tuple[str, str]] = {}
    for given, description in pairs:
        label = as_text(given) if isinstance(given, int | float) else given
        if not isinstance(label, str) or not isinstance(description, str | None):
            raise InputError(f"{where}: {quoted(str(label))} is not an option. {_OPTION_SHAPES}")
        if (key := label_key(label, exact=exact)) in options:
            raise InputError(f"{where} has the option {quoted(label)} twice. Keep one.")
        options[key] = (label.strip(), (description or "").strip())
    return dict(options.values())


def read_examples(source: Any, cases: CaseSet, where: str) -> tuple[Mapping[str, str], ...]:
    if isinstance(source, list) and not source:
        return ()
    table = read_table(source, name=where, expected=cases.table.columns)
    columns = {name: column for name in cases.input_columns if (column := table.find(name))}
    answers = {name: name for name in cases.picked_fields}
    if not answers:
        # The gold of other scorers is a test of the reply, and need not be one.
        replies = (
            table.find(name) for name in ("reply", "answer", "output", *cases.scored_columns)
        )
        answers = {EXAMPLE_REPLY: next(filter(None, replies), "reply")}
    if cases.tool_field and (reply := table.find("reply")):
        columns[EXAMPLE_REPLY] = reply
    for name, column in answers.items():
        columns[name] = table.require(column, "with the examples' answers")
        if (absent := table[columns[name]].is_null().arg_true()).len():
            raise InputError(f"{table.at(absent[0])} has no {quoted(column)}. Add the answer.")
    shown = table.without(columns[name] for name in answers if columns[name] not in table.columns)
    values = {name: (table if name in answers else shown)[own] for name, own in columns.items()}
    return tuple(
        {name: own[row] for name, own in values.items() if own[row] is not None}
        for row in range(len(table))
    )


def is_mcp(source: Any) -> bool:
    return (isinstance(source, str) and source.startswith(MCP)) or (
        isinstance(source, dict) and "mcp" in source and source.keys() <= {"mcp", "api_key_env"}
    )


def read_tools(source: Any, place: Place, where: str) -> tuple[Tool, ...]:
    if isinstance(source, Path):
        return read_tool_file(source)
    if is_mcp(source):
        server = source if isinstance(source, dict) else {"mcp": source.removeprefix(MCP)}
        source = list_tools(str(server["mcp"]).strip(), place, where, server.get("api_key_env"))
    return tools_from(source, where)
