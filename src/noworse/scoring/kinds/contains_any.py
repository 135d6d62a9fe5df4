"""The `contains_any` scorer: the answer must have one of the gold's phrases."""

from functools import partial

from noworse.records.cases import CaseSet
from noworse.records.metrics import Metric
from noworse.records.wording import listed, quoted
from noworse.scoring.by_answer import Test, against_gold
from noworse.scoring.marks import RIGHT, wrong
from noworse.scoring.phrases import Matching
from noworse.scoring.scorer import Scorer, Setup


def build(metric: Metric, cases: CaseSet, setup: Setup) -> Scorer:
    return against_gold(metric, cases, partial(_any_of, Matching.of(metric, cases)))


def _any_of(matching: Matching, gold: str) -> Test:
    sought = matching.phrases(gold)
    lacking = wrong(f"It has none of {listed(map(quoted, sought), last='or')}")
    return lambda answer: RIGHT if matching.found(sought, answer, whole_numbers=True) else lacking
