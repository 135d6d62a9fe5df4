"""The `json` scorer: the answer must be the same JSON value as the gold."""

from contextlib import suppress

from noworse.errors import InputError
from noworse.records.cases import CaseSet
from noworse.records.metrics import Metric
from noworse.records.scorer_options import JsonOptions
from noworse.records.wording import quoted
from noworse.scoring.by_value import ValueScorer
from noworse.scoring.json_values import (
    Difference,
    object_in,
    parsed,
    parsed_gold,
    part_for,
    spelled,
)
from noworse.scoring.marks import RIGHT, Mark, Said, graded
from noworse.scoring.scorer import Setup


class JsonScorer(ValueScorer):
    unreadable = "It is not one JSON value"

    def __init__(self, metric: Metric, cases: CaseSet, setup: Setup) -> None:
        self._options = metric.settings(JsonOptions)
        super().__init__(metric, cases, setup)
        for key in self._options.match_by if metric.name not in cases.unlabelled else ():
            if not any(f"{spelled(key)}:" in gold for gold in self._wanted.values()):
                raise InputError(
                    f"{setup.at(metric)}: no gold has the key {quoted(key)} to match by. Name a "
                    "key of the objects in a list."
                )

    def read(self, said: Said) -> str | None:
        with suppress(ValueError):
            return spelled(object_in(said.text), self._options.match_by)
        return None

    def read_gold(self, gold: str, row: int | None) -> str:
        try:
            return spelled(parsed_gold(gold), self._options.match_by)
        except ValueError as error:
            raise ValueError(f"is not JSON ({error}). For plain text, use `equals`") from None

    def compare(self, answer: str, gold: str) -> Mark:
        if answer != gold and not self.metric.path:
            answer = spelled(part_for(parsed(gold), parsed(answer), self.metric.column))
        if answer == gold:
            return RIGHT
        found = Difference(answer, gold, self._options.match_by)
        return graded(found.share_right if self._options.credit == "leaves" else 0, found.reason)
