"""`ab analyze`: progress until the planned size, and then one result, which stands."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from noworse.commands.ab.analysis import Obstacle, Progress, estimate, obstacle_to, progress_of
from noworse.commands.ab.history import record, require_plan, standing_result
from noworse.commands.ab.ids import ARM_COLUMNS, find_id_column
from noworse.commands.ab.options import AnalyzeOptions
from noworse.commands.ab.outcomes import Outcomes, find_arm_column, read_outcomes
from noworse.errors import InputError
from noworse.files.tables import read_table
from noworse.files.text import display
from noworse.ledger.events import LivePlan, LiveResult
from noworse.ledger.store import Ledger, UnwritableError
from noworse.project.flags import from_flags
from noworse.project.ledger_folder import ledger_at
from noworse.records.live import Conclusion, Design, Estimate

_EXIT_CODES: dict[Conclusion | Obstacle, int] = {
    "winner": 0,
    "tie": 0,
    "inconclusive": 3,
    "hint": 3,
    "running": 3,
    "incomplete": 4,
    "imbalanced": 4,
}


@dataclass(frozen=True, kw_only=True)
class Analysis:
    format: int = 1
    name: str
    verdict: Conclusion | Obstacle
    exit_code: int
    winner: str | None
    design: Design
    progress: Progress
    """Of today's file, which need not be the one behind the estimate."""
    estimate: Estimate | None
    recorded: str | None
    is_new: bool
    redo_reason: str | None
    ledger: str
    warnings: tuple[str, ...] = ()


def analyze(name: str, path: Path, flags: Mapping[str, Any]) -> Analysis:
    options = from_flags(AnalyzeOptions, flags)
    ledger = ledger_at(Path.cwd())
    plan = require_plan(ledger, name)
    wanted = options.id or plan.design.id_column
    table = read_table(path, expected=[wanted or "id", plan.design.metric, *ARM_COLUMNS])
    id_column = find_id_column(table, wanted)
    arm_column = find_arm_column(table, options.arm_column)
    outcomes = read_outcomes(
        table,
        plan.design,
        plan.salt,
        id_column=id_column,
        arm_column=arm_column,
        decimal=options.decimal,
    )
    analysis, warnings = analyze_outcomes(ledger, plan, outcomes, options), []
    if arm_column is None:
        warnings.append(
            f"{table.name} does not say which arm each row got, so the arms come from the hash of "
            f"{id_column}, unchecked. Add a column arm, or name it with --arm-column."
        )
    if analysis.is_new and os.environ.get("CI"):
        warnings.append(
            "This job must commit the ledger. If the result is thrown away, each run is a new "
            "look, and false winners exceed 5%."
        )
    return replace(analysis, warnings=tuple(warnings))


def analyze_outcomes(
    ledger: Ledger, plan: LivePlan, outcomes: Outcomes, options: AnalyzeOptions
) -> Analysis:
    progress = progress_of(outcomes, options.blank)
    standing = standing_result(ledger.events, plan)
    if options.redo and not standing:
        raise InputError(f"{plan.name} has no result to redo. Leave out --redo.")
    result = None if options.redo else standing
    verdict: Conclusion | Obstacle
    if result:
        verdict = result.estimate.verdict
    elif obstacle := obstacle_to(
        plan.design, progress, options.blank, stop=options.stop or bool(options.redo)
    ):
        verdict = obstacle
    else:
        result = _conclude(ledger, plan, outcomes, options)
        verdict = result.estimate.verdict
    return Analysis(
        name=plan.name,
        verdict=verdict,
        exit_code=_EXIT_CODES[verdict],
        winner=result.estimate.winner if result else None,
        design=plan.design,
        progress=progress,
        estimate=result.estimate if result else None,
        recorded=result.time if result else None,
        is_new=result is not None and result is not standing,
        redo_reason=result.redo_reason if result else None,
        ledger=display(ledger.folder),
    )


def _conclude(
    ledger: Ledger, plan: LivePlan, outcomes: Outcomes, options: AnalyzeOptions
) -> LiveResult:
    found = estimate(
        plan.design, outcomes, options.blank, stop=options.stop, is_redone=bool(options.redo)
    )
    try:
        return record(
            ledger,
            LiveResult(name=plan.name, plan=plan.id, estimate=found, redo_reason=options.redo),
        )
    except UnwritableError as error:
        raise InputError(
            f"{plan.name} is ready, but {error}. A result is shown only once it is recorded, since "
            "looking again each day finds false winners. Run this where the ledger can be written."
        ) from None
