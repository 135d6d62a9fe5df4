"""The `starts_with` scorer: the answer must begin with the gold, or with one of a list."""

from functools import partial

from noworse.records.cases import CaseSet
from noworse.records.metrics import Metric
from noworse.records.wording import listed, quoted
from noworse.scoring.by_answer import Test, against_gold
from noworse.scoring.marks import RIGHT, Mark, wrong
from noworse.scoring.phrases import Matching
from noworse.scoring.scorer import Scorer, Setup


def build(metric: Metric, cases: CaseSet, setup: Setup) -> Scorer:
    return against_gold(metric, cases, partial(_starting_with, Matching.of(metric, cases)))


def _starting_with(matching: Matching, gold: str) -> Test:
    starts = matching.phrases(gold)

    def test(answer: str) -> Mark:
        readings = (pair for start in starts for pair in matching.readings(answer, start))
        if any(said.startswith(due) for said, due in readings):
            return RIGHT
        return wrong(f"It does not start with {listed(map(quoted, starts), last='or')}")

    return test
