"""`ab plan`: size a live test, and record it before it starts."""

import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from noworse.commands.ab.history import plan_named, question_key, record
from noworse.commands.ab.ids import cells, find_id_column, read_ids
from noworse.commands.ab.options import AmountOptions, PlanOptions, RateOptions
from noworse.commands.ab.sizing import Assumption
from noworse.errors import InputError
from noworse.files.tables import read_table
from noworse.files.text import display
from noworse.ledger.events import LivePlan
from noworse.project.flags import from_flags
from noworse.project.ledger_folder import ledger_at
from noworse.records.live import Design
from noworse.records.wording import counted, quoted

_NAME = re.compile(r"\w[\w.-]{0,59}")


@dataclass(frozen=True, kw_only=True)
class Planned:
    format: int = 1
    name: str
    salt: str | None
    """None in a dry run."""
    is_new: bool
    design: Design
    available: int | None
    underpowered: bool
    power_at_size: float
    detectable: float | None
    repeats: list[str]
    ledger: str
    warnings: list[str]


@dataclass(frozen=True)
class _Audience:
    size: int | None
    id_column: str | None
    outcomes: int = 0


def plan(name: str, flags: Mapping[str, Any], people: Path | None, *, dry_run: bool) -> Planned:
    if not _NAME.fullmatch(name):
        raise InputError(
            f"{quoted(name)} cannot name a test. Use up to 60 letters, digits and dashes, as in "
            "cheap-emails."
        )
    options = _options(flags)
    audience = _audience(options, people)
    design = _design(options, audience)
    ledger = ledger_at(Path.cwd())
    earlier = None if dry_run else plan_named(ledger, name)
    if earlier and earlier.design != design:
        raise InputError(
            f"{earlier.name} was planned on {earlier.time[:10]} with other settings, and a plan "
            "cannot be changed. Give the new plan a new name. --dry-run sizes one without "
            "recording it."
        )
    repeats = [
        other.name
        for other in ledger.of(LivePlan)
        if other.name != name and question_key(other.design) == question_key(design)
    ]
    event = earlier or LivePlan(
        name=name, salt=secrets.token_hex(8), design=design, outcomes_seen=bool(audience.outcomes)
    )
    if not (earlier or dry_run):
        record(ledger, event)
    warnings = []
    if people and audience.outcomes and not earlier:
        warnings.append(
            f"{display(people)} already has {design.metric} in "
            f"{counted(audience.outcomes, 'row')}. A plan counts only if it comes before the "
            "outcomes. If these are from an earlier campaign, rename the column."
        )
    assumption = Assumption.of(design)
    return Planned(
        name=event.name,
        salt=None if dry_run else event.salt,
        is_new=not earlier,
        design=design,
        available=audience.size,
        underpowered=design.is_underpowered,
        power_at_size=assumption.power(design.effect, design.size),
        detectable=assumption.detectable(design.size, design.power, near=design.effect),
        repeats=repeats,
        ledger=display(ledger.folder),
        warnings=warnings,
    )


def _options(flags: Mapping[str, Any]) -> PlanOptions:
    if (flags["rate"] is None) == (flags["sd"] is None):
        raise InputError(
            "Give one of --rate and --sd: today's rate for a yes-or-no metric, as in --rate 4%, "
            "or the standard deviation of an amount, as in --sd 30."
        )
    return from_flags(AmountOptions if flags["rate"] is None else RateOptions, flags)


def _audience(options: PlanOptions, people: Path | None) -> _Audience:
    if people is None:
        return _Audience(options.available, options.id)
    if options.available:
        raise InputError("--list and --available both say how many there are. Leave one out.")
    table = read_table(people, expected=[options.id or "id", options.metric])
    column = find_id_column(table, options.id)
    if (size := len(read_ids(table, column))) < 4:
        raise InputError(f"{table.name} has only {counted(size, 'row')}. Give the whole list.")
    metric = table.find(options.metric)
    return _Audience(size, column, int((cells(table, metric) != "").sum()) if metric else 0)


def _design(options: PlanOptions, audience: _Audience) -> Design:
    assumption = Assumption(options.rate, options.sd, options.lower_is_better)
    if options.effect > assumption.room:
        raise InputError(
            f"--effect: a rate of {options.rate:g} cannot "
            f"{'fall' if options.lower_is_better else 'rise'} by {options.effect:g}. The effect is "
            "in points, not relative: from 4% to 5% is 0.01."
        )
    if (needed := assumption.size_needed(options.effect, options.power)) is None:
        raise InputError("--effect: no test could tell so small an effect. Give a larger one.")
    if options.size and audience.size and options.size > audience.size:
        raise InputError(
            f"--size: {options.size:,} is more than the {audience.size:,} available, so the test "
            "would never end. Lower it, or leave it out."
        )
    return Design(
        variable=options.variable,
        question=options.question,
        metric=options.metric,
        measure="amount" if options.rate is None else "rate",
        lower_is_better=options.lower_is_better,
        arms=options.arms,
        effect=options.effect,
        rate=options.rate,
        sd=options.sd,
        power=options.power,
        needed=needed,
        size=options.size or min(needed, audience.size or needed),
        id_column=audience.id_column,
    )
