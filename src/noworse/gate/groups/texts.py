"""The groups that the cases' texts make: by length, by script, and by likeness."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from unicodedata import east_asian_width

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from noworse.gate.groups.group import BY_LENGTH, BY_SCRIPT, FEWEST_CHANGED, Group, ranges
from noworse.gate.groups.vectors import Vectors
from noworse.records.cases import Floats, Mask, Rows
from noworse.stats.scan import excess

_HEAD, _TAIL = 400, 200
_MOST_CENTRES, _MOST_FOLLOWED = 400, 64
_SMALLEST, _SIZES = 12, 14
_DRIFTS = (8, 20)
_WIDE, _WIDE_DRIFT = 100, 100
_MOST_OVERLAP = 0.5
# Each group that is tried costs power, so past the first few a group must have many changes.
_FEWEST_OF_A_SIZE, _MOST_OF_A_SIZE, _MANY_CHANGES = 3, 20, 9
_LEAST_LIKENESS, _LEAST_FIT = 0.25, 0.9
_WORDS_SHOWN = 4
_SCRIPTS = {
    "Chinese or Japanese": r"\p{Han}\p{Hiragana}\p{Katakana}",
    "Korean": r"\p{Hangul}",
    **{
        name: rf"\p{{{name}}}"
        for name in ("Cyrillic", "Greek", "Arabic", "Hebrew", "Devanagari", "Bengali", "Thai")
    },
}
_Likeness = NDArray[np.float32]


class Texts:
    """The texts of `rows`. Those that differ only in case or in their numbers are one text."""

    def __init__(self, texts: pl.Series, rows: Rows) -> None:
        self.rows = rows
        folded = texts.gather(rows).str.replace_all(r"\d+", "0")
        self._lengths = folded.str.len_chars().to_numpy().astype(np.float64)
        ends = folded.str.head(_HEAD) + folded.str.slice(_HEAD).str.tail(_TAIL)
        ends = ends.str.normalize("NFKC").str.to_lowercase()
        self._distinct = ends.unique().sort()
        self._text: Rows = ends.rank("dense").to_numpy().astype(np.int64) - 1

    @cached_property
    def plain_groups(self) -> list[Group]:
        groups = []
        if np.ptp(self._lengths) > np.median(self._lengths) / 2:
            for rows, span in ranges(self._lengths, lambda row: f"{self._lengths[row]:,.0f}"):
                trait = f"of about {span} characters"
                groups.append(Group("text", self.rows[rows], trait, plainness=BY_LENGTH))
        if self._distinct.str.contains(r"[^\x00-\u036f]").any():
            for name, letters in _SCRIPTS.items():
                is_in = self._distinct.str.contains(f"[{letters}]{{2}}").to_numpy()
                if 0 < is_in.sum() < len(is_in):
                    rows, trait = self._rows_of(is_in), f"in {name} script"
                    groups.append(Group("text", rows, trait, plainness=BY_SCRIPT))
        return groups

    def neighbourhoods(self, changed: Mask, known: Mask) -> Iterator[Group]:
        """Around the changed cases, whichever way they changed."""
        hits, cases = self._by_text(changed), self._by_text(known)
        if len(self._distinct) < 2 or hits.sum() < FEWEST_CHANGED:
            return
        hits = hits / cases.clip(min=1)
        centres = np.random.default_rng(0).permutation(np.flatnonzero(hits))[:_MOST_CENTRES]
        near = self._likeness(self._vectors.matrix[self._promising(centres, hits)])
        for size in _DRIFTS:
            near = self._drifted(near, size)
        largest = max(len(hits) // 3, _SMALLEST)
        sizes = np.unique([1, *np.geomspace(_SMALLEST, largest, _SIZES).astype(int)])
        yield from self._densest(near, sizes[sizes <= _WIDE], hits)
        if largest > _WIDE:
            yield from self._densest(self._drifted(near, _WIDE_DRIFT), sizes[sizes > _WIDE], hits)

    def trimmed(self, rows: Rows, loss: Floats, known: Mask, margin: float) -> Rows:
        """The known cases most like this group's broken ones, as far as the harm goes."""
        losses, cases = self._by_text(np.where(known, loss, 0)), self._by_text(known)
        near = self._typicality(rows[loss[rows] > 0])
        order = np.argsort(-near, kind="stable")[: 2 * len(rows)]
        # Or a stray case would join for having broken.
        usual = np.median(near[self._texts_of(rows[loss[rows] > 0])])
        order = order[near[order] >= min(usual, _LEAST_LIKENESS * usual)]
        net, size = losses[order].cumsum(), cases[order].cumsum().clip(min=1)
        marked = np.where(net >= margin * size, net / np.sqrt(size), 0)
        if marked.max() < _LEAST_FIT * loss[rows].sum() / np.sqrt(len(rows)):
            return rows
        trimmed = self._rows_of(near >= near[order[marked.argmax()]])
        trimmed = trimmed[known[trimmed]]
        return trimmed if loss[trimmed].mean() >= margin else rows

    def typical_first(self, rows: Rows) -> Rows:
        """Those that the sample lacks come last."""
        near = np.full(len(rows), -np.inf)
        if (is_in := np.isin(rows, self.rows)).any() and len(self._distinct) > 1:
            near[is_in] = self._typicality(rows[is_in])[self._texts_of(rows[is_in])]
        return rows[np.argsort(-near, kind="stable")]

    def trait(self, rows: Rows) -> str:
        """The words that are common in the group, and rare outside it."""
        own = np.isin(np.arange(len(self._distinct)), self._texts_of(rows))
        has_word, words = self._vectors.has_word, self._vectors.words
        inside = own @ has_word / own.sum()
        outside = (~own @ has_word + 0.5) / ((~own).sum() + 1)
        marks = inside * np.log(np.maximum(inside / outside, 1)) ** 2
        best = np.argsort(-marks, kind="stable")[:_WORDS_SHOWN]
        telling = _joined(words[i] for i in best if marks[i] > marks.max() / 4)
        return f"with {', '.join(telling)}" if telling else "that read alike"

    @cached_property
    def _vectors(self) -> Vectors:
        return Vectors.of(self._distinct)

    def _by_text(self, values: Mask | Floats) -> Floats:
        sums = np.bincount(self._text, values[self.rows], len(self._distinct))
        return sums.astype(np.float64).round(9)

    def _rows_of(self, texts: Mask) -> Rows:
        return self.rows[texts[self._text]]

    def _texts_of(self, rows: Rows) -> Rows:
        return self._text[np.searchsorted(self.rows, rows)]

    def _promising(self, centres: Rows, hits: Floats) -> Rows:
        """Those with the most changes near them. One that repeats a better one comes last."""
        if len(centres) <= _MOST_FOLLOWED:
            return centres
        matrix = self._vectors.matrix
        near = (matrix[centres] @ matrix.T).toarray()
        near -= matrix @ matrix.mean(axis=0).astype(np.float32)
        widest = min(_WIDE, len(hits))
        nearest = np.argpartition(near, -widest, axis=1)[:, -widest:]
        order = np.argsort(-np.take_along_axis(near, nearest, axis=1), axis=1, kind="stable")
        nearest, sizes = np.take_along_axis(nearest, order, axis=1), np.arange(1.0, widest + 1)
        marks = excess(hits[nearest].cumsum(axis=1), sizes, sizes * hits.mean())
        taken, repeats = np.zeros(len(hits), dtype=np.bool_), []
        ranked = np.argsort(-marks[:, _SMALLEST:].max(axis=1), kind="stable")
        for ball in nearest[ranked, :_SMALLEST]:
            repeats.append(taken[ball].mean() > _MOST_OVERLAP)
            taken[ball] = True
        return centres[ranked[np.argsort(repeats, kind="stable")[:_MOST_FOLLOWED]]]

    def _likeness(self, centres: csr_array) -> _Likeness:
        """Of each centre to each text, beyond the likeness of an average text."""
        matrix = self._vectors.matrix
        apart = centres.T.toarray(order="C") - matrix.mean(axis=0)[:, None].astype(np.float32)
        return np.ascontiguousarray((matrix @ apart).T)

    def _drifted(self, near: _Likeness, size: int) -> _Likeness:
        """Each centre moves to the mean of its nearest texts that are like it at all."""
        size = min(size, max(near.shape[1] // 8, 1))
        nearest = np.argpartition(near, -size, axis=1)[:, -size:]
        is_alike = np.take_along_axis(near, nearest, axis=1) > 0
        shares = (is_alike / is_alike.sum(axis=1, keepdims=True).clip(min=1)).astype(np.float32)
        starts = np.arange(len(near) + 1) * size
        means = csr_array((shares.ravel(), nearest.ravel(), starts), shape=near.shape)
        return self._likeness(means @ self._vectors.matrix)

    def _densest(self, near: _Likeness, sizes: Rows, hits: Floats) -> Iterator[Group]:
        """Of each size, those with the most changes that do not repeat each other."""
        ordered = np.sort(near, axis=1)
        for size in sizes[sizes < near.shape[1]]:
            # Equally near texts stay together, and a text with nothing in common stays out.
            balls = near >= ordered[:, -size, None].clip(min=1e-6)
            texts = np.count_nonzero(balls, axis=1).clip(min=1).astype(np.float64)
            changes = np.where(balls[:, hits > 0], hits[hits > 0], 0).sum(axis=1)
            has_many = excess(changes, texts, texts * hits.mean()) >= _MANY_CHANGES
            taken, kept = np.zeros(len(hits), dtype=np.bool_), 0
            for centre in np.argsort(-changes / texts, kind="stable"):
                if kept >= (_MOST_OF_A_SIZE if has_many[centre] else _FEWEST_OF_A_SIZE):
                    break
                ball = balls[centre]
                if 0 < ball.sum() < len(ball) and taken[ball].mean() <= _MOST_OVERLAP:
                    yield Group("text", self._rows_of(ball))
                    taken, kept = taken | ball, kept + 1

    def _typicality(self, rows: Rows) -> Floats:
        """Each text's likeness to those of `rows`, leaving out its likeness to itself."""
        matrix, own = self._vectors.matrix, np.unique(self._texts_of(rows))
        total = (matrix @ matrix[own].sum(axis=0)).astype(np.float64)
        others = np.full(len(total), float(len(own)))
        total[own] -= matrix[own].multiply(matrix[own]).sum(axis=1)
        others[own] -= 1
        likeness: Floats = total / others.clip(min=1) - matrix @ matrix.mean(axis=0)
        return likeness


def _joined(words: Iterable[str]) -> list[str]:
    """Pairs of wide characters that overlap are parts of one word."""
    joined: list[str] = []
    for word in words:
        is_wide = east_asian_width(word[0]) == "W"
        for index, other in enumerate(joined):
            if is_wide and (other[-1] == word[0] or word[-1] == other[0]):
                joined[index] = other + word[1:] if other[-1] == word[0] else word[:-1] + other
                break
        else:
            joined.append(word)
    return joined
