"""The `contains` scorer: the answer must have each of the gold's phrases."""

from functools import partial

from noworse.records.cases import CaseSet
from noworse.records.metrics import Metric
from noworse.records.wording import listed, quoted
from noworse.scoring.by_answer import Test, against_gold
from noworse.scoring.marks import RIGHT, Mark, wrong
from noworse.scoring.phrases import Matching
from noworse.scoring.scorer import Scorer, Setup


def build(metric: Metric, cases: CaseSet, setup: Setup) -> Scorer:
    return against_gold(metric, cases, partial(_all_of, Matching.of(metric, cases)))


def _all_of(matching: Matching, gold: str) -> Test:
    sought = matching.phrases(gold)

    def test(answer: str) -> Mark:
        found = matching.found(sought, answer, whole_numbers=True)
        lacking = [quoted(phrase) for phrase in sought if phrase not in found]
        return wrong(f"It lacks {listed(lacking)}") if lacking else RIGHT

    return test
