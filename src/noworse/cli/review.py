"""`noworse review`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from noworse.cli.flags import DEFAULT_SUITE, Json, NoBrowser, RunOption, SuiteOrRun
from noworse.cli.output import draw, open_page, say
from noworse.errors import InputError
from noworse.records.wording import counted

Port = Annotated[
    int, Option(metavar="N", min=0, max=65535, help="By default, any free one.", show_default=False)
]


def review(
    suite: SuiteOrRun = DEFAULT_SUITE,
    *,
    metric: Annotated[
        str | None, Option(metavar="NAME", help="What to grade; by default correctness.")
    ] = None,
    sample: Annotated[
        int | None, Option(metavar="N", min=1, help="Cases to draw at random (30).")
    ] = None,
    flipped: Annotated[
        bool, Option("--flipped", help="Only the cases that broke or were fixed.")
    ] = False,
    again: Annotated[
        bool, Option("--again", help="The answers that you have graded, to correct them.")
    ] = False,
    second_opinion: Annotated[
        bool, Option("--second-opinion", help="The answers that only others have graded.")
    ] = False,
    by: Annotated[str | None, Option(metavar="NAME", help="Who is grading.")] = None,
    grades: Annotated[
        Path | None, Option(metavar="FILE", help="Take grades from a file: id, arm, grade.")
    ] = None,
    results: Annotated[
        bool, Option("--results", help="Only show what the finished reviews say.")
    ] = False,
    run: RunOption = None,
    port: Port = 0,
    no_browser: NoBrowser = False,
    as_json: Json = False,
) -> None:
    """Grade a run's answers blind in the browser, and see how far the judge agrees.

    Example: noworse review evals/rag --sample 30
    """
    import asyncio

    from noworse.commands.review.grade_file import read_grades
    from noworse.commands.review.labeller import labeller_agreement, labeller_screen
    from noworse.commands.review.results import unblind
    from noworse.commands.review.screen import outdated_words, review_screen
    from noworse.commands.review.server import ReviewServer
    from noworse.commands.review.steps import GradedBy, Reviewing, ReviewOptions

    if sum(map(bool, (grades, results, sample or flipped or again or second_opinion))) > 1:
        raise InputError(
            "Give --grades, or --results, or else --sample and --flipped, which draw answers to "
            "grade."
        )
    if again and second_opinion:
        raise InputError("Give --again for your own grades, or --second-opinion for others'.")
    options = ReviewOptions(run=run, metric=metric, by=by)
    if agreement := labeller_agreement(suite, options):
        if grades:
            raise InputError("Unlabelled cases take labels, not grades: `noworse check --labels`.")
        draw(agreement, labeller_screen, as_json=as_json)
        return
    reviewing = Reviewing(suite, options)
    if grades:
        reviewing.record(read_grades(grades, reviewing), "file")
    elif not results:
        others: GradedBy = "only others" if second_opinion else "nobody"
        keys, drawn = reviewing.draw(
            sample, flipped=flipped, graded_by="this person" if again else others
        )

        def announce(address: str) -> None:
            say(f"{counted(len(keys), 'answer')} to grade at {address}", stderr=True)
            say(
                "Each grade is saved at once. Ctrl-C pauses, and the same command resumes.",
                stderr=True,
            )
            if outdated := reviewing.outdated():
                say(outdated_words(outdated), stderr=True)
            if not no_browser:
                open_page(address)

        if keys:
            server = ReviewServer(reviewing, keys, drawn)
            asyncio.run(server.serve(port, announce))
        else:
            say(
                "No answer is left to grade. See --again, and --second-opinion with --by NAME.",
                stderr=True,
            )
    draw(unblind(reviewing), review_screen, as_json=as_json)
