"""How often a harmless change ships on sets of the size that `plan` asks for."""

import argparse

from benchmarks.guarantees import FLIP_RATE, Truth, simulate
from noworse.commands.plan.steps import PlanOptions, make_plan

STARTS = {
    "12 empty slices": [0] * 12,
    "one of 9, eleven of 36": [9, *[36] * 11],
    "six of 10, six of 400": [10, 400] * 6,
}


def ships_when_grown(sizes: list[int], runs: int) -> tuple[int, float, float]:
    """The cases in all, the power that the plan gives, and the share of runs that ship."""
    options = PlanOptions(
        settings={"flip_rate": 2 * FLIP_RATE}, sizes=[str(size) for size in sizes]
    )
    plan = make_plan(None, options)
    grown = tuple(piece.cases + piece.add for piece in plan.slices[1:])
    return sum(grown), plan.power_after, simulate(Truth("harmless", grown), runs)["ship"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    runs = parser.parse_args().runs
    print("| Slices today | Cases planned | Planned power | Ships |\n|---|---|---|---|")
    for name, sizes in STARTS.items():
        cases, planned, ships = ships_when_grown(sizes, runs)
        print(f"| {name} | {cases:,} | {planned:.1%} | {ships:.1%} |", flush=True)


if __name__ == "__main__":
    main()
