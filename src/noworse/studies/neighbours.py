"""Which tools a model could mistake for each other, by the meaning of their descriptions."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

import numpy as np

from noworse.gate.layout import Layout
from noworse.records.labels import NONE, fold
from noworse.records.tools import Tool, tools_in
from noworse.suite.choices import described
from noworse.targets.encoder import Encoder
from noworse.targets.local import NO_TOOL_BELOW

CLOSE = 0.55
_NEAREST = 2
_WIDEST_GAP = 0.08

Pair = tuple[str, str]


def pair_of(first: str, second: str) -> Pair:
    return min(first, second), max(first, second)


@dataclass(frozen=True, kw_only=True)
class Borderline:
    row: int
    between: Pair
    gap: float


class Neighbourhood:
    def __init__(self, tools: Sequence[Tool], encoder: Encoder) -> None:
        self._encoder = encoder
        self._names = [tool.name for tool in tools]
        self._places = {name: place for place, name in enumerate(self._names)}
        self._vectors = encoder.embed([described(tool) for tool in tools])
        self._similarity = (self._vectors @ self._vectors.T).astype(np.float64).round(3)

    def similarity(self, pair: Pair) -> float:
        return float(self._similarity[self._places[pair[0]], self._places[pair[1]]])

    def nearest(self, name: str) -> dict[str, float]:
        row = self._similarity[self._places[name]]
        others = (
            place
            for place in np.argsort(-row, kind="stable").tolist()
            if self._names[place] != name
        )
        return {self._names[place]: float(row[place]) for place in islice(others, _NEAREST)}

    def close_pairs(self) -> set[Pair]:
        return {
            pair_of(name, other)
            for name in self._names
            for other, similarity in self.nearest(name).items()
            if similarity >= CLOSE
        }

    def borderline(self, texts: Sequence[str], most: int) -> list[Borderline]:
        """The requests that lie nearest to a border, taken from each border in turn."""
        by_border: dict[Pair, list[Borderline]] = {}
        labels = [*self._names, NONE]
        for row, nearness in enumerate(self._encoder.embed(texts) @ self._vectors.T):
            scores = np.append(nearness, NO_TOOL_BELOW)
            first, second = np.argsort(-scores, kind="stable")[:2].tolist()
            if (gap := round(float(scores[first] - scores[second]), 3)) <= _WIDEST_GAP:
                between = pair_of(labels[first], labels[second])
                by_border.setdefault(between, []).append(
                    Borderline(row=row, between=between, gap=gap)
                )
        close = self.close_pairs()
        borders = sorted(
            by_border, key=lambda pair: (pair not in close, -len(by_border[pair]), pair)
        )
        ranked = (sorted(by_border[pair], key=lambda one: one.gap) for pair in borders)
        return list(islice(filter(None, chain.from_iterable(zip_longest(*ranked))), most))


class PairCoverage:
    """How far a suite's cases and slices guard each pair of tools."""

    def __init__(self, layout: Layout, column: str) -> None:
        labels = layout.cases.labels(column)
        self._golds = [frozenset(map(fold, tools_in(label))) for label in labels]
        self._slices = {
            piece.name: Counter(self._golds[row] for row in piece.rows.tolist())
            for piece in layout.slices[1:]
            if not piece.must_pass
        }

    def cases(self, tool: str) -> int:
        return self._golds.count(frozenset([fold(tool)]))

    def slice_of(self, pair: Pair) -> str | None:
        """A slice that has cases of both tools, and mostly those."""
        both = set(map(fold, pair))
        for name, golds in self._slices.items():
            own = sum(count for gold, count in golds.items() if gold <= both)
            if all(golds[frozenset([tool])] for tool in both) and 2 * own > golds.total():
                return name
        return None
