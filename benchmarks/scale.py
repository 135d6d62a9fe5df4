"""`compare` at production size, beside a plain pandas script."""

import argparse
import sys
import tempfile
from collections.abc import Mapping, Sequence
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


def medians(commands: Sequence[Sequence[str]], folder: Path, rounds: int) -> list[Measured]:
    """The commands take turns, so that a busy moment slows them alike."""
    measured = [[measure(own, folder, exits=(0, 1, 3)) for own in commands] for _ in range(rounds)]
    return [sorted(own)[rounds // 2] for own in zip(*measured, strict=True)]


def row(cases: int, ending: str, pythons: Mapping[str, str], rounds: int) -> str:
    files = [f"old.{ending}", f"new.{ending}"]
    ours = [*NOWORSE, "compare", *files, "--slice", "group", "--out", "out"]
    theirs = [[python, str(PANDAS), *files] for python in pythons.values()]
    with tempfile.TemporaryDirectory() as scratch:
        apart(write_arms, Path(scratch), cases, ending)
        found = medians([ours, [*ours, "--discover", "off"], *theirs], Path(scratch), rounds)
    cells = (f"{own.seconds:.1f} s, {own.megabytes:,.0f} MB" for own in found)
    return f"| {ending.upper()} | {cases:,} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pyarrow", metavar="PYTHON", help="one that has pandas and pyarrow")
    parser.add_argument("--ten-million", action="store_true", help="one run, from Parquet")
    given = parser.parse_args()
    if given.ten_million:
        print(row(10_000_000, "parquet", {}, 1))
        return
    pythons = {"pandas": sys.executable}
    if given.pyarrow:
        pythons["pandas with pyarrow"] = str(Path(given.pyarrow).absolute())
    titles = ["Files", "Cases", "noworse", "With `--discover off`", *pythons]
    print(f"| {' | '.join(titles)} |\n{'|---' * len(titles)}|")
    for ending in ("jsonl", "csv"):
        for cases in (100_000, 1_000_000):
            print(row(cases, ending, pythons, ROUNDS), flush=True)


if __name__ == "__main__":
    main()
