"""The review page's server. The browser gets cards and grades, and never an arm or a score."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
from aiohttp import web
from msgspec import UNSET, UnsetType

from noworse.commands.review.screen import outdated_words
from noworse.commands.review.showing import answer_html, held_against, wording
from noworse.commands.review.steps import Reviewing
from noworse.ledger.events import Drawn, Graded
from noworse.ledger.grades import WITHDRAWN
from noworse.records.grades import Grade
from noworse.reports.page.previews import Previews
from noworse.reports.page.served.server import PageServer, body_of, json_reply


class _Given(msgspec.Struct):
    """Only what changed, so that one tab does not erase what another saved."""

    index: int
    grade: Grade | UnsetType | None = UNSET
    dispute: str | UnsetType | None = UNSET


class ReviewServer(PageServer):
    def __init__(self, reviewing: Reviewing, keys: Sequence[str], drawn: Drawn) -> None:
        self._reviewing, self._keys, self._drawn = reviewing, keys, drawn
        posts = {"grade": self._grade, "finish": self._end}
        super().__init__(
            Path(__file__).parent / "assets" / "review.html",
            gets={"state": self._state, "files/{index:\\d{1,9}}": self._files_of},
            posts=posts,
        )

    async def _state(self, request: web.Request) -> web.Response:
        reviewing, standing = self._reviewing, self._reviewing.standing()
        metric, cases = reviewing.metric, reviewing.run.cases
        cards = {key: reviewing.dealt[key].card for key in self._keys}
        items = [
            {
                "card": card,
                "html": answer_html(card.answer, metric),
                "against": held_against(card, metric, cases),
                **_said(standing.get(key)),
            }
            for key, card in cards.items()
        ]
        state = {
            "by": reviewing.by,
            "words": wording(metric, cases),
            "grades": reviewing.grades,
            "notice": outdated_words(outdated) if (outdated := reviewing.outdated()) else None,
            "items": items,
        }
        return json_reply(state)

    async def _files_of(self, request: web.Request) -> web.Response:
        if (index := int(request.match_info["index"])) >= len(self._keys):
            raise web.HTTPBadRequest(text="There is no such answer.")
        previews = Previews(self._reviewing.run.cases)
        files = previews.of(self._reviewing.dealt[self._keys[index]].rows[0])
        return json_reply({"files": files, "urls": previews.urls})

    async def _grade(self, request: web.Request) -> web.Response:
        given, reviewing = await body_of(request, _Given), self._reviewing
        is_grade = given.grade in (UNSET, None, *reviewing.grades)
        if not 0 <= given.index < len(self._keys) or not is_grade:
            raise web.HTTPBadRequest(text="There is no such answer or grade.")
        key = self._keys[given.index]
        saved = reviewing.saved().get(key) or reviewing.graded(key, None)
        grade, dispute = saved.grade, saved.dispute
        if given.grade is not UNSET:
            grade = given.grade
        if given.dispute is not UNSET:
            dispute = (given.dispute or "").strip() or WITHDRAWN
        reviewing.save(reviewing.graded(key, grade, dispute), self._drawn)
        return json_reply(_said(reviewing.standing().get(key)))

    async def _end(self, request: web.Request) -> web.Response:
        recorded = self._reviewing.finish(self._drawn)
        self.finished.set()
        return json_reply({"recorded": recorded})


def _said(graded: Graded | None) -> dict[str, str | None]:
    if graded is None:
        return {"grade": None, "dispute": None}
    return {"grade": graded.grade, "dispute": graded.dispute or None}
