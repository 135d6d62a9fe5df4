"""The `min_words` scorer: the answer has at least the gold's number of words."""

from noworse.records.cases import CaseSet
from noworse.records.metrics import Metric
from noworse.scoring.lengths import limit_scorer
from noworse.scoring.scorer import Scorer, Setup


def build(metric: Metric, cases: CaseSet, setup: Setup) -> Scorer:
    return limit_scorer(metric, cases, "word", is_most=False)
