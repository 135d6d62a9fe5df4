"""The scorers `min_words`, `max_words` and `max_chars`: limits on the length of an answer."""

import re
from collections.abc import Callable

from noworse.records.cases import CaseSet
from noworse.records.metrics import Metric
from noworse.records.wording import counted
from noworse.scoring.by_answer import Test, against_gold
from noworse.scoring.marks import RIGHT, Mark, wrong
from noworse.scoring.scorer import Scorer, Setup

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\U00020000-\U000323af"
_THEIR_MARKS = "\u3001-\u303f\uff01\uff08\uff09\uff0c\uff1a\uff1b\uff1f"
_WORD = re.compile(f"[{_UNSPACED}]|[^\\s{_UNSPACED}{_THEIR_MARKS}]+")


def in_words(metric: Metric, cases: CaseSet, setup: Setup) -> Scorer:
    return _limiting(metric, cases, "word", lambda text: len(_WORD.findall(text)))


def in_characters(metric: Metric, cases: CaseSet, setup: Setup) -> Scorer:
    return _limiting(metric, cases, "character", len)


def _limiting(metric: Metric, cases: CaseSet, unit: str, size_of: Callable[[str], int]) -> Scorer:
    is_most = metric.traits.is_a_cap

    def make_test(gold: str) -> Test:
        if not (found := re.fullmatch(r"([0-9]{1,9})(?:\.0+)?", gold.strip())):
            raise ValueError(f"is not a number of {unit}s. Write it in plain digits, as in 120")
        limit = int(found[1])

        def test(answer: str) -> Mark:
            size = size_of(answer)
            if size <= limit if is_most else size >= limit:
                return RIGHT
            side = "over" if is_most else "under"
            return wrong(f"It has {counted(size, unit)}, {side} the limit of {limit:,}")

        return test

    return against_gold(metric, cases, make_test, whole=True)
