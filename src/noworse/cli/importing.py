"""`noworse import`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from noworse.cli.flags import Json
from noworse.cli.output import draw


def import_(
    sources: Annotated[
        list[Path], Argument(metavar="SOURCE", help="Logs of requests, plain or gzipped.")
    ],
    *,
    out: Annotated[Path, Option(metavar="DIR", help="Where to write the suite.")],
    where: Annotated[
        list[str] | None,
        Option(metavar="KEY=VALUE", help="Only calls with this application, model or metadata."),
    ] = None,
    sample: Annotated[
        int | None, Option(metavar="N", min=1, help="Take N cases at random, the same each time.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Write a suite from logs of real requests.

    Example: noworse import traces.jsonl --out my-suite
    """
    from noworse.commands.importing.screen import paint
    from noworse.commands.importing.steps import import_sources

    draw(import_sources(sources, out, where=where or (), sample=sample), paint, as_json=as_json)
