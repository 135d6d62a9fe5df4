"""`noworse ab`"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer

from noworse.cli.flags import Json
from noworse.cli.output import draw

ab = Typer(help="Plan, split and read a live A/B test.", no_args_is_help=True)


def _option(name: str, metavar: str | None, about: str) -> Any:
    return Option(name, metavar=metavar, help=about, show_default=False)


_Text = str | None
_Name = Annotated[str, Argument(help="The test's name.")]
_Id = Annotated[_Text, _option("--id", "COLUMN", "The column that tells people apart.")]


@ab.command()
def plan(
    name: _Name,
    *,
    variable: Annotated[str, _option("--variable", "TEXT", "The one thing that differs.")],
    metric: Annotated[str, _option("--metric", "COLUMN", "The outcome that decides.")],
    effect: Annotated[
        str, _option("--effect", "X", "The smallest change worth having; 4% to 5% is 0.01.")
    ],
    rate: Annotated[_Text, _option("--rate", "RATE", "For a yes or no: today's rate.")] = None,
    sd: Annotated[_Text, _option("--sd", "SD", "For an amount: its standard deviation.")] = None,
    arms: Annotated[_Text, _option("--arms", "A,B", "The baseline, then the candidate.")] = None,
    people: Annotated[Path | None, _option("--list", "FILE", "Everyone who can take part.")] = None,
    available: Annotated[
        int | None, _option("--available", "N", "How many can, without a list.")
    ] = None,
    size: Annotated[
        int | None, _option("--size", "N", "Both arms together; by default as many as it takes.")
    ] = None,
    power: Annotated[
        _Text, _option("--power", "RATE", "The chance of finding that effect (0.8).")
    ] = None,
    lower_is_better: Annotated[
        bool, _option("--lower-is-better", None, "As for complaints, or time taken.")
    ] = False,
    question: Annotated[
        _Text, _option("--question", "TEXT", "Tests with the same question are pooled.")
    ] = None,
    id_column: _Id = None,
    dry_run: Annotated[bool, _option("--dry-run", None, "Size it, and record nothing.")] = False,
    as_json: Json = False,
) -> None:
    """Fix a test's variable, metric and size before it starts.

    Example: noworse ab plan emails --variable "cheap model" --metric replied --rate 4% --effect 2%
    """
    from noworse.commands.ab import plan as steps
    from noworse.commands.ab.screens import plan_screen

    flags = {
        "variable": variable,
        "question": question,
        "metric": metric,
        "effect": effect,
        "rate": rate,
        "sd": sd,
        "arms": arms,
        "available": available,
        "size": size,
        "power": power,
        "lower_is_better": lower_is_better,
        "id": id_column,
    }
    draw(steps.plan(name, flags, people, dry_run=dry_run), plan_screen, as_json=as_json)


@ab.command()
def assign(
    name: _Name,
    people: Annotated[Path, Argument(metavar="LIST", help="A row for each person, with an id.")],
    *,
    out: Annotated[
        Path | None, _option("--out", "FILE", "The CSV to write; by default LIST-NAME.csv.")
    ] = None,
    id_column: _Id = None,
    arm_column: Annotated[str, _option("--arm-column", "COLUMN", "The new column (arm).")] = "arm",
    force: Annotated[bool, _option("--force", None, "Replace that file if it exists.")] = False,
    as_json: Json = False,
) -> None:
    """Split a list at random. An id always gets the same arm.

    Example: noworse ab assign emails leads.csv
    """
    from noworse.commands.ab.assign import assign_list
    from noworse.commands.ab.assigned_list import write_assigned
    from noworse.commands.ab.screens import assigned_screen

    assigned, rows = assign_list(name, people, out=out, id_column=id_column, arm_column=arm_column)
    write_assigned(rows, Path(assigned.out), force=force)
    draw(assigned, assigned_screen, as_json=as_json)


@ab.command()
def analyze(
    name: _Name,
    outcomes: Annotated[Path, Argument(help="A row for each person: id, arm and the metric.")],
    *,
    id_column: _Id = None,
    arm_column: Annotated[
        _Text, _option("--arm-column", "COLUMN", "The arm that each row got.")
    ] = None,
    blank: Annotated[
        _Text, _option("--blank", "zero|omit", "Count blank outcomes as 0, or leave them out.")
    ] = None,
    decimal: Annotated[
        _Text, _option("--decimal", "point|comma", "The decimal mark, where 1,234 is unclear.")
    ] = None,
    stop: Annotated[
        bool, _option("--stop", None, "End it now. Before the planned size, that gives a hint.")
    ] = False,
    redo: Annotated[
        _Text, _option("--redo", "REASON", "Replace a result from a wrong file, with a hint.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show progress, and at the planned size the result, which is recorded and stands.

    Exit codes: 0 winner or tie, 3 running, hint or inconclusive, 4 outcomes are missing.

    Example: noworse ab analyze emails outcomes.csv
    """
    from noworse.commands.ab import analyze as steps
    from noworse.commands.ab.screens import analysis_screen

    flags = {
        "id": id_column,
        "arm_column": arm_column,
        "blank": blank,
        "decimal": decimal,
        "stop": stop,
        "redo": redo,
    }
    analysis = steps.analyze(name, outcomes, flags)
    draw(analysis, analysis_screen, as_json=as_json)
    raise Exit(analysis.exit_code)
