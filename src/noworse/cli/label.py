"""`noworse label`"""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from noworse.cli.flags import Details, Json, NoBrowser, SuiteOrRun
from noworse.cli.output import open_page, report, say, width
from noworse.cli.review import Port
from noworse.records.wording import counted


def label(
    suite: SuiteOrRun = Path(),
    *,
    again: Annotated[bool, Option("--again", help="Offer the skipped cases too.")] = False,
    by: Annotated[str | None, Option(metavar="NAME", help="Who is labelling.")] = None,
    port: Port = 0,
    no_browser: NoBrowser = False,
    as_json: Json = False,
    details: Details = False,
) -> None:
    """Label the cases on which the arms differ, in the browser, until the verdict is settled.

    Example: noworse label my-suite
    """
    import asyncio

    from noworse.commands.unlabelled.desk import Desk
    from noworse.commands.unlabelled.server import LabelServer
    from noworse.commands.unlabelled.stored_verdict import StoredVerdict
    from noworse.files.text import display
    from noworse.reports.terminal import render

    stored = StoredVerdict(suite)
    desk, exit_codes = Desk(stored, by=by, again=again), []

    def conclude(columns: int) -> dict[str, str]:
        run = stored.run()
        with stored.state.run_folder(None, stored.suite) as folder:
            report(run, folder, as_json=as_json, details=details)
        exit_codes.append(run.findings.exit_code)
        screen = render(run, width=columns, folder=folder, details=False)
        return {"word": run.findings.verdict, "screen": screen.plain}

    def announce(address: str) -> None:
        say(f"Label about {counted(desk.likely_left, 'case')} at {address}", stderr=True)
        say(
            f"Each label is saved at once, in {display(desk.labels.ledger.folder)}. Ctrl-C pauses, "
            "and the same command resumes.",
            stderr=True,
        )
        if not no_browser:
            open_page(address)

    if desk.is_settled:
        skipped = f" {counted(desk.skipped, 'case was', 'cases were')} skipped: see --again."
        say(f"Nothing is left to label.{skipped if desk.skipped else ''}", stderr=True)
        conclude(width())
    else:
        server = LabelServer(desk, conclude)
        try:
            asyncio.run(server.serve(port, announce))
        finally:
            desk.leases.release(server.tabs)
        if server.refusal:
            raise server.refusal
    raise Exit(exit_codes[0])
