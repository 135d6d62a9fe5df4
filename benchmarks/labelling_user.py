"""A user who knows every label, and gives the gate those that it asks for."""

from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from noworse.files.tables import read_table
from noworse.gate.checks import run_checks
from noworse.gate.disputes import disputed_pair, with_answers
from noworse.gate.labelling import queue_of
from noworse.gate.layout import Layout, lay_out
from noworse.gate.status import level_for
from noworse.gate.verdict import verdict_of
from noworse.records.answers import Answers, ScoredArm, Scores
from noworse.records.cases import Mask
from noworse.records.disputes import LabelScores, Queue, UnlabelledScores
from noworse.records.metrics import Metric
from noworse.records.results import Verdict, awaits_answers
from noworse.records.runs import Pair
from noworse.records.settings import Gate
from noworse.suite.cases import load_cases

Labels = NDArray[Any]
_METRIC = "gold"


def unlabelled_layout(n: int, columns: dict[str, Any], **gate: Any) -> Layout:
    table = read_table(pl.DataFrame({"id": np.arange(n), _METRIC: [""] * n} | columns))
    metrics = [Metric(_METRIC, "label", _METRIC)]
    cases = load_cases(table, id_column="id", text_column=None, metrics=metrics, exact=False)
    return lay_out(replace(cases, may_lack_labels=True), Gate.model_validate(gate))


@dataclass
class User:
    layout: Layout
    gold: Labels
    answers: list[Labels]
    """The baseline's, then each candidate's."""
    labelled: Mask = field(init=False)
    skips: Mask = field(init=False)
    """The cases that they skip when asked."""

    def __post_init__(self) -> None:
        self.labelled, self.skips = np.zeros((2, len(self.gold)), dtype=np.bool_)
        self._said = [pl.Series(own).cast(pl.String) for own in self.answers]
        self._is_right = [own == self.gold for own in self.answers]
        self._level = level_for(len(self.answers) - 1)
        self.layout = with_answers(self.layout, self._arms())

    def queue(self, *, estimates: bool = False) -> Queue:
        return queue_of(self.layout, self._pairs(), self._level, estimates=estimates)

    def label(self, *, growth: float, fewest: int, most: float = np.inf) -> None:
        """In batches of `growth` times the labels so far, until none is asked for, or `most`."""
        given = 0
        while given < most and len(asked := self.queue().rows):
            batch = asked[: max(fewest, int(growth * given))]
            self.labelled[batch] = True
            given += len(batch)

    def verdicts(self) -> list[Verdict]:
        checked = (run_checks(self.layout, pairs, self._level) for pairs in self._pairs())
        return [verdict_of(own, blocked=False, lacking=awaits_answers(own)) for own in checked]

    def _pairs(self) -> list[dict[str, Pair]]:
        baseline, *candidates = self._arms()
        return [
            {_METRIC: disputed_pair(self.layout, _METRIC, baseline, arm, by_people=True)}
            for arm in candidates
        ]

    def _arms(self) -> list[ScoredArm]:
        arms: list[ScoredArm] = []
        for said, is_right in zip(self._said, self._is_right, strict=True):
            values = np.where(self.labelled & ~self.skips, is_right, np.nan)
            own = UnlabelledScores(
                answers=said,
                keys=said,
                said=said,
                unusable=np.zeros_like(is_right),
                by_people=LabelScores(values, self.labelled & self.skips),
            )
            scores = {_METRIC: Scores(frame=pl.DataFrame(), fingerprint="", unlabelled=own)}
            # The rule reads only the scores.
            arms.append(ScoredArm(name=str(len(arms)), answers=cast(Answers, None), scores=scores))
        return arms

    def in_another_order(self, random: np.random.Generator) -> "User":
        """For recorded answers, which have only one order of their own."""
        places = random.permutation(len(self.gold))
        return User(replace(self.layout, places=places), self.gold, self.answers)
