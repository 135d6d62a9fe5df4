"""The `is_json` scorer: a JSON parser must take the answer as it is."""

import msgspec

from noworse.records.cases import CaseSet
from noworse.records.metrics import Metric
from noworse.scoring.by_answer import plain_scorer
from noworse.scoring.marks import RIGHT, Mark, Said, wrong
from noworse.scoring.replies import without_fence
from noworse.scoring.scorer import Scorer, Setup


def build(metric: Metric, cases: CaseSet, setup: Setup) -> Scorer:
    return plain_scorer(metric, cases, _mark)


def _mark(said: Said) -> Mark:
    try:
        msgspec.json.decode(said.text, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError) as error:
        if without_fence(said.text) != said.text:
            return wrong("It is in a code fence")
        return wrong(f"It is not JSON: {str(error).removeprefix('JSON is malformed: ')}")
    return RIGHT
