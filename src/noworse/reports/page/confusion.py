"""How the confusion matrix changed between the baseline and a candidate."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from noworse.gate.picks import UNUSABLE
from noworse.records.answers import ScoredArm, rows_of
from noworse.records.cases import Mask
from noworse.records.metrics import Metric
from noworse.records.runs import Run

_MOST_LABELS = 14
_OTHER = "(other)"


@dataclass(frozen=True)
class Confusion:
    metric: str
    golds: list[str]
    answers: list[str]
    before: Counter[tuple[str, str]]
    after: Counter[tuple[str, str]]
    labels_left_out: int

    @property
    def largest(self) -> int:
        return max(
            abs(self.after[cell] - self.before[cell]) for cell in {*self.before, *self.after}
        )


def confusions(run: Run, arm: ScoredArm) -> Iterator[Confusion]:
    """With many labels, those that moved most."""
    for metric in (metric for metric in run.cases.metrics if metric.has_labels):
        if metric.name in run.cases.unlabelled:
            continue
        if not metric.traits.picks and run.cases.gold(metric).n_unique() > len(run.cases) / 2:
            continue  # free text
        scored = run.pairs[arm.name][metric.name].scored
        before, after = (_counts(run, own, metric, scored) for own in (run.arms[0], arm))
        moved = Counter[str]()
        for cell in sorted({*before, *after}):
            moved.update(dict.fromkeys(cell, abs(after[cell] - before[cell])))
        moved = +moved  # without the labels that did not move
        if before and after and moved:
            labels = sorted(label for label, _ in moved.most_common(_MOST_LABELS))
            golds = [label for label in labels if any(gold == label for gold, _ in before)]
            answers = [*golds, *(label for label in labels if label not in golds)]
            yield Confusion(metric.name, golds, answers, before, after, len(moved) - len(labels))


def _counts(run: Run, arm: ScoredArm, metric: Metric, cases: Mask) -> Counter[tuple[str, str]]:
    frame = rows_of(arm.scores[metric.name].frame, cases).filter(order=0).drop_nulls("answer")
    frame = frame.with_columns(gold=run.cases.gold(metric).gather(frame["case"]))
    is_unusable = pl.col("kind").is_in(UNUSABLE) | (pl.col("answer") == pl.col("gold"))
    answer = (
        pl.when(pl.col("value") == 1).then("gold")
        .when(is_unusable).then(pl.lit(_OTHER))
        .otherwise("answer")
    )  # fmt: skip
    cells = frame.group_by("gold", answer=answer).len().top_k(_MOST_LABELS * 1000, by="len")
    return Counter({(gold, given): count for gold, given, count in cells.iter_rows()})
