"""What a candidate changes in the baseline's prompt, tools and settings, line by line."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any, Literal

import msgspec

from noworse.files.values import as_text

_SETTINGS = (
    "model",
    "answers",
    "base_url",
    "params",
    "structured",
    "questions",
    "depends_on",
)
_MOST_LINES = 300
_LONGEST_LINE = 4000
Line = tuple[Literal["same", "removed", "added", "gap"], str]


@dataclass(frozen=True)
class Edit:
    part: str
    lines: list[Line]
    removed: int
    added: int


def edits_between(baseline: Mapping[str, Any], arm: Mapping[str, Any]) -> Iterator[Edit]:
    """The arms are as the run folder stores them, with no secret in them."""
    if arm.get("route"):
        return
    before, after = _parts(baseline), _parts(arm)
    for part in before if arm.get("model") and baseline.get("model") else ["settings"]:
        if before[part] != after[part] and (arm.get("model") or baseline.get("model")):
            lines = list(_lines(before[part], after[part]))
            removed, added = (sum(kind == own for kind, _ in lines) for own in ("removed", "added"))
            if (rest := len(lines) - _MOST_LINES) > 0:
                lines[_MOST_LINES:] = [("gap", f"{rest:,} more lines")]
            yield Edit(part, [(kind, text[:_LONGEST_LINE]) for kind, text in lines], removed, added)


def _parts(arm: Mapping[str, Any]) -> dict[str, list[str]]:
    options = arm.get("options") or {}
    return {
        "settings": [f"{key}: {as_text(arm[key])}" for key in _SETTINGS if arm.get(key)],
        "prompt": (arm.get("prompt") or "").splitlines(),
        "input": (arm.get("input") or "").splitlines(),
        "options": [
            f"{field + '/' if len(options) > 1 else ''}{label}: {about}"
            for field, own in options.items()
            for label, about in own.items()
        ],
        "tools": [line for tool in arm.get("tools") or () for line in _tool_lines(tool)],
        "examples": [" · ".join(example.values()) for example in arm.get("examples") or ()],
    }


def _tool_lines(tool: Mapping[str, Any]) -> list[str]:
    parameters = msgspec.json.encode(tool["parameters"]).decode()
    return [
        *(f"{tool['name']}: {line}" for line in tool["description"].splitlines() or [""]),
        f"{tool['name']} takes {parameters}",
    ]


def _lines(before: list[str], after: list[str]) -> Iterator[Line]:
    for number, group in enumerate(SequenceMatcher(None, before, after).get_grouped_opcodes(1)):
        if number:
            yield "gap", "…"
        for tag, start, end, new_start, new_end in group:
            old, new = before[start:end], after[new_start:new_end]
            if tag == "equal":
                yield from (("same", line) for line in old)
            elif len(old) == len(new):  # each above its new version, for the page to mark the words
                for was, now in zip(old, new, strict=True):
                    yield from (("removed", was), ("added", now))
            else:
                yield from (("removed", line) for line in old)
                yield from (("added", line) for line in new)
