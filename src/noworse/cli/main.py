"""The `noworse` command and its exit codes."""

import gc
import io
import signal
import sys
import traceback
from types import FrameType
from typing import Annotated

import typer

from noworse.cli.ab import ab
from noworse.cli.ablate import ablate, shrink
from noworse.cli.cache import cache
from noworse.cli.check import CheckCommand, check
from noworse.cli.compare import compare
from noworse.cli.cost import blocks, cost
from noworse.cli.demo import demo
from noworse.cli.history import history, pin
from noworse.cli.importing import import_
from noworse.cli.init import init, schema
from noworse.cli.label import label
from noworse.cli.output import say
from noworse.cli.plan import plan
from noworse.cli.record import decide, log, predict
from noworse.cli.review import review
from noworse.cli.sets import sets
from noworse.cli.tools import tools
from noworse.cli.view import view
from noworse.cli.why import why
from noworse.errors import InputError

BAD_INPUT, OUR_BUG, INTERRUPTED = 2, 70, 130

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False)
for panel, commands in {
    "Start": (demo, init, import_, schema),
    "Get a verdict": (check, compare, why, label, plan, view, review),
    "Make it cheaper": (blocks, cost, ablate, shrink, tools),
    "Keep a record": (pin, history, predict, decide, log),
}.items():
    for command in commands:
        kind = CheckCommand if command is check else None
        app.command(command.__name__.rstrip("_"), cls=kind, rich_help_panel=panel)(command)
for name, group in {"set": sets, "ab": ab, "cache": cache}.items():
    app.add_typer(group, name=name, rich_help_panel="Sets, live tests and the cache")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"noworse {version('noworse')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Is a change to a prompt, tool or model no worse for any group of users?

    Exit codes: 0 ship, 1 block, 2 bad input, 3 inconclusive, 4 incomplete.
    """


def run(arguments: list[str] | None = None) -> int:
    """Nothing but a verdict may exit 1, which a crash would do by default."""
    try:
        app(arguments, prog_name="noworse")
    except SystemExit as ending:
        if ending.code == INTERRUPTED:
            say("Interrupted. Answers so far are kept: run the same command to go on.", stderr=True)
        return ending.code if isinstance(ending.code, int) else 0
    except InputError as error:
        say(str(error), lead="Error: ", stderr=True)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except BaseException:  # a panic in Polars is no Exception
        traceback.print_exc()
        say(
            "This is a bug in noworse, and no verdict. Please report it with the lines above.",
            stderr=True,
        )
        return OUR_BUG
    return 0


def _interrupt(number: int, frame: FrameType | None) -> None:
    """A CI service ends a job with SIGTERM. Wind down as for Ctrl-C, keeping paid answers."""
    on_ctrl_c = signal.getsignal(signal.SIGINT)
    (on_ctrl_c if callable(on_ctrl_c) else signal.default_int_handler)(signal.SIGINT, frame)


def main() -> None:
    signal.signal(signal.SIGTERM, _interrupt)
    # Little of what a run builds is garbage, so frequent collections only cost time.
    gc.set_threshold(50_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    code = run()
    gc.freeze()  # or Python would search every object for cycles as it ends
    sys.exit(code)
