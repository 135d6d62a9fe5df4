"""`noworse blocks` and `noworse cost`"""

from typing import Annotated, Any

from typer import Option

from noworse.cli.assumption_flags import Tokenizer, with_assumption_flags
from noworse.cli.flags import DEFAULT_SUITE, Details, Json, SuitePath
from noworse.cli.output import emit, width

_Arm = Annotated[
    str | None, Option(metavar="NAME", help="Whose blocks; by default the baseline's.")
]


def blocks(
    suite: SuitePath = DEFAULT_SUITE,
    *,
    arm: _Arm = None,
    tokenizer: Tokenizer = None,
    as_json: Json = False,
) -> None:
    """List the blocks of a prompt, its options and its examples, with their tokens.

    Example: noworse blocks evals/triage
    """
    from noworse.cli.progress import ProgressDisplay
    from noworse.commands.cheaper.cost import report_costs
    from noworse.commands.cheaper.cost_screen import render_blocks

    costs = report_costs(suite, arm=arm, flags={"tokenizer": tokenizer}, watcher=ProgressDisplay())
    listing = {"format": costs.format, "arm": costs.blocks_of, "blocks": costs.blocks}
    emit(listing, lambda: render_blocks(costs, width=width()), as_json=as_json)


@with_assumption_flags
def cost(
    suite: SuitePath = DEFAULT_SUITE,
    *,
    arm: _Arm = None,
    as_json: Json = False,
    details: Details = False,
    assumptions: dict[str, Any],
) -> None:
    """Show what each arm and block is billed in production, with prefix caching.

    Example: noworse cost evals/triage --requests-per-day 40000
    """
    from noworse.cli.progress import ProgressDisplay
    from noworse.commands.cheaper.cost import report_costs
    from noworse.commands.cheaper.cost_screen import render_costs

    costs = report_costs(suite, arm=arm, flags=assumptions, watcher=ProgressDisplay())
    emit(costs, lambda: render_costs(costs, width=width(), details=details), as_json=as_json)
