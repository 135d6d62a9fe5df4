"""`noworse predict`, `decide` and `log`"""

from typing import Annotated

from typer import Argument, Option

from noworse.cli.flags import DEFAULT_SUITE, Json, RunOption, SuiteOption, SuitePath
from noworse.cli.output import draw
from noworse.reports.screen import Screen


def predict(
    text: Annotated[str, Argument(help="What you expect.")],
    *,
    arm: Annotated[
        str | None, Option(metavar="NAME", help="The candidate that it is about.")
    ] = None,
    verdict: Annotated[
        str | None, Option("--verdict", metavar="VERDICT", help="ship, block or inconclusive.")
    ] = None,
    suite: SuiteOption = DEFAULT_SUITE,
    as_json: Json = False,
) -> None:
    """Write down what you expect. The next result shows it beside the outcome.

    Example: noworse predict "chargeback will fall" --arm no-examples --verdict block
    """
    from noworse.commands import decide as steps
    from noworse.reports.event_words import event_words

    event = steps.predict(suite, text, arm=arm, verdict=verdict)
    draw(event, lambda screen, _: screen.banner("predicted", event_words(event)), as_json=as_json)


def decide(
    chosen: Annotated[str, Argument(help="The arm that you chose; with --outside, any words.")],
    *,
    why: Annotated[str, Option(metavar="TEXT", help="The reason.")],
    by: Annotated[str | None, Option(metavar="NAME", help="Who decided.")] = None,
    accept: Annotated[
        bool, Option("--accept", help="Take its regression on purpose, so that it exits 0.")
    ] = False,
    outside: Annotated[
        bool, Option("--outside", help="It was decided without noworse, on these cases.")
    ] = False,
    run: RunOption = None,
    suite: SuiteOption = DEFAULT_SUITE,
    as_json: Json = False,
) -> None:
    """Record what was chosen and why, with every arm that was tried.

    Example: noworse decide first-half --why "a third fewer tokens, and no slice fell"
    """
    from noworse.commands import decide as steps
    from noworse.files.text import display
    from noworse.reports.event_words import decision_markdown, event_words

    choice = steps.Choice(chosen=chosen, why=why, by=by, run=run, accept=accept, outside=outside)
    event, ledger = steps.decide(suite, choice)
    page = ledger.store.folder / "decisions" / f"{event.id}.md"
    ledger.store.write(page, decision_markdown(event).encode())

    def paint(screen: Screen, _: object) -> None:
        screen.banner("decided", event_words(event))
        screen.gap()
        for check in event.accepted.checks if event.accepted else ():
            screen.paragraph(f"Accepted: {check.metric} on {check.slice_name} ({check.status})")
        screen.notes([f"Commit {display(ledger.store.folder)}/. The record is {display(page)}"])

    draw(event, paint, as_json=as_json)


def log(suite: SuitePath = DEFAULT_SUITE, *, as_json: Json = False) -> None:
    """Show the timeline of freezes, looks, predictions, decisions, label changes and live tests.

    Example: noworse log evals/holdout
    """
    from noworse.commands.ab.history import live_tests, pools_of
    from noworse.commands.ab.words import history_screen
    from noworse.commands.decide import timeline
    from noworse.reports.event_words import log_screen

    events, folder = timeline(suite)
    tests = live_tests(events)
    pools = pools_of(tests)

    def paint(screen: Screen, _: object) -> None:
        log_screen(screen, events, folder)
        history_screen(screen, tests, pools)

    result = {"format": 1, "events": events, "live_tests": tests, "pools": pools}
    draw(result, paint, as_json=as_json)
