"""Which cases a candidate should be asked next, if any."""

from math import ceil

import numpy as np

from noworse.gate.checks import gather
from noworse.gate.comparison import Comparison
from noworse.gate.evidence import Evidence
from noworse.gate.layout import Layout
from noworse.records.cases import Mask, Rows
from noworse.stats.paired_tests import sign_flip

_FEWEST_A_CHECK = 8
_GROWTH = 0.1
_HASTE_WHEN_SUSPECT = 3


def next_cases(layout: Layout, comparison: Comparison, *, level: float, batch: int) -> Mask:
    """None is picked once every check is settled, or one is worse. `batch` keeps the calls busy."""
    picked, sample = np.zeros(len(layout.cases), dtype=np.bool_), comparison.sample
    if sample is None or False in comparison.minimums.values():
        return picked
    wanting: list[tuple[Rows, float]] = []
    for item, _ in gather(layout, comparison.pairs, level, sample):
        status, _ = item.status(_p_fell(item, layout.tests), layout.tests)
        if status == "worse":
            return picked
        if item.skipped and status != "safe":
            haste: float = _HASTE_WHEN_SUSPECT if status == "suspect" else 1
            wanting.append((item.piece.rows, np.inf if item.piece.must_pass else haste))
    for metric, is_met in comparison.minimums.items():
        if is_met is None:
            wanting.append((np.flatnonzero(layout.applies[metric]), 1))
    if (layout.gate.takes_every_case or layout.pin) and not sample.asked.all():
        # One long case can decide a cost, so no sample settles a budget. Nor does one that is
        # safe beside the baseline show how far the pin is.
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
