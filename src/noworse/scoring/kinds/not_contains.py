"""The `not_contains` scorer: no part of the answer may have any of the gold's phrases."""

from functools import partial

from noworse.records.cases import CaseSet, Metric
from noworse.scoring.by_answer import against_gold
from noworse.scoring.kinds.contains import phrases
from noworse.scoring.scorer import Scorer, Setup


def build(metric: Metric, cases: CaseSet, setup: Setup) -> Scorer:
    make_test = partial(phrases, wanted=False, exact=cases.exact)
    return against_gold(metric, cases, make_test, whole=True)
