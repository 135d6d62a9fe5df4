"""`noworse blocks` and `noworse cost`"""

from typing import Annotated, Any

from typer import Option

from noworse.cli.flags import DEFAULT_SUITE, Details, Json, SuitePath, flag_group
from noworse.cli.output import emit, width


def _assumption(name: str, metavar: str, about: str) -> Any:
    return Annotated[
        str | None, Option(name, metavar=metavar, help=about, rich_help_panel="Assumptions")
    ]


Tokenizer = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="A model hub name, a tokenizer.json, or provider.",
        rich_help_panel="Assumptions",
    ),
]
_ASSUMPTIONS = {
    "requests_per_day": _assumption("--requests-per-day", "N", "Production's traffic."),
    "model": _assumption("--model", "PROVIDER:NAME", "Take this model's prices and cache rules."),
    "price": Annotated[
        list[str] | None,
        Option(
            "--price",
            metavar="NAME=DOLLARS",
            help="A million input, output, cache_read or cache_write tokens. Repeatable.",
            rich_help_panel="Assumptions",
        ),
    ],
    "tokenizer": Tokenizer,
    "cache_minimum": _assumption(
        "--cache-minimum", "TOKENS", "The shortest prefix that is cached."
    ),
    "cache_lifetime": _assumption(
        "--cache-lifetime", "TIME", "How long it lasts unused, such as 5m."
    ),
    "hit_rate": _assumption("--hit-rate", "RATE", "Requests that find it cached; 0 for no cache."),
    "variable_from": _assumption(
        "--variable-from", "BLOCK", "The prompt's first varying block, or none."
    ),
    "output_tokens": _assumption("--output-tokens", "N", "The length of a reply."),
}


def _assumptions(flags: dict[str, Any]) -> dict[str, Any]:
    pairs = (price.partition("=") for price in flags["price"] or ())
    return flags | {"price": {name.strip(): dollars for name, _, dollars in pairs}}


with_assumption_flags = flag_group("assumptions", _ASSUMPTIONS, _assumptions)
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
    from noworse.reports.cost_screen import render_blocks
    from noworse.workflows.cost import report_costs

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
    from noworse.reports.cost_screen import render_costs
    from noworse.workflows.cost import report_costs

    costs = report_costs(suite, arm=arm, flags=assumptions, watcher=ProgressDisplay())
    emit(costs, lambda: render_costs(costs, width=width(), details=details), as_json=as_json)
