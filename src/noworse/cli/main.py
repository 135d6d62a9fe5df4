"""The `noworse` command and its exit codes."""

import gc
import io
import os
import signal
import sys
import traceback
from importlib import import_module
from types import FrameType
from typing import Annotated

import typer

from noworse.cli.output import say
from noworse.errors import InputError

BAD_INPUT, OUR_BUG, INTERRUPTED = 2, 70, 130

# By the panels of `--help`: each as MODULE.NAME, in this package.
_COMMANDS = {
    "Start": ("demo.demo", "init.init", "importing.import_", "init.schema"),
    "Get a verdict": (
        *("check.check", "compare.compare", "why.why", "label.label"),
        *("plan.plan", "view.view", "review.review"),
    ),
    "Make it cheaper": (
        "cost.blocks",
        "cost.cost",
        "ablate.ablate",
        "ablate.shrink",
        "tools.tools",
    ),
    "Keep a record": (
        *("history.pin", "history.history"),
        *("record.predict", "record.decide", "record.log"),
    ),
    "Sets, live tests and the cache": ("sets.set_", "ab.ab", "cache.cache"),
}


def application(asked: str | None = None) -> typer.Typer:
    """With only the command `asked`, if it is one: Typer takes a while over each."""
    app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(_root)
    places = {
        place.partition(".")[2].rstrip("_"): (panel, *place.split("."))
        for panel, own in _COMMANDS.items()
        for place in own
    }
    for name in [asked] if asked in places else places:
        panel, file, attribute = places[name]
        module = import_module(f"noworse.cli.{file}")
        if isinstance(command := getattr(module, attribute), typer.Typer):
            app.add_typer(command, name=name, rich_help_panel=panel)
        else:
            kind = module.CheckCommand if name == "check" else None
            app.command(name, cls=kind, rich_help_panel=panel)(command)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"noworse {version('noworse')}")
        raise typer.Exit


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
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        application(arguments[0] if arguments else None)(arguments, prog_name="noworse")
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
    if "OPENBLAS_THREAD_TIMEOUT" not in os.environ:
        # Or NumPy's and SciPy's idle threads spin. Users' programs get `os.environ`, without it.
        os.putenv("OPENBLAS_THREAD_TIMEOUT", "4")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    code = run()
    gc.freeze()  # or Python would search every object for cycles as it ends
    sys.exit(code)
