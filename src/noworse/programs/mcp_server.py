"""Listing the tools of an MCP server. None is ever called."""

import asyncio
import logging
import os
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack
from importlib.util import find_spec
from tempfile import TemporaryFile
from typing import Any, TextIO

from noworse.errors import InputError
from noworse.programs.commands import Command
from noworse.programs.environment import dotenv_secrets
from noworse.records.places import Place
from noworse.records.secrets import Redactor, url_secrets
from noworse.records.wording import shortened

MCP = "mcp:"
_SECONDS_TO_LIST = 60
_MOST_TOOLS = 10_000


def list_tools(
    written: str, place: Place, where: str, key_variable: str | None = None
) -> list[dict[str, Any]]:
    """`written` is a command, or the address of a Streamable HTTP server."""
    if find_spec("mcp") is None:
        raise InputError(
            f"{where}: listing an MCP server's tools needs noworse's extra `mcp`. Install it, or "
            "save the list as JSON."
        )
    is_address = re.match("https?://", written) is not None
    if is_address and place.is_old:
        raise InputError(
            f"{where}: a running MCP server has no earlier version to list. Start it by a command, "
            "or commit its tools as a file."
        )
    key = os.environ.get(key_variable or "", "").strip()
    if key_variable and not key:
        raise InputError(f"{where}: the variable that `api_key_env` names is not set. Set it.")
    server = written if is_address else Command(written, place, where)
    logging.getLogger("mcp").addHandler(logging.NullHandler())
    # On a thread, so that it also works inside a notebook's event loop.
    with (
        TemporaryFile("w+", encoding="utf-8", errors="replace") as log,
        ThreadPoolExecutor(1) as thread,
    ):
        try:
            return thread.submit(asyncio.run, _listing(server, place, key, log)).result()
        except Exception as error:  # the SDK passes on whatever its transport raises
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            log.seek(0)
            said = [str(error) or type(error).__name__, *log.read().strip().splitlines()[-1:]]
            own = url_secrets(written) if isinstance(server, str) else server.secrets
            cause = Redactor([key, *own, *dotenv_secrets(place)]).text(": ".join(said))
            raise InputError(
                f"{where}: the MCP server did not list its tools. {shortened(cause, 400)}"
            ) from None


async def _listing(
    server: str | Command, place: Place, key: str, log: TextIO
) -> list[dict[str, Any]]:
    import httpx2
    from mcp import Client, StdioServerParameters
    from mcp.client.stdio import stdio_client
    from mcp.client.streamable_http import streamable_http_client

    tools: list[dict[str, Any]] = []
    async with asyncio.timeout(_SECONDS_TO_LIST), AsyncExitStack() as stack:
        if isinstance(server, str):
            headers = {"authorization": f"Bearer {key}"} if key else {}
            http = await stack.enter_async_context(
                httpx2.AsyncClient(headers=headers, timeout=_SECONDS_TO_LIST)
            )
            transport = streamable_http_client(server, http_client=http)
        else:
            program, *arguments = server.words
            started = StdioServerParameters(
                command=program, args=arguments, env=server.variables, cwd=place.folder
            )
            transport = stdio_client(started, errlog=log)
        client = await stack.enter_async_context(Client(transport))
        cursors: list[str | None] = [None]
        while len(tools) <= _MOST_TOOLS and cursors[-1] not in cursors[:-1]:
            page = await client.list_tools(cursor=cursors[-1])
            tools += (
                tool.model_dump(mode="json", by_alias=True, exclude_unset=True)
                for tool in page.tools
            )
            if not page.next_cursor:
                return tools
            cursors.append(page.next_cursor)
    raise ValueError(f"Its pages never end, or hold over {_MOST_TOOLS:,} tools")
