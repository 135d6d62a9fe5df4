"""How soon a pin stops a slow slide, and how often it blocks harmless changes.

Each change goes through the real gate, with `allow_thin`, on 100 cases.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.guarantees import exceeds_promise, layout_of
from noworse.gate.case_scores import CaseScores, pair
from noworse.gate.comparison import Comparison
from noworse.gate.pinned import pin_pairs
from noworse.gate.status import level_for
from noworse.gate.verdict import decide
from noworse.records.cases import Floats
from noworse.records.pins import Pinned
from noworse.records.results import Candidate

CASES, STEP, IN_A_ROW = 100, 0.04, 20
NOISY = 0.42, 0.10
"""A beta distribution of each case's chance of a right answer, fitted to gpt-4o's recorded runs."""


@dataclass(frozen=True)
class Setting:
    name: str
    is_noisy: bool
    slices: int = 1
    repeats: int = 1

    def chances(self, random: np.random.Generator) -> Floats:
        if self.is_noisy:
            return random.beta(*NOISY, CASES)
        return (random.random(CASES) < 0.95).astype(np.float64)


SETTINGS = (
    Setting("Steady model, no slices", is_noisy=False),
    Setting("Steady model, 4 slices", is_noisy=False, slices=4),
    Setting("Noisy model, no slices", is_noisy=True),
    Setting("Noisy model, 4 slices", is_noisy=True, slices=4),
    Setting("Noisy model, 4 slices, 3 repeats", is_noisy=True, slices=4, repeats=3),
)


def after_a_loss(chances: Floats, random: np.random.Generator) -> Floats:
    """Random cases are never right again, until just 4 points are lost."""
    order, left = random.permutation(CASES), chances.copy()
    lost = np.minimum(np.cumsum(chances[order]), STEP * CASES)
    left[order] -= np.diff(lost, prepend=0)
    return left


class Changes:
    """Every run asks both arms afresh. The pin is one more such run, made first."""

    def __init__(self, setting: Setting) -> None:
        self._setting, self._random = setting, np.random.default_rng(0)
        self._layout = layout_of((CASES // setting.slices,) * setting.slices)

    def in_a_row(self, count: int, *, lose: bool, pinned: bool = True) -> Iterator[Candidate]:
        chances = self._setting.chances(self._random)
        pin = Pinned(id="", time="", arm="", scores={"score": self._ask(chances).by_repeat})
        layout = replace(self._layout, pin=pin if pinned else None)
        for _ in range(count):
            before = self._ask(chances)
            chances = after_a_loss(chances, self._random) if lose else chances
            after = self._ask(chances)
            comparison = Comparison(
                name="",
                pairs={"score": pair(before, after)},
                with_pin=pin_pairs(pin, {"score": before}, {"score": after}) if pinned else None,
            )
            yield decide(layout, comparison, level_for(1))

    def _ask(self, chances: Floats) -> CaseScores:
        right = self._random.random((CASES, self._setting.repeats)) < chances[:, None]
        return CaseScores(np.sort(1.0 * right), self._layout.applies["score"])


def is_blocked(candidate: Candidate) -> bool:
    return candidate.verdict == "block"


def is_stopped(candidate: Candidate) -> bool:
    """With `allow_thin`, a suspect check fails the run too."""
    return is_blocked(candidate) or any(check.status == "suspect" for check in candidate.checks)


def simulate(setting: Setting, seeds: int, long_seeds: int) -> dict[str, float]:
    changes = Changes(setting)
    bare = [list(changes.in_a_row(3, lose=True, pinned=False)) for _ in range(seeds)]
    slides = [list(changes.in_a_row(4, lose=True)) for _ in range(seeds)]
    one = [next(changes.in_a_row(1, lose=False)) for _ in range(seeds)]
    many = (changes.in_a_row(IN_A_ROW, lose=False) for _ in range(long_seeds))
    outcomes = {
        "no pin: stopped by 3rd": [any(map(is_stopped, own)) for own in bare],
        "stopped by 3rd": [any(map(is_stopped, own[:3])) for own in slides],
        "blocked by 3rd": [any(map(is_blocked, own[:3])) for own in slides],
        "blocked by 4th": [any(map(is_blocked, own)) for own in slides],
        "harmless: blocked": list(map(is_blocked, one)),
        "20 harmless: a block": [any(map(is_blocked, own)) for own in many],
    }
    return {name: float(np.mean(own)) for name, own in outcomes.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=300)
    seeds = parser.parse_args().seeds
    for setting in SETTINGS:
        shares = simulate(setting, seeds, seeds // 2)
        print(setting.name, *(f"{name} {share:.1%}" for name, share in shares.items()), sep=" | ")
        if exceeds_promise(shares["harmless: blocked"], seeds):
            raise SystemExit("A harmless change is blocked too often.")


if __name__ == "__main__":
    main()
