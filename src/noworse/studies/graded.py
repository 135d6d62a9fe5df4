"""A run's answers as the cards that people grade."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from noworse.records.answers import ScoredArm
from noworse.records.cases import CaseSet
from noworse.records.grades import Grade, grade_of
from noworse.records.metrics import Metric
from noworse.scoring.by_answer import said_in
from noworse.scoring.cards import Card, Cards


@dataclass(kw_only=True)
class Dealt:
    card: Card
    scorer_grade: Grade | None
    given: list[tuple[str, int]] = field(default_factory=list)
    """Each arm that gave this answer, with the case's row."""

    @property
    def rows(self) -> list[int]:
        return list(dict.fromkeys(row for _, row in self.given))


def deal(cases: CaseSet, arms: Sequence[ScoredArm], metric: Metric) -> dict[str, Dealt]:
    """By key. An answer that several arms gave is one card."""
    cards, dealt = Cards(cases, metric), dict[str, Dealt]()
    for arm in arms:
        keys = arm.answers.frame.select("case", "order", "repeat")
        scores = keys.join(
            arm.scores[metric.name].frame, on=keys.columns, how="left", maintain_order="left"
        )
        every = said_in(cases, metric, arm.answers, with_returned=cards.metric.is_a_rubric)
        rows = zip(every, scores["order"], scores["kind"], strict=True)
        for said, order, kind in rows:
            if said and not order:
                card = cards.of(said)
                own = dealt.setdefault(
                    card.key, Dealt(card=card, scorer_grade=grade_of(kind or "missing"))
                )
                own.given.append((arm.name, said.row))
    return dealt
