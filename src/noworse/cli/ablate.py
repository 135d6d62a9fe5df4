"""`noworse ablate` and `noworse shrink`"""

from typing import Annotated, Any

from typer import Exit, Option

from noworse.cli.assumption_flags import with_assumption_flags
from noworse.cli.flags import (
    DEFAULT_SUITE,
    Against,
    Concurrency,
    Details,
    Json,
    MaxAge,
    MaxCost,
    Out,
    Ray,
    Spend,
    SuitePath,
    calls_option,
    with_gate_flags,
)
from noworse.cli.output import emit, width

_Blocks = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="Only this block or group; NAME/* for each in it. Repeatable."),
]
_Fresh = Annotated[bool, calls_option("--fresh", None, "Ask everything again.")]


@with_assumption_flags
@with_gate_flags
def ablate(
    suite: SuitePath = DEFAULT_SUITE,
    *,
    against: Against = None,
    block: _Blocks = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Count the calls, and make none.")] = False,
    fresh: _Fresh = False,
    max_age: MaxAge = None,
    spend: Spend = False,
    max_cost: MaxCost = None,
    concurrency: Concurrency = None,
    ray: Ray = None,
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
    from noworse.commands.cheaper.experiment import ExperimentOptions, open_experiment
    from noworse.reports.run_folder import claim_folder, write_ablation

    calls = {"max_age": max_age, "max_cost": max_cost, "concurrency": concurrency, "ray": ray}
    options = ExperimentOptions(
        blocks=block or (),
        against=against,
        fresh=fresh,
        spend=spend,
        settings=gate | calls,
        assumptions=assumptions,
    )
    with open_experiment(suite, options, ProgressDisplay()) as experiment:
        if dry_run:
            ahead = forecast(experiment, ProgressDisplay())
            emit(ahead, lambda: Text(ahead.words()), as_json=as_json)
            return
        if out:
            claim_folder(out)
        with (
            ProgressDisplay() as progress,
            run_ablation(experiment, progress) as (ablation, run),
            experiment.run_folder(out) as folder,
        ):
            write_ablation(run, folder, ablation)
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
    against: Against = None,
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
    fresh: _Fresh = False,
    max_age: MaxAge = None,
    spend: Spend = False,
    max_cost: MaxCost = None,
    concurrency: Concurrency = None,
    ray: Ray = None,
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
    from noworse.commands.cheaper.experiment import ExperimentOptions, open_experiment
    from noworse.commands.cheaper.shrink import Shrinker
    from noworse.commands.cheaper.shrink_screen import render_shrinking
    from noworse.reports.run_folder import claim_folder, write_run

    calls = {"max_age": max_age, "max_cost": max_cost, "concurrency": concurrency, "ray": ray}
    options = ExperimentOptions(
        blocks=block or (),
        against=against,
        fresh=fresh,
        spend=spend,
        settings=gate | calls,
        assumptions=assumptions,
    )
    flags = {"search_share": search_share, "enough": enough, "seed": seed, "keep": keep}
    with open_experiment(suite, options, ProgressDisplay()) as experiment:
        if out:
            claim_folder(out)
        with (
            ProgressDisplay() as progress,
            Shrinker(experiment, flags, progress).run() as (result, run),
        ):
            folder = None
            if run:
                with experiment.run_folder(out) as folder:
                    write_run(run, folder, result)
            emit(
                result,
                lambda: render_shrinking(
                    result, run, width=width(), folder=folder, details=details
                ),
                as_json=as_json,
            )
    raise Exit(result.exit_code)
