"""How often a live test names a winner when it is analysed after every day."""

import argparse
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from numpy.typing import NDArray

from noworse.commands.ab.analyze import analyze_outcomes
from noworse.commands.ab.options import AnalyzeOptions
from noworse.commands.ab.outcomes import Outcomes
from noworse.commands.ab.sizing import Assumption
from noworse.ledger.events import LivePlan
from noworse.ledger.store import Ledger
from noworse.records.live import Design

DAYS_PLANNED, DAYS = 10, 30


@dataclass(frozen=True)
class Truth:
    name: str
    effect: float
    rate: float | None = None
    sd: float | None = None
    buyers: float | None = None
    """The share of amounts that are not 0. Those are log-normal."""

    def draw(self, rng: np.random.Generator, gain: NDArray[np.float64]) -> NDArray[np.float64]:
        if self.rate is not None:
            return (rng.random(len(gain)) < self.rate + gain).astype(float)
        if self.buyers is None:
            return rng.normal(gain, self.sd or 1)
        return rng.lognormal(3, 1, len(gain)) * (rng.random(len(gain)) < self.buyers) + gain

    def plan(self) -> LivePlan:
        size = Assumption(self.rate, self.sd, False).size_needed(self.effect, 0.8) or 0
        design = Design(
            variable=self.name,
            question=None,
            metric="outcome",
            measure="amount" if self.rate is None else "rate",
            lower_is_better=False,
            arms=("A", "B"),
            effect=self.effect,
            rate=self.rate,
            sd=self.sd,
            power=0.8,
            needed=size,
            size=size,
            id_column=None,
        )
        return LivePlan(name="test", salt="", design=design, outcomes_seen=False)


TRUTHS = (
    Truth("A rate of 4%, effect 2 points", 0.02, rate=0.04),
    Truth("A rate of 50%, effect 10 points", 0.1, rate=0.5),
    Truth("Normal amounts", 0.25, sd=1),
    Truth("Revenue: 90% zeros, the rest log-normal", 2, sd=16.9, buyers=0.1),
)


class _InMemory(Ledger):
    def write(self, path: Path, data: bytes) -> None:
        pass


def winners(truth: Truth, runs: int, *, gain: float = 0, keep_ledger: bool = True) -> float:
    """The share of tests that name a winner on any day, running to three times their size."""
    rng, plan, options, named = np.random.default_rng(0), truth.plan(), AnalyzeOptions(), 0
    daily = -(-plan.design.size // DAYS_PLANNED)
    with (
        TemporaryDirectory() as folder,
        patch("noworse.commands.ab.history.head_commit", lambda _: None),
    ):
        home = Path(folder)
        for _ in range(runs):
            in_candidate = rng.random(daily * DAYS) < 0.5
            values, ledger = (
                truth.draw(rng, np.where(in_candidate, gain, 0.0)),
                _InMemory(home, home),
            )
            for end in range(daily, daily * DAYS + 1, daily):
                so_far = Outcomes("outcomes", in_candidate[:end], values[:end])
                if analyze_outcomes(ledger, plan, so_far, options).winner:
                    named += 1
                    break
                if not keep_ledger:
                    ledger.events.clear()
    return named / runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000)
    runs = parser.parse_args().runs
    print(
        "| Outcome | Size | A/A | A/A, ledger thrown away | Planned effect |\n" + "|---" * 5 + "|"
    )
    for truth in TRUTHS:
        shares = (
            winners(truth, runs),
            winners(truth, runs // 20, keep_ledger=False),
            winners(truth, runs // 5, gain=truth.effect),
        )
        figures = " | ".join(f"{share:.1%}" for share in shares)
        print(f"| {truth.name} | {truth.plan().design.size:,} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
