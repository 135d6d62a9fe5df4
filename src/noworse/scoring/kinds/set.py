"""The `set` scorer: the answer must have the gold's items and no others, in any order."""

import re

import msgspec

from noworse.files.values import as_list
from noworse.records.cases import CaseSet
from noworse.records.labels import fold_typography
from noworse.records.metrics import Metric
from noworse.records.scorer_options import SetOptions
from noworse.records.tables import column_key
from noworse.records.wording import listed, quoted
from noworse.scoring.by_value import ValueScorer
from noworse.scoring.json_values import as_plain_json
from noworse.scoring.marks import RIGHT, Mark, Said, graded
from noworse.scoring.replies import json_fields
from noworse.scoring.scorer import Setup

_BULLET = re.compile(r"^\s*(?:[-*•]|\d{1,3}[.)])\s+")
_BETWEEN_ITEMS = re.compile(r"[;\n\u3001\uff0c]|,(?!(?<=\d,)\d{3}\b)")
_NO_ITEMS = ("none", "(none)", "null")


class SetScorer(ValueScorer):
    unreadable = "It is not a list. For one within an object, name its key as `path`"

    def __init__(self, metric: Metric, cases: CaseSet, setup: Setup) -> None:
        self._gives_credit = metric.settings(SetOptions).credit == "f1"
        super().__init__(metric, cases, setup)

    def read(self, said: Said) -> str | None:
        text, field = said.text, column_key(self.metric.column or self.metric.name)
        if text.startswith("{") and (fields := json_fields(text)):
            text = fields.get(field, "")
        return self._plain(text)

    def read_gold(self, gold: str, row: int | None) -> str:
        if (plain := self._plain(gold)) is None:
            raise ValueError('is not a list. Write it as ["one", "another"], or as one, another')
        return plain

    def compare(self, answer: str, gold: str) -> Mark:
        if answer == gold:
            return RIGHT
        given, wanted = (msgspec.json.decode(own, type=set[str]) for own in (answer, gold))
        faults = {"lacks": wanted - given, "adds": given - wanted}
        words = (
            f"{verb} {listed(map(quoted, sorted(own)))}" for verb, own in faults.items() if own
        )
        f1 = 2 * len(given & wanted) / (len(given) + len(wanted))
        return graded(f1 if self._gives_credit else 0, f"It {', and '.join(words)}")

    def _plain(self, text: str) -> str | None:
        if (items := _items(text.strip())) is None:
            return None
        spell = str if self.cases.exact else fold_typography
        keys = {spell(as_plain_json(item) or item) for item in items if item.strip()}
        return msgspec.json.encode(sorted(keys)).decode()


def _items(text: str) -> list[str] | None:
    if not text or text.startswith(("[", "{")):
        return as_list(text)
    if text.casefold().removesuffix(".") in _NO_ITEMS:
        return []
    lines = [line for line in text.splitlines() if line.strip()]
    if all(map(_BULLET.match, lines)):
        items = [_BULLET.sub("", line) for line in lines]
    else:
        items = _BETWEEN_ITEMS.split(text.removesuffix("."))
    items = [item.strip().strip("\"'`*") for item in items]
    return items if any(items) else None
