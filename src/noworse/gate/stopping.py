"""Which cases a candidate should be asked next, if any."""

from collections.abc import Mapping
from math import ceil

import numpy as np

from noworse.gate.case_scores import CaseScores
from noworse.gate.checks import Evidence, gather
from noworse.gate.layout import Layout
from noworse.gate.limits import meets_minimum
from noworse.records.cases import Mask, Rows
from noworse.records.runs import Pair
from noworse.records.samples import Sample
from noworse.stats.paired_tests import sign_flip

_FEWEST_A_CHECK = 8
_GROWTH = 0.1
_HASTE_WHEN_SUSPECT = 3


def next_cases(
    layout: Layout,
    pairs: Mapping[str, Pair],
    scores: Mapping[str, CaseScores],
    sample: Sample,
    *,
    level: float,
    batch: int,
) -> Mask:
    """None is picked once every check is settled, or one is worse. `batch` keeps the calls busy."""
    picked = np.zeros_like(sample.asked)
    wanting: list[tuple[Rows, float]] = []
    for item in gather(layout, pairs, level, sample):
        status, _ = item.status(_p_fell(item, layout.tests), layout.tests)
        if status == "worse":
            return picked
        if item.skipped and status != "safe":
            haste: float = _HASTE_WHEN_SUSPECT if status == "suspect" else 1
            wanting.append((item.every_row, np.inf if item.piece.must_pass else haste))
    for metric in layout.minimums:
        match meets_minimum(layout, metric, scores[metric], sample, level)[0]:
            case False:
                return picked
            case None:
                wanting.append((np.flatnonzero(layout.applies[metric]), 1))

    if layout.gate.takes_every_case and not sample.asked.all():
        # One long case can decide a cost, so no sample settles a budget.
        wanting.append((np.arange(len(picked)), _HASTE_WHEN_SUSPECT))

    for rows, haste in wanting:
        places = np.sort(sample.places[rows[~sample.asked[rows]]])
        done = len(rows) - len(places)
        step = haste * max(_FEWEST_A_CHECK, ceil(batch / len(wanting)), ceil(done * _GROWTH))
        picked[rows[sample.places[rows] <= places[int(min(step, len(places))) - 1]]] = True
    return picked & ~sample.asked


def _p_fell(item: Evidence, tests: int) -> float | None:
    """Holm's correction is never more than this one, so the final rule will agree."""
    is_tested = not item.skipped and item.tally.drop > item.rule.tolerance
    return sign_flip(item.tally.changes)[0] * tests if is_tested else None
