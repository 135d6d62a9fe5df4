"""`noworse why`"""

from functools import partial
from typing import Annotated

from typer import Exit, Option

from noworse.cli.flags import (
    DEFAULT_SUITE,
    Against,
    Concurrency,
    Json,
    MaxCost,
    Spend,
    SuiteOrRun,
)
from noworse.cli.output import draw


def why(
    source: SuiteOrRun = DEFAULT_SUITE,
    *,
    arm: Annotated[
        str | None, Option(metavar="NAME", help="The candidate; by default the worst.")
    ] = None,
    slice_name: Annotated[
        str | None,
        Option("--slice", metavar="NAME", help="The slice or found group; by default the worst."),
    ] = None,
    metric: Annotated[
        str | None, Option(metavar="NAME", help="The metric; by default the worst.")
    ] = None,
    against: Against = None,
    spend: Spend = False,
    max_cost: MaxCost = None,
    concurrency: Concurrency = None,
    as_json: Json = False,
) -> None:
    """Find the edit that harmed a group in the last check, and write a patch that undoes it.

    It never exits 0, since the candidate is not yet repaired.

    Example: noworse why evals/triage --slice label=chargeback
    """
    from noworse.cli.progress import ProgressDisplay
    from noworse.commands.why.harm import WhyOptions, open_harm
    from noworse.commands.why.screen import paint
    from noworse.commands.why.steps import explain
    from noworse.project.finding_runs import find_run

    options = WhyOptions(
        arm=arm,
        slice=slice_name,
        metric=metric,
        against=against,
        settings={"max_cost": max_cost, "concurrency": concurrency},
    )
    with open_harm(find_run(source), options) as harm, ProgressDisplay() as progress:
        result, _ = explain(harm, progress, spend=spend)
    draw(result, partial(paint, others=harm.others), as_json=as_json)
    raise Exit(result.exit_code)
