"""Everything that scores a suite's answers: its rules, its judge, and people's grades."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from noworse.evaluate.judge import Judge, Queries
from noworse.evaluate.lineup import Lineup
from noworse.evaluate.routing import routed
from noworse.records.answers import Answers, ScoredArm
from noworse.records.cases import CaseSet, Mask, content_hash
from noworse.records.grades import Grade, Query
from noworse.records.notices import Notice
from noworse.records.samples import Round, Sample
from noworse.scoring.by_answer import said_in
from noworse.scoring.cards import given_contexts
from noworse.scoring.kinds import make_scorers
from noworse.scoring.kinds.judge import JudgeContext, JudgedScorer
from noworse.scoring.scorer import Scorer, Setup, score_answers
from noworse.suite.answer_keys import answer_keys
from noworse.suite.orders import listings
from noworse.suite.suite_file import Suite
from noworse.suite.turns import Turns


@dataclass(frozen=True)
class Scorers:
    cases: CaseSet
    by_metric: Mapping[str, Scorer]
    judge: Judge | None
    earlier: tuple["Scorers", ...] = ()
    """On earlier versions of the labels, whose results are reported too."""

    @property
    def judged(self) -> dict[str, JudgedScorer]:
        return {name: own for name, own in self.by_metric.items() if isinstance(own, JudgedScorer)}

    @property
    def judge_print(self) -> str | None:
        """Of the judge together with its briefs and rubrics."""
        prints = sorted((name, own.fingerprint) for name, own in self.judged.items())
        return content_hash(prints)[:16] if prints else None

    def scored(self, lineup: Lineup, name: str, sample: Sample | None = None) -> ScoredArm:
        """On the cases of `sample`, or on all."""
        if sample and sample.asked.all():
            sample = None
        arm = self.on_cases(lineup, name, sample.asked if sample else None)
        unchanged, tokens = name in lineup.unchanged, lineup.tool_tokens(name)
        return replace(arm, unchanged=unchanged, sample=sample, tool_tokens=tokens)

    def on_cases(
        self, lineup: Lineup, name: str, asked: Mask | None, further: range | None = None
    ) -> ScoredArm:
        """With `further`, those repeats in place of the run's own."""
        if route := lineup.arms[name].route:
            parents = {own: self.on_cases(lineup, own, asked, further) for own in route.parents}
            return routed(name, route, parents)
        answers = lineup.answers(name, asked, further)
        offered = [other.options for other in lineup.arms.values()]
        return ScoredArm(
            name=name,
            answers=answers,
            descriptions=listings(lineup.arms[name], self.cases),
            scores=score_answers(self.by_metric, answers, offered),
        )

    def queries(self, lineup: Lineup, asked: Round | None = None) -> Queries:
        """For the judge, about the answers so far in one round, or in all."""
        names = [name for name, arm in lineup.arms.items() if self.judge and not arm.route]
        cases = asked.cases if asked else dict.fromkeys(names)
        further = asked.repeats if asked else None
        answers = [lineup.answers(name, cases[name], further) for name in names if name in cases]
        return [group for own in (self, *self.earlier) for group in own.queries_about(answers)]

    def most_judge_calls(self, lineup: Lineup) -> int:
        """Those that are known, and one for each metric of each answer still to come."""
        if not self.judge:
            return 0
        lanes = (calls for (_, order), calls in lineup.calls.by_lane.items() if not order)
        coming = {call for calls in lanes for call in calls if not call.entry}
        return len(self.judge.pending(self.queries(lineup))) + len(coming) * len(self.judged)

    def warnings(self, lineup: Lineup) -> Iterator[Notice]:
        for scorer in self.by_metric.values():
            yield from scorer.warnings
        if self.judge:
            yield from self.judge.warnings(self.queries(lineup))

    def queries_about(self, answers: Iterable[Answers]) -> Queries:
        if not self.judge:
            return []
        groups: dict[tuple[int, str], dict[Query, None]] = {}
        for own in answers:
            given = own.in_given_order()
            for metric in self.cases.metrics:
                if scorer := self.judged.get(metric.name):
                    every = said_in(self.cases, metric, given, with_returned=scorer.reads_returned)
                    for said in filter(None, every):
                        if isinstance(query := scorer.query(said), Query):
                            groups.setdefault((said.row, metric.name), {})[query] = None
        return [groups[key] for key in sorted(groups)]


def scorers_for(
    suite: Suite, cases: CaseSet, judge: Judge | None, grades: Mapping[str, Grade]
) -> Scorers:
    config, judging = suite.config, None
    if judge:
        turns = Turns(judge.arm, cases, reads_any_column=True)
        judging = JudgeContext(
            questions=[turns.as_text(case.inputs, f"case {case.id}") for case in cases],
            keys=answer_keys(cases),
            contexts=given_contexts(cases),
            rulings=judge.rulings,
            judge=judge.fingerprint,
        )
    setup = Setup(
        suite=suite,
        judging=judging,
        grades=grades,
        partial_credit=config.partial_credit,
        timeout=config.timeout,
    )
    return Scorers(cases, make_scorers(cases, setup), judge)
