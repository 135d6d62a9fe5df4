"""The tools that a run really confused."""

from collections import Counter
from collections.abc import Collection
from pathlib import Path

import msgspec

from noworse.studies.earlier_runs import read_result
from noworse.studies.neighbours import Pair, pair_of


class _Miss(msgspec.Struct):
    gold: str
    answer: str
    count: int


class _Metric(msgspec.Struct):
    misses: list[_Miss]


class _Arm(msgspec.Struct):
    name: str
    metrics: list[_Metric]


class _Result(msgspec.Struct):
    arms: list[_Arm] = []


def read_confusions(run: Path, arm: str, tools: Collection[str]) -> Counter[Pair] | None:
    """In either direction: of the arm with this name, or else of the baseline. None if unknown."""
    arms = read_result(run, _Result).arms
    chosen = next((own for own in arms if own.name == arm), next(iter(arms), None))
    if chosen is None:
        return None
    confusions: Counter[Pair] = Counter()
    for miss in (miss for metric in chosen.metrics for miss in metric.misses):
        if miss.gold != miss.answer and miss.gold in tools and miss.answer in tools:
            confusions[pair_of(miss.gold, miss.answer)] += miss.count
    return confusions
