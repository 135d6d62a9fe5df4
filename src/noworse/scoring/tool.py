"""The `tool` scorer: which tool was called, if any, and with what."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import msgspec

from noworse.errors import InputError
from noworse.files.values import as_text
from noworse.records.arms import Arm
from noworse.records.cases import CaseSet
from noworse.records.labels import NONE, fold, label_key
from noworse.records.tables import column_key
from noworse.records.tools import ToolCall, read_calls
from noworse.records.wording import listed, quoted, shortened, suggestion
from noworse.scoring.checkers import RIGHT, Mark, wrong
from noworse.scoring.replies import json_fields, without_fence, without_reasoning

_A_CALL = '{"name": ..., "arguments": {...}}'
_ONE_NAME = re.compile(r"[\w.:/-]*\w(\(.*\))?", re.DOTALL)


def refuse_bad_gold(cases: CaseSet, arms: Iterable[Arm]) -> None:
    """A tool that no arm offers is more likely misspelt than unreachable."""
    if (column := cases.tool_field) is None:
        return
    arms = list(arms)
    offered = {
        label_key(tool.name, exact=cases.exact): tool.name for arm in arms for tool in arm.tools
    }
    is_whole = all(arm.tools or arm.route for arm in arms)
    golds = cases.table[column]
    for gold in golds.drop_nulls().unique(maintain_order=True):
        calls = read_calls(gold)
        problem = None
        if calls is None or any(not isinstance(_decoded(c.arguments), dict | None) for c in calls):
            problem = f"is not a tool. Write its name, a JSON list of names, or {_A_CALL}."
        elif is_whole and not {label_key(c.name, exact=cases.exact) for c in calls} <= {
            NONE,
            *offered,
        }:
            fix = (
                suggestion(gold, offered.values())
                or " Correct it, or leave it empty if no tool should be called."
            )
            problem = f"names a tool that no arm offers.{fix}"
        if problem:
            raise InputError(
                f"{cases.table.at((golds == gold).arg_true()[0])}: the {column} {quoted(gold)} "
                f"{problem}"
            )


def calls_made(tool_calls: str | None, text: str, field: str) -> list[ToolCall] | None:
    """A file, a program or a model that picks may give its call as text. Prose calls nothing."""
    if tool_calls is not None:
        return read_calls(tool_calls)
    text = without_fence(without_reasoning(text))
    if not text.startswith(("[", "{")):
        if all(_ONE_NAME.fullmatch(name.strip()) for name in text.split("|")):
            return read_calls(text.partition("(")[0])
        return [ToolCall(NONE)]
    own = (json_fields(text) or {}).get(column_key(field))
    return read_calls(text) or (None if own is None else read_calls(own))


def mark_calls(gold: str, made: list[ToolCall] | None, *, exact: bool) -> tuple[Mark, str | None]:
    """With the answer as a label. Every call must be to an acceptable tool."""
    if made is None:
        return wrong("It is neither a tool's name nor a call", "unparsable"), None
    acceptable = read_calls(gold) or []

    def key(call: ToolCall) -> str:
        return label_key(call.name, exact=exact)

    answer = " + ".join(dict.fromkeys(call.name for call in made))
    allowed = set(map(key, acceptable))
    if not set(map(key, made)) <= allowed:
        if answer == NONE:
            return Mark(0.0, "missed_call"), answer
        return Mark(0.0, "needless_call" if allowed == {NONE} else "wrong_tool"), answer
    faults = [
        _argument_faults(wanted.arguments, call.arguments, exact=exact)
        for wanted in acceptable
        for call in made
        if key(call) == key(wanted)
    ]
    fewest = min(faults, key=len)
    return (wrong(f"It gives {listed(fewest, 3)}", "wrong_arguments") if fewest else RIGHT), answer


def _argument_faults(wanted: Any, given: Any, *, exact: bool) -> list[str]:
    """Arguments that the gold does not name may be anything."""
    wanted, given = _decoded(wanted) or {}, _decoded(given) or {}
    if wanted and not isinstance(given, dict):
        return ["arguments that are not a JSON object"]
    return [
        f"{name} as {shortened(as_text(given[name]), 40)} for {shortened(as_text(value), 40)}"
        if name in given
        else f"no {name}"
        for name, value in wanted.items()
        if _spelled(value, exact=exact) != _spelled(given.get(name), exact=exact)
    ]


def _decoded(arguments: Any) -> Any:
    if isinstance(arguments, str):
        with suppress(msgspec.DecodeError, RecursionError):
            return msgspec.json.decode(arguments or "{}")
    return arguments


def _spelled(value: Any, *, exact: bool) -> Any:
    if isinstance(value, Mapping):
        return {
            key: _spelled(inner, exact=exact) for key, inner in value.items() if inner is not None
        }
    if isinstance(value, list):
        return [_spelled(inner, exact=exact) for inner in value]
    return as_text(value) if exact else fold(as_text(value))
