"""The figures that stand beside the verdict."""

from collections import Counter
from collections.abc import Iterator
from statistics import fmean

import numpy as np
import polars as pl

from noworse.gate.case_scores import CaseScores
from noworse.gate.combining import pass_k
from noworse.gate.layout import Layout
from noworse.gate.picks import UNUSABLE
from noworse.gate.tally import Tally, total
from noworse.records.answers import Scores, rows_of
from noworse.records.arm_figures import ClassFigures, MetricFigures, Miss, SliceRate
from noworse.records.cases import Floats, Mask
from noworse.records.labels import NONE
from noworse.records.metrics import Metric
from noworse.records.results import PooledChange
from noworse.records.runs import Pair
from noworse.records.samples import Sample
from noworse.records.wording import shortened
from noworse.stats.intervals import wilson
from noworse.stats.paired_tests import sign_flip, two_sided

_MOST_MISSES = 100
_MOST_CLASSES = 1000


def metric_figures(
    layout: Layout, metric: Metric, scores: Scores, by_case: CaseScores, *, with_slices: bool
) -> MetricFigures:
    means = by_case.mean
    scored = np.flatnonzero(~np.isnan(means))
    rate, low, high = _rate(means[scored])
    answers = _answers(layout, metric, scores, ~np.isnan(means))
    is_label = metric.traits.picks and answers["answer"].null_count() == 0
    classes = _classes(answers, has_repeats=by_case.by_repeat.shape[1] > 1) if is_label else ()
    return MetricFigures(
        metric=metric.name,
        cases=int(by_case.applies.sum()),
        scored=len(scored),
        rate=rate,
        low=low,
        high=high,
        traffic_rate=layout.traffic.mean(means, scored) if layout.traffic else None,
        macro_f1=fmean(figures.f1 for figures in classes) if classes else None,
        empty_gold=int((layout.cases.gold(metric) == NONE).sum()) if metric.traits.picks else 0,
        empty_answers=int((answers["answer"] == NONE).sum()),
        unstable=int(by_case.unstable.sum()),
        kinds=dict(answers["kind"].value_counts().sort("kind").iter_rows()),
        classes=classes,
        misses=_misses(metric, answers),
        slices=tuple(_slice_rates(layout, metric, means)) if with_slices else (),
        pass_k=pass_k(by_case.by_repeat),
        scale=metric.scale,
    )


def pooled_change(
    layout: Layout, metric: Metric, pair: Pair, candidate: Scores, sample: Sample | None
) -> PooledChange:
    scored = pair.scored & sample.fair_mask(layout.applies[metric.name]) if sample else pair.scored
    tally = Tally.of(pair, np.flatnonzero(scored), layout.clusters)
    broken = _answers(layout, metric, candidate, pair.broke & (pair.disputes is None)).unique(
        ["case", "answer", "value"]
    )
    return PooledChange(
        metric=metric.name,
        mcnemar_p=two_sided(*sign_flip(tally.changes)),
        broke_as=_misses(metric, broken),
        change_size=round(tally.change_size, 6),
    )


def _slice_rates(layout: Layout, metric: Metric, means: Floats) -> Iterator[SliceRate]:
    for piece, rows in layout.checks(metric):
        values = means[rows][~np.isnan(means[rows])]
        rate, low, high = _rate(values)
        yield SliceRate(
            slice=piece.where, slice_name=piece.name, n=len(values), rate=rate, low=low, high=high
        )


def _rate(values: Floats) -> tuple[float | None, float | None, float | None]:
    if not len(values):
        return None, None, None
    right = total(values)
    return right / len(values), *wilson(right, len(values))


def _answers(layout: Layout, metric: Metric, scores: Scores, cases: Mask) -> pl.DataFrame:
    """The scored answers to these cases, each with its gold."""
    frame = scores.frame.filter(pl.col("value").is_not_null(), order=0)
    frame = rows_of(frame, cases)
    return frame.with_columns(gold=layout.cases.gold(metric).gather(frame["case"]))


def _classes(answers: pl.DataFrame, *, has_repeats: bool) -> tuple[ClassFigures, ...]:
    """Over the gold classes: an answer that is no class lowers a recall, and no precision."""
    cases = pl.col("case").n_unique() if has_repeats else pl.len()
    gold = answers.group_by("gold").agg(
        cases=cases, asked=pl.len(), right=(pl.col("value") == 1).sum()
    )
    if gold.height > _MOST_CLASSES:
        return ()
    # One of several acceptable tools counts for the class that accepts it.
    picked = Counter(dict(gold.select("gold", "right").iter_rows()))
    mistaken = answers.filter(pl.col("value") < 1).filter(~pl.col("kind").is_in(UNUSABLE))
    picked.update(dict(mistaken["answer"].value_counts().iter_rows()))
    return tuple(
        ClassFigures(
            label=label,
            cases=cases,
            precision=right / picked[label] if picked[label] else 0.0,
            recall=right / asked,
            f1=2 * right / (asked + picked[label]),
        )
        for label, cases, asked, right in gold.sort("gold").iter_rows()
    )


def _misses(metric: Metric, answers: pl.DataFrame) -> tuple[Miss, ...]:
    if not metric.has_labels:
        return ()
    spoiled = pl.col("kind").replace_strict(
        {"cut_off": "(cut off)", "refused": "(refused)"}, default=None
    )
    wrong = answers.filter(pl.col("value") < 1).select(
        "gold", answer=spoiled.fill_null(pl.col("answer"))
    )
    grouped = wrong.drop_nulls().group_by("gold", "answer").len()
    commonest = grouped.sort("len", "gold", "answer", descending=[True, False, False])
    return tuple(
        Miss(gold=shortened(gold, 200), answer=shortened(answer, 200), count=count)
        for gold, answer, count in commonest.head(_MOST_MISSES).iter_rows()
    )
