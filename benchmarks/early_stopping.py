"""How soon `--stop-early` ends, and how often it is wrong: by simulation through the real gate."""

import argparse
from dataclasses import dataclass
from statistics import median

import numpy as np

from benchmarks.guarantees import PROMISED, Truth, exceeds_promise, layout_of
from noworse.gate.case_scores import CaseScores, pair
from noworse.gate.checks import run_checks
from noworse.gate.comparison import Comparison
from noworse.gate.stopping import next_cases
from noworse.gate.verdict import verdict_of
from noworse.records.samples import Sample

BATCH = 16
"""What the default concurrency gives."""
TWELVE = (1000,) * 12
TRUTHS = (
    Truth("Harmless, 12 slices of 1,000", TWELVE),
    Truth("30-point drop in one of them", TWELVE, drop=0.3),
    Truth("10-point drop in one of them", TWELVE, drop=0.1),
    Truth("6-point drop in one of them", TWELVE, drop=0.06),
    Truth("Harmless, 12 slices of 200", (200,) * 12),
    Truth("10-point drop in one of them", (200,) * 12, drop=0.1),
    *(
        Truth("Harmless, 400 cases, no slices", (400,), scores)
        for scores in ("pass/fail", "3 repeats", "continuous")
    ),
    *(
        Truth("5-point drop in all 400", (400,), scores, 0.05)
        for scores in ("pass/fail", "3 repeats", "continuous")
    ),
)


@dataclass(frozen=True)
class Outcome:
    ships: float
    blocks: float
    median_share_asked: float


def simulate(truth: Truth, runs: int) -> Outcome:
    layout, random = layout_of(truth.sizes), np.random.default_rng(0)
    applies = layout.applies["score"]
    verdicts, shares = [], []
    for _ in range(runs):
        before, after = (CaseScores(np.sort(side), applies) for side in truth.draw(random))
        # The gate reads only the cases that the sample marks as asked.
        pairs, sample = (
            {"score": pair(before, after)},
            Sample(random.permutation(len(applies)), ~applies),
        )
        while (
            more := next_cases(
                layout, Comparison(name="", pairs=pairs, sample=sample), level=0.95, batch=BATCH
            )
        ).any():
            sample = Sample(sample.places, sample.asked | more)
        verdicts.append(
            verdict_of(run_checks(layout, pairs, 0.95, sample), blocked=False, lacking=False)
        )
        shares.append(float(sample.asked.mean()))
    return Outcome(verdicts.count("ship") / runs, verdicts.count("block") / runs, median(shares))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--graded", action="store_true", help="In place of pass/fail scores.")
    arguments = parser.parse_args()
    runs, broken = arguments.runs, False
    print("| Truth | Scores | Ships | Blocks | Cases asked (median) |\n|---|---|---|---|---|")
    for truth in TRUTHS:
        if arguments.graded == (truth.scores == "pass/fail"):
            continue
        found = simulate(truth, runs)
        if not truth.drop or truth.drop >= (0.1 if len(truth.sizes) > 1 else 0.05):
            broken |= exceeds_promise(found.ships if truth.drop else found.blocks, runs)
        print(
            f"| {truth.name} | {truth.scores} | {found.ships:.1%} | {found.blocks:.1%} | "
            f"{found.median_share_asked:.1%} |",
            flush=True,
        )
    if broken:
        raise SystemExit(f"An error rate is above the promised {PROMISED:.0%}.")


if __name__ == "__main__":
    main()
