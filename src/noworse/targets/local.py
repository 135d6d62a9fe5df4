"""`local`: a semantic router. It picks the option whose description and examples lie nearest."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from math import exp

import msgspec
import numpy as np

from noworse.errors import InputError
from noworse.records.arms import LOCAL, Arm
from noworse.records.cases import Case, CaseSet, content_hash
from noworse.records.labels import NONE
from noworse.records.progress import Watcher
from noworse.records.wording import quoted
from noworse.suite.choices import Choice, choices
from noworse.suite.turns import Turns
from noworse.targets.encoder import REPOSITORY, REVISION, Encoder, Vectors, load_encoder, unit
from noworse.targets.protocol import Reply, Send, Target

_RULE_VERSION = 1
_NEAREST_KEPT = 5
_TEMPERATURE = 0.05
NO_TOOL_BELOW = 0.2
_THRESHOLD = "no_tool_below"
_UNREAD = frozenset(
    [
        "prompt",
        "base_url",
        "headers",
        "structured",
        "depends_on",
        "options.order",
        "tools.order",
        "parameters",
    ]
)


class LocalModel(Target):
    local_batch_size = 512
    server = LOCAL
    may_give_confidence = True
    address = "in this process"
    label = f"{LOCAL} ({REPOSITORY})"

    def __init__(self, arm: Arm, cases: CaseSet) -> None:
        self._turns = Turns(arm, cases)
        self._texts = {
            field: {label: _texts(label, own[label]) for label in sorted(own)}
            for field, own in choices(arm, cases, self._turns).items()
        }
        self._tool_field = cases.tool_field
        self._none_below = _threshold(arm) if cases.tool_field else None
        rule = [REVISION, _RULE_VERSION, self._texts, *filter(None, [self._none_below])]
        self.identity = f"{LOCAL} {content_hash(rule)}"
        self.shared = self._texts
        unread = [name for name in arm.params if name != _THRESHOLD or not cases.tool_field]
        self.ignores = _UNREAD | {f"params.{name}" for name in unread}
        self.ignores |= set() if cases.tool_field else {"tools"}
        notes = []
        if arm.prompt or unread:
            notes.append(
                "`local` reads descriptions and examples only: it ignores `prompt` and `params`."
            )
        if cases.tool_field:
            notes.append(
                f"`local` calls no tool when none has a similarity of {self._none_below:g} "
                f"(`params: {{{_THRESHOLD}}}`)."
            )
        self.notes = tuple(notes)

    def request(self, case: Case) -> bytes:
        return msgspec.json.encode({"text": self._turns.as_text(case.inputs, f"case {case.id}")})

    @asynccontextmanager
    async def connect(self, watcher: Watcher) -> AsyncIterator[Send]:
        encoder = load_encoder(watcher)
        centres = {field: _centres(encoder, texts) for field, texts in self._texts.items()}
        waiting: list[tuple[bytes, asyncio.Future[bytes]]] = []
        turn = asyncio.Lock()

        async def send(request: bytes) -> bytes:
            future: asyncio.Future[bytes] = asyncio.get_running_loop().create_future()
            waiting.append((request, future))
            # Whoever holds the turn answers everyone who is waiting, in one batch.
            async with turn:
                if not future.done():
                    await asyncio.sleep(0)
                    batch = waiting.copy()
                    waiting.clear()
                    requests = [request for request, _ in batch]
                    replies = await asyncio.to_thread(self._answer, encoder, centres, requests)
                    for (_, waiter), reply in zip(batch, replies, strict=True):
                        waiter.set_result(reply)
            return await future

        yield send

    def _answer(
        self, encoder: Encoder, centres: dict[str, Vectors], requests: Sequence[bytes]
    ) -> list[bytes]:
        vectors = encoder.embed([msgspec.json.decode(request)["text"] for request in requests])
        replies: list[dict[str, dict[str, float]]] = [{} for _ in requests]
        for field, texts in self._texts.items():
            labels = list(texts)
            for reply, nearness in zip(replies, vectors @ centres[field].T, strict=True):
                nearest = np.argsort(-nearness, kind="stable")[:_NEAREST_KEPT]
                reply[field] = {labels[i]: round(float(nearness[i]), 5) for i in nearest}
        return [msgspec.json.encode({"nearest": reply}) for reply in replies]

    def read(self, raw: bytes) -> Reply:
        nearest = msgspec.json.decode(raw)["nearest"]
        picked = {field: next(iter(near)) for field, near in nearest.items()}
        if self._tool_field and self._none_below is not None:
            tools = nearest[self._tool_field]
            if max(tools.values()) < self._none_below:
                picked[self._tool_field] = NONE
            tools[NONE] = max(tools.get(NONE, -1), self._none_below)
        chances = {field: _softmax(near) for field, near in nearest.items()}
        text = (
            msgspec.json.encode(picked).decode() if len(picked) > 1 else next(iter(picked.values()))
        )
        return Reply(
            text=text,
            confidence=min(chances[field][label] for field, label in picked.items()),
            probabilities=msgspec.json.encode(chances).decode(),
            model=REPOSITORY,
            cost=0.0,
        )


def _softmax(nearness: dict[str, float]) -> dict[str, float]:
    weights = {label: exp(near / _TEMPERATURE) for label, near in nearness.items()}
    total = sum(weights.values())
    return {label: round(weight / total, 7) for label, weight in weights.items()}


def _threshold(arm: Arm) -> float:
    given = arm.params.get(_THRESHOLD, NO_TOOL_BELOW)
    if type(given) not in (int, float) or not 0 <= given <= 1:
        raise InputError(
            f"Arm {quoted(arm.name)}: `{_THRESHOLD}` is a similarity from 0 to 1, such as 0.2."
        )
    return float(given)


def _texts(label: str, choice: Choice) -> list[str]:
    described = (
        [] if choice.description is None else [choice.description or label.replace("_", " ")]
    )
    return described + choice.examples


def _centres(encoder: Encoder, texts: dict[str, list[str]]) -> Vectors:
    encoder.embed([text for own in texts.values() for text in own])
    return unit(np.stack([encoder.embed(own).mean(axis=0) for own in texts.values()]))
