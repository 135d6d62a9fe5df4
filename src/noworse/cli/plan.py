"""`noworse plan`"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from noworse.cli.flags import Details, Json, with_gate_flags
from noworse.cli.output import emit, width

_WITHOUT_A_SUITE = "Without a suite"


@with_gate_flags
def plan(
    suite: Annotated[
        Path | None, Argument(help="The suite's file, or its folder; default noworse.yaml.")
    ] = None,
    *,
    arm: Annotated[
        list[str] | None, Option(metavar="NAME", help="Plan for this candidate only. Repeatable.")
    ] = None,
    power: Annotated[
        str | None, Option(metavar="RATE", help="How often a harmless change should ship (0.8).")
    ] = None,
    flip_rate: Annotated[
        str | None,
        Option(metavar="RATE", help="Cases that a harmless change breaks or fixes, together."),
    ] = None,
    earlier_run: Annotated[
        Path | None,
        Option("--run", metavar="DIR", help="Take flip rates from this run; by default the last."),
    ] = None,
    size: Annotated[
        list[str] | None,
        Option(
            metavar="N",
            help="A slice's cases, as N or NAME=N. Repeatable.",
            rich_help_panel=_WITHOUT_A_SUITE,
        ),
    ] = None,
    slice_count: Annotated[
        int | None,
        Option(
            "--slices",
            metavar="N",
            help="That many slices of one size.",
            rich_help_panel=_WITHOUT_A_SUITE,
        ),
    ] = None,
    candidates: Annotated[
        int | None,
        Option(metavar="N", help="Candidates in one run (1).", rich_help_panel=_WITHOUT_A_SUITE),
    ] = None,
    as_json: Json = False,
    details: Details = False,
    gate: dict[str, Any],
) -> None:
    """Say how many cases each slice needs, and what the run costs, before any call.

    Example: noworse plan evals/triage; or, with no suite, noworse plan --slices 12 --size 40
    """
    from noworse.commands.plan.screen import render_plan
    from noworse.commands.plan.steps import PlanOptions, make_plan

    options = PlanOptions(
        settings={
            "power": power,
            "flip_rate": flip_rate,
            "slices": slice_count,
            "candidates": candidates,
        },
        sizes=size or (),
        earlier_run=earlier_run,
        arms=arm or (),
        gate=gate,
    )
    made = make_plan(suite, options)
    emit(made, lambda: render_plan(made, width=width(), details=details), as_json=as_json)
