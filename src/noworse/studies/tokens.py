"""The tokens of an arm's average request, and how many of them every request shares."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from statistics import fmean
from time import time

import numpy as np

from noworse.errors import InputError
from noworse.records.arms import LOCAL, Arm
from noworse.records.cases import Case, CaseSet
from noworse.records.progress import Progress, Watcher
from noworse.records.samples import shuffled_places
from noworse.running.cache import Cache
from noworse.running.calls import Call, first_call
from noworse.running.runner import CallPolicy, Runner
from noworse.suite.parts import readable
from noworse.suite.rendering import Renderer
from noworse.suite.turns import Message
from noworse.targets.protocol import Reply, Target
from noworse.targets.providers import make_target
from noworse.targets.reply_json import text_of
from noworse.targets.token_count import TokenCount
from noworse.targets.tokenizers import PROVIDER, text_counter, tool_tokens

PLACEHOLDER = re.compile(r"\{\{\s*[\w.]+[^{}\n]*\}\}|\$?\{[A-Za-z_][\w.]*\}")
_SAMPLED_CASES = 20_000
_MEASURED_CASES = 20
_TOKENS_A_MESSAGE = 4


@dataclass(frozen=True, kw_only=True)
class Shape:
    fixed: float
    """Tokens before the first part that differs between requests."""
    varying: float
    output: float
    counted_by: str
    is_estimate: bool
    scale: float = 1.0
    """The provider's count over ours."""
    measured: tuple[Case, ...] = ()
    """Some cases on which the provider's count is known."""
    beyond_measured: float = 0.0
    """The average request's tokens, less those of the average `measured` one."""
    is_sampled: bool = False
    """The provider's count is known for only some cases."""
    reported_cost: float | None = None

    @property
    def input(self) -> float:
        return self.fixed + self.varying


class _Sizes:
    """An arm's requests, by our own count."""

    def __init__(self, arm: Arm, cases: CaseSet, count: Callable[[str], int]) -> None:
        self.count = count
        self._renderer = renderer = Renderer(arm, cases, reads_any_column=True)
        system = [{"content": renderer.system}] if renderer.system else []
        tools = sum(tool_tokens(arm.tools, count).values())
        self.shared = tools + self._of([*system, *renderer.examples])
        if (start := variable_start(arm)) is None:
            self.fixed = self.shared + count(fixed_input(arm))
        else:
            self.fixed = tools + count(renderer.system[:start])

    def average(self, cases: Sequence[Case]) -> float:
        return fmean(self._of(self._renderer.messages(case)) for case in cases)

    def _of(self, messages: Sequence[Message]) -> int:
        texts = (
            readable(turn.get("content")) or text_of(turn.get("tool_calls")) or ""
            for turn in messages
        )
        return sum(self.count(text) + _TOKENS_A_MESSAGE for text in texts)


class Meter:
    def __init__(
        self,
        cases: CaseSet,
        answers: Cache,
        watcher: Watcher | None = None,
        output_tokens: float | None = None,
    ) -> None:
        self._output_tokens = output_tokens
        self._cases, self._cache, self._watcher = cases, answers, watcher or Watcher()
        rows = np.argsort(shuffled_places(cases.ids, 0))[:_SAMPLED_CASES]
        self._sample = [cases[row] for row in rows.tolist()]
        self._case_tokens: dict[object, tuple[float, float]] = {}
        self._counters: dict[str | None, Callable[[str], int]] = {}

    def shape(self, arm: Arm, like: Shape | None = None, *, asks_provider: bool = True) -> Shape:
        """`like` is the shape of a similar arm of the same model, to be consistent with."""
        sizes = _Sizes(arm, self._cases, self._counter(arm))
        a_case, a_gold = self._average_case(arm, sizes)
        total, named = sizes.shared + a_case, arm.tokenizer not in (None, PROVIDER)
        guess = Shape(
            fixed=sizes.fixed,
            varying=total - sizes.fixed,
            output=a_gold,
            counted_by=f"the tokenizer {arm.tokenizer}" if named else "a rough estimate",
            is_estimate=not named,
        )
        uses_endpoint = arm.tokenizer == PROVIDER and asks_provider
        calls = self._counted(arm) if uses_endpoint else self._answered(arm, like)
        replies = [call.reply for call in calls if call.reply]
        guess = replace(guess, output=self._output(replies, like, a_gold))
        if replies and all(reply.cost is not None for reply in replies):
            guess = replace(guess, reported_cost=fmean(reply.cost or 0 for reply in replies))
        if not replies or not all(reply.input_tokens for reply in replies):
            return _scaled(guess, like) if like and like.measured else guess

        measured = tuple(call.case for call in calls)
        theirs = [reply.input_tokens or 0 for reply in replies]
        if like and like.measured:
            scale, total = like.scale, fmean(theirs) + like.beyond_measured
        else:
            ours = sizes.shared + sizes.average(measured)
            scale = fmean(theirs) / ours
            total = fmean(theirs) + scale * (total - ours)
        varying = min(guess.varying * scale, total)
        return replace(
            guess,
            fixed=total - varying,
            varying=varying,
            counted_by="the provider's count endpoint" if uses_endpoint else "the provider's usage",
            is_estimate=False,
            scale=scale,
            measured=measured[:_MEASURED_CASES],
            beyond_measured=total - fmean(theirs[:_MEASURED_CASES]),
            is_sampled=len(measured) < len(self._cases),
        )

    def _average_case(self, arm: Arm, sizes: _Sizes) -> tuple[float, float]:
        """The tokens of its messages, and of its gold."""
        if (reading := (arm.input, arm.conversation, arm.tokenizer)) not in self._case_tokens:
            a_gold = fmean(sizes.count(" ".join(case.gold.values())) + 1 for case in self._sample)
            self._case_tokens[reading] = sizes.average(self._sample), a_gold
        return self._case_tokens[reading]

    def _output(self, replies: Sequence[Reply], like: Shape | None, a_gold: float) -> float:
        if self._output_tokens is not None:
            return self._output_tokens
        if like:
            return like.output
        outputs = [reply.output_tokens for reply in replies if reply.output_tokens is not None]
        return fmean(outputs) if outputs else a_gold

    def _counter(self, arm: Arm) -> Callable[[str], int]:
        if arm.tokenizer not in self._counters:
            self._counters[arm.tokenizer] = cache(
                text_counter(arm.tokenizer, arm.place.folder, self._watcher)
            )
        return self._counters[arm.tokenizer]

    def _answered(self, arm: Arm, like: Shape | None) -> list[Call]:
        """Cached answers. To compare with another arm, they must be to the same cases."""
        if arm.provider == LOCAL or (like and not like.measured):
            return []
        calls = self._from_cache(
            arm, make_target(arm, self._cases), like.measured if like else self._sample
        )
        answered = [call for call in calls if call.reply and call.reply.ending != "refused"]
        return [] if like and len(answered) < len(calls) else answered

    def _counted(self, arm: Arm) -> list[Call]:
        [call] = self._from_cache(arm, TokenCount(arm, self._cases), self._sample[:1])
        if not call.reply:
            runner = Runner(
                self._cache,
                policy=CallPolicy(),
                watcher=Watcher(),
                started=time(),
                progress=Progress(),
            )
            runner.run(runner.ask([call]))
        if not call.reply:
            raise InputError(
                f"Tokens cannot be counted by {call.target.address}. {call.error} Or name a "
                "tokenizer."
            )
        return [call]

    def _from_cache(self, arm: Arm, target: Target, cases: Sequence[Case]) -> list[Call]:
        calls = [first_call(arm.name, target, case) for case in cases]
        history = self._cache.entries([call.key for call in calls])
        for call in calls:
            call.take(history[call.key][-1] if call.key in history else None)
        return calls


def _scaled(guess: Shape, like: Shape) -> Shape:
    return replace(
        guess,
        fixed=guess.fixed * like.scale,
        varying=guess.varying * like.scale,
        counted_by=f"{guess.counted_by}, scaled to {like.counted_by}",
        is_estimate=True,
        scale=like.scale,
    )


def fixed_input(arm: Arm) -> str:
    """Its template of the input, up to the first variable."""
    return re.split(r"\{[{%]", arm.input or "")[0]


def variable_start(arm: Arm) -> int | None:
    """Where production's prompt begins to differ between requests, if it does."""
    prompt = arm.prompt or ""
    if arm.varying_text is not None:
        return (
            prompt.index(arm.varying_text)
            if arm.varying_text and arm.varying_text in prompt
            else None
        )
    found = PLACEHOLDER.search(prompt)
    return found.start() if found else None
