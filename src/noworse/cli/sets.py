"""`noworse set`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from noworse.cli.flags import DEFAULT_SUITE, Json, SuiteOption, SuitePath
from noworse.cli.output import draw

set_ = Typer(help="Care for a set of cases.", no_args_is_help=True)


@set_.command()
def lint(
    suite: SuitePath = DEFAULT_SUITE,
    *,
    corpus: Annotated[
        Path | None,
        Option(metavar="PATH", help="The documents, to check evidence and absent terms in."),
    ] = None,
    embed: Annotated[
        bool, Option("--embed", help="Also match by meaning, with the local model.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Find leaks, duplicates, gaps and personal data. Exits 1 on an error, and 0 on warnings.

    Example: noworse set lint evals/triage
    """
    from noworse.cli.progress import ProgressDisplay
    from noworse.commands.sets import lint as steps
    from noworse.commands.sets.screens import lint_screen

    result = steps.lint(suite, embed=embed, corpus=corpus, watcher=ProgressDisplay())
    draw(result, lint_screen, as_json=as_json)
    raise Exit(result.exit_code)


@set_.command()
def freeze(
    suite: SuitePath = DEFAULT_SUITE,
    *,
    questions: Annotated[
        bool, Option("--questions", help="Only the questions; freeze again with the labels.")
    ] = False,
    arms: Annotated[bool, Option("--arms", help="The arms' configurations too.")] = False,
    new_version: Annotated[
        bool, Option("--new-version", help="The cases differ from the last version.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Record the cases, the slices and the gate, so that later edits are seen.

    Example: noworse set freeze evals/holdout
    """
    from noworse.commands.sets import freeze as steps
    from noworse.reports.event_words import event_words

    event, is_new = steps.freeze(
        suite, questions=questions, with_arms=arms, new_version=new_version
    )
    ending = ". Commit noworse-ledger/ with the set." if is_new else ", as it was already."
    words = f"Version {event.version}: {event_words(event)}{ending}"
    draw(event, lambda screen, _: screen.banner("frozen", words), as_json=as_json)


@set_.command()
def status(suite: SuitePath = DEFAULT_SUITE, *, as_json: Json = False) -> None:
    """Show each version of the set, and how far it is used up.

    Example: noworse set status evals/holdout
    """
    from noworse.commands.sets import status as steps
    from noworse.commands.sets.screens import status_screen

    draw(steps.status(suite), status_screen, as_json=as_json)


@set_.command()
def add(
    source: Annotated[
        Path,
        Argument(metavar="FILE|RUN", help="A file of cases, or a run for its mistakes or labels."),
    ],
    *,
    suite: SuiteOption = DEFAULT_SUITE,
    slice_name: Annotated[
        str | None,
        Option("--slice", metavar="NAME", help="Put them in this slice; or COLUMN=VALUE."),
    ] = None,
    must_pass: Annotated[
        bool, Option("--must-pass", help="Block if any of that slice breaks.")
    ] = False,
    needed: Annotated[
        bool, Option("--needed", help="Draw just the cases that `plan` asks for.")
    ] = False,
    seed: Annotated[int, Option(metavar="N", help="Seeds that draw.")] = 0,
    model_labels: Annotated[
        bool, Option("--model-labels", help="From a run, take the labeller's labels too.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Add cases, without duplicates. A frozen set gets a new version.

    Example: noworse set add incidents.csv --slice incidents --must-pass
    """
    from noworse.commands.sets.add import AddOptions, add_cases
    from noworse.commands.sets.screens import added_screen

    options = AddOptions(
        slice=slice_name, must_pass=must_pass, needed=needed, seed=seed, model_labels=model_labels
    )
    draw(add_cases(suite, source, options), added_screen, as_json=as_json)


@set_.command()
def relabel(
    case: Annotated[str, Argument(help="The case's id.")],
    values: Annotated[
        list[str], Argument(metavar="LABEL|COLUMN=VALUE", help="What it should have.")
    ],
    *,
    why: Annotated[str, Option(metavar="TEXT", help="The reason.")],
    arbiter: Annotated[str, Option(metavar="NAME", help="Who ruled.")],
    suite: SuiteOption = DEFAULT_SUITE,
    as_json: Json = False,
) -> None:
    """Correct a label or a type of a frozen set, as a new version.

    Example: noworse set relabel t0412 refund --why "no bank is involved" --arbiter support-lead
    """
    from noworse.commands.sets import relabel as steps
    from noworse.commands.sets.screens import relabelled_screen

    draw(
        steps.relabel(suite, case, values, reason=why, arbiter=arbiter),
        relabelled_screen,
        as_json=as_json,
    )


@set_.command()
def agree(
    first: Annotated[Path, Argument(help="One labeller's file.")],
    second: Annotated[Path, Argument(help="The other's.")],
    *,
    field: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN", help="A column of labels, or FIRST=SECOND for two names. Repeatable."
        ),
    ] = None,
    slices: Annotated[
        list[str] | None,
        Option("--slice", metavar="COLUMN", help="Also for each of its values. Repeatable."),
    ] = None,
    id_column: Annotated[
        str | None, Option("--id", metavar="COLUMN", help="The case's id.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Measure how far two labellers agree, or a judge with people, and list where they differ.

    Example: noworse set agree first.csv second.csv --field intent
    """
    from noworse.commands.sets import agree as steps
    from noworse.commands.sets.screens import agreement_screen

    draw(
        steps.agree([first, second], fields=field or (), slices=slices or (), id_column=id_column),
        agreement_screen,
        as_json=as_json,
    )
