"""The calls that a reply makes, whether an API parsed them or they stand in its text."""

import ast
import re
from typing import Any, cast

from noworse.files.values import python_expression
from noworse.records.labels import NONE
from noworse.records.tables import column_key
from noworse.records.tools import ToolCall, call_of, read_calls
from noworse.scoring.replies import answer_in, json_fields, without_fence

_NAME = re.compile(r"""["'`]?(\w(?:[\w.:/-]*\w)?)""")
_AFTER_A_CALL = re.compile(r"""["'`]?(?:[.;]?\Z|[ \t\r]*+[|,+;\n]\s*+)""")
_STRING_OR_PARENTHESIS = re.compile(r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?|[()]""", re.DOTALL)
# What a server without a parser for tool calls leaves in the text.
_UNPARSED_CALL = re.compile(
    r"<(?:\w+:)?tool_(?:call|use)>|<function[=_]|\[TOOL_CALLS\]|<\|python_tag\|>|<invoke name="
    r"|<[|\uff5c]tool[_▁]call|<\|START_ACTION\|>|\bto=(?:functions|browser|python)\b|```tool_code"
)
_JSON_CALL = re.compile(
    r"""["'](?:name|tool)["']:\s*+["'][^"']*+["'],\s*+["'](?:arguments|args|input|parameters)["']"""
    r"""|["']arguments["']:\s*+["'{]"""
)
_CALL_IN_PROSE = re.compile(
    r"""\A\[?[\w.-]++\(|\w\(\s*+(?:\w++\s*+=(?!=)|["'{)])"""
    r"""|\A[\w.-]++ ++(?:\(\s*+\w++\s*+=|\{)"""
    r"""|\{\s*+["'](?:name|tool|tool_name|action)["']\s*+:\s*+["'][\w.-]++["']"""
    r"|\bAction Input:|(?m:^(?:Action|Tool|tool|name): *+[\w.-]++\r?$)|<tool>"
    r"|\b(?i:call(?:s|ed|ing)?|invok(?:e|ing)|execut(?:e|ing)|running):? ++`?[\w.-]++\((?!s\))"
    r"|<(?!(?i:br|hr|img)\b)[A-Za-z_][\w.:-]*+(?:\s[^<>]{0,500})?/>"
)
_JSON_WORDS = {"true": True, "false": False, "null": None}


def calls_made(tool_calls: str | None, reply: str, field: str) -> list[ToolCall] | None:
    """A file, a program or a model that picks may give its call as text. None if it is unclear."""
    if tool_calls not in (None, "[]"):
        return read_calls(tool_calls or "")
    answer = answer_in(reply)
    text = without_fence(answer.text)
    if not answer.is_finished or _UNPARSED_CALL.search(answer.text):
        return None
    if tool_calls is not None:
        was_meant = answer.tool_calls or _JSON_CALL.search(text) or ("(" in text and _written(text))
        return None if was_meant else [ToolCall(NONE)]
    if answer.tool_calls:
        return read_calls(answer.tool_calls)
    if text.startswith(("[", "{")):
        if (own := (json_fields(text) or {}).get(column_key(field))) is not None:
            return read_calls(text) or read_calls(own)
        return read_calls(text) or (_written(text) if "(" in text else None)
    if calls := _written(text):
        return calls
    if _JSON_CALL.search(text) or _CALL_IN_PROSE.search(text):
        return None
    # A name may follow a preamble and reasoning.
    return _written(answer.conclusion) or [ToolCall(NONE)]


def _written(text: str) -> list[ToolCall] | None:
    """`search`, `pay(amount=5), mail` or `[pay(amount=5)]`, and nothing else."""
    if text.startswith("[") and text.endswith("]"):
        text = text[1:-1].strip()
    calls, at = [], 0
    while at < len(text):
        if not (name := _NAME.match(text, at)):
            return None
        end = _closing(text, name.end()) if text.startswith("(", name.end()) else name.end()
        if end is None or not (after := _AFTER_A_CALL.match(text, end)):
            return None
        arguments = text[name.end() : end]
        if not arguments and after.end() == len(text) and after[0].strip("\"'`"):
            return None  # "Done." is a sentence
        calls.append(call_of({"name": name[1], "arguments": _keywords(arguments or "()")}))
        at = after.end()
    return list(filter(None, calls))


def _closing(text: str, start: int) -> int | None:
    """Names such as `get-weather` are not Python, so only the arguments go to its parser."""
    depth = 0
    for found in _STRING_OR_PARENTHESIS.finditer(text, start):
        depth += {"(": 1, ")": -1}.get(found[0], 0)
        if not depth:
            return found.end()
    return None


class _WithJsonWords(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(_JSON_WORDS[node.id]) if node.id in _JSON_WORDS else node


def _keywords(arguments: str) -> Any:
    try:
        call = cast("ast.Call", _WithJsonWords().visit(python_expression(f"f{arguments}")))
        named = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
        # The parser lets a keyword stand twice, which Python itself refuses.
        return named if len(named) == len(call.keywords) else arguments
    except (SyntaxError, ValueError, TypeError, AttributeError, RecursionError, MemoryError):
        return arguments
