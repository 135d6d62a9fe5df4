"""The search for unnamed groups: how often it errs, how often it finds, and what it costs."""

import argparse
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from noworse.files.tables import read_table
from noworse.gate.comparison import Comparison
from noworse.gate.groups.finding import Finder
from noworse.gate.layout import Layout, lay_out
from noworse.gate.verdict import decide
from noworse.records.cases import Floats
from noworse.records.metric_kinds import GIVEN
from noworse.records.metrics import Metric
from noworse.records.results import Found
from noworse.records.runs import Pair
from noworse.records.settings import Gate
from noworse.suite.cases import load_cases

FLIP_RATE = 0.03
Luck = np.random.Generator


class Bench:
    """One set, whose vectors serve every run."""

    def __init__(self, frame: pl.DataFrame, metrics: int = 1, **gate: Any) -> None:
        frame = frame.with_row_index("id").cast(pl.String)
        cases = load_cases(
            read_table(frame, name="cases"),
            id_column="id",
            text_column="text" if "text" in frame else None,
            metrics=[Metric(f"score {n}", GIVEN, None) for n in range(metrics)],
            exact=False,
        )
        self.layout: Layout = lay_out(cases, Gate(**gate))
        self._finder, self.cpu_seconds = Finder(self.layout), 0.0

    def found(self, *changes: Floats) -> Sequence[Found]:
        pairs = {
            metric.name: Pair(change=change, levels=None, broke_mostly=change < 0)
            for metric, change in zip(self.layout.cases.metrics, changes, strict=True)
        }
        candidate = decide(self.layout, Comparison(name="new", pairs=pairs), 0.95)
        start = time.process_time()
        found = self._finder.with_found(candidate, pairs).found
        self.cpu_seconds = time.process_time() - start
        return found


def noise(luck: Luck, size: int, rate: float | Floats = FLIP_RATE) -> Floats:
    draw = luck.random(size)
    return 1.0 * (draw > 1 - rate) - (draw < rate)


def shuffled(path: Path) -> pl.DataFrame:
    return pl.read_csv(path, infer_schema=False).sample(fraction=1, shuffle=True, seed=0)


def harmless(data: Path) -> Iterator[tuple[str, Bench, Callable[[Luck], list[Floats]]]]:
    size, luck = 600, np.random.default_rng(0)
    frame = shuffled(data / "banking77/test.csv").head(size)
    frame = frame.with_columns(amount=luck.lognormal(4, 1, size), shop=luck.integers(12, size=size))
    plain = Bench(frame)
    yield "Single cases", plain, lambda luck: [noise(luck, size, 0.06)]
    rates = np.where(frame["text"].str.contains("card").to_numpy(), 0.25, 0.02)
    yield "One topic is far noisier", plain, lambda luck: [noise(luck, size, rates)]
    yield (
        "Three repeats",
        plain,
        lambda luck: [np.mean([noise(luck, size, 0.15) for _ in range(3)], axis=0)],
    )
    yield "Three metrics", Bench(frame, 3), lambda luck: [noise(luck, size, 0.06) for _ in range(3)]
    users = frame["category"].rank("ordinal").to_numpy() // 5
    yield (
        "Clusters of five on one topic, which change together",
        Bench(frame.with_columns(user=users), cluster="user"),
        lambda luck: [noise(luck, size, 0.15)[users]],
    )
    copies = np.minimum(luck.geometric(1 / 60, size), size - 1)
    yield (
        "Many equal inputs, which change together",
        Bench(frame[copies]),
        lambda luck: [noise(luck, size, 0.15)[copies]],
    )


def false_finds(data: Path, runs: int) -> None:
    print("| No group is harmed | Runs | A group is found |\n|---|---|---|")
    for name, bench, changes in harmless(data):
        finds = [bool(bench.found(*changes(np.random.default_rng(n)))) for n in range(runs)]
        print(f"| {name} | {runs} | {np.mean(finds):.1%} |", flush=True)
    for model in ("gpt-4o", "gpt-3.5-turbo"):
        frame = shuffled(data / f"llm_stability/{model}.csv")
        right = [(frame[c] == frame["gold"]).to_numpy() * 1.0 for c in frame.columns if "run" in c]
        bench = Bench(frame.select("task", "gold"))
        finds = [bool(bench.found(new - old)) for old, new in permutations(right, 2)]
        print(
            f"| Any two runs of {model} in `llm_stability` | {len(finds)} | {np.mean(finds):.1%} |"
        )


def true_finds(data: Path, runs: int) -> None:
    """A find counts if most of its broken cases are of the harmed intent."""
    print("| One intent is harmed | Drop | Found |\n|---|---|---|")
    for name, column in (("banking77", "category"), ("clinc150", "intent")):
        frame = shuffled(data / name / "test.csv")
        bench, intents = Bench(frame.select("text")), frame[column].to_numpy()
        for drop in (0.3, 0.5):
            luck, finds = np.random.default_rng(2), []
            for _ in range(runs):
                harmed = intents == luck.choice(sorted(set(intents) - {"oos"}))
                change = noise(luck, len(harmed))
                change[harmed & (luck.random(len(harmed)) < drop)] = -1
                groups = (np.array(group.ids, dtype=np.int64) for group in bench.found(change))
                finds.append(any(harmed[rows[change[rows] < 0]].mean() >= 0.5 for rows in groups))
            print(f"| `{name}` | {drop * 100:.0f} points | {np.mean(finds):.0%} |", flush=True)


def costs(data: Path, _: int) -> None:
    old, new = (
        shuffled(data / f"mmlu_pro/gemini-1.5-{name}-002.csv").sort("id")
        for name in ("flash", "pro")
    )
    before, after = (own["predicted"].eq_missing(own["gold"]).to_numpy() for own in (old, new))
    luck, texts = np.random.default_rng(0), old.select("text")
    print("| Cases | CPU time |\n|---|---|")
    for size in (1_000, 1_000_000):
        frame = texts.sample(size, with_replacement=size > len(texts), seed=0).select(
            text=pl.col("text") + " #" + pl.int_range(size).cast(pl.String),
            shop=luck.integers(100, size=size),
        )
        bench = Bench(frame)
        bench.found(noise(luck, size))
        print(f"| {size:,} | {bench.cpu_seconds:.2f} s |", flush=True)
    bench = Bench(texts)
    found = bench.found(after * 1.0 - before)
    print(f"| {len(texts):,}: `mmlu_pro` from flash to pro | {bench.cpu_seconds:.2f} s |")
    for group in found:
        subjects = Counter(old["category"].gather([int(row) for row in group.ids]))
        print(f"{group.description}: {group.change:+.2f}; {subjects.most_common(3)}")


PARTS = {"costs": costs, "false": false_finds, "true": true_finds}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--only", choices=PARTS)
    given = parser.parse_args()
    for part in [given.only] if given.only else PARTS:
        PARTS[part](given.data, given.runs)
