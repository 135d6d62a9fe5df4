"""`noworse view`"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from noworse.cli.flags import NoBrowser
from noworse.cli.output import open_page, say


def view(
    run: Annotated[
        Path,
        Argument(metavar="[RUN]", help="A run's folder or its zip; or a suite, for its last run."),
    ] = Path(),
    *,
    no_browser: NoBrowser = False,
) -> None:
    """Open a run's report in the browser.

    Example: noworse view evals/triage
    """
    from noworse.commands.view import find_page

    say(address := find_page(run).as_uri())
    if not no_browser:
        open_page(address)
