"""How many calls a verdict by `prefer` takes of its judge, and how often it is wrong."""

import argparse
from dataclasses import dataclass, replace
from functools import cache
from typing import cast

import numpy as np
import polars as pl
from numpy.random import Generator

from benchmarks.guarantees import exceeds_promise
from noworse.files.tables import read_table
from noworse.gate.checks import run_checks
from noworse.gate.disputes import disputed_pair
from noworse.gate.labelling import queue_of
from noworse.gate.layout import Layout, lay_out
from noworse.gate.status import level_for
from noworse.gate.verdict import verdict_of
from noworse.project.labeller import batch_size
from noworse.records.answers import Answers, ScoredArm, Scores
from noworse.records.cases import Mask
from noworse.records.disputes import LabelScores, Preferences, UnlabelledScores
from noworse.records.metrics import Metric
from noworse.records.results import Verdict, awaits_answers
from noworse.records.runs import Pair
from noworse.records.settings import Gate
from noworse.suite.cases import load_cases

_METRIC, _LEVEL = "better", level_for(1)
TIES = 0.2


@dataclass(frozen=True)
class Truth:
    name: str
    cases: int
    drop: float = 0
    """Losses less wins, as a share of all cases in the first slice."""
    slices: int = 1
    split: float = 0.1
    """Of the cases that the judge sees, whatever their true outcome."""
    equal: float = 0
    tolerance: float = Gate().tolerance


TRUTHS = (
    Truth("Harmless, 100 cases", 100),
    Truth("Harmless, 400 cases", 400),
    Truth("Harmless, 2,000 cases", 2000),
    Truth("Harmless, 4 slices of 150", 600, slices=4),
    Truth("Better by 20 points, 400 cases", 400, -0.2),
    Truth("Worse by 40 points, 400 cases", 400, 0.4),
    Truth("At the margin, 400 cases", 400, 0.15),
    Truth("At the margin; 30% split", 400, 0.15, split=0.3),
    Truth("At the margin; 40% split, half the answers equal", 400, 0.15, split=0.4, equal=0.5),
    Truth("At the margin in one of 4 slices of 150", 600, 0.25, slices=4),
)


@cache
def layout_of(n: int, slices: int, tolerance: float) -> Layout:
    table = read_table(pl.DataFrame({"id": np.arange(n), "group": np.arange(n) * slices // n}))
    metrics = [Metric(_METRIC, "prefer", None)]
    cases = load_cases(table, id_column="id", text_column=None, metrics=metrics, exact=False)
    gate = {"slices": ["group"] * (slices > 1), "tolerance": tolerance}
    return lay_out(cases, Gate.model_validate(gate))


def judged(truth: Truth, random: Generator) -> tuple[Verdict, int]:
    """The verdict and the judge's calls, when it is asked in the batches that `check` uses."""
    n = truth.cases
    layout = replace(layout_of(n, truth.slices, truth.tolerance), places=random.permutation(n))
    differs, split = random.random(n) >= truth.equal, random.random(n) < truth.split
    drop = truth.drop / (1 - truth.equal) * (np.arange(n) < n // truth.slices)
    luck = random.random(n)
    change = np.where(luck < TIES, 0, np.where(luck < TIES + (1 - TIES + drop) / 2, -1, 1))
    longer, asked = random.choice([-1.0, 1.0], n), np.zeros(n, dtype=np.bool_)
    before, after = _answers(np.zeros_like(differs)), _answers(differs)
    while True:
        preferences = Preferences(
            rival=1,
            change=np.where(asked & ~split, change, np.nan),
            skipped=np.zeros_like(asked),
            split=asked & split,
            by_judge=asked.copy(),
            is_silent=np.zeros_like(asked),
            longer=longer,
            reasons={},
        )
        pairs = _pairs(layout, before, replace(after, preferences=preferences))
        if not len(due := queue_of(layout, [pairs], _LEVEL, estimates=False).rows):
            checks = run_checks(layout, pairs, _LEVEL)
            verdict = verdict_of(checks, blocked=False, lacking=awaits_answers(checks))
            return verdict, 2 * int(asked.sum())
        asked[due[: batch_size(int(asked.sum()))]] = True


def _answers(is_changed: Mask) -> UnlabelledScores:
    texts, never = pl.Series(is_changed).cast(pl.String), np.zeros_like(is_changed)
    unscored = LabelScores(np.full(len(texts), np.nan), never)
    return UnlabelledScores(
        answers=texts, keys=texts, said=texts, unusable=never, by_people=unscored
    )


def _pairs(layout: Layout, *answers: UnlabelledScores) -> dict[str, Pair]:
    # The rule reads only the scores.
    baseline, candidate = (
        ScoredArm(
            name="",
            answers=cast(Answers, None),
            scores={_METRIC: Scores(frame=pl.DataFrame(), fingerprint="", unlabelled=own)},
        )
        for own in answers
    )
    return {_METRIC: disputed_pair(layout, _METRIC, baseline, candidate, by_people=False)}


def simulate(truth: Truth, runs: int) -> tuple[float, float, int]:
    """The shares that ship and that block, and the median calls."""
    random = np.random.default_rng(0)
    verdicts, calls = zip(*(judged(truth, random) for _ in range(runs)), strict=True)
    return verdicts.count("ship") / runs, verdicts.count("block") / runs, int(np.median(calls))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    runs, broken = parser.parse_args().runs, []
    print("| Truth | Ships | Blocks | Judge calls (median) |\n|---|---|---|---|")
    for truth in TRUTHS:
        ships, blocks, calls = simulate(truth, runs)
        print(f"| {truth.name} | {ships:.1%} | {blocks:.1%} | {calls:,} |", flush=True)
        if exceeds_promise(ships if truth.drop > 0 else blocks, runs):
            broken.append(truth.name)
    if broken:
        raise SystemExit(f"The promise is broken for: {'; '.join(broken)}")


if __name__ == "__main__":
    main()
