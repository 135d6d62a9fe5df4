"""The `equals` scorer: the whole answer must be the gold."""

from functools import partial

from noworse.records.cases import CaseSet
from noworse.records.metrics import Metric
from noworse.records.wording import quoted
from noworse.scoring.by_answer import Test, against_gold
from noworse.scoring.comparing import as_plain_json
from noworse.scoring.marks import RIGHT, Mark, wrong
from noworse.scoring.phrases import Matching
from noworse.scoring.scorer import Scorer, Setup


def build(metric: Metric, cases: CaseSet, setup: Setup) -> Scorer:
    return against_gold(metric, cases, partial(_equal_to, Matching.of(metric, cases)))


def _equal_to(matching: Matching, gold: str) -> Test:
    def plain(text: str) -> str:
        return (not matching.literal and as_plain_json(text)) or text.strip()

    def test(answer: str) -> Mark:
        if any(said == due for said, due in matching.readings(plain(answer), plain(gold))):
            return RIGHT
        return wrong(f"It is not {quoted(gold)}")

    return test
