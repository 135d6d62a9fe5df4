"""What a candidate changes, and whether the change can reach its model."""

from collections.abc import Iterator, Sequence

from noworse.errors import InputError
from noworse.records.arms import LOCAL, Arm
from noworse.records.tools import Tool
from noworse.records.wording import listed, quoted
from noworse.targets.protocol import Target

_CONTENT = (
    "prompt",
    "input",
    "options",
    "examples",
    "structured",
    "conversation",
    "questions",
    "attach",
)
_ADDRESS = ("base_url", "headers", "depends_on")
_IN_WORDS = {
    "options.order": "the order of `options`",
    "tools.order": "the order of `tools`",
    "parameters": "a tool's parameters",
}
_HOW_TO_REACH = {
    LOCAL: "Use a chat model, or change only the descriptions and the examples.",
    "python": "Give the function a parameter of that name; or, if it reads the file by itself, "
    "list that in `depends_on`.",
}


def differences(baseline: Arm, arm: Arm) -> list[str]:
    """The keys in which two models' arms differ. Another model comes with its own address."""
    if not (arm.model and baseline.model):
        return []
    keys = ("model", *_CONTENT) if arm.model != baseline.model else (*_CONTENT, *_ADDRESS)
    changed = [key for key in keys if getattr(arm, key) != getattr(baseline, key)]
    orders = [[list(labels) for labels in one.options.values()] for one in (baseline, arm)]
    if "options" not in changed and orders[0] != orders[1]:
        changed.append("options.order")
    changed += _tool_differences(baseline.tools, arm.tools)
    names = sorted({*arm.params, *baseline.params})
    return changed + [f"params.{n}" for n in names if arm.params.get(n) != baseline.params.get(n)]


def _tool_differences(before: Sequence[Tool], after: Sequence[Tool]) -> Iterator[str]:
    old, new = ({tool.name: tool for tool in tools} for tools in (before, after))
    if old.keys() != new.keys() or any(
        old[name].description != new[name].description for name in old
    ):
        yield "tools"
    elif list(old) != list(new):
        yield "tools.order"
    if any(old[name].parameters != new[name].parameters for name in old.keys() & new.keys()):
        yield "parameters"


def refuse_unreadable_edit(baseline: Arm, arm: Arm, before: Target, after: Target) -> None:
    """A verdict on an edit that never reached the model would pass for a test of it."""
    # Other code may read the edit by itself.
    is_other_code = after.identity != before.identity or (
        arm.place != baseline.place and (after.opaque or bool(after.reads and after.reads.doubts()))
    )
    if arm.model != baseline.model or (is_other_code and arm.provider != LOCAL):
        return
    edits = [
        _IN_WORDS.get(key, f"`{key}`")
        for key in differences(baseline, arm)
        if {key, key.partition(".")[0]} & (before.ignores | after.ignores)
    ]
    if edits:
        raise InputError(
            f"Arm {quoted(arm.name)} changes {listed(edits)}, which "
            f"`{LOCAL if arm.provider == LOCAL else after.label}` cannot read, so its verdict "
            "would say nothing about that change. "
            f"{_HOW_TO_REACH.get(arm.provider or '', 'Take it out.')}"
        )
