"""The arms of one run, made ready: files read, requests rendered, and nothing yet paid for."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from noworse.errors import InputError
from noworse.evaluate.edits import differences, refuse_unreadable_edit
from noworse.importers.answers.arm import answers_in, priced, read_answer_files
from noworse.programs.reads import Nearby
from noworse.records.answers import Answers
from noworse.records.arms import LOCAL, Arm
from noworse.records.attachments import digests
from noworse.records.cases import CaseSet, Mask, content_hash
from noworse.records.notices import note
from noworse.records.progress import Watcher
from noworse.records.secrets import Redactor, without_credentials
from noworse.records.wording import quoted
from noworse.running.calls import Call, Calls
from noworse.suite.attaching import files_of_examples, unsent_warnings
from noworse.suite.config import SuiteConfig
from noworse.suite.orders import listings, reordered
from noworse.targets.own_system import OwnSystem
from noworse.targets.protocol import Target
from noworse.targets.providers import make_target, ray_session
from noworse.targets.tokenizers import text_counter, tool_tokens


class Lineup:
    def __init__(
        self,
        cases: CaseSet,
        arms: Sequence[Arm],
        config: SuiteConfig,
        apart: Collection[str] = (),
        *,
        is_reordered: bool = True,
        nearby: Callable[[], Nearby] = Nearby,
        secrets: Sequence[str] = (),
        recorded: Callable[[], Collection[str]] = tuple,
    ) -> None:
        """The arms in `apart` make calls of their own, even with another arm's requests.

        `recorded` gives the fingerprints that the ledger has.
        """
        self._recorded = cache(recorded)
        self.is_reordered = is_reordered
        self._has_latency_budget = "latency_p95_ms" in config.caps
        self._shown: dict[str, pl.Series] = {}
        self.arms = {arm.name: arm for arm in arms}
        self.baseline = baseline = arms[0]
        self.candidates = [arm for arm in arms[1:] if not arm.only_for_a_route]
        self.cases = cases
        self.from_files: dict[str, Answers] = {}
        files = {arm.name: arm.answers for arm in arms if arm.answers}
        tables, self.notices = read_answer_files(files, cases)
        for name, file in files.items():
            answers, columns = answers_in(tables[name], file, cases, config)
            self.from_files[name] = priced(answers, self.arms[name].price)
            self.notices.append(note("columns", columns))
        serial, ray = config.concurrency == 1, ray_session(config.ray, config.concurrency)
        self.targets = {
            arm.name: make_target(arm, cases, serial=serial, ray=ray) for arm in arms if arm.model
        }
        own = (secret for target in self.targets.values() for secret in target.secrets)
        self.redactor = Redactor([*own, *secrets])
        self._tool_tokens = {
            arm.name: tool_tokens(
                arm.tools, text_counter(arm.tokenizer, arm.place.folder, Watcher())
            )
            for arm in arms
            if arm.tools
        }
        by_order = {name: self._in_each_order(self.arms[name], config) for name in self.targets}
        self.reads = {name: t.reads for name, t in self.targets.items() if t.reads}
        self.was_read: dict[str, dict[str, str]] = {}
        """By arm, once its program has answered."""
        self._doubts = self._look_around(nearby()) if self.reads else {}
        self.calls = Calls(cases, by_order, config.repeats, apart, elsewhere=self._doubts)
        for target in self.targets.values():
            self.notices += (note("arm_set_up", words) for words in target.notes)
        # A program gets the paths, and may open the files itself.
        if not all(isinstance(target, OwnSystem) for target in self.targets.values()):
            self.notices += unsent_warnings(cases, arms)
        self.find_unchanged()
        for arm in arms[1:]:
            if arm.model and baseline.model:
                refuse_unreadable_edit(
                    baseline, arm, self.targets[baseline.name], self.targets[arm.name]
                )

    def find_unchanged(self) -> None:
        """Again once there are answers, since a program then shows what it reads."""
        self.unchanged = {arm.name for arm in self.candidates if self._is_unchanged(arm)}
        self.has_nothing_to_compare = 0 < len(self.unchanged) == len(self.candidates)

    @property
    def changed(self) -> list[str]:
        return [arm.name for arm in self.candidates if arm.name not in self.unchanged]

    def sources(self, name: str) -> list[str]:
        """The arms whose answers this one needs."""
        route = self.arms[name].route
        return route.parents if route else [name]

    def both_sources(self, candidate: str) -> list[str]:
        """The baseline, and the arms whose answers this candidate needs."""
        return [self.baseline.name, *self.sources(candidate)]

    @property
    def timed_calls(self) -> set[Call]:
        """Those whose latency is held to a budget."""
        held = (self.candidates or [self.baseline]) if self._has_latency_budget else ()
        sources = {source for arm in held for source in self.sources(arm.name)}
        return {call for name in sources for call in self.calls.by_lane.get((name, 0), ())}

    def for_each_source(self, wanted: Mapping[str, Mask]) -> dict[str, Mask]:
        """The cases to ask each arm, so that these candidates can be held against the baseline."""
        by_source: dict[str, Mask] = {}
        for name, mask in wanted.items():
            for source in self.both_sources(name):
                by_source[source] = by_source.get(source, mask) | mask
        return by_source

    def tool_tokens(self, name: str) -> Mapping[str, int] | None:
        """For a router, of the largest list that it draws on."""
        offered = filter(None, map(self._tool_tokens.get, self.sources(name)))
        return max(offered, key=lambda tokens: sum(tokens.values()), default=None)

    def answers(
        self, name: str, asked: Mask | None = None, further: range | None = None
    ) -> Answers:
        """With `further`, those repeats in place of the run's own."""
        if name in self.targets:
            answers = self.calls.answers(name, asked, further)
            if name not in self._shown:
                return answers
            shown = self._shown[name].gather(answers.frame["order"])
            return Answers(answers.frame.with_columns(shown=shown), answers.repeats)
        return self.from_files[name] if asked is None else self.from_files[name].of_cases(asked)

    def fingerprint(self, name: str) -> str:
        """All that decides an arm's answers, whatever it is called and whatever it is asked."""
        arm = self.arms[name]
        if arm.answers:
            parts: Any = [
                arm.answers.digest,
                arm.answers.predicted,
                arm.answers.score,
                arm.answers.orders,
                *filter(None, [arm.answers.arm]),
            ]
        elif arm.route:
            parts = [
                [self.fingerprint(parent), list(share)]
                for parent, share in arm.route.shares.items()
            ] + [arm.route.rules]
            if below := arm.route.below:
                parts += [below[0], self.fingerprint(below[1])]
            # A ledger may know the route without its picks, and what it says must still hold.
            if arm.route.picks and content_hash(parts)[:20] not in self._recorded():
                parts.append(arm.route.picks)
        else:
            tools = [[tool.plain(), tool.strict, tool.for_anthropic] for tool in arm.tools]
            read: list[Any] = [
                arm.prompt,
                arm.input,
                arm.options,
                arm.examples,
                tools,
                arm.structured,
                arm.conversation,
                arm.questions,
            ]
            if arm.attach:
                read += [arm.attach, list(map(digests, files_of_examples(arm)))]
            target = self.targets[name]
            identity = target.identity + target.cache_key_suffix(self.targets.values())
            parts = [identity, arm.model, without_credentials(arm.params), read]
            parts += filter(None, [self._doubts.get(name)])
        return content_hash(parts)[:20]

    def seems_to_ignore(self, name: str) -> bool:
        """A command or a service was sent an edit, and gave the very same answers."""
        baseline, arm = self.baseline.name, self.arms[name]
        ours, theirs = self.targets.get(baseline), self.targets.get(name)
        if not (ours and theirs and theirs.may_ignore_its_arm and ours.identity == theirs.identity):
            return False
        pairs = zip(self.calls.by_lane[baseline, 0], self.calls.by_lane[name, 0], strict=True)
        answered = [(a, b) for a, b in pairs if a.reply and b.reply]
        return bool(
            answered
            and all(a.text() == b.text() for a, b in answered)
            and differences(self.baseline, arm)
            and arm.place == self.baseline.place
        )

    def _look_around(self, nearby: Nearby) -> dict[str, dict[str, str]]:
        """The arms with the baseline's program, among files that differ from the baseline's."""
        doubts, baseline = {}, self.targets.get(self.baseline.name)
        for name, reads in self.reads.items():
            target = self.targets[name]
            reads.look_around(nearby)
            is_alike = baseline and not target.opaque and target.identity == baseline.identity
            if is_alike and self.arms[name].place != self.baseline.place:
                doubts[name] = reads.doubts()
        return {name: files for name, files in doubts.items() if files}

    def _is_unchanged(self, arm: Arm) -> bool:
        baseline = self.baseline
        if arm.route:
            return all(self._is_unchanged(self.arms[parent]) for parent in arm.route.parents)
        if baseline.answers and arm.answers:
            return replace(baseline.answers, path=Path()) == replace(arm.answers, path=Path())
        return bool(baseline.model and arm.model) and self.calls.same_requests(
            baseline.name, arm.name
        )

    def _in_each_order(self, arm: Arm, config: SuiteConfig) -> list[Target]:
        given = self.targets[arm.name]
        if config.orders == 1 or not self.is_reordered:
            return [given]
        arms = reordered(arm, self.cases, config.orders)
        if len(arms) == 1 or ("options" in given.ignores and "tools" in given.ignores):
            raise InputError(
                f"`orders` changes the order of `options` or `tools`, and arm {quoted(arm.name)} "
                + (
                    "has no two of either. List them there, and not in the prompt."
                    if len(arms) == 1
                    else "reads neither. Give its function a parameter of that name."
                )
            )
        if len(arms) < config.orders:
            self.notices.append(note("few_orders", f"These options have only {len(arms)} orders."))
        if arm.provider == LOCAL:
            words = "`local` compares a case with each option apart, so it has no order bias."
            self.notices.append(note("no_order_bias", words))
        self._shown[arm.name] = pl.Series(
            [
                msgspec.json.encode(
                    {f: list(own) for f, own in listings(one, self.cases).items()}
                ).decode()
                for one in arms
            ]
        )
        others = [make_target(one, self.cases, serial=config.concurrency == 1) for one in arms[1:]]
        for target in others:
            target.connects_through = given
        return [given, *others]
