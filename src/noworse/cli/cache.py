"""`noworse cache`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option, Typer

from noworse.cli.flags import Json, SuitePath
from noworse.cli.output import emit, width

if TYPE_CHECKING:
    from noworse.commands.cache.steps import Contents

cache = Typer(help="Inspect or clear the answers that are kept beside a suite.")


@cache.callback(invoke_without_command=True)
def _by_default(context: Context, as_json: Json = False) -> None:
    if context.invoked_subcommand is None:
        show(as_json=as_json)


@cache.command()
def show(suite: SuitePath = Path(), *, as_json: Json = False) -> None:
    """Count the cached answers of each model, with their dates.

    Example: noworse cache show evals/triage
    """
    from noworse.commands.cache.steps import cache_of, contents

    _print(contents(cache_of(suite)), as_json=as_json)


@cache.command()
def clear(
    suite: SuitePath = Path(),
    *,
    older_than: Annotated[
        str | None, Option(metavar="AGE", help="Only those older than this, such as 30d.")
    ] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="Only those of this model.")] = None,
    everything: Annotated[bool, Option("--all", help="Every answer.")] = False,
    as_json: Json = False,
) -> None:
    """Delete cached answers.

    Example: noworse cache clear --older-than 30d
    """
    from noworse.commands.cache import steps

    path = steps.cache_of(suite)
    _print(
        steps.clear(path, everything=everything, model=model, older_than=older_than),
        as_json=as_json,
    )


def _print(held: "Contents", *, as_json: bool) -> None:
    from noworse.commands.cache.screen import render

    emit(held, lambda: render(held, width=width()), as_json=as_json)
