"""What the screen of a run adds when its arms call tools."""

from typing import get_args

from noworse.records.answers import ToolMistake
from noworse.records.results import Findings
from noworse.reports.numbers import ABSENT, whole
from noworse.reports.screen import Screen

_MOST_TOOLS = 15


def mistakes_table(screen: Screen, findings: Findings) -> None:
    mistakes = get_args(ToolMistake)
    rows = {
        arm.name: own.kinds
        for arm in findings.arms
        for own in arm.metrics
        if own.kinds.keys() & mistakes
    }
    if not rows:
        return
    shown = [
        kind
        for kind in mistakes
        if kind != "wrong_arguments" or any(kind in row for row in rows.values())
    ]
    names = [arm.name for arm in findings.arms if arm.usage.answers]
    screen.gap()
    screen.columns(
        "mistakes",
        names,
        {
            kind.replace("_", " "): [whole(rows.get(name, {}).get(kind, 0)) for name in names]
            for kind in shown
        },
    )


def tokens_table(screen: Screen, findings: Findings) -> None:
    """The breakdown of each tool list that is over its budget, beside the baseline's."""
    over = [arm for arm in findings.arms if any(s.name == "tool_tokens" for s in arm.shortfalls)]
    lists = {arm.name: arm.tool_tokens for arm in (findings.arms[0], *over) if arm.tool_tokens}
    if not over:
        return
    sizes = {
        tool: max(own.get(tool, 0) for own in lists.values())
        for own in lists.values()
        for tool in own
    }
    changed = {tool for tool in sizes if len({own.get(tool) for own in lists.values()}) > 1}
    ranked = sorted(sizes, key=lambda tool: (tool not in changed, -sizes[tool]))
    shown, rest = ranked[:_MOST_TOOLS], ranked[_MOST_TOOLS:]
    groups = (
        {tool: [tool] for tool in shown}
        | ({f"{len(rest):,} more": rest} if rest else {})
        | {"all tools": ranked}
    )
    screen.gap()
    screen.columns(
        "tokens",
        list(groups),
        {
            arm: [
                whole(total) if (total := sum(own.get(tool, 0) for tool in group)) else ABSENT
                for group in groups.values()
            ]
            for arm, own in lists.items()
        },
    )
