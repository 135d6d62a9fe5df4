"""The `not_contains` scorer: no part of the answer may have any of the gold's phrases."""

import json
import re
from functools import partial

from noworse.records.cases import CaseSet
from noworse.records.metrics import Metric
from noworse.records.wording import listed, quoted
from noworse.scoring.by_answer import Test, against_gold
from noworse.scoring.marks import RIGHT, Mark, wrong
from noworse.scoring.phrases import Matching
from noworse.scoring.scorer import Scorer, Setup

_BETWEEN_PHRASES = re.compile(r"[;|\n]|,(?!\d{3}\b)")


def build(metric: Metric, cases: CaseSet, setup: Setup) -> Scorer:
    make_test = partial(_none_of, Matching.of(metric, cases))

    def as_a_list(gold: str) -> Test:
        return make_test(json.dumps(parts) if (parts := _parts(gold)) else gold)

    scorer = against_gold(metric, cases, make_test, whole=True)
    if any(map(_parts, cases.gold(metric).drop_nulls().unique())):
        scorer.other_reading = against_gold(metric, cases, as_a_list, whole=True)
    return scorer


def _none_of(matching: Matching, gold: str) -> Test:
    sought = matching.phrases(gold)

    def test(answer: str) -> Mark:
        found = matching.found(sought, answer, whole_numbers=False)
        return wrong(f"It contains {listed(map(quoted, found))}") if found else RIGHT

    return test


def _parts(gold: str) -> list[str]:
    """Of a gold such as `refund, discount`, which may be one phrase or two."""
    parts = [part.strip() for part in _BETWEEN_PHRASES.split(gold) if part.strip()]
    return parts if len(parts) > 1 and not gold.lstrip().startswith(("[", "<")) else []
