"""Printing. Standard output carries the result and nothing else."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from threading import Thread
from typing import IO, TYPE_CHECKING, Any, TypeVar

from rich.console import Console
from rich.text import Text

from noworse.reports.screen import Screen

if TYPE_CHECKING:
    from noworse.records.runs import Run

_WIDEST = 100
_Result = TypeVar("_Result")


class _Console(Console):
    def on_broken_pipe(self) -> None:
        _discard(self.file)


def _discard(stream: IO[Any]) -> None:
    """Its reader has gone, as `head` does. Rich and Typer would exit 1, which means `block`."""
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


def width(*, stderr: bool = False) -> int:
    console = Console(stderr=stderr)
    return (
        min(console.width, _WIDEST) if console.is_terminal or "COLUMNS" in os.environ else _WIDEST
    )


def show(text: Text, *, stderr: bool = False) -> None:
    _Console(stderr=stderr).print(text, soft_wrap=True)


def say(message: str, *, lead: str = "", stderr: bool = False) -> None:
    # In a log, a message stays on one line, where it can be searched for.
    screen = Screen(width(stderr=stderr) if Console(stderr=stderr).is_terminal else sys.maxsize)
    for line in message.splitlines():
        screen.paragraph(line, lead=lead, lead_style="bold red")
    show(screen.text(), stderr=stderr)


def write_bytes(data: bytes) -> None:
    try:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        _discard(sys.stdout)


def open_page(address: str) -> None:
    import webbrowser

    # Without a screen, Python would start a text browser, which takes over the terminal.
    has_screen = (
        sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys()
    )
    if has_screen:
        Thread(target=webbrowser.open, args=[address]).start()


def emit(result: object, screen: Callable[[], Text], *, as_json: bool) -> None:
    from noworse.reports import run_folder

    if as_json:
        write_bytes(run_folder.as_json(result).encode())
    else:
        show(screen())


def draw(result: _Result, paint: Callable[[Screen, _Result], None], *, as_json: bool) -> None:
    def painted() -> Text:
        paint(screen := Screen(width()), result)
        return screen.text()

    emit(result, painted, as_json=as_json)


def report(run: "Run", folder: Path, *, as_json: bool, details: bool, in_full: bool = True) -> None:
    from noworse.reports.run_folder import result_json, write_run
    from noworse.reports.terminal import render

    write_run(run, folder, in_full=in_full)
    if as_json:
        write_bytes(result_json(run.findings).encode())
    else:
        show(render(run, width=width(), folder=folder, details=details))
