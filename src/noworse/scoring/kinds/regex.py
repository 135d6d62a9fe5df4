"""The `regex` scorer: the gold is a pattern to find in the answer."""

import re

from noworse.files.values import as_list
from noworse.records.cases import CaseSet
from noworse.records.metrics import Metric
from noworse.scoring.by_answer import Test, against_gold
from noworse.scoring.marks import RIGHT, wrong
from noworse.scoring.phrases import MEANT_AS_A_LIST
from noworse.scoring.scorer import Scorer, Setup

_EMPTY_ALTERNATIVE = re.compile(r"\A\||(?<!\\)\|\Z")


def build(metric: Metric, cases: CaseSet, setup: Setup) -> Scorer:
    return against_gold(metric, cases, pattern)


def pattern(gold: str) -> Test:
    if MEANT_AS_A_LIST.match(gold) and any(len(item) > 3 for item in as_list(gold) or ()):
        raise ValueError("is a list, and would match any one of its letters. Write one pattern")
    if _EMPTY_ALTERNATIVE.search(gold):
        raise ValueError("begins or ends with a bar, so any answer would match. Take it out")
    try:
        compiled = re.compile(gold)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"is not a regular expression: {error}") from None
    return lambda answer: RIGHT if compiled.search(answer) else wrong("It does not match")
