"""What `confirm` and repeats do for a small set with a noisy model."""

import argparse
from collections import Counter
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import polars as pl

import noworse
from benchmarks.guarantees import exceeds_promise, layout_of
from noworse.gate.case_scores import CaseScores, pair
from noworse.gate.checks import run_checks
from noworse.gate.confirmed import EveryScore, confirmed_pair, to_confirm
from noworse.records.results import Candidate
from noworse.studies.noise import EASE

SMALL, LARGER = (13,) * 6, (200,)


class Method(NamedTuple):
    repeats: int = 1
    confirm: int = 0


class Outcome(NamedTuple):
    calls: float
    """For a case and arm."""
    fails_allow_thin: float
    safe: float


METHODS = {"Asked once": Method(), "`confirm: 8`": Method(confirm=8), "`repeats: 3`": Method(3)}


def simulate(
    method: Method, sizes: tuple[int, ...], runs: int, *, dying: float = 0, spread: float = 0
) -> Outcome:
    """The drop is `dying` from cases that are never right again, and `spread` over all."""
    layout, random, n = layout_of(sizes), np.random.default_rng(0), sum(sizes)
    [metric], usual = layout.cases.metrics, EASE[0] / sum(EASE)
    calls = failed = safe = 0.0
    for _ in range(runs):
        ease = random.beta(*EASE, (n, 1))
        harmed = ease * (random.random((n, 1)) >= dying / usual) * (1 - spread / usual)
        sides = [
            (random.random((n, max(method))) < own).astype(np.float64) for own in (ease, harmed)
        ]
        firsts = (np.sort(side[:, : method.repeats]) for side in sides)
        paired = pair(*(CaseScores(first, layout.applies[metric.name]) for first in firsts))
        calls += method.repeats
        if method.confirm:
            chosen = to_confirm(metric, paired)
            paired = confirmed_pair(paired, EveryScore(chosen, *(side[chosen] for side in sides)))
            calls += (method.confirm - 1) * chosen.mean()
        statuses = {check.status for check in run_checks(layout, {metric.name: paired}, 0.95)}
        failed += bool(statuses - {"safe", "thin"})
        safe += statuses == {"safe"}
    return Outcome(calls / runs, failed / runs, safe / runs)


def replay(recorded: Path, confirm: int) -> Candidate:
    """Two of five recorded runs answer for each arm. It writes to the working directory."""
    rows = {row["id"]: row for row in pl.read_csv(recorded).to_dicts()}

    def arm(first_run: int) -> Callable[[str], str]:
        asked: Counter[str] = Counter()

        def answer(text: str) -> str:
            asked[text] += 1
            return str(rows[text][f"run_{first_run + asked[text] - 1}"])

        return answer

    suite = {
        "cases": [{"text": i, "task": row["task"], "gold": row["gold"]} for i, row in rows.items()],
        "expect": "gold",
        "slices": "task",
        "baseline": {"model": arm(0)},
        "candidates": {"again": {"model": arm(2)}},
    }
    return noworse.check(suite, confirm=confirm).candidates[0]


def print_replay(recorded: Path) -> None:
    print("| `confirm` | Verdict | Asked again | Overall interval | Width |\n|---|---|---|---|---|")
    for confirm in (0, 2):
        with TemporaryDirectory() as folder, chdir(folder):
            candidate = replay(recorded, confirm)
        overall = next(check for check in candidate.checks if not check.slice)
        low, high = (100 * (end or 0) for end in (overall.low, overall.high))
        again = candidate.confirmed.cases if candidate.confirmed else 0
        print(
            f"| {confirm or 'off'} | `{candidate.verdict}` | {again} "
            f"| {low:+.2f} to {high:+.2f} | {high - low:.2f} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--recorded", type=Path, help="gpt-4o.csv of LLM Stability, to replay.")
    arguments = parser.parse_args()
    if arguments.recorded:
        print_replay(arguments.recorded.resolve())
        return
    runs, held = arguments.runs, True
    print(
        "| Method | Calls | Harmless, 6 slices of 13: fails `allow_thin` | 7-point drop: fails it "
        "| Harmless, 200 cases: `safe` | A few die, 5 points: `safe` "
        "| All a little, 5 points: `safe` |\n|---|---|---|---|---|---|---|"
    )
    for name, method in METHODS.items():
        harmless = simulate(method, SMALL, runs)
        false_safe = [
            simulate(method, LARGER, runs, dying=0.05).safe,
            simulate(method, LARGER, runs, spread=0.05).safe,
        ]
        shares = [
            harmless.fails_allow_thin,
            simulate(method, SMALL, runs, dying=0.07).fails_allow_thin,
            simulate(method, LARGER, runs).safe,
            *false_safe,
        ]
        held &= not exceeds_promise(max(false_safe), runs)
        figures = " | ".join(f"{share:.1%}" for share in shares)
        print(f"| {name} | {harmless.calls:.1f} | {figures} |", flush=True)
    if not held:
        raise SystemExit("A drop at the margin is safe more often than promised.")


if __name__ == "__main__":
    main()
