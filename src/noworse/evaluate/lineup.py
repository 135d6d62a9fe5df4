"""The arms of one run, made ready: files read, requests rendered, and nothing yet paid for."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from noworse.errors import InputError
from noworse.records.answers import Answers
from noworse.records.arms import LOCAL, Arm
from noworse.records.cases import CaseSet
from noworse.records.settings import Gate
from noworse.records.wording import listed, quoted
from noworse.running.calls import Calls
from noworse.targets.answer_arm import read_answer_arm
from noworse.targets.providers import make_target


class Lineup:
    def __init__(self, cases: CaseSet, arms: Sequence[Arm], gate: Gate) -> None:
        self.arms = arms
        self.notes: list[str] = []
        self._from_files: dict[str, Answers] = {}
        for arm in arms:
            if arm.answers:
                self._from_files[arm.name], note = read_answer_arm(arm.answers, cases, gate)
                self.notes.append(note)
        self.targets = {arm.name: make_target(arm, cases) for arm in arms if arm.model}
        self.calls = Calls(cases, self.targets, gate.repeats)
        self.notes += dict.fromkeys(
            note for target in self.targets.values() for note in target.notes
        )
        baseline, *candidates = arms
        self.unchanged = {arm.name for arm in candidates if self._is_unchanged(baseline, arm)}
        for arm in candidates:
            if baseline.provider == arm.provider == LOCAL:
                _refuse_unreadable_edit(baseline, arm, same_requests=arm.name in self.unchanged)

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


def _refuse_unreadable_edit(baseline: Arm, arm: Arm, *, same_requests: bool) -> None:
    """A verdict on an edit that never reached the model would pass for a test of it."""
    ignored = ("prompt", "params", "base_url")
    edits = [f"`{key}`" for key in ignored if getattr(arm, key) != getattr(baseline, key)]
    orders = [[list(labels) for labels in one.options.values()] for one in (baseline, arm)]
    if same_requests and orders[0] != orders[1]:
        edits.append("the order of `options`")
    if edits:
        raise InputError(
            f"Arm {quoted(arm.name)} changes {listed(edits)}, which `local` cannot read, so its "
            "verdict would say nothing about that change. Use a chat model, or change only the "
            "descriptions and the examples."
        )
