"""`noworse tools`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from noworse.cli.assumption_flags import with_assumption_flags
from noworse.cli.flags import Details, Json
from noworse.cli.output import emit, width

if TYPE_CHECKING:
    from noworse.commands.tools.tool_lists import ToolLists

_PICKING = "Picking requests to label"


@with_assumption_flags
def tools(
    sources: Annotated[
        list[str] | None,
        Argument(
            metavar="SUITE|TOOLS",
            help="A suite; or a tools file, python:FILE:NAME or mcp:COMMAND, and perhaps a newer "
            "one to compare with it.",
        ),
    ] = None,
    *,
    arm: Annotated[
        str | None, Option(metavar="NAME", help="Whose tools; by default the baseline's.")
    ] = None,
    against: Annotated[
        str | None, Option(metavar="REF", help="Show what changed since this git ref.")
    ] = None,
    budget: Annotated[
        str | None, Option(metavar="TOKENS", help="Exit 1 if the whole list is larger.")
    ] = None,
    audit: Annotated[bool, Option("--audit", help="Guess the job of every sentence.")] = False,
    earlier_run: Annotated[
        Path | None,
        Option("--run", metavar="DIR", help="Take confusions from this run; by default the last."),
    ] = None,
    pick: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Unlabelled requests; those near a border are picked.",
            rich_help_panel=_PICKING,
        ),
    ] = None,
    count: Annotated[
        int, Option(metavar="N", min=1, help="How many to pick.", rich_help_panel=_PICKING)
    ] = 50,
    sheet: Annotated[
        Path,
        Option("--out", metavar="FILE", help="The CSV file to write.", rich_help_panel=_PICKING),
    ] = Path("to-label.csv"),
    as_json: Json = False,
    details: Details = False,
    assumptions: dict[str, Any],
) -> None:
    """Show what a tool list costs, and which tools contest the same requests. It makes no call.

    Example: noworse tools tools.json --budget 2000
    """
    from noworse.cli.progress import ProgressDisplay
    from noworse.commands.tools.screen import render_tools
    from noworse.commands.tools.steps import report_tools
    from noworse.commands.tools.tool_lists import tool_lists

    lists = tool_lists(sources or (), arm=arm, against=against)
    if pick:
        _pick(lists, pick, count, sheet, as_json=as_json)
        return
    report = report_tools(
        lists, budget=budget, earlier_run=earlier_run, flags=assumptions, watcher=ProgressDisplay()
    )
    emit(
        report,
        lambda: render_tools(report, width=width(), details=details, shows_audit=audit),
        as_json=as_json,
    )
    raise Exit(report.exit_code)


def _pick(lists: "ToolLists", file: Path, count: int, path: Path, *, as_json: bool) -> None:
    from noworse.cli.progress import ProgressDisplay
    from noworse.commands.tools.labelling_sheet import pick_requests
    from noworse.commands.tools.sheet_screen import render_sheet, write_sheet

    sheet = pick_requests(lists, file, count, ProgressDisplay())
    result = write_sheet(sheet, path)
    emit(result, lambda: render_sheet(sheet, path, width=width()), as_json=as_json)
