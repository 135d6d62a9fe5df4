"""Flags that several commands share."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial, wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from noworse.errors import InputError

DEFAULT_SUITE = Path("noworse.yaml")
SuitePath = Annotated[Path, Argument(help="The suite's file, or its folder.")]
SuiteOption = Annotated[Path, Option(metavar="SUITE", help="The suite's file, or its folder.")]
SuiteOrRun = Annotated[
    Path,
    Argument(
        metavar="SUITE|RUN", help="A suite, for its last run; or a run's folder or result.json."
    ),
]
RunOption = Annotated[
    Path | None,
    Option(metavar="DIR", help="The run's folder or result.json; by default the suite's last."),
]
Against = Annotated[
    str | None,
    Option(metavar="REF", help="Take the baseline from where this branch left this git ref."),
]
NoBrowser = Annotated[bool, Option("--no-browser", help="Print the address, and do not open it.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.", rich_help_panel="Output")]
Details = Annotated[
    bool,
    Option("--details", help="Show every row and figure.", rich_help_panel="Output"),
]
Out = Annotated[
    Path | None,
    Option(
        metavar="DIR",
        help="Where to write the reports; by default under .noworse/runs/.",
        rich_help_panel="Output",
    ),
]


def calls_option(name: str, metavar: str | None, about: str) -> Any:
    return Option(name, metavar=metavar, help=about, rich_help_panel="Calls", show_default=False)


MaxCost = Annotated[str | None, calls_option("--max-cost", "DOLLARS", "Stop before spending more.")]
Spend = Annotated[bool, Option("--spend", help="Look at a blind set again, with another arm.")]
Labels = Annotated[
    Path | None, Option(metavar="FILE", help="Labels for unlabelled cases: id and label.")
]
Concurrency = Annotated[int | None, calls_option("--concurrency", "N", "Calls in flight (8).")]
MaxAge = Annotated[
    str | None, calls_option("--max-age", "AGE", "How far apart the arms' answers may be (1d).")
]
Ray = Annotated[
    str | None,
    calls_option(
        "--ray", "WHERE", "Run Python arms on Ray: true (here), a cluster's HOST:PORT, or false."
    ),
]


def _gate(name: str, metavar: str | None, about: str) -> Any:
    return Option(name, metavar=metavar, help=about, rich_help_panel="Gate", show_default=False)


_Command = Callable[..., None]
_Text = str | None
_Texts = list[str] | None
_GATE_FLAGS = {
    "slices": Annotated[
        _Texts,
        _gate(
            "--slice",
            "COLUMN",
            "Slice by a column; A,B crosses two, and A=x is one slice. Repeatable.",
        ),
    ],
    "watch": Annotated[
        _Texts, _gate("--watch", "COLUMN", "Like --slice, but it need not be safe.")
    ],
    "must_pass": Annotated[
        _Texts, _gate("--must-pass", "COLUMN=VALUE", "Block if any of these cases breaks.")
    ],
    "margin": Annotated[_Text, _gate("--margin", "RATE", "Largest unnoticed overall drop (0.05).")],
    "slice_margin": Annotated[
        _Text, _gate("--slice-margin", "RATE", "Largest unnoticed drop in a slice (0.10).")
    ],
    "tolerance": Annotated[
        _Text, _gate("--tolerance", "RATE", "Largest real drop that is accepted (0.01).")
    ],
    "min_cases": Annotated[
        int | None, _gate("--min-cases", "N", "Fewest cases for a safe check (30).")
    ],
    "minimums": Annotated[
        _Texts, _gate("--minimum", "METRIC=RATE", "Block below this rate. Repeatable.")
    ],
    "budget": Annotated[
        _Texts,
        _gate("--budget", "NAME=CAP", "Cap cost_per_1k, latency_p95_ms, tool_tokens or flip_rate."),
    ],
    "allow_thin": Annotated[bool, _gate("--allow-thin", None, "Exit 0 when checks are only thin.")],
    "discover": Annotated[
        _Text, _gate("--discover", "MODE", "Search for unnamed harmed groups: on, report or off.")
    ],
    "missing": Annotated[
        _Text, _gate("--missing", "RULE", "A missing answer is: incomplete, or wrong.")
    ],
    "repeats": Annotated[int | None, _gate("--repeats", "N", "Answers for each case.")],
    "combine": Annotated[
        _Text, _gate("--combine", "RULE", "A case's repeats count as: their mean, or all.")
    ],
    "cluster": Annotated[
        _Text, _gate("--cluster", "COLUMN", "Cases that share a value count once.")
    ],
    "weight": Annotated[
        _Text, _gate("--weight", "COLUMN", "The requests that each case stands for.")
    ],
    "exact": Annotated[bool, _gate("--exact", None, "Match labels exactly as written.")],
    "partial_credit": Annotated[
        _Text, _gate("--partial-credit", "RATE", "What the score partial is worth (0).")
    ],
    "traffic": Annotated[
        _Texts,
        _gate("--traffic", "COLUMN=VALUE:RATE", "A value's real share of traffic. Repeatable."),
    ],
}


_VERDICT_FLAGS = {
    "unlabelled": Annotated[bool, _gate("--unlabelled", None, "Label only where the arms differ.")],
    "trust_labeller": Annotated[
        bool, _gate("--trust-labeller", None, "Let a model's labels make a check safe.")
    ],
    "threshold": Annotated[
        _Text, _gate("--threshold", "RATE", "Act on answers from this confidence.")
    ],
    "required_accuracy": Annotated[
        _Text, _gate("--required-accuracy", "RATE", "Find a threshold that holds this.")
    ],
}


def flag_group(
    argument: str, group: Mapping[str, Any], collect: Callable[[dict[str, Any]], dict[str, Any]]
) -> Callable[[_Command], _Command]:
    """A decorator that gives a command several flags, which it receives as one argument."""
    return partial(_with_flags, argument=argument, group=group, collect=collect)


def _with_flags(
    command: _Command,
    argument: str,
    group: Mapping[str, Any],
    collect: Callable[[dict[str, Any]], dict[str, Any]],
) -> _Command:
    @wraps(command)
    def collecting(**arguments: Any) -> None:
        flags = {name: arguments.pop(name) for name in group}
        command(**{argument: collect(flags)}, **arguments)

    own = [p for p in inspect.signature(command).parameters.values() if p.name != argument]
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=kind, default=None)
        for name, kind in group.items()
    ]
    collecting.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    collecting.__annotations__ = {
        parameter.name: parameter.annotation for parameter in (*own, *added)
    }
    return collecting


def _gate_options(flags: dict[str, Any]) -> dict[str, Any]:
    from noworse.records.settings import EVERY_METRIC, slice_shorthand

    options = {
        name: value for name, value in flags.items() if value is not None and value is not False
    }
    for rule in options.pop("must_pass", ()):
        shorthand: Any = slice_shorthand(rule)
        options["slices"] = [*options.get("slices", ()), shorthand | {"must_pass": True}]
    if "minimums" in options:
        pairs = (minimum.rpartition("=") for minimum in options["minimums"])
        options["minimums"] = {metric or EVERY_METRIC: rate for metric, _, rate in pairs}
    if "budget" in options:
        options["budget"] = {
            name.strip(): cap for name, _, cap in (b.partition("=") for b in options["budget"])
        }
    if "traffic" in options:
        shares: dict[str, dict[str, str]] = {}
        for entry in options["traffic"]:
            condition, _, share = entry.rpartition(":")
            column, equals, value = condition.partition("=")
            if not equals:
                raise InputError(f"--traffic {entry}: write it as in --traffic channel=web:0.9")
            shares.setdefault(column, {})[value] = share
        options["traffic"] = {"shares": shares}
    return options


with_gate_flags = flag_group("gate", _GATE_FLAGS, _gate_options)
with_verdict_flags = flag_group("gate", _GATE_FLAGS | _VERDICT_FLAGS, _gate_options)
