"""`compare` at production size, beside a plain pandas script.

python -m benchmarks.scale [--ten-million]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.measuring import NOWORSE, Measured, apart, measure

PANDAS = Path(__file__).parent / "peers" / "with_pandas.py"
TEXT_LENGTH, SLICES, LABELS, ROUNDS = 300, 100, 12, 3
_CASES_AT_A_TIME = 100_000


def _some_cases(start: int, count: int) -> pl.DataFrame:
    random = np.random.default_rng(start)
    letters = np.array(list("etaoinshrdlucmfwyp"))
    words = pl.Series(
        ["".join(random.choice(letters, random.integers(2, 10))) for _ in range(5000)]
    )
    words = pl.concat([words, words.head(300) + ","])
    drawn = words.gather(random.integers(0, len(words), count * 60)).reshape((count, 60))
    gold = random.integers(0, LABELS, count)
    old = np.where(random.random(count) < 0.9, gold, random.integers(0, LABELS, count))
    changed = np.where(random.random(count) < 0.9, gold, random.integers(0, LABELS, count))
    labels = {"gold": gold, "old": old, "new": np.where(random.random(count) < 0.3, changed, old)}
    return pl.DataFrame(labels).select(
        id=pl.format("case-{}", pl.int_range(start, start + count)),
        text=drawn.arr.join(" ").str.head(TEXT_LENGTH),
        group=pl.format("group {}", pl.Series(random.integers(0, SLICES, count))),
        **{name: pl.format("label_{}", name) for name in labels},
    )


def write_arms(folder: Path, cases: int, ending: str) -> None:
    """The second file has its rows in another order."""
    starts = range(0, cases, _CASES_AT_A_TIME)
    frame = pl.concat(_some_cases(start, min(_CASES_AT_A_TIME, cases - start)) for start in starts)
    for arm, rows in (("old", frame), ("new", frame.sample(fraction=1, shuffle=True, seed=0))):
        rows = rows.select("id", "text", "group", "gold", predicted=arm)
        getattr(rows, f"write_{ending.replace('jsonl', 'ndjson')}")(folder / f"{arm}.{ending}")


def run(cases: int, ending: str, *, with_pandas: bool = True) -> list[Measured]:
    files = [f"old.{ending}", f"new.{ending}"]
    ours = [*NOWORSE, "compare", *files, "--slice", "group", "--out", "out"]
    commands = [ours, [sys.executable, str(PANDAS), *files]] if with_pandas else [ours]
    with tempfile.TemporaryDirectory() as scratch:
        apart(write_arms, Path(scratch), cases, ending)
        rounds = [
            [measure(command, Path(scratch), exits=(0, 1, 3)) for command in commands]
            for _ in range(ROUNDS if with_pandas else 1)
        ]
    return [sorted(own)[len(own) // 2] for own in zip(*rounds, strict=True)]


def main() -> None:
    if "--ten-million" in sys.argv:
        [ours] = run(10_000_000, "parquet", with_pandas=False)
        print(f"parquet, 10,000,000: {ours.seconds:.1f} s, {ours.megabytes:,.0f} MB")
        return
    for ending in ("jsonl", "csv"):
        for cases in (100_000, 1_000_000):
            ours, theirs = run(cases, ending)
            print(
                f"{ending}, {cases:,}: noworse {ours.seconds:.1f} s, {ours.megabytes:,.0f} MB; "
                f"pandas {theirs.seconds:.1f} s, {theirs.megabytes:,.0f} MB; "
                f"{theirs.seconds / ours.seconds:.2f} times as fast, "
                f"in {ours.megabytes / theirs.megabytes:.0%} of the memory"
            )


if __name__ == "__main__":
    main()
