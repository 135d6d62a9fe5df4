"""The search's part in a verdict: when it is made, and what it adds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from noworse.gate.disputes import disputed_pair, with_answers
from noworse.gate.groups.group import FEWEST_CHANGED, MOST_GROUPS, MOST_TEXTS, Group
from noworse.gate.layout import Layout
from noworse.gate.tally import Tally
from noworse.records.answers import ScoredArm
from noworse.records.cases import Floats
from noworse.records.notices import Notice, note
from noworse.records.results import Candidate, Found
from noworse.records.runs import Pair
from noworse.records.slices import Slice
from noworse.records.wording import counted, listed

if TYPE_CHECKING:
    from noworse.gate.groups.search import Search


class Finder:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self.notices: list[Notice] = []

    def with_found(self, candidate: Candidate, pairs: Mapping[str, Pair]) -> Candidate:
        """A found group holds a `ship`, and never blocks."""
        gate = self._layout.gate
        found = [
            group
            for metric, pair in pairs.items()
            if gate.discover and _is_searchable(candidate, metric, pair)
            for group in self._found(candidate, metric, pair)
        ]
        found.sort(key=lambda group: (group.p, group.change * group.n**0.5, group.description))
        is_held = bool(found) and gate.discover is True and candidate.verdict == "ship"
        verdict = "inconclusive" if is_held else candidate.verdict
        candidate = replace(candidate, found=tuple(found[:MOST_GROUPS]), verdict=verdict)
        may_pass = verdict == "ship" or (verdict == "inconclusive" and gate.allow_thin)
        if gate.discover and (may_pass or len(self._layout.cases) > MOST_TEXTS):
            self.notices.append(note("searched", self._coverage(candidate, pairs)))
        return candidate

    def gatherings(self, metric: str, pair: Pair) -> Iterator[Slice]:
        """No label has a say in them, so each can be checked like a named slice."""
        if not pair.disputes or not _could_stand_out(pair):
            return
        disputed, margin = pair.disputes.disputed, self._layout.slice_margin(metric)
        for group in self._search.gatherings(disputed, pair.scored | disputed, margin):
            yield Slice(
                name=_described(group),
                where=group.where or {"found": _described(group)},
                rows=np.sort(group.rows),
                margin=margin,
                min_cases=1,
                only_metric=metric,
                is_found=True,
            )

    def _coverage(self, candidate: Candidate, pairs: Mapping[str, Pair]) -> str:
        if candidate.skipped:
            return "No search for unnamed groups was made: it needs every case answered."
        if not any(map(_could_stand_out, pairs.values())):
            return "Too few cases broke for a search to find an unnamed group."
        if not (covered := self._search.covered()):
            return "There is no text, and no further column, to search for unnamed groups."
        if all(_is_searchable(candidate, metric, pair) for metric, pair in pairs.items()):
            outcome = " for harmed groups" if candidate.found else ": no harmed group stands out"
            return f"Searched {listed(covered)}{outcome}."
        if self._layout.gate.discover is True and candidate.labelling:
            return f"Searched {listed(covered)} for groups in which the arms often differ."
        return "No search for unnamed groups was made: it needs every label."

    @cached_property
    def _search(self) -> "Search":
        from noworse.gate.groups.search import Search  # it loads scipy.sparse

        return Search(self._layout)

    def _found(self, candidate: Candidate, metric: str, pair: Pair) -> Iterator[Found]:
        if not _could_stand_out(pair):
            return
        cases = self._layout.cases
        alpha = (1 - candidate.level) / 2 / len(cases.metrics)
        margin = max(self._layout.slice_margin(metric), self._layout.gate.tolerance)
        expected = self._already_shown(candidate, metric, pair)
        for group, p in self._search.harmed(pair.change, margin, alpha, expected):
            tally = Tally.of(pair, group.rows)
            yield Found(
                metric=metric,
                by=group.by,
                slice=group.where,
                description=_described(group),
                n=tally.n,
                broke=tally.broke,
                fixed=tally.fixed,
                change=-tally.drop,
                p=round(p, 6),
                ids=tuple(cases.ids.gather(group.rows)),
            )

    def _already_shown(self, candidate: Candidate, metric: str, pair: Pair) -> Floats | None:
        """What each case is expected to lose, given the checks that fail for their drop."""
        failing = [
            check.slice
            for check in candidate.checks
            if check.metric == metric
            and not check.must_pass
            and (check.status == "worse" or (check.status == "suspect" and check.is_open))
        ]
        if not failing:
            return None
        lost, scored = np.nan_to_num(-pair.change).clip(min=0), pair.scored
        expected, is_outside = np.zeros(len(lost)), scored.copy()
        for piece in (*self._layout.slices, *pair.gatherings):
            if (
                piece.where
                and piece.where in failing
                and len(rows := piece.rows[scored[piece.rows]])
            ):
                expected[rows] = np.maximum(expected[rows], lost[rows].mean())
                is_outside[rows] = False
        return np.maximum(expected, lost[is_outside].mean() if is_outside.any() else 0)


def with_gatherings(layout: Layout, arms: Sequence[ScoredArm]) -> Layout:
    """With all that the answers to unlabelled cases fix before any label."""
    layout = with_answers(layout, arms)
    if layout.gate.discover is not True or layout.gatherings is not None:
        return layout
    (baseline, *others), finder = arms, Finder(layout)
    gatherings = {
        (arm.name, metric): tuple(
            finder.gatherings(metric, disputed_pair(layout, metric, baseline, arm, by_people=True))
        )
        for arm in others
        for metric in layout.cases.unlabelled
    }
    return replace(layout, gatherings=gatherings)


def _could_stand_out(pair: Pair) -> bool:
    harmed = pair.disputes.disputed if pair.disputes else pair.broke
    return bool(np.count_nonzero(harmed) >= FEWEST_CHANGED)


def _is_searchable(candidate: Candidate, metric: str, pair: Pair) -> bool:
    """Random signs prove nothing of answers or labels whose number depended on the results."""
    lacks_labels = pair.disputes is not None and pair.disputes.lacking.any()
    lacks_grades = any(c.metric == metric and c.held_by == "ungraded" for c in candidate.checks)
    return not (candidate.skipped or lacks_labels or lacks_grades)


def _described(group: Group) -> str:
    return f"{counted(len(group.rows), 'case')} {group.trait}"
