"""The `human` scorer: the grades that `noworse review` recorded."""

from collections.abc import Iterable, Mapping

from noworse.records.cases import CaseSet
from noworse.records.metrics import Metric
from noworse.scoring.by_answer import AnswerScorer
from noworse.scoring.cards import Cards
from noworse.scoring.marks import Mark, Said
from noworse.scoring.scorer import Setup


class HumanScorer(AnswerScorer):
    fingerprint = "human"

    def __init__(self, metric: Metric, cases: CaseSet, setup: Setup) -> None:
        super().__init__(metric, cases)
        self._cards, self._grades = Cards(cases, metric), setup.grades
        self.reads_returned = self._cards.metric.is_a_rubric
        self._marks = {
            "correct": Mark(1.0, "right"),
            "partial": Mark(setup.partial_credit, "partial"),
            "incorrect": Mark(0.0, "wrong"),
            None: Mark(
                None, "missing", "No finished review has graded this answer. Run `noworse review`"
            ),
        }

    def marks(self, answers: Iterable[Said]) -> Mapping[Said, Mark]:
        return {said: self._marks[self._grades.get(self._cards.of(said).key)] for said in answers}
