"""How long a newcomer waits: the demo, and a small `compare` beside importing its libraries."""

import sys
import tempfile
from pathlib import Path
from statistics import median

import numpy as np
import polars as pl

from benchmarks.measuring import NOWORSE, measure

LIBRARIES = "import msgspec, numpy, polars, pydantic, rich.console, scipy.special, typer"
CASES = 1000


def write_arms(folder: Path) -> None:
    random = np.random.default_rng(0)
    gold = random.integers(0, 12, CASES)
    for name in ("old", "new"):
        predicted = np.where(random.random(CASES) < 0.9, gold, random.integers(0, 12, CASES))
        texts = [f"case {index} " * 10 for index in range(CASES)]
        frame = pl.DataFrame(
            {"id": range(CASES), "text": texts, "gold": gold, "predicted": predicted}
        )
        frame.write_csv(folder / f"{name}.csv")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_arms(folder)
        rounds = [
            (
                measure([sys.executable, "-c", LIBRARIES], folder).seconds,
                measure(
                    [*NOWORSE, "compare", "old.csv", "new.csv"], folder, exits=(0, 1, 3)
                ).seconds,
            )
            for _ in range(25)
        ]
        importing, comparing = map(median, zip(*rounds, strict=True))
        print(f"importing the libraries: {importing:.2f} s")
        print(f"compare on {CASES:,} cases: {comparing:.2f} s ({comparing / importing:.2f} times)")
        # Each run has an empty cache. The median leaves out the model's first download.
        demos = [
            measure([*NOWORSE, "demo"], folder, env={"NOWORSE_DIR": f"run{i}"}) for i in range(3)
        ]
        print(f"demo: {median(demo.seconds for demo in demos):.1f} s")


if __name__ == "__main__":
    main()
