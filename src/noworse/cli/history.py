"""`noworse pin` and `history`, and what `check --drift` runs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from noworse.cli.flags import DEFAULT_SUITE, Concurrency, Json, MaxCost, Spend, SuitePath
from noworse.cli.output import draw, report


def pin(
    suite: SuitePath = DEFAULT_SUITE,
    *,
    arm: Annotated[
        str | None, Option(metavar="NAME", help="The arm to pin; by default the baseline.")
    ] = None,
    spend: Spend = False,
    max_cost: MaxCost = None,
    concurrency: Concurrency = None,
    as_json: Json = False,
) -> None:
    """Ask an arm afresh, and hold every later change against its scores too.

    Example: noworse pin evals/triage
    """
    from noworse.cli.progress import ProgressDisplay
    from noworse.commands.history.pin import make_pin
    from noworse.commands.history.screen import pin_screen

    settings = {"max_cost": max_cost, "concurrency": concurrency}
    with ProgressDisplay() as progress:
        made = make_pin(suite, arm, settings, progress, spend=spend)
    draw(made, pin_screen, as_json=as_json)


def history(suite: SuitePath = DEFAULT_SUITE, *, as_json: Json = False) -> None:
    """Show each slice's rate over the stored runs and pins, and write it as a page of charts.

    Example: noworse history evals/triage
    """
    from noworse.commands.history.page import write_page
    from noworse.commands.history.screen import history_screen
    from noworse.commands.history.steps import history_of
    from noworse.project.workspace import Workspace

    workspace = Workspace.at(suite, {})
    found = history_of(workspace)
    write_page(found, workspace)
    draw(found, history_screen, as_json=as_json)


def check_drift(
    suite: Path,
    settings: Mapping[str, Any],
    out: Path | None,
    *,
    spend: bool,
    as_json: bool,
    details: bool,
) -> int:
    """The exit code."""
    from noworse.cli.progress import ProgressDisplay
    from noworse.commands.history.drift import run_drift
    from noworse.project.workspace import Workspace
    from noworse.reports.run_folder import claim_folder

    workspace = Workspace.at(suite, settings)
    if out:
        claim_folder(out)
    with (
        ProgressDisplay() as progress,
        run_drift(workspace, progress, spend=spend) as run,
        workspace.state.run_folder(out, workspace.suite.path) as folder,
    ):
        report(run, folder, as_json=as_json, details=details)
    return run.findings.exit_code
