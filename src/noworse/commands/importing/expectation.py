"""How to compare two arms' answers, going by what production replied."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from noworse.importers.traffic.shape import Json, Reply, as_string, mapping
from noworse.records.metric_kinds import PREFER
from noworse.records.metrics import BETTER
from noworse.records.tables import column_key
from noworse.scoring.comparing import is_free_text, is_label
from noworse.scoring.replies import without_fence

OWN_COLUMNS = ("id", "text", "messages", "session", "count")
LABEL, PREFERENCE = "label", {BETTER: PREFER}
_MOST_FIELDS, _MOST_VALUES = 8, 100
_NEARLY_ALL = 0.9
_FEW_REPLIES = 20

Expect = str | list[str] | dict[str, str]


def expectation(replies: Sequence[Reply], *, offers_tools: bool) -> Expect:
    if offers_tools and (not replies or any(reply.tool_calls for reply in replies)):
        return {"tool": "tool"}
    fields = _label_fields([mapping(without_fence(reply.text)) for reply in replies])
    return fields or (PREFERENCE if is_free_text([reply.text for reply in replies]) else LABEL)


def _label_fields(objects: Sequence[Json]) -> list[str]:
    shapes = Counter(frozenset(one) for one in objects)
    if not shapes:
        return []
    [(keys, times)] = shapes.most_common(1)
    alike = [one for one in objects if one.keys() == keys]
    is_usable = (
        times >= _NEARLY_ALL * len(objects)
        and len(keys) <= _MOST_FIELDS
        and len({column_key(key) for key in keys} - {"", *OWN_COLUMNS}) == len(keys)
        and all(_are_labels([one[key] for one in alike]) for key in keys)
    )
    return list(alike[0]) if is_usable else []


def _are_labels(values: Sequence[Any]) -> bool:
    if any(isinstance(value, dict | list) for value in values):
        return False
    distinct = set(map(as_string, values))
    most = min(max(len(values), _FEW_REPLIES) / 2, _MOST_VALUES)
    return len(distinct) <= most and all(map(is_label, distinct))
