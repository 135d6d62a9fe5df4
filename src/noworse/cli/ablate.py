"""`noworse ablate` and `noworse shrink`"""

from typing import Annotated, Any

from typer import Exit, Option

from noworse.cli.assumption_flags import with_assumption_flags
from noworse.cli.flags import (
    DEFAULT_SUITE,
    Concurrency,
    Details,
    Json,
    MaxCost,
    Out,
    Spend,
    SuitePath,
    with_gate_flags,
)
from noworse.cli.output import emit, width

_Blocks = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="Only this block or group; NAME/* for each in it. Repeatable."),
]


@with_assumption_flags
@with_gate_flags
def ablate(
    suite: SuitePath = DEFAULT_SUITE,
    *,
    block: _Blocks = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Count the calls, and make none.")] = False,
    spend: Spend = False,
    max_cost: MaxCost = None,
    concurrency: Concurrency = None,
    out: Out = None,
    as_json: Json = False,
    details: Details = False,
    gate: dict[str, Any],
    assumptions: dict[str, Any],
) -> None:
    """Leave out each block of the baseline in turn, and show which slices it protects.

    Example: noworse ablate evals/triage --block 'examples/*'
    """
    from rich.text import Text

    from noworse.cli.progress import ProgressDisplay
    from noworse.commands.cheaper.ablate import forecast, run_ablation
    from noworse.commands.cheaper.ablate_screen import render_ablation
    from noworse.commands.cheaper.experiment import Experiment, ExperimentOptions
    from noworse.reports.run_folder import claim_folder, write_ablation

    settings = gate | {"max_cost": max_cost, "concurrency": concurrency}
    experiment = Experiment(
        suite,
        ExperimentOptions(
            blocks=block or (), spend=spend, settings=settings, assumptions=assumptions
        ),
    )
    if dry_run:
        ahead = forecast(experiment, ProgressDisplay())
        emit(ahead, lambda: Text(ahead.words()), as_json=as_json)
        return
    if out:
        claim_folder(out)
    with ProgressDisplay() as progress, run_ablation(experiment, progress) as (ablation, run):
        write_ablation(run, folder := out or experiment.workspace.state.new_run_folder(), ablation)
        emit(
            ablation,
            lambda: render_ablation(ablation, width=width(), folder=folder, details=details),
            as_json=as_json,
        )
    raise Exit(ablation.exit_code)


@with_assumption_flags
@with_gate_flags
def shrink(
    suite: SuitePath = DEFAULT_SUITE,
    *,
    block: _Blocks = None,
    keep: Annotated[
        list[str] | None, Option(metavar="NAME", help="Never drop this block or group. Repeatable.")
    ] = None,
    search_share: Annotated[
        str | None, Option(metavar="RATE", help="The part of the cases to search on (0.4).")
    ] = None,
    enough: Annotated[
        str | None,
        Option(metavar="RATE", help="End the search once this share of the blocks' tokens can go."),
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Seeds the split of the cases.")] = 0,
    spend: Spend = False,
    max_cost: MaxCost = None,
    concurrency: Concurrency = None,
    out: Out = None,
    as_json: Json = False,
    details: Details = False,
    gate: dict[str, Any],
    assumptions: dict[str, Any],
) -> None:
    """Find the cheapest version of the baseline, and confirm on unseen cases that it is no worse.

    Example: noworse shrink evals/triage --max-cost 5
    """
    from noworse.cli.progress import ProgressDisplay
    from noworse.commands.cheaper.experiment import Experiment, ExperimentOptions
    from noworse.commands.cheaper.shrink import Shrinker
    from noworse.commands.cheaper.shrink_screen import render_shrinking
    from noworse.reports.run_folder import claim_folder, write_run

    settings = gate | {"max_cost": max_cost, "concurrency": concurrency}
    experiment = Experiment(
        suite,
        ExperimentOptions(
            blocks=block or (), spend=spend, settings=settings, assumptions=assumptions
        ),
    )
    if out:
        claim_folder(out)
    flags = {"search_share": search_share, "enough": enough, "seed": seed, "keep": keep}
    with (
        ProgressDisplay() as progress,
        Shrinker(experiment, flags, progress).run() as (result, run),
    ):
        folder = None
        if run:
            write_run(run, folder := out or experiment.workspace.state.new_run_folder(), result)
        emit(
            result,
            lambda: render_shrinking(result, run, width=width(), folder=folder, details=details),
            as_json=as_json,
        )
    raise Exit(result.exit_code)
