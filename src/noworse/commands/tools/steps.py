"""`tools`: what a tool list costs, which tools contest requests, and what each sentence does."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from noworse.commands.tools.confusions import read_confusions
from noworse.commands.tools.contests import Contest, contests
from noworse.commands.tools.tool_lists import ToolLists
from noworse.errors import InputError
from noworse.files.text import display
from noworse.project.flags import from_flags, gate_from
from noworse.project.pricing import Assumptions, Pricing
from noworse.records.arms import Arm
from noworse.records.labels import NONE
from noworse.records.progress import Watcher
from noworse.records.results import EXIT_CODES
from noworse.records.settings import Gate
from noworse.running.cache import Cache
from noworse.studies.billing import Tariff
from noworse.studies.clauses import Clause, Removal, audit, dangling, removals
from noworse.studies.neighbours import Neighbourhood, Pair
from noworse.studies.tokens import Shape
from noworse.targets.encoder import load_encoder
from noworse.targets.tokenizers import PROVIDER, text_counter, tool_tokens


@dataclass(frozen=True, kw_only=True)
class ToolFigures:
    name: str
    tokens: int
    per_request: float | None
    per_year: float | None
    nearest: Mapping[str, float]
    confused_with: Mapping[str, int]


@dataclass(frozen=True, kw_only=True)
class Change:
    arm: str
    tokens: int
    tools_added: tuple[str, ...]
    tools_removed: tuple[str, ...]
    removed: tuple[Removal, ...]
    dangling: tuple[Clause, ...]


@dataclass(frozen=True, kw_only=True)
class ToolReport:
    format: int = 1
    exit_code: int
    arm: str
    tokens: int
    is_estimate: bool
    budget: int | None
    per_request: float | None
    per_year: float | None
    tools: tuple[ToolFigures, ...]
    confusions_from: str | None
    pairs: tuple[Contest, ...]
    baseline: str
    baseline_tokens: int
    changes: tuple[Change, ...]
    clauses: tuple[Clause, ...]
    warnings: tuple[str, ...]
    assumptions: tuple[str, ...]


def report_tools(
    lists: ToolLists,
    *,
    budget: str | None,
    earlier_run: Path | None,
    flags: Mapping[str, Any],
    watcher: Watcher,
) -> ToolReport:
    assumptions, arm = from_flags(Assumptions, flags), lists.shown
    gate = lists.workspace.layout.gate if lists.workspace else Gate()
    caps = gate.caps
    if budget:  # a bare number, or as `check` spells it
        caps = gate_from({"budget": {"tool_tokens": budget.removeprefix("tool_tokens=")}}).caps
    cap = int(caps["tool_tokens"]) if "tool_tokens" in caps else None
    tokenizer = assumptions.tokenizer or arm.tokenizer
    count = text_counter(tokenizer, arm.place.home, watcher)
    tokens = tool_tokens(arm.tools, count)
    total, is_estimate = sum(tokens.values()), tokenizer in (None, PROVIDER)
    a_token, tariff, words = _price_of_a_token(lists, assumptions, total, watcher)
    confusions, source = _confusions(lists, earlier_run)
    warnings, near = [], None
    try:
        near = Neighbourhood(arm.tools, load_encoder(watcher))
    except InputError as error:
        warnings.append(f"Neighbours are left out. {error}")
    changes = tuple(
        _change(lists.baseline, one, sum(tool_tokens(one.tools, count).values()))
        for one in lists.changed
        if one.tools != lists.baseline.tools
    )
    judged = [change.tokens for change in changes] if arm is lists.baseline else []
    counted_by = "a rough estimate" if is_estimate else f"the tokenizer {tokenizer}"
    return ToolReport(
        exit_code=EXIT_CODES["block"] if cap and max(judged or [total]) > cap else 0,
        arm=arm.name,
        tokens=total,
        is_estimate=is_estimate,
        budget=cap,
        per_request=a_token and a_token * total,
        per_year=tariff.a_year(a_token and a_token * total),
        tools=tuple(
            ToolFigures(
                name=name,
                tokens=size,
                per_request=a_token and a_token * size,
                per_year=tariff.a_year(a_token and a_token * size),
                nearest=near.nearest(name) if near else {},
                confused_with={
                    pair[pair[0] == name]: times
                    for pair, times in (confusions or Counter()).most_common()
                    if name in pair
                },
            )
            for name, size in tokens.items()
        ),
        confusions_from=source,
        pairs=tuple(contests(lists, gate, near, confusions)),
        baseline=lists.baseline.name,
        baseline_tokens=sum(tool_tokens(lists.baseline.tools, count).values()),
        changes=changes,
        clauses=tuple(audit(arm.tools)),
        warnings=tuple(warnings),
        assumptions=(
            f"Tokens are of each definition as compact JSON, from {counted_by} (--tokenizer NAME).",
            *words,
        ),
    )


def _change(baseline: Arm, arm: Arm, tokens: int) -> Change:
    before, after = ({tool.name for tool in one.tools} for one in (baseline, arm))
    return Change(
        arm=arm.name,
        tokens=tokens,
        tools_added=tuple(sorted(after - before)),
        tools_removed=tuple(sorted(before - after)),
        removed=tuple(removals(baseline.tools, arm.tools)),
        dangling=tuple(dangling(baseline.tools, arm.tools)),
    )


def _price_of_a_token(
    lists: ToolLists, assumptions: Assumptions, total: int, watcher: Watcher
) -> tuple[float | None, Tariff, list[str]]:
    """Tools come first in a request, so they are billed as its shared prefix is."""
    arm, workspace = lists.shown, lists.workspace
    with Cache.open(None) as cache:
        pricing = Pricing(workspace, cache, assumptions, watcher)
        arm = replace(pricing.assumed(arm), place=replace(arm.place, side=None))
        shape = Shape(fixed=total, varying=0, output=0, counted_by="", is_estimate=True)
        if workspace:
            shape = pricing.meter.shape(arm, asks_provider=False, like=shape)
    tariff = pricing.tariff(arm)
    whole, bare = tariff.a_request(shape), tariff.a_request(replace(shape, fixed=0))
    a_token = None if whole is None or bare is None else (whole - bare) / shape.fixed
    return a_token, tariff, [pricing.traffic_words(), *tariff.assumptions(shape)]


def _confusions(lists: ToolLists, run: Path | None) -> tuple[Counter[Pair] | None, str | None]:
    names = {NONE, *(tool.name for tool in lists.shown.tools)}
    if run:
        return read_confusions(run, lists.shown.name, names), display(run)
    runs = lists.workspace.state.runs() if lists.workspace else []
    for folder in reversed(runs):
        with suppress(InputError):  # a run that was cut off
            if (found := read_confusions(folder, lists.shown.name, names)) is not None:
                return found, display(folder)
    return None, None
