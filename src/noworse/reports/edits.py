"""What a candidate changes in the baseline's prompt, tools and settings, line by line."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any, Literal

import msgspec

from noworse.files.values import as_text
from noworse.records.wording import counted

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


def edits_between(
    baseline: Mapping[str, Any],
    arm: Mapping[str, Any],
    *,
    most_lines: int = _MOST_LINES,
    longest: int = _LONGEST_LINE,
    context: int = 1,
) -> Iterator[Edit]:
    """The arms are as the run folder stores them, with no secret in them."""
    before, after = _parts(baseline), _parts(arm)
    has_model = [bool(own.get("model")) for own in (baseline, arm)]
    if route := arm.get("route"):
        before, after = {"route": []}, {"route": list(_route_lines(route))}
    elif not any(has_model):
        return
    elif not all(has_model):
        before = {"settings": before["settings"]}
    for part in before:
        if before[part] != after[part]:
            lines = list(_lines(before[part], after[part], longest, context))
            removed, added = (sum(kind == own for kind, _ in lines) for own in ("removed", "added"))
            yield Edit(part, _at_most(lines, most_lines), removed, added)


def where_they_differ(old: str, new: str, most: int) -> tuple[str, str]:
    """At most `most` characters of each, from a little before the first difference."""
    start = 0
    if max(len(old), len(new)) > most:
        differing = (at for at, (a, b) in enumerate(zip_longest(old, new)) if a != b)
        start = max(next(differing, 0) - most // 4, 0)

    def excerpt(text: str) -> str:
        rest = f"…{text[start:]}" if start else text
        return rest if len(rest) <= most else f"{rest[: most - 1]}…"

    return excerpt(old), excerpt(new)


def _at_most(lines: list[Line], most: int) -> list[Line]:
    """Each side keeps its share, or a rewritten prompt would show only its old text."""
    if len(lines) <= most:
        return lines
    totals, seen = Counter(kind for kind, _ in lines), Counter[str]()
    room = {
        "removed": max(most // 2, most - totals["added"]),
        "added": max(most // 2, most - totals["removed"]),
    }
    kept = []
    for kind, text in lines:
        seen[kind] += 1
        if seen[kind] <= room.get(kind, 0):
            kept.append((kind, text))
    rest = totals["removed"] + totals["added"] - len(kept)
    return [*kept, ("gap", counted(rest, "more line"))] if rest else kept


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


def _route_lines(route: Mapping[str, Any]) -> Iterator[str]:
    yield from (f"{what} → {parent}" for what, parent in route["steps"])
    if below := route["below"]:
        yield f"below a confidence of {below[0]:g} → {below[1]}"


def _tool_lines(tool: Mapping[str, Any]) -> list[str]:
    parameters = msgspec.json.encode(tool["parameters"]).decode()
    return [
        *(f"{tool['name']}: {line}" for line in tool["description"].splitlines() or [""]),
        f"{tool['name']} takes {parameters}",
    ]


def _lines(before: list[str], after: list[str], longest: int, context: int) -> Iterator[Line]:
    groups = SequenceMatcher(None, before, after).get_grouped_opcodes(context)
    for number, group in enumerate(groups):
        if number and context:
            yield "gap", "…"
        for tag, start, end, new_start, new_end in group:
            old, new = before[start:end], after[new_start:new_end]
            # A line and its new version are cut at one place, where they begin to differ.
            cut = [where_they_differ(a, b, longest) for a, b in zip_longest(old, new, fillvalue="")]
            if tag == "equal":
                yield from (("same", where_they_differ(line, "", longest)[0]) for line in old)
            elif len(old) == len(new):  # each above its new version, for the page to mark the words
                for was, now in cut:
                    yield from (("removed", was), ("added", now))
            else:
                yield from (("removed", was) for was, _ in cut[: len(old)])
                yield from (("added", now) for _, now in cut[: len(new)])
