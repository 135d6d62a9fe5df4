"""The flags that replace what a suite and the price list say about production."""

from typing import Annotated, Any

from typer import Option

from noworse.cli.flags import flag_group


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
