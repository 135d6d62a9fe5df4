"""The history as a page, with the report's styles and charts."""

from pathlib import Path

from noworse.commands.history import series
from noworse.commands.history.steps import History, page_path
from noworse.errors import InputError
from noworse.files.text import display, write_whole
from noworse.project.workspace import Workspace
from noworse.reports.page.rendering import charts_page

_ASSETS = Path(__file__).parent / "assets"
_MOST_CHARTS = 24


def write_page(history: History, workspace: Workspace) -> None:
    page = charts_page(
        _ASSETS,
        "history",
        history=history,
        words=series,
        series=series.series_of(history),
        axis=[[series.point_name(point), point.kind, point.changed] for point in history.points],
        most_charts=_MOST_CHARTS,
    )
    workspace.state.create()
    try:
        write_whole(page_path(workspace), page)
    except OSError as error:
        raise InputError(
            f"{display(page_path(workspace))} cannot be written: {error.strerror}. Set NOWORSE_DIR "
            "to a folder that can."
        ) from None
