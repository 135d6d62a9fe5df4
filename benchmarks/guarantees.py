"""How often the gate is wrong: by exact enumeration, and by simulation through the real gate."""

import argparse
from bisect import bisect
from collections import Counter
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import bdtr
from scipy.stats import binom

from noworse.files.tables import read_table
from noworse.gate.case_scores import CaseScores, pair
from noworse.gate.checks import run_checks
from noworse.gate.layout import Layout, lay_out
from noworse.gate.status import Rule
from noworse.gate.verdict import verdict_of
from noworse.records.metric_kinds import GIVEN
from noworse.records.metrics import Metric
from noworse.records.settings import Gate
from noworse.stats.graded import Changes
from noworse.suite.cases import load_cases

PROMISED = 0.05
SIZES = range(20, 401)
MARGINS = (0.02, 0.03, 0.05, 0.075, 0.1, 0.15, 0.2, 0.25, 0.3)
SCORES = ("pass/fail", "3 repeats", "continuous")
FLIP_RATE = 0.03
LOSSES = (0.03, 0.06, 0.125, 0.22, 0.375, 0.5, 1)
GAINS = (0, 0.2, 0.5, 1)


def false_safe(n: int, margin: float) -> float:
    """The highest chance of `safe` when the true drop equals the margin, over all flip rates."""
    rule = Rule(margin=margin, tolerance=0.01, min_cases=1, level=0.95)
    # Another fixed case never makes a check less safe, so one boundary describes every table.
    fewest_fixed, fixed = [], 0
    for broke in range(n + 1):
        while broke + fixed <= n and not rule.is_safe(broke, fixed, n):
            fixed += 1
        fewest_fixed.append(fixed)
    broken = np.arange(n + 1)
    fix_rate = (np.linspace(0, 1, 60, endpoint=False) ** 2 * (1 - margin) / 2)[:, None]
    break_rate = fix_rate + margin
    enough_fixed = binom.sf(np.array(fewest_fixed) - 1, n - broken, fix_rate / (1 - break_rate))
    return float(np.sum(binom.pmf(broken, n, break_rate) * enough_fixed, axis=1).max())


def false_safe_graded(n: int, margin: float) -> float:
    """The same when each case either loses one amount or gains another, over a grid of both."""

    def chance(loss: float, gain: float) -> float:
        def is_unsafe(lost: int) -> bool:
            changes = Changes(np.array([-loss, gain]), np.array([lost, n - lost]))
            return not changes.rules_out_drop(margin, 0.95)

        fewest_lost = bisect(range(n + 1), False, key=is_unsafe)
        loss_rate = (gain + margin) / (gain + loss)
        return float(bdtr(fewest_lost - 1, n, loss_rate)) if fewest_lost else 0.0

    return max(chance(loss, gain) for loss, gain in product(LOSSES, GAINS) if loss > margin)


@dataclass(frozen=True)
class Truth:
    name: str
    sizes: tuple[int, ...]
    scores: str = "pass/fail"
    drop: float = 0.0
    """In the first slice."""

    def draw(self, random: np.random.Generator) -> tuple[NDArray[Any], NDArray[Any]]:
        """Both arms' scores, with a column for each repeat."""
        n = sum(self.sizes)
        drop = np.where(np.arange(n) < self.sizes[0], self.drop, 0.0)[:, None]
        if self.scores == "pass/fail":
            luck = random.random((n, 1))
            return 1.0 * (luck < 1 - FLIP_RATE), 1.0 * (luck > FLIP_RATE + drop)
        if self.scores == "skewed":
            gains = random.random((n, 1)) < 0.02
            return np.full((n, 1), 0.02), 1.0 * gains
        if self.scores == "within 0.2":
            before = random.uniform(0.3, 0.8, (n, 1))
            return before, before + random.uniform(-0.2, 0.2, (n, 1)) - drop
        if self.scores == "3 repeats, few unsteady":
            ease = random.beta(0.6, 0.15, (n, 1))
            after = ease * (random.random((n, 1)) >= drop / 0.8)
            return 1.0 * (random.random((n, 3)) < ease), 1.0 * (random.random((n, 3)) < after)
        if self.scores == "rare collapse":
            collapses = random.random((n, 1)) < drop
            return np.ones((n, 1)) - 0.5 * ~collapses, random.uniform(0.3, 0.7, (n, 1)) * ~collapses
        ease = random.beta(4, 0.6, (n, 1))
        kept = 1 - drop / (4 / 4.6)
        if self.scores == "3 repeats":
            return 1.0 * (random.random((n, 3)) < ease), 1.0 * (random.random((n, 3)) < ease * kept)
        before, after = (random.beta(8 * ease + 1e-9, 8 * (1 - ease) + 1e-9) for _ in range(2))
        return before, after * kept


def layout_of(sizes: tuple[int, ...]) -> Layout:
    groups = np.repeat(np.arange(len(sizes)), sizes)
    table = read_table(pl.DataFrame({"id": np.arange(len(groups)), "group": groups}))
    metrics = [Metric("score", GIVEN, None)]
    cases = load_cases(table, id_column="id", text_column=None, metrics=metrics, exact=False)
    gate = Gate.model_validate({"slices": ["group"] if len(sizes) > 1 else []})
    return lay_out(cases, gate)


def simulate(truth: Truth, runs: int) -> dict[str, float]:
    """The share of runs that ship, that block, and that exit 0 with `allow_thin`."""
    layout, random = layout_of(truth.sizes), np.random.default_rng(0)
    counts: Counter[str] = Counter()
    for _ in range(runs):
        sides = (CaseScores(np.sort(side), layout.applies["score"]) for side in truth.draw(random))
        checks = run_checks(layout, {"score": pair(*sides)}, level=0.95)
        counts[verdict_of(checks, blocked=False, lacking=False)] += 1
        counts["allow_thin"] += all(check.status in ("safe", "thin") for check in checks)
    return {outcome: counts[outcome] / runs for outcome in ("ship", "block", "allow_thin")}


def exceeds_promise(share: float, runs: int) -> bool:
    """An exact test on continuous scores errs at just the promised rate, so allow for chance."""
    return bool(binom.sf(round(share * runs) - 1, runs, PROMISED) < 0.005)


TRUTHS = (
    Truth("45-point drop in 9 of 405 cases", (9, *[36] * 11), drop=0.45),
    Truth("20-point drop in 100 of 2,300", (100, *[200] * 11), drop=0.2),
    *(Truth("10-point drop in 200 of 2,400", (200,) * 12, kind, 0.1) for kind in SCORES),
    *(Truth("5-point drop in all 400, no slices", (400,), kind, 0.05) for kind in SCORES),
    *(Truth("Harmless, 12 slices of 200", (200,) * 12, kind) for kind in SCORES),
    *(Truth("Harmless, 150 cases, no slices", (150,), kind) for kind in SCORES),
    Truth("Harmless, 150 cases, no slices", (150,), "3 repeats, few unsteady"),
    Truth("Harmless, 150 cases, no slices", (150,), "within 0.2"),
    *(
        Truth("5-point drop in all 150, no slices", (150,), kind, 0.05)
        for kind in ("3 repeats, few unsteady", "within 0.2", "rare collapse")
    ),
    Truth("No change in the mean, 50 cases", (50,), "skewed"),
    Truth("Harmless, 12 slices of 100", (100,) * 12),
    Truth("Harmless, 12 slices of 30", (30,) * 12),
    Truth("Harmless, 6 slices of 10", (10,) * 6),
)


def print_enumeration(*, graded: bool) -> bool:
    """Whether the promise held."""
    enumerated, sizes = (false_safe_graded, SIZES[::5]) if graded else (false_safe, SIZES)
    held = True
    print("| Margin | Highest chance of a false `safe` | At n |\n|---|---|---|")
    for margin in MARGINS:
        chance, n = max((enumerated(n, margin), n) for n in sizes)
        held &= chance <= PROMISED
        print(f"| {margin * 100:g} | {chance:.1%} | {n} |", flush=True)
    return held


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=4000)
    parser.add_argument("--graded", action="store_true", help="In place of pass/fail scores.")
    arguments = parser.parse_args()
    held = print_enumeration(graded=arguments.graded)
    print(
        "\n| Truth | Scores | Ships | Blocks | Exits 0 with `allow_thin` |\n|---|---|---|---|---|"
    )
    for truth in TRUTHS:
        if arguments.graded == (truth.scores == "pass/fail"):
            continue
        shares = simulate(truth, arguments.runs)
        if truth.scores != "skewed":  # it shows what the promise does not cover
            held &= not exceeds_promise(shares["ship" if truth.drop else "block"], arguments.runs)
        figures = " | ".join(f"{share:.1%}" for share in shares.values())
        print(f"| {truth.name} | {truth.scores} | {figures} |", flush=True)
    if not held:
        raise SystemExit(f"An error rate is above the promised {PROMISED:.0%}.")


if __name__ == "__main__":
    main()
