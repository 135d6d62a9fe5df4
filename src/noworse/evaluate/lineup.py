"""The arms of one run, made ready: files read, requests rendered, and nothing yet paid for."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from noworse.errors import InputError
from noworse.gate.limits import unmeasurable
from noworse.records.answers import Answers
from noworse.records.arms import LOCAL, Arm
from noworse.records.cases import CaseSet
from noworse.records.secrets import Redactor
from noworse.records.wording import listed, quoted
from noworse.running.calls import Calls
from noworse.suite.config import ArmConfig, SuiteConfig
from noworse.targets.answer_arm import read_answer_arm
from noworse.targets.providers import make_target

_EDITABLE = sorted(ArmConfig.model_fields.keys() - {"model", "answers", "params", "price"})
_HOW_TO_REACH = {
    LOCAL: "Use a chat model, or change only the descriptions and the examples.",
    "python": "Give the function a parameter of that name; or, if it reads the file by itself, "
    "list that in `depends_on`.",
}


class Lineup:
    def __init__(
        self, cases: CaseSet, arms: Sequence[Arm], config: SuiteConfig, apart: Collection[str] = ()
    ) -> None:
        """The arms in `apart` make calls of their own, even with another arm's requests."""
        self.arms = arms
        self.notes: list[str] = []
        self._from_files: dict[str, Answers] = {}
        for arm in arms:
            if arm.answers:
                self._from_files[arm.name], note = read_answer_arm(arm.answers, cases, config)
                self.notes.append(note)
        self.targets = {
            arm.name: make_target(arm, cases, serial=config.concurrency == 1)
            for arm in arms
            if arm.model
        }
        self.redactor = Redactor(secret for t in self.targets.values() for secret in t.secrets)
        self.calls = Calls(cases, self.targets, config.repeats, apart)
        self.notes += (note for target in self.targets.values() for note in target.notes)
        self.notes = list(dict.fromkeys(self.notes))
        baseline, *candidates = arms
        self.unchanged = {arm.name for arm in candidates if self._is_unchanged(baseline, arm)}
        for arm in candidates:
            self._refuse_unreadable_edit(baseline, arm)
        self.has_nothing_to_compare = bool(candidates) and len(self.unchanged) == len(candidates)
        if not self.has_nothing_to_compare:
            self._refuse_unmeasurable(config, judged=candidates or arms)

    def answers(self) -> dict[str, Answers]:
        return {
            arm.name: self._from_files[arm.name] if arm.answers else self.calls.answers(arm.name)
            for arm in self.arms
        }

    def _is_unchanged(self, baseline: Arm, arm: Arm) -> bool:
        if baseline.answers and arm.answers:
            return replace(baseline.answers, path=Path()) == replace(arm.answers, path=Path())
        return bool(baseline.model and arm.model) and self.calls.same_requests(
            baseline.name, arm.name
        )

    def _refuse_unreadable_edit(self, baseline: Arm, arm: Arm) -> None:
        """A verdict on an edit that never reached the model would pass for a test of it."""
        if not arm.model or arm.model != baseline.model:
            return
        target = self.targets[arm.name]
        if target.identity != self.targets[baseline.name].identity and arm.provider != LOCAL:
            return  # other code may read the edit by itself
        if arm.place != baseline.place and target.opaque:
            return
        changed = [key for key in _EDITABLE if getattr(arm, key) != getattr(baseline, key)]
        names = sorted({*arm.params, *baseline.params})
        changed += [f"params.{n}" for n in names if arm.params.get(n) != baseline.params.get(n)]
        edits = [f"`{key}`" for key in changed if {key, key.partition(".")[0]} & target.ignores]
        orders = [[list(labels) for labels in one.options.values()] for one in (baseline, arm)]
        if arm.name in self.unchanged and orders[0] != orders[1] and "options" not in changed:
            edits.append("the order of `options`")
        if edits:
            raise InputError(
                f"Arm {quoted(arm.name)} changes {listed(edits)}, which "
                f"`{LOCAL if arm.provider == LOCAL else target.label}` cannot read, so its verdict "
                f"would say nothing about that change. "
                f"{_HOW_TO_REACH.get(arm.provider or '', 'Take it out.')}"
            )

    def _refuse_unmeasurable(self, config: SuiteConfig, judged: Sequence[Arm]) -> None:
        for name, target in self.targets.items():
            if config.max_cost is not None and not target.may_be_priced:
                raise InputError(
                    f"--max-cost needs the price of {target.label}, which is unknown. Give arm "
                    f"{quoted(name)} dollars a million tokens: `price: "
                    f"{{input: 0.15, output: 0.6}}`."
                )
            if any(arm.name == name for arm in judged) and name not in self.unchanged:
                if "cost_per_1k" in config.caps and not target.may_be_priced:
                    raise unmeasurable("cost_per_1k", name)
                if "latency_p95_ms" in config.caps and target.batch_size:
                    raise unmeasurable("latency_p95_ms", name)
