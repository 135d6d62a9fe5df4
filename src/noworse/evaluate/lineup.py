"""The arms of one run, made ready: files read, requests rendered, and nothing yet paid for."""

from collections.abc import Collection, Mapping, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

from noworse.errors import InputError
from noworse.evaluate.edits import differences, refuse_unreadable_edit
from noworse.evaluate.judge import Queries
from noworse.evaluate.marking import Marking
from noworse.evaluate.routing import routed
from noworse.gate.limits import unmeasurable
from noworse.records.answers import Answers, ScoredArm
from noworse.records.arms import Arm
from noworse.records.cases import FAITHFULNESS, Mask, content_hash
from noworse.records.progress import Watcher
from noworse.records.samples import Sample
from noworse.records.secrets import Redactor
from noworse.records.wording import quoted
from noworse.running.calls import Calls
from noworse.scoring.cards import CONTEXT
from noworse.scoring.scores import score_answers
from noworse.scoring.tool import refuse_bad_gold
from noworse.suite.config import SuiteConfig
from noworse.targets.answer_arm import priced, read_answer_arm
from noworse.targets.own_system import OwnSystem
from noworse.targets.providers import make_target
from noworse.targets.tokenizers import text_counter, tool_tokens


class Lineup:
    def __init__(
        self,
        marking: Marking,
        arms: Sequence[Arm],
        config: SuiteConfig,
        apart: Collection[str] = (),
    ) -> None:
        """The arms in `apart` make calls of their own, even with another arm's requests."""
        self.arms = {arm.name: arm for arm in arms}
        self.baseline = baseline = arms[0]
        self.candidates = [arm for arm in arms[1:] if not arm.only_for_a_route]
        self.notes: list[str] = []
        self._cases = cases = marking.cases
        self.marking, self.judge = marking, marking.judge
        self.earlier_markings: Sequence[Marking] = ()
        """On earlier versions of the labels, whose results are reported too."""
        self._from_files: dict[str, Answers] = {}
        for arm in arms:
            if arm.answers:
                answers, note = read_answer_arm(arm.answers, cases, config)
                self._from_files[arm.name] = priced(answers, arm.price)
                self.notes.append(note)
        serial = config.concurrency == 1
        self.targets = {
            arm.name: make_target(arm, cases, serial=serial) for arm in arms if arm.model
        }
        self._paid = [*self.targets.values(), *([self.judge.target] if self.judge else [])]
        self.redactor = Redactor(secret for target in self._paid for secret in target.secrets)
        self._refuse_secret_gold()
        refuse_bad_gold(cases, arms)
        self._tool_tokens = {
            arm.name: tool_tokens(
                arm.tools, text_counter(arm.tokenizer, arm.place.folder, Watcher())
            )
            for arm in arms
            if arm.tools
        }
        self.calls = Calls(cases, self.targets, config.repeats, apart)
        self.notes += (note for target in self.targets.values() for note in target.notes)
        self.notes = list(dict.fromkeys(self.notes))
        self.unchanged = {arm.name for arm in self.candidates if self._is_unchanged(arm)}
        for arm in arms[1:]:
            if arm.model and baseline.model:
                refuse_unreadable_edit(
                    baseline, arm, self.targets[baseline.name], self.targets[arm.name]
                )
        self.has_nothing_to_compare = 0 < len(self.unchanged) == len(self.candidates)
        if not self.has_nothing_to_compare:
            self._refuse_unmeasurable(config, judged=self.candidates or arms)

    def sources(self, name: str) -> list[str]:
        """The arms whose answers this one needs."""
        route = self.arms[name].route
        return list(route.shares) if route else [name]

    def scored(self, name: str, sample: Sample | None = None) -> ScoredArm:
        """On the cases of `sample`, or on all."""
        if sample and sample.asked.all():
            sample = None
        if route := self.arms[name].route:
            arm = routed(
                name, route, {parent: self.scored(parent, sample) for parent in route.shares}
            )
        else:
            answers = self._answers(name, sample.asked if sample else None)
            offered = [other.options for other in self.arms.values()]
            arm = ScoredArm(
                name=name,
                answers=answers,
                scores=score_answers(self._cases, answers, offered, self.marking.scorers),
            )
        offered_tools = [
            self._tool_tokens[source]
            for source in self.sources(name)
            if source in self._tool_tokens
        ]
        largest = max(offered_tools, key=lambda tokens: sum(tokens.values()), default=None)
        return replace(arm, unchanged=name in self.unchanged, sample=sample, tool_tokens=largest)

    def fingerprint(self, name: str) -> str:
        """All that decides an arm's answers, whatever it is called and whatever it is asked."""
        arm = self.arms[name]
        if arm.answers:
            parts: Any = [arm.answers.digest, arm.answers.predicted, arm.answers.score]
        elif arm.route:
            parts = [
                [self.fingerprint(parent), list(share)]
                for parent, share in arm.route.shares.items()
            ] + [arm.route.rules]
        else:
            tools = [[tool.plain(), tool.strict, tool.for_anthropic] for tool in arm.tools]
            read = [
                arm.prompt,
                arm.input,
                arm.options,
                arm.examples,
                tools,
                arm.structured,
                arm.conversation,
            ]
            parts = [self.targets[name].identity, arm.model, self.redactor.within(arm.params), read]
        return content_hash(parts)[:20]

    def queries(self, asked: Mapping[str, Mask] | None = None) -> Queries:
        """For the judge, about the answers so far to each arm's given cases, or to all."""
        names = [name for name, arm in self.arms.items() if self.judge and not arm.route]
        answers = [
            self._answers(n, asked[n] if asked else None)
            for n in names
            if asked is None or n in asked
        ]
        return [
            group
            for own in (self.marking, *self.earlier_markings)
            for group in own.queries(answers)
        ]

    def relabelled(self, marking: Marking) -> "Lineup":
        """The same answers, to be scored on another version of the same rows."""
        other = copy(self)
        other._cases, other.marking = marking.cases, marking
        return other

    def seems_to_ignore(self, name: str) -> bool:
        """A command or a service was sent an edit, and gave the very same answers."""
        baseline, arm = self.baseline.name, self.arms[name]
        ours, theirs = self.targets.get(baseline), self.targets.get(name)
        if not (ours and theirs and theirs.may_ignore_its_arm and ours.identity == theirs.identity):
            return False
        pairs = zip(self.calls.by_arm[baseline], self.calls.by_arm[name], strict=True)
        alike = [a.reply.text == b.reply.text for a, b in pairs if a.reply and b.reply]
        return bool(
            alike
            and all(alike)
            and differences(self.baseline, arm)
            and arm.place == self.baseline.place
        )

    def _answers(self, name: str, asked: Mask | None) -> Answers:
        if name in self.targets:
            return self.calls.answers(name, asked)
        return self._from_files[name] if asked is None else self._from_files[name].of_cases(asked)

    def _is_unchanged(self, arm: Arm) -> bool:
        baseline = self.baseline
        if arm.route:
            return all(self._is_unchanged(self.arms[parent]) for parent in arm.route.shares)
        if baseline.answers and arm.answers:
            return replace(baseline.answers, path=Path()) == replace(arm.answers, path=Path())
        return bool(baseline.model and arm.model) and self.calls.same_requests(
            baseline.name, arm.name
        )

    def _refuse_secret_gold(self) -> None:
        for column in self._cases.gold_columns if self.targets else ():
            golds = self._cases.table[column]
            for gold in golds.drop_nulls().unique(maintain_order=True):
                if self.redactor.text(gold) != gold:
                    raise InputError(
                        f"{self._cases.table.at((golds == gold).arg_true()[0])}: the {column} "
                        f"holds the "
                        "value of an environment variable that is named like a secret. noworse "
                        "hides "
                        "such values in answers, so it could not score this. Rename the variable."
                    )

    def _refuse_unmeasurable(self, config: SuiteConfig, judged: Sequence[Arm]) -> None:
        for target in self._paid if config.max_cost is not None else ():
            if not target.may_be_priced:
                raise InputError(
                    f"--max-cost needs the price of {target.label}, which is unknown. Give it "
                    f"dollars a million tokens: `price: {{input: 0.15, output: 0.6}}`."
                )
        if FAITHFULNESS in self.marking.judged and not self._cases.table.find(CONTEXT):
            for name in self.arms:
                if (name in self.targets and not isinstance(self.targets[name], OwnSystem)) or (
                    name in self._from_files and CONTEXT not in self._from_files[name].frame.columns
                ):
                    raise InputError(
                        f"Arm {quoted(name)} gives no `context`, and the cases have no such "
                        "column, so the judge cannot check its faithfulness. Add one, or write "
                        "`judge: {model: MODEL, metrics: correctness}`."
                    )
        for name, target in self.targets.items():
            if any(arm.name == name for arm in judged) and name not in self.unchanged:
                if "cost_per_1k" in config.caps and not target.may_be_priced:
                    raise unmeasurable("cost_per_1k", name)
                if "tool_tokens" in config.caps and name not in self._tool_tokens:
                    raise unmeasurable("tool_tokens", name)
                if "latency_p95_ms" in config.caps and target.batch_size:
                    raise unmeasurable("latency_p95_ms", name)
