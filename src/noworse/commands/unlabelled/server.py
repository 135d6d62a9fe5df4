"""The label page's server. Until the verdict, the browser gets no arm's name and no tally."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import msgspec
from aiohttp import web

from noworse.commands.unlabelled.cards import card_of
from noworse.commands.unlabelled.desk import Desk, Held
from noworse.errors import InputError
from noworse.ledger.labels import Label
from noworse.reports.page.previews import Previews
from noworse.reports.page.served.server import PageServer, body_of, json_reply

# The other tabs ask every second, and should end on the verdict too.
_SECONDS_FOR_OTHER_TABS = 2.5
_FEWEST_COLUMNS, _MOST_COLUMNS = 40, 96


class _Asked(msgspec.Struct, kw_only=True):
    tab: str
    held: Held | None = None
    is_idle: bool = False
    """Nobody is at this tab, so it takes and renews no lease."""


class _Given(_Asked, kw_only=True):
    held: Held
    choice: int | Literal["all", "none", "skip", "typed"]
    rival: int = 0
    text: str = ""
    is_sure: bool = False


class _Finished(_Asked, kw_only=True):
    columns: int
    """How many characters fit across the page."""


class _Undone(_Asked, kw_only=True):
    receipt: str


class LabelServer(PageServer):
    def __init__(self, desk: Desk, conclude: Callable[[int], object]) -> None:
        """`conclude` writes the run, and returns what the page shows of it, at a width."""
        posts = {
            "state": self._state,
            "label": self._label,
            "undo": self._undo,
            "leave": self._leave,
            "finish": self._finish,
        }
        page = Path(__file__).parent / "assets" / "label.html"
        super().__init__(page, gets={"known": self._known}, posts=posts)
        self._desk, self._conclude = desk, conclude
        self._verdict: object = None
        self.refusal: InputError | None = None
        self.tabs: set[str] = set()

    def _view(self, tab: str, held: Held | None = None, *, is_idle: bool = False) -> dict[str, Any]:
        if self._verdict:
            return {"verdict": self._verdict}
        desk = self._desk
        self.tabs.add(tab)
        desk.refresh()
        is_kept = is_idle and not desk.is_settled
        due = held and desk.still(held) if is_kept else desk.deal(tab, held)
        previews, is_shown = Previews(desk.labels.cases), is_idle and due and due[:2] == held
        return {
            "card": due and card_of(desk.labels, *due),
            "files": previews.of(due[0]) if due and not is_shown else [],
            "urls": previews.urls,
            "names_field": len(desk.labels.scorers) > 1,
            "settled": desk.is_settled,
            "labelled": desk.labelled,
            "left": 0 if desk.is_settled else desk.likely_left,
            "by": desk.sitting.by,
        }

    def _checked(self, held: Held | None) -> Held | None:
        labels = self._desk.labels
        if held and not (0 <= held[0] < len(labels.cases) and held[1] in labels.scorers):
            raise web.HTTPBadRequest(text="There is no such case.")
        return held

    async def _state(self, request: web.Request) -> web.Response:
        asked = await body_of(request, _Asked)
        return json_reply(self._view(asked.tab, self._checked(asked.held), is_idle=asked.is_idle))

    async def _known(self, request: web.Request) -> web.Response:
        return json_reply({m: self._desk.known_labels(m) for m in self._desk.labels.scorers})

    async def _label(self, request: web.Request) -> web.Response:
        given = await body_of(request, _Given)
        self._checked(given.held)
        label = self._as_label(given)
        is_doubted = given.choice == "typed" and not given.is_sure
        if is_doubted and (doubt := self._desk.doubt_about(label)):
            return json_reply({"doubt": doubt})
        self._desk.keep(label)
        return json_reply(self._view(given.tab) | {"receipt": label.time})

    def _as_label(self, given: _Given) -> Label:
        labels, (row, metric), choice = self._desk.labels, given.held, given.choice
        is_preference = labels.is_preference(metric)
        if given.rival not in (range(1, len(labels.by_arm(row, metric))) if is_preference else [0]):
            raise web.HTTPBadRequest(text="There is no such pair of answers.")
        shown = labels.answers(row, metric, given.rival)
        if choice == "skip":
            return labels.skipped(row, metric, shown)
        if choice == "typed" and given.text.strip() and not is_preference:
            return labels.typed(row, metric, given.text.strip())
        if choice in ("all", "none"):
            return labels.picked(row, metric, shown if choice == "all" else [], shown)
        if isinstance(choice, int) and 0 <= choice < len(shown):
            return labels.picked(row, metric, [shown[choice]], shown)
        raise web.HTTPBadRequest(text="Pick an answer, or type a label.")

    async def _undo(self, request: web.Request) -> web.Response:
        undone = await body_of(request, _Undone)
        if self._verdict or all(one.time != undone.receipt for one in self._desk.sitting.labels):
            raise web.HTTPBadRequest(text="That label can no longer be undone here.")
        self._desk.undo(undone.receipt)
        self._desk.leases.release([undone.tab])
        return json_reply(self._view(undone.tab, self._checked(undone.held)))

    async def _leave(self, request: web.Request) -> web.Response:
        tab = (await body_of(request, _Asked)).tab
        self._desk.leases.release([tab])
        self.tabs.discard(tab)
        return web.Response(status=204)

    async def _finish(self, request: web.Request) -> web.Response:
        asked = await body_of(request, _Finished)
        tab, columns = asked.tab, min(max(asked.columns, _FEWEST_COLUMNS), _MOST_COLUMNS)
        self._desk.refresh()
        if self._desk.is_settled and not self._verdict:
            try:
                self._verdict = self._conclude(columns)
            except InputError as error:
                self.refusal, self._verdict = error, {"word": "no verdict", "screen": str(error)}
            wait = _SECONDS_FOR_OTHER_TABS if self.tabs - {tab} else 0
            asyncio.get_running_loop().call_later(wait, self.finished.set)
        return json_reply(self._view(tab))
