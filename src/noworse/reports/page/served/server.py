"""A server on loopback for one of our pages, which answers only that page."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import TypeVar

import msgspec
from aiohttp import web

from noworse.errors import InputError
from noworse.files.stored import DAMAGE
from noworse.reports.page.rendering import ASSETS

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]
_Body = TypeVar("_Body")

_OWN = Path(__file__).parent / "assets"
_SHARED = (ASSETS / "base.css", ASSETS / "files.js", _OWN / "parts.css", _OWN / "parts.js")
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
}
_LOOPBACK = "127.0.0.1"


class PageServer:
    def __init__(
        self, page: Path, *, gets: Mapping[str, Handler], posts: Mapping[str, Handler]
    ) -> None:
        """`page` has its script and its style beside it, under the same name."""
        assets = (*_SHARED, page.with_suffix(".js"), page.with_suffix(".css"))
        self._files = {"": page} | {path.name: path for path in assets}
        self._gets = {**dict.fromkeys(self._files, self._file), **gets}
        self._posts = posts
        self.finished = asyncio.Event()

    async def serve(self, port: int, on_ready: Callable[[str], None]) -> None:
        """Until `finished` is set."""
        # Other users of this machine can reach loopback too.
        app, base = web.Application(middlewares=[_guard]), f"/{secrets.token_urlsafe(16)}/"
        app.add_routes(web.get(base + path, handler) for path, handler in self._gets.items())
        app.add_routes(web.post(base + path, handler) for path, handler in self._posts.items())
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await runner.setup()
        try:
            try:
                await web.TCPSite(runner, _LOOPBACK, port).start()
            except OSError as error:
                raise InputError(
                    f"Port {port} cannot be used: {error.strerror}. Choose another --port."
                ) from None
            on_ready(f"http://{_LOOPBACK}:{runner.addresses[0][1]}{base}")
            await self.finished.wait()
        finally:
            await runner.cleanup()

    async def _file(self, request: web.Request) -> web.Response:
        path = self._files[request.path.rpartition("/")[2]]
        return web.Response(
            body=path.read_bytes(), content_type=_TYPES[path.suffix], charset="utf-8"
        )


async def body_of(request: web.Request, shape: type[_Body]) -> _Body:
    try:
        return msgspec.json.decode(await request.read(), type=shape)
    except DAMAGE as error:
        raise web.HTTPBadRequest(text=str(error)) from None


def json_reply(value: object) -> web.Response:
    return web.Response(body=msgspec.json.encode(value), content_type="application/json")


@web.middleware
async def _guard(request: web.Request, handler: Handler) -> web.StreamResponse:
    """A foreign Host is a site whose name was pointed at loopback."""
    own, headers = f"http://{request.host}", request.headers
    if (
        request.host.partition(":")[0] not in (_LOOPBACK, "localhost")
        or headers.get("Origin", own) != own
        or headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
    ):
        raise web.HTTPForbidden(text="This page answers only itself.")
    try:
        response = await handler(request)
    except InputError as error:
        response = web.Response(status=500, text=str(error))
    response.headers.update(_HEADERS)
    return response
