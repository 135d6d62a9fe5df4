"""`noworse view`"""

from pathlib import Path

from noworse.cli.flags import NoBrowser, SuiteOrRun
from noworse.cli.output import open_page, say


def view(
    run: SuiteOrRun = Path(),
    *,
    no_browser: NoBrowser = False,
) -> None:
    """Open a run's report in the browser. The run may be a zip, as downloaded from CI.

    Example: noworse view evals/triage
    """
    from noworse.commands.view import find_page

    say(address := find_page(run).as_uri())
    if not no_browser:
        open_page(address)
