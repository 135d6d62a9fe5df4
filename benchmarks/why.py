"""How often the search of `why` names the right changes, on a simulated model."""

import argparse
import random
from collections.abc import Callable, Sequence
from statistics import median

from noworse.commands.why.search import Search, Undone

CHANGES, CASES, IN_GROUP = 12, 200, 40
Rule = Callable[[Sequence[bool]], bool]
SETTINGS: dict[str, tuple[int, Rule, float, float]] = {
    "one harmful edit": (1, all, 0.06, 1),
    "a pair that harms only together": (2, all, 0.06, 1),
    "two edits that each harm": (2, any, 0.06, 1),
    "only noise": (0, any, 0.06, 1),
    "only noise, all of it in 12% of the cases": (0, any, 0.5, 0.12),
}
"""The guilty changes, when they harm, a noisy case's chance to flip, and the noisy share."""


def trial(setting: str, seed: int) -> tuple[bool, int]:
    """Whether it names just the guilty changes, and the calls that it makes."""
    size, harms, noise, share = SETTINGS[setting]
    rng, calls = random.Random(seed), 0
    guilty = rng.sample(range(CHANGES), size)
    flips = [noise if rng.random() < share else 0 for _ in range(CASES)]

    def is_right(undone: Undone, case: int) -> bool:
        is_harmed = case < IN_GROUP and harms([change not in undone for change in guilty])
        return is_harmed == (rng.random() < flips[case])

    def ask(undone: Undone, cases: Sequence[int]) -> list[bool]:
        nonlocal calls
        calls += len(cases)
        return [is_right(undone, case) for case in cases]

    baseline, group = frozenset(range(CHANGES)), range(IN_GROUP if guilty else CASES)
    broken = [case for case in group if is_right(baseline, case) > is_right(frozenset(), case)]
    search = Search(CHANGES, ask)
    search.run(broken)
    named = search.undone.union(*(culprit.partners for culprit in search.culprits))
    return named == set(guilty), calls


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2000)
    seeds = range(parser.parse_args().seeds)
    for setting in SETTINGS:
        right, calls = zip(*(trial(setting, seed) for seed in seeds), strict=True)
        print(f"| {setting} | {sum(right) / len(seeds):.1%} | {median(calls):.0f} | {max(calls)} |")


if __name__ == "__main__":
    main()
