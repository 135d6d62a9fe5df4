"""Where one metric's losses gather, or its disputes, among the groups that a set makes."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from noworse.gate.groups.columns import describing_columns, groups_of, input_texts
from noworse.gate.groups.group import FEWEST_CHANGED, MOST_TEXTS, Group
from noworse.gate.groups.texts import Texts
from noworse.gate.groups.units import units_of
from noworse.gate.layout import Layout
from noworse.records.cases import Floats, Mask, Rows
from noworse.stats.scan import excess, most_harmed

MOST_GROUPS = 5
# A log likelihood ratio that the best of some thousands of groups seldom reaches by chance.
_CLEARLY = 12
# A column's value can be named as a slice, so words must fit the harm this much better.
_PLAINER = 1.25
_SHARE_THAT_MERGES = 0.3


class Search:
    """What is made of the cases alone is kept, and serves every metric and candidate."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._margin = max(layout.gate.slice_margin, layout.gate.tolerance)
        self._columns = describing_columns(layout)
        self._inputs = input_texts(layout.cases, self._columns)

    def harmed(
        self, change: Floats, alpha: float, expected: Floats | None = None
    ) -> list[tuple[Group, float]]:
        """Each group with its p, at `alpha` for columns and again for text.

        `expected` is each case's chance of breaking, where checks have shown harm already.
        A group must then clearly exceed it.
        """
        known, loss = ~np.isnan(change), -np.nan_to_num(change)
        families = [_Family(own, len(loss)) for own in self._candidates(loss != 0, known) if own]
        changed = np.flatnonzero(loss)
        units = units_of(self._layout, self._inputs, self._columns, changed) if families else changed
        by_unit = csr_array((loss[changed], (changed, units)), shape=(len(loss), len(loss)))
        found: list[tuple[Group, float]] = []
        left = known.copy()
        for _ in range(2 * MOST_GROUPS):  # some rounds only add to an earlier group
            peaks = []
            for family in families:
                sizes = family.sums(left)
                among = sizes > 0
                if expected is not None:
                    hits, usual = family.sums(left * loss.clip(min=0)), family.sums(left * expected)
                    among = excess(hits, sizes, usual) >= _CLEARLY
                losses = family.members @ csr_array(by_unit.multiply(left[:, None]))
                if peak := most_harmed(losses, self._margin * sizes, among, alpha):
                    peaks.append((family.groups[peak.group], peak.p))
            if not peaks or len(found) == MOST_GROUPS:
                break
            best, p = max(peaks, key=lambda peak: _fit(peak[0], loss, left))
            self._add(found, best, p, loss, known, left)
        return [(self._named(group, loss), p) for group, p in found]

    def gatherings(self, disputed: Mask, known: Mask) -> list[Group]:
        """Those whose share of disputes reaches the margin, and clearly exceeds the rest's."""
        groups = [group for own in self._candidates(disputed, known) for group in own]
        found: list[tuple[Group, float]] = []
        family, left, loss = _Family(groups, len(known)), known.copy(), disputed.astype(np.float64)
        while groups and len(found) < MOST_GROUPS and (left & disputed).any():
            sizes, hits = family.sums(left), family.sums(left & disputed)
            usual = sizes * disputed[left].mean()
            marks = np.where(hits >= self._margin * sizes, excess(hits, sizes, usual), 0)
            if marks.max() < _CLEARLY:
                break
            self._add(found, groups[int(marks.argmax())], 0, loss, known, left)
        return [self._named(group, loss) for group, _ in found]

    @cached_property
    def _column_groups(self) -> list[Group]:
        return [group for column in self._columns for group in groups_of(self._layout, column)]

    @cached_property
    def _texts(self) -> Texts | None:
        if self._inputs is None:
            return None
        rows = np.arange(len(self._inputs))
        if len(rows) > MOST_TEXTS:
            luck = self._layout.cases.ids.hash(seed=0).to_numpy()
            rows = np.sort(np.argpartition(luck, MOST_TEXTS)[:MOST_TEXTS])
        return Texts(self._inputs, rows)

    def _candidates(self, changed: Mask, known: Mask) -> Iterator[list[Group]]:
        """By column, then by text. They depend on which cases changed, and never on which way."""

        def could_matter(group: Group) -> bool:
            least = max(FEWEST_CHANGED, self._margin * np.count_nonzero(known[group.rows]))
            return bool(np.count_nonzero(changed[group.rows]) >= least - 1e-9)

        named = [piece.where for piece in self._layout.slices if not piece.only_metric]
        yield [own for own in self._column_groups if could_matter(own) and own.where not in named]
        if texts := self._texts:
            groups = [*texts.plain_groups, *texts.neighbourhoods(changed, known)]
            yield list(filter(could_matter, groups))

    def _add(
        self,
        found: list[tuple[Group, float]],
        group: Group,
        p: float,
        loss: Floats,
        known: Mask,
        left: Mask,
    ) -> None:
        """Its cases leave `left`. A neighbourhood is trimmed, and joins one that it overlaps."""
        if group.trait or not self._texts:
            found.append((group._replace(rows=group.rows[known[group.rows]]), p))
            left[group.rows] = False
            return
        rows = self._texts.trimmed(group.rows[left[group.rows]], loss, left, self._margin)
        left[rows] = False
        for index, (earlier, earlier_p) in enumerate(found):
            shared = len(np.intersect1d(earlier.rows, group.rows))
            smaller = min(len(earlier.rows), len(group.rows))
            if not earlier.trait and shared >= _SHARE_THAT_MERGES * smaller:
                found[index] = (earlier._replace(rows=np.union1d(earlier.rows, rows)), earlier_p)
                return
        found.append((group._replace(rows=rows), p))

    def _named(self, group: Group, loss: Floats) -> Group:
        """With its trait, and its rows from the most typical loss on."""
        by_id = self._layout.cases.ids.gather(group.rows).arg_sort().to_numpy()
        rows, trait = group.rows[by_id], group.trait
        if self._texts:
            rows = self._texts.typical_first(rows)
            trait = trait or self._texts.trait(rows)
        return group._replace(rows=rows[np.argsort(loss[rows] <= 0, kind="stable")], trait=trait)


class _Family:
    """Groups that are tested together."""

    def __init__(self, groups: Sequence[Group], cases: int) -> None:
        self.groups = groups
        rows = np.concatenate([np.empty(0, np.int64), *(group.rows for group in groups)])
        starts = np.cumsum([0, *(len(group.rows) for group in groups)])
        self.members = csr_array((np.ones(len(rows)), rows, starts), shape=(len(groups), cases))

    def sums(self, values: Mask | Floats) -> Floats:
        return (self.members @ values.astype(np.float64)).round(9)


def _fit(group: Group, loss: Floats, left: Mask) -> float:
    rows = group.rows[left[group.rows]]
    return float(loss[rows].sum() / np.sqrt(len(rows))) * (_PLAINER if group.by == "column" else 1)
