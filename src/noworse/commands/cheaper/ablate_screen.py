"""The screen of `ablate`."""

from collections.abc import Sequence
from pathlib import Path

from rich.text import Text

from noworse.commands.cheaper.ablate import Ablation
from noworse.commands.cheaper.block_effects import BlockEffect, SliceEffect
from noworse.files.text import display
from noworse.records.wording import counted, listed, shortened
from noworse.reports.numbers import ABSENT, dollars, per_thousand, points, tokens
from noworse.reports.screen import Screen

_MOST_IDLE = 15


def render_ablation(ablation: Ablation, *, width: int, folder: Path, details: bool) -> Text:
    screen, blocks = Screen(width), ablation.blocks
    telling = sorted(
        (b for b in blocks if b.protects or b.taxes),
        key=lambda b: (not b.protects, b.fixed - b.broke),
    )
    idle = sorted((b for b in blocks if not (b.protects or b.taxes)), key=lambda b: -b.tokens)
    protecting = sum(bool(block.protects) for block in blocks)
    headline = (
        f"{protecting} of {counted(len(blocks), 'block')} of {ablation.baseline} "
        f"{'protects' if protecting == 1 else 'protect'} a slice"
    )
    screen.banner("incomplete" if ablation.exit_code else "ablation", headline)
    screen.warnings(ablation.warnings)
    shown = [*telling, *(idle if details else idle[:_MOST_IDLE])]
    is_priced = any(block.per_request for block in blocks)
    screen.gap()
    screen.columns(
        "without the block",
        [block.name for block in shown],
        {
            "tokens": [tokens(block.tokens, block.is_estimate) for block in shown],
            "saves per 1k": [
                per_thousand(b.per_request) if is_priced and b.per_year is None else ABSENT
                for b in shown
            ],
            "saves a year": [dollars(block.per_year) if is_priced else ABSENT for block in shown],
            "broke": [f"{block.broke:,}" for block in shown],
            "fixed": [f"{block.fixed:,}" for block in shown],
            "missing": [f"{block.missing:,}" if block.missing else ABSENT for block in shown],
            "protects": [_first(block.protects) for block in shown],
            "taxes": [_first(block.taxes) for block in shown],
        },
    )
    if rest := len(blocks) - len(shown):
        screen.paragraph(f"{counted(rest, 'smaller block')} moved no slice: see --details.")
    several = (
        len({effect.metric for block in blocks for effect in (*block.protects, *block.taxes)}) > 1
    )
    for block in telling:
        _explain(screen, block, several=several)
    screen.notes(
        [
            "Changes are in points, without the block. ? marks a large change that may be chance.",
            "This explores, and gives no verdict: blocks that stand in for each other look useless "
            "one at a time. `noworse shrink` finds a set that can go, and confirms it.",
            *(ablation.assumptions if details else ()),
        ]
    )
    if any(block.broke for block in blocks):
        screen.gap()
        screen.paragraph(
            f"The cases that break without each block: {display(folder / 'regressions.csv')}",
            "bold",
        )
    return screen.text()


def _first(effects: Sequence[SliceEffect]) -> str:
    if not effects:
        return ABSENT
    name = shortened(effects[0].slice_name.rpartition("=")[2], 18) + "?" * (not effects[0].clear)
    return f"{name} +{len(effects) - 1}" if len(effects) > 1 else name


def _explain(screen: Screen, block: BlockEffect, *, several: bool) -> None:
    def words(effects: Sequence[SliceEffect]) -> str:
        return listed(
            (
                f"{f'{e.metric}: ' * several}{e.slice_name} "
                f"({points(e.change)}{'?' * (not e.clear)})"
                for e in effects
            ),
            4,
        )

    screen.gap()
    screen.paragraph(block.name, "bold")
    screen.line(f'    "{shortened(block.text, screen.width - 6)}"', "dim")
    if block.protects:
        screen.paragraph(f"Protects {words(block.protects)}.", lead="    ")
    if block.taxes:
        screen.paragraph(f"Taxes {words(block.taxes)}.", lead="    ")
    if block.broken:
        screen.paragraph(
            f"Breaks without it: {listed((shortened(i, 24) for i in block.broken), 4)}.",
            lead="    ",
        )
