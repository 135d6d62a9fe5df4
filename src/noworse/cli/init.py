"""`noworse init` and `noworse schema`"""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument

from noworse.cli.output import say, write_bytes


def init(
    template: Annotated[
        str,
        Argument(help="triage, fields, tools, agent, rag, chat, options or traffic (a log)."),
    ] = "triage",
    folder: Annotated[Path, Argument(metavar="DIR", help="Where to write it.")] = Path(),
) -> None:
    """Write a working suite, to fill with your own cases.

    Example: noworse init triage evals/triage
    """
    from noworse.commands.init import TRAFFIC, write_template

    names = write_template(template, folder)
    here = folder == Path()
    say(f"Wrote {', '.join(names)}{'' if here else f' in {folder}'}.")
    if template == TRAFFIC:
        log, out = (shlex.quote(str(folder / name)) for name in ("traffic.jsonl.gz", "suite"))
        say("The log is model-written, and the labels are model-labelled.")
        say(f"Make a suite of it: noworse import {log} --out {out}")
        return
    say(f"Run it: noworse check{'' if here else f' {shlex.quote(str(folder))}'}")
    say("Then edit noworse.yaml: its comments show how to use your own cases and model.")


def schema() -> None:
    """Print the suite file's JSON Schema, for an editor.

    Example: noworse schema > noworse.schema.json
    """
    from noworse.suite.schema import suite_schema

    write_bytes(suite_schema().encode())
