"""The screens of `blocks` and `cost`."""

from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from noworse.commands.cheaper.cost import BlockCost, Costs
from noworse.records.wording import counted, shortened
from noworse.reports.numbers import ABSENT, dollars, per_thousand, tokens, whole
from noworse.reports.screen import Screen
from noworse.studies.block_costs import amount_words

_MOST_BLOCKS = 25


def render_blocks(costs: Costs, *, width: int) -> Text:
    screen = Screen(width)
    arm = next(arm for arm in costs.arms if arm.name == costs.blocks_of)
    size = (
        f", in a request of {tokens(arm.input_tokens, arm.is_estimate)} tokens"
        if costs.blocks
        else ""
    )
    screen.banner("blocks", f"{arm.name} has {counted(len(costs.blocks), 'block')}{size}")
    if not costs.blocks:
        screen.notes(
            ["Blocks are found in an arm's `prompt`, `options`, `examples`, `tools` and `input`."]
        )
        return screen.text()
    widest = max(cell_len(block.name) for block in costs.blocks)
    room = max(screen.width - widest - 12, 20)
    screen.gap()
    screen.line(f"  {set_cell_size('block', widest)}  tokens", "dim")
    for block in costs.blocks:
        excerpt = Text(shortened(block.text, room))
        excerpt.truncate(room, overflow="ellipsis")
        count = tokens(block.tokens, block.is_estimate)
        screen.line(
            f"  {set_cell_size(block.name, widest)}  {count:>6}  {excerpt.plain}",
            "" if block.read else "dim",
        )
    unread = sorted({block.kind for block in costs.blocks if not block.read})
    screen.notes(
        [
            *(f"This arm's model does not read the {kind}." for kind in unread),
            f"Tokens are from {arm.counted_by} (--tokenizer NAME, or provider).",
            f"A candidate can leave one out, as in `drop: [{costs.blocks[-1].name}]`, or `replace` "
            "it. A name's first steps take a whole group.",
        ]
    )
    return screen.text()


def render_costs(costs: Costs, *, width: int, details: bool) -> Text:
    screen, arms = Screen(width), costs.arms
    baseline = arms[0]
    if baseline.per_request is None:
        screen.banner("cost", f"The price of {baseline.name} is unknown")
    else:
        screen.banner(
            "cost",
            f"{baseline.name} is billed {amount_words(baseline.per_request, baseline.per_year)}",
        )
    screen.warnings(costs.warnings)
    screen.gap()
    screen.columns(
        "arm",
        [arm.name for arm in arms],
        {
            "tokens in": [tokens(arm.input_tokens, arm.is_estimate) for arm in arms],
            "cached": [whole(arm.cached_tokens or None) for arm in arms],
            "out": [whole(arm.output_tokens) for arm in arms],
            "cost per 1k": [
                "unknown" if arm.per_request is None else per_thousand(arm.per_request)
                for arm in arms
            ],
            "a year": [dollars(arm.per_year) for arm in arms],
            "saves a year": [
                ABSENT
                if arm is baseline or arm.per_year is None or baseline.per_year is None
                else dollars(baseline.per_year - arm.per_year)
                for arm in arms
            ],
        },
    )
    _blocks_table(screen, costs.blocks_of, costs.blocks, details=details)
    screen.gap()
    screen.paragraph("Assumptions", "bold")
    for assumption in costs.assumptions:
        screen.paragraph(assumption, "dim", lead="  - ")
    screen.notes(["A block's cost is what the bill falls by without it. ~ marks an estimate."])
    return screen.text()


def _blocks_table(screen: Screen, arm: str, blocks: Sequence[BlockCost], *, details: bool) -> None:
    ranked = sorted(blocks, key=lambda block: (-abs(block.per_request or 0), -block.tokens))
    shown = ranked if details else ranked[:_MOST_BLOCKS]
    if not shown:
        return
    screen.gap()
    screen.columns(
        f"block of {arm}",
        [block.name for block in shown],
        {
            "tokens": [tokens(block.tokens, block.is_estimate) for block in shown],
            "cached": ["yes" if block.cached else ABSENT for block in shown],
            "cost per 1k": [per_thousand(block.per_request) for block in shown],
            "a year": [dollars(block.per_year) for block in shown],
        },
    )
    if rest := len(ranked) - len(shown):
        screen.paragraph(f"{counted(rest, 'smaller block')}: see --details.")
