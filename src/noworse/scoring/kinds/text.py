"""The scorers that look for a gold's phrases in an answer, or hold all of it against one."""

import json
import re
from collections.abc import Callable
from functools import partial

from noworse.records.cases import CaseSet
from noworse.records.metrics import Metric
from noworse.records.wording import listed, quoted
from noworse.scoring.by_answer import Test, against_gold
from noworse.scoring.json_values import as_plain_json
from noworse.scoring.marks import RIGHT, Mark, wrong
from noworse.scoring.phrases import Matching
from noworse.scoring.scorer import Scorer, Setup

_BETWEEN_PHRASES = re.compile(r"[;|\n]|,(?!\d{3}\b)")


def _build(
    make_test: Callable[[Matching, str], Test], metric: Metric, cases: CaseSet, setup: Setup
) -> Scorer:
    return against_gold(metric, cases, partial(make_test, Matching.of(metric, cases)))


def _all_of(matching: Matching, gold: str) -> Test:
    sought = matching.phrases(gold)

    def test(answer: str) -> Mark:
        found = matching.found(sought, answer, whole_numbers=True)
        lacking = [quoted(phrase) for phrase in sought if phrase not in found]
        return wrong(f"It lacks {listed(lacking)}") if lacking else RIGHT

    return test


def _any_of(matching: Matching, gold: str) -> Test:
    sought = matching.phrases(gold)
    lacking = wrong(f"It has none of {listed(map(quoted, sought), last='or')}")
    return lambda answer: RIGHT if matching.found(sought, answer, whole_numbers=True) else lacking


def _starting_with(matching: Matching, gold: str) -> Test:
    starts = matching.phrases(gold)

    def test(answer: str) -> Mark:
        readings = (pair for start in starts for pair in matching.readings(answer, start))
        if any(said.startswith(due) for said, due in readings):
            return RIGHT
        return wrong(f"It does not start with {listed(map(quoted, starts), last='or')}")

    return test


def _equal_to(matching: Matching, gold: str) -> Test:
    def plain(text: str) -> str:
        return (not matching.literal and as_plain_json(text)) or text.strip()

    def test(answer: str) -> Mark:
        if any(said == due for said, due in matching.readings(plain(answer), plain(gold))):
            return RIGHT
        return wrong(f"It is not {quoted(gold)}")

    return test


contains = partial(_build, _all_of)
contains_any = partial(_build, _any_of)
starts_with = partial(_build, _starting_with)
equals = partial(_build, _equal_to)


def not_contains(metric: Metric, cases: CaseSet, setup: Setup) -> Scorer:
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
