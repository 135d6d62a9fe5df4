"""The review page's server. The browser gets cards and grades, and never an arm or a score."""

from collections.abc import Callable, Sequence

import msgspec
from aiohttp import web

from noworse.commands.review.page_server import OWN_ASSETS, PageServer, body_of, json_reply
from noworse.commands.review.steps import Reviewing
from noworse.records.grades import Grade
from noworse.reports.page.previews import Previews


class _Given(msgspec.Struct):
    index: int
    grade: Grade | None
    dispute: str | None


class ReviewServer(PageServer):
    def __init__(
        self, reviewing: Reviewing, keys: Sequence[str], finish: Callable[[], None]
    ) -> None:
        self._reviewing, self._keys, self._finish = reviewing, keys, finish
        posts = {"grade": self._grade, "finish": self._end}
        super().__init__(
            OWN_ASSETS / "review.html",
            gets={"state": self._state, "files/{index:\\d{1,9}}": self._files_of},
            posts=posts,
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
        return json_reply(state)

    async def _files_of(self, request: web.Request) -> web.Response:
        if (index := int(request.match_info["index"])) >= len(self._keys):
            raise web.HTTPBadRequest(text="There is no such answer.")
        previews = Previews(self._reviewing.run.cases)
        files = previews.of(self._reviewing.dealt[self._keys[index]].rows[0])
        return json_reply({"files": files, "urls": previews.urls})

    async def _grade(self, request: web.Request) -> web.Response:
        given = await body_of(request, _Given)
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
        self.finished.set()
        return web.Response(status=204)
