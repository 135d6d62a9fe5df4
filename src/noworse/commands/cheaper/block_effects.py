"""What happens to each slice without each block. It explores, and gives no verdict."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from noworse.gate.status import SUSPECT_NET_BROKEN
from noworse.records.results import Candidate, Check
from noworse.records.runs import Run
from noworse.studies.block_costs import Saving


@dataclass(frozen=True, kw_only=True)
class SliceEffect:
    metric: str
    slice_name: str
    n: int
    change: float
    """Without the block."""
    clear: bool
    """It passes the gate's corrected test, and is not merely large."""


@dataclass(frozen=True, kw_only=True)
class BlockEffect:
    name: str
    text: str
    tokens: int
    is_estimate: bool
    per_request: float | None
    per_year: float | None
    missing: int
    broke: int
    fixed: int
    protects: tuple[SliceEffect, ...]
    taxes: tuple[SliceEffect, ...]
    broken: tuple[str, ...]
    """The ids of the cases that break without it."""


def effect_of(run: Run, candidate: Candidate, text: str, saving: Saving) -> BlockEffect:
    pairs = run.pairs[candidate.name].values()
    broke = np.logical_or.reduce([pair.broke for pair in pairs])
    fixed = np.logical_or.reduce([pair.fixed for pair in pairs])
    return BlockEffect(
        name=candidate.name,
        text=text,
        tokens=saving.tokens,
        is_estimate=saving.is_estimate,
        per_request=saving.per_request,
        per_year=saving.per_year,
        missing=candidate.missing,
        broke=int(broke.sum()),
        fixed=int(fixed.sum()),
        protects=_ranked(_effects(candidate, -1)),
        taxes=_ranked(_effects(candidate, 1)),
        broken=tuple(run.cases.ids.filter(broke)),
    )


def _effects(candidate: Candidate, direction: int) -> Iterator[SliceEffect]:
    for check in candidate.checks:
        is_clear = check.improved if direction > 0 else check.status == "worse"
        if check.change is not None and (is_clear or _is_large(check, direction)):
            yield SliceEffect(
                metric=check.metric,
                slice_name=check.slice_name,
                n=check.n,
                change=check.change,
                clear=is_clear,
            )


def _is_large(check: Check, direction: int) -> bool:
    """As `suspect`, in either direction."""
    net = direction * (check.fixed - check.broke)
    return net >= SUSPECT_NET_BROKEN and round(net / check.n, 9) >= check.margin


def _ranked(effects: Iterator[SliceEffect]) -> tuple[SliceEffect, ...]:
    return tuple(sorted(effects, key=lambda effect: (not effect.clear, -abs(effect.change))))
