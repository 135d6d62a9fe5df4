"""Which unlabelled cases to label next, and how many that is likely to take."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import median

import numpy as np

from noworse.gate.audit import Audit
from noworse.gate.checks import gather
from noworse.gate.layout import Layout
from noworse.records.cases import Mask, Rows
from noworse.records.disputes import Queue
from noworse.records.results import Labelling
from noworse.records.runs import Pair

_FORECASTS = 9
_NEXT_IDS = 20


def queue_of(
    layout: Layout,
    candidates: Iterable[Mapping[str, Pair]],
    level: float,
    *,
    estimates: bool = True,
) -> Queue:
    """For candidates given by their pairs. One with a check that is worse needs no label."""
    waiting = [_open_audits(layout, pairs, level) for pairs in candidates]
    turns = np.full(len(layout.cases), np.iinfo(np.int64).max)
    metrics = {name: np.zeros(len(turns), dtype=np.bool_) for name in layout.cases.unlabelled}
    rivals: dict[str, dict[int, Mask]] = {metric.name: {} for metric in layout.cases.preferred}
    for audit in (audit for audits in waiting for audit in audits):
        rows = audit.rows[~audit.answered]
        metrics[audit.metric][rows] = True
        if audit.rival:
            own = rivals[audit.metric].setdefault(audit.rival, np.zeros(len(turns), np.bool_))
            own[rows] = True
        turns[rows] = np.minimum(turns[rows], audit.turns[~audit.answered])
    rows = np.flatnonzero(np.logical_or.reduce(list(metrics.values())))
    by_id = layout.cases.ids.gather(rows).rank("ordinal").to_numpy()
    random = np.random.default_rng(0)
    forecasts = (
        len({row for audits in waiting for row in _needed(audits, random).tolist()})
        for _ in range(_FORECASTS)
    )
    estimate = max(int(median(forecasts)), 1) if estimates and len(rows) else 0
    return Queue(rows[np.lexsort((by_id, turns[rows]))], metrics, estimate, rivals)


def labelling_of(layout: Layout, pairs: Mapping[str, Pair], queue: Queue) -> Labelling:
    disputed = np.zeros(len(layout.cases), dtype=np.bool_)
    lacking: Mask = disputed.copy()
    for pair in pairs.values():
        if pair.disputes:
            disputed |= pair.disputes.disputed
            lacking |= pair.disputes.lacking
    return Labelling(
        disputed=int(disputed.sum()),
        labelled=int((disputed & ~lacking).sum()),
        estimate=queue.estimate,
        next=tuple(layout.cases.ids.gather(queue.rows[:_NEXT_IDS])),
    )


def _open_audits(layout: Layout, pairs: Mapping[str, Pair], level: float) -> list[Audit]:
    audits = [audit for _, audit in gather(layout, pairs, level) if audit]
    if any(audit.outcome[0] == "worse" for audit in audits):
        return []
    return [audit for audit in audits if audit.outcome[1] == "unlabelled"]


def _needed(audits: Sequence[Audit], random: np.random.Generator) -> Rows:
    """In one guess at the labels to come. A block ends every check."""
    ends = [audit.forecast(random) for audit in audits]
    block = min((end for end, is_worse in ends if is_worse), default=np.inf)
    needed = (
        audit.rows[~audit.answered & (audit.turns <= min(end, block))]
        for audit, (end, _) in zip(audits, ends, strict=True)
    )
    return np.concatenate([np.empty(0, np.int64), *needed])
