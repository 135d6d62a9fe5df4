"""The review page's server. The browser gets cards and grades, and never an arm or a score."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

import msgspec
from aiohttp import web

from noworse.commands.review.steps import Reviewing
from noworse.errors import InputError
from noworse.files.stored import DAMAGE
from noworse.records.grades import Grade
from noworse.reports.page.rendering import ASSETS

_OWN = Path(__file__).parent / "assets"
_FILES = {
    "": _OWN / "review.html",
    "review.js": _OWN / "review.js",
    "review.css": _OWN / "review.css",
    "base.css": ASSETS / "base.css",
}
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
}
_LOOPBACK = "127.0.0.1"


class _Given(msgspec.Struct):
    index: int
    grade: Grade | None
    dispute: str | None


class ReviewServer:
    def __init__(
        self, reviewing: Reviewing, keys: Sequence[str], finish: Callable[[], None]
    ) -> None:
        self._reviewing, self._keys, self._finish = reviewing, keys, finish
        # Other users of this machine can reach loopback too.
        self._secret = secrets.token_urlsafe(16)
        self._finished = asyncio.Event()

    async def serve(self, port: int, on_ready: Callable[[str], None]) -> None:
        """Until the reviewer finishes."""
        app, base = web.Application(middlewares=[self._guard]), f"/{self._secret}/"
        app.router.add_get(f"{base}state", self._state)
        app.router.add_post(f"{base}grade", self._grade)
        app.router.add_post(f"{base}finish", self._end)
        for path in _FILES:
            app.router.add_get(base + path, self._file)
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
            await self._finished.wait()
        finally:
            await runner.cleanup()

    @web.middleware
    async def _guard(
        self, request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
    ) -> web.StreamResponse:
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

    async def _file(self, request: web.Request) -> web.Response:
        path = _FILES[request.path.rpartition("/")[2]]
        return web.Response(
            body=path.read_bytes(), content_type=_TYPES[path.suffix], charset="utf-8"
        )

    async def _state(self, request: web.Request) -> web.Response:
        reviewing, saved = self._reviewing, self._reviewing.saved()
        items = [
            {
                "card": reviewing.dealt[key].card,
                "grade": saved[key].grade if key in saved else None,
                "dispute": saved[key].dispute if key in saved else None,
            }
            for key in self._keys
        ]
        state = {"metric": reviewing.metric.name, "grades": reviewing.grades, "items": items}
        return web.Response(body=msgspec.json.encode(state), content_type="application/json")

    async def _grade(self, request: web.Request) -> web.Response:
        try:
            given = msgspec.json.decode(await request.read(), type=_Given)
        except DAMAGE as error:
            raise web.HTTPBadRequest(text=str(error)) from None
        if not 0 <= given.index < len(self._keys) or given.grade not in (
            None,
            *self._reviewing.grades,
        ):
            raise web.HTTPBadRequest(text="There is no such answer or grade.")
        dispute = (given.dispute or "").strip() or None
        self._reviewing.save(self._reviewing.graded(self._keys[given.index], given.grade, dispute))
        return web.Response(status=204)

    async def _end(self, request: web.Request) -> web.Response:
        self._finish()
        self._finished.set()
        return web.Response(status=204)
