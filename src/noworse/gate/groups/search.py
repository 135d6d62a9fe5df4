"""Where one metric's losses gather, or its disputes, among the groups that a set makes."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from noworse.gate.groups.columns import describing_columns, groups_of, input_texts
from noworse.gate.groups.group import FEWEST_CHANGED, MOST_GROUPS, MOST_TEXTS, Group
from noworse.gate.groups.texts import Texts
from noworse.gate.groups.units import units_of
from noworse.gate.layout import Layout
from noworse.records.cases import Floats, Mask
from noworse.stats.scan import excess, most_harmed

# A log likelihood ratio that the best of some thousands of groups seldom reaches by chance.
_CLEARLY = 12
_SHARE_OF_THE_SAME_LOSSES = 0.45
_TIGHTENINGS = 2
_SHARE_THAT_MERGES = 0.3


class Search:
    """What is made of the cases alone is kept, and serves every metric and candidate."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._columns = describing_columns(layout)
        self._inputs = input_texts(layout.cases, self._columns)

    def harmed(
        self, change: Floats, margin: float, alpha: float, expected: Floats | None = None
    ) -> list[tuple[Group, float]]:
        """Each group with its p, at `alpha` for columns and again for text.

        `expected` is each case's chance of breaking, where checks have shown harm already.
        A group must then clearly exceed it.
        """
        known, loss = ~np.isnan(change), -np.nan_to_num(change)
        families = [
            _Family(own, len(loss)) for own in self._candidates(loss != 0, known, margin) if own
        ]
        changed = np.flatnonzero(loss)
        units = (
            units_of(self._layout, self._inputs, self._columns, changed) if families else changed
        )
        by_unit = csr_array((loss[changed], (changed, units)), shape=(len(loss), len(loss)))
        found: list[tuple[Group, float]] = []
        left = known.copy()
        for _ in range(2 * MOST_GROUPS):  # some rounds only add to an earlier group
            if len(found) == MOST_GROUPS:
                break
            peaks = []
            for family in families:
                sizes = family.sums(left)
                among = sizes > 0
                if expected is not None:
                    hits, usual = family.sums(left * loss.clip(min=0)), family.sums(left * expected)
                    among = excess(hits, sizes, usual) >= _CLEARLY
                losses = family.members @ csr_array(by_unit.multiply(left[:, None]))
                if peak := most_harmed(losses, margin * sizes, among, alpha):
                    peaks.append((family.groups[peak.group], peak.p))
            if not peaks:
                break
            best, p = min(peaks, key=lambda own: own[1])
            for _ in range(_TIGHTENINGS):
                best = _tightest(families, best, loss * left)
            self._add(found, best, p, loss, known, left, margin)
        return [(self._named(group, loss), p) for group, p in found]

    def gatherings(self, disputed: Mask, known: Mask, margin: float) -> list[Group]:
        """Those whose share of disputes reaches the margin, and clearly exceeds the rest's."""
        groups = [group for own in self._candidates(disputed, known, margin) for group in own]
        found: list[tuple[Group, float]] = []
        family, left, loss = _Family(groups, len(known)), known.copy(), disputed.astype(np.float64)
        while groups and len(found) < MOST_GROUPS and (left & disputed).any():
            sizes, hits = family.sums(left), family.sums(left & disputed)
            usual = sizes * disputed[left].mean()
            marks = np.where(hits >= margin * sizes, excess(hits, sizes, usual), 0)
            if marks.max() < _CLEARLY:
                break
            self._add(found, groups[int(marks.argmax())], 0, loss, known, left, margin)
        return [self._named(group, loss) for group, _ in found]

    def covered(self) -> list[str]:
        """What it looks at, in words."""
        columns = [column for column, groups in self._column_groups.items() if groups]
        cases = len(self._layout.cases)
        sample = f" of a sample of {MOST_TEXTS:,} cases" * (cases > MOST_TEXTS)
        return [*([] if self._inputs is None else [f"the text{sample}"]), *columns]

    @cached_property
    def _column_groups(self) -> dict[str, list[Group]]:
        """Without those that a slice names for every metric."""
        layout, is_only = self._layout, len(self._layout.cases.metrics) == 1
        named = {str(piece.where) for piece in layout.slices if is_only or not piece.only_metric}
        return {
            column: [own for own in groups_of(layout, column) if str(own.where) not in named]
            for column in self._columns
        }

    @cached_property
    def _texts(self) -> Texts | None:
        if self._inputs is None:
            return None
        rows = np.arange(len(self._inputs))
        if len(rows) > MOST_TEXTS:
            luck = self._layout.cases.ids.hash(seed=0).to_numpy()
            rows = np.sort(np.argpartition(luck, MOST_TEXTS)[:MOST_TEXTS])
        return Texts(self._inputs, rows)

    def _candidates(self, changed: Mask, known: Mask, margin: float) -> Iterator[list[Group]]:
        """By column, then by text. They depend on which cases changed, and never on which way."""

        def could_matter(group: Group) -> bool:
            least = max(FEWEST_CHANGED, margin * np.count_nonzero(known[group.rows]))
            return bool(np.count_nonzero(changed[group.rows]) >= least - 1e-9)

        yield [
            group for own in self._column_groups.values() for group in own if could_matter(group)
        ]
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
        margin: float,
    ) -> None:
        """Its cases leave `left`. A neighbourhood is trimmed, and joins one that it overlaps."""
        if group.trait or not self._texts:
            found.append((group._replace(rows=group.rows[known[group.rows]]), p))
            left[group.rows] = False
            return
        rows = self._texts.trimmed(group.rows[left[group.rows]], loss, left, margin)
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


def _tightest(families: Sequence[_Family], peak: Group, loss: Floats) -> Group:
    """Of the groups that hold much the same losses as `peak`, the one that fits them best."""
    within = np.zeros_like(loss)
    within[peak.rows] = loss[peak.rows]
    best, best_fit = peak, 0.0
    for family in families:
        net, shared = family.sums(loss), family.sums(within)
        fits = net / np.sqrt(np.diff(family.members.indptr))
        fits *= shared >= _SHARE_OF_THE_SAME_LOSSES * np.maximum(net, within.sum())
        fits *= [group.plainness for group in family.groups]
        if fits.max() > best_fit:
            best, best_fit = family.groups[int(fits.argmax())], fits.max()
    return best
