"""The calls that were made, held against a gold's."""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from math import inf
from typing import Any

import msgspec

from noworse.files.values import as_text, is_storable
from noworse.records.labels import NONE, fold_typography, label_key
from noworse.records.tools import (
    ALL,
    ANY,
    ARGUMENT_KEYS,
    BOTH,
    SEQUENCE,
    ToolCall,
    ToolGold,
    read_gold,
    split_rule,
)
from noworse.records.wording import listed, shortened
from noworse.scoring.marks import RIGHT, Mark, wrong

_GOLD_KEYS = {"name", "tool", "type", "id", "function", "tool_calls", *ARGUMENT_KEYS}


def sound_gold(text: str) -> ToolGold | None:
    """None unless each of its calls has a name, and arguments that can be checked."""
    if (gold := read_gold(text)) is None or _has_unknown_key(text):
        return None
    are_objects = all(isinstance(decoded(call.arguments), dict | None) for call in gold.calls)
    return gold if are_objects else None


def _has_unknown_key(gold: str) -> bool:
    """Arguments under a misspelt key would go unchecked."""
    value = decoded(split_rule(gold)[1])
    return any(
        isinstance(one, dict) and one.keys() - _GOLD_KEYS
        for one in (value if isinstance(value, list) else [value])
    )


def mark_calls(
    gold: str, made: list[ToolCall] | None, *, exact: bool, plain_list: str = ANY
) -> tuple[Mark, str | None]:
    """With the answer as a label. `plain_list` is the rule for a list that states none."""
    if made is None:
        return wrong("It is neither a tool's name nor a call", "unparsable"), None
    wanted, rule = read_gold(gold) or ([], ANY)
    if rule is None:
        rule = plain_list if len(wanted) > 1 and all(c.name != NONE for c in wanted) else ANY
    names = [call.name for call in made]
    wanted, made = (
        [call._replace(name=label_key(call.name, exact=exact)) for call in calls]
        for calls in (wanted, made)
    )
    if rule == ANY:
        return _mark_any(wanted, made, exact=exact), BOTH.join(dict.fromkeys(names))
    mark = _mark_all(wanted, made, in_order=rule == SEQUENCE, exact=exact)
    return mark, BOTH.join(sorted(names) if rule == ALL else names)


def _mark_any(acceptable: list[ToolCall], made: list[ToolCall], *, exact: bool) -> Mark:
    """Every call must be an acceptable one: a right call must not hide a wrong one beside it."""
    allowed, called = ({call.name for call in calls} for calls in (acceptable, made))
    if not called <= allowed:
        if called == {NONE}:
            return Mark(0.0, "missed_call")
        return Mark(0.0, "needless_call" if allowed == {NONE} else "wrong_tool")
    faults = (
        min(
            (
                _argument_faults(one.arguments, call.arguments, exact=exact)
                for one in acceptable
                if one.name == call.name
            ),
            key=len,
        )
        for call in made
    )
    return _mark_arguments(max(faults, key=len))


def _mark_all(wanted: list[ToolCall], made: list[ToolCall], *, in_order: bool, exact: bool) -> Mark:
    """Each wanted call needs a call of its own, and none may be left over."""
    due, called = (Counter(c.name for c in calls if c.name != NONE) for calls in (wanted, made))
    if due != called:
        return other_tools((due - called).elements(), (called - due).elements())
    if not in_order:
        made = _paired(wanted, made, exact=exact)
    pairs = list(zip(wanted, made, strict=False))
    if any(one.name != call.name for one, call in pairs):
        return wrong("It makes the calls in another order", "wrong_tool")
    faults = (_argument_faults(one.arguments, call.arguments, exact=exact) for one, call in pairs)
    return _mark_arguments(max(faults, key=len))


def other_tools(not_called: Iterable[str], not_wanted: Iterable[str]) -> Mark:
    lacking, extra = listed(not_called), listed(not_wanted)
    if lacking and extra:
        return wrong(f"It calls {extra} in place of {lacking}", "wrong_tool")
    if lacking:
        return wrong(f"It lacks a call to {lacking}", "missed_call")
    return wrong(f"It has an extra call to {extra}", "needless_call")


def _paired(wanted: list[ToolCall], made: list[ToolCall], *, exact: bool) -> list[ToolCall]:
    """`made`, in the order that fits best. A first fit could take the call that another needs."""
    from scipy.optimize import linear_sum_assignment

    faults = [
        [
            len(_argument_faults(one.arguments, call.arguments, exact=exact))
            if one.name == call.name
            else inf
            for call in made
        ]
        for one in wanted
    ]
    return [made[index] for index in linear_sum_assignment(faults)[1]]


def _mark_arguments(faults: list[str]) -> Mark:
    return wrong(f"It gives {listed(faults, 3)}", "wrong_arguments") if faults else RIGHT


def _argument_faults(wanted: Any, given: Any, *, exact: bool) -> list[str]:
    """Arguments that the gold does not name may be anything."""
    wanted, given = decoded(wanted) or {}, decoded(given) or {}
    if wanted and not isinstance(given, dict):
        return ["arguments that are not a JSON object"]
    return [
        f"{name} as {shortened(as_text(given[name]), 40)} for {shortened(as_text(value), 40)}"
        if name in given
        else f"no {name}"
        for name, value in wanted.items()
        if plain_arguments(value, exact=exact) != plain_arguments(given.get(name), exact=exact)
    ]


def decoded(arguments: Any) -> Any:
    if isinstance(arguments, str):
        with suppress(msgspec.DecodeError, RecursionError):
            arguments = msgspec.json.decode(arguments or "{}")
    return arguments if is_storable(arguments) else "unreadable"


def plain_arguments(value: Any, *, exact: bool) -> Any:
    if isinstance(value, Mapping):
        return {
            key: plain_arguments(inner, exact=exact)
            for key, inner in value.items()
            if inner is not None
        }
    if isinstance(value, list | tuple):
        return [plain_arguments(inner, exact=exact) for inner in value]
    return as_text(value) if exact else fold_typography(as_text(value))
