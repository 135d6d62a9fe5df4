"""`noworse compare`"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from noworse.cli.flags import Details, Json, Labels, Out, with_verdict_flags
from noworse.cli.output import report


def _column(name: str, about: str) -> Any:
    return Option(name, metavar="COLUMN", help=about, rich_help_panel="Columns")


@with_verdict_flags
def compare(
    files: Annotated[
        list[Path],
        Argument(
            metavar="BASELINE [CANDIDATE]",
            help="Answers: CSV, TSV, JSONL, JSON, Parquet or xlsx, or the logs of Inspect, "
            "promptfoo, pydantic-evals or lm-evaluation-harness; or the folders of runs.",
        ),
    ],
    *,
    cases: Annotated[
        Path | None,
        Option(metavar="FILE", help="The gold and slice columns, if the answers lack them."),
    ] = None,
    name: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="What to call each arm, in order. Repeatable."),
    ] = None,
    arm: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="An arm to take from a log that holds several, the baseline first. Repeatable.",
        ),
    ] = None,
    id_column: Annotated[str | None, _column("--id", "The case's id.")] = None,
    text: Annotated[str | None, _column("--text", "The input.")] = None,
    gold: Annotated[str | None, _column("--gold", "The right answer.")] = None,
    predicted: Annotated[str | None, _column("--predicted", "The arm's answer.")] = None,
    score: Annotated[
        list[str] | None, _column("--score", "A ready-made score, or a log's scorer. Repeatable.")
    ] = None,
    field: Annotated[
        list[str] | None,
        _column("--field", "Gold in --cases, and the answer in each arm. Repeatable."),
    ] = None,
    scorer: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="How to score the answers: json, max_words:120, or an object as in a suite's "
            "`expect`. Repeatable.",
            rich_help_panel="Columns",
        ),
    ] = None,
    order: Annotated[
        list[str] | None,
        _column(
            "--order",
            "Answers in one order of the options, as COLUMN=a,b,c. The given order first.",
        ),
    ] = None,
    labels: Labels = None,
    out: Out = None,
    all_reports: Annotated[
        bool,
        Option(
            "--all-reports",
            help="Write the page and cases.csv even past 200,000 cases.",
            rich_help_panel="Output",
        ),
    ] = False,
    as_json: Json = False,
    details: Details = False,
    gate: dict[str, Any],
) -> None:
    """Give the verdict on files of answers that you already have.

    Example: noworse compare old.csv new.csv --slice channel

    From promptfoo: noworse compare results.json --arm old --arm new
    """
    from noworse.commands.compare import run_compare
    from noworse.importers.answers.joining import ColumnChoice
    from noworse.project.flags import gate_from
    from noworse.project.state import State
    from noworse.records.runs import MOST_CASES_IN_FULL
    from noworse.reports.run_folder import claim_folder

    choice = ColumnChoice(
        id=id_column,
        text=text,
        gold=gold,
        predicted=predicted,
        scores=tuple(score or ()),
        fields=tuple(field or ()),
        scorers=tuple(scorer or ()),
        orders={
            column: shown.split(",") if shown else None
            for column, _, shown in (one.partition("=") for one in order or ())
        },
    )
    run = run_compare(
        files,
        cases=cases,
        names=name or (),
        arms=arm or (),
        choice=choice,
        gate=gate_from(gate),
        labels=labels,
    )
    if out:
        claim_folder(out)
    in_full = all_reports or len(run.cases) <= MOST_CASES_IN_FULL
    with State(Path()).run_folder(out) as folder:
        report(run, folder, as_json=as_json, details=details, in_full=in_full)
    raise Exit(run.findings.exit_code)
