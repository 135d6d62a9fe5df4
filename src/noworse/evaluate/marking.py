"""Everything that scores a suite's answers: its rules, its judge, and people's grades."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from noworse.evaluate.judge import Judge, Queries
from noworse.records.answers import Answers
from noworse.records.cases import HUMAN, JUDGE, CaseSet, content_hash
from noworse.records.grades import Grade, Query
from noworse.scoring.cards import Cards, HumanScorer, given_contexts
from noworse.scoring.judged import JudgeContext, JudgedScorer, judged_scorer
from noworse.scoring.scorers import RuleScorer, Scorer, make_scorers
from noworse.scoring.scores import said_in
from noworse.suite.answer_keys import answer_keys
from noworse.suite.suite_file import Suite
from noworse.suite.turns import Turns


@dataclass(frozen=True)
class Marking:
    cases: CaseSet
    scorers: Mapping[str, Scorer]
    judge: Judge | None

    @property
    def judged(self) -> dict[str, JudgedScorer]:
        return {name: own for name, own in self.scorers.items() if isinstance(own, JudgedScorer)}

    @property
    def judge_print(self) -> str | None:
        """Of the judge together with its briefs and rubrics."""
        prints = sorted((name, own.fingerprint) for name, own in self.judged.items())
        return content_hash(prints)[:16] if prints else None

    def warnings(self) -> Iterator[str]:
        for scorer in self.scorers.values():
            if isinstance(scorer, RuleScorer):
                yield from scorer.warnings

    def queries(self, answers: Iterable[Answers]) -> Queries:
        groups: dict[tuple[int, str], dict[Query, None]] = {}
        for own in answers if self.judge else ():
            given = own.in_given_order()
            for metric in self.cases.metrics:
                if scorer := self.judged.get(metric.name):
                    for said in filter(None, said_in(self.cases, metric, given)):
                        if isinstance(query := scorer.query(said), Query):
                            groups.setdefault((said.row, metric.name), {})[query] = None
        return [groups[key] for key in sorted(groups)]


def make_marking(
    suite: Suite, cases: CaseSet, judge: Judge | None, grades: Mapping[str, Grade]
) -> Marking:
    scorers, credit = dict(make_scorers(suite, cases)), suite.config.partial_credit
    if judge:
        turns = Turns(judge.arm, cases, reads_any_column=True)
        judging = JudgeContext(
            questions=[turns.as_text(case.inputs, f"case {case.id}") for case in cases],
            keys=answer_keys(cases),
            contexts=given_contexts(cases),
            rulings=judge.rulings,
            judge=judge.fingerprint,
            partial_credit=credit,
        )
        scorers |= {
            m.name: judged_scorer(m, cases, judging) for m in cases.metrics if m.scorer == JUDGE
        }
    for metric in cases.metrics:
        if metric.scorer == HUMAN:
            scorers[metric.name] = HumanScorer(Cards(cases, metric), grades, credit)
    return Marking(cases, scorers, judge)
