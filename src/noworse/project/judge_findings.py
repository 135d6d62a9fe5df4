"""What a result must say of its judge: what it cost, and how far it has been checked."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from noworse.evaluate.gating import stored_arm
from noworse.gate.scored_arms import Gated
from noworse.ledger.events import Review
from noworse.ledger.grades import settled_grades
from noworse.project.run_record import records_of
from noworse.project.suite_ledger import SuiteLedger
from noworse.project.workspace import Workspace
from noworse.records.judge_figures import JudgeCheck, JudgeRecord
from noworse.records.metrics import CORRECTNESS, Metric
from noworse.records.notices import Notice, warning
from noworse.records.secrets import Redactor
from noworse.records.wording import counted, listed
from noworse.studies.agreement import concord
from noworse.studies.graded import deal

FEWEST_GRADES = 30
LOWEST_KAPPA = 0.6
_RUNS_TO_LOOK_BACK = 10


@dataclass(frozen=True)
class JudgeFindings:
    record: JudgeRecord | None = None
    notices: Sequence[Notice] = ()
    configuration: Mapping[str, Any] = field(default_factory=dict)


def judge_findings(gated: Gated, workspace: Workspace, ledger: SuiteLedger) -> JudgeFindings:
    judge, fingerprint = workspace.scorers.judge, workspace.scorers.judge_print
    if judge is None or fingerprint is None:
        return JudgeFindings(notices=list(_changes(workspace, ledger)))
    reviews, judged = ledger.store.of(Review), workspace.scorers.judged
    record = JudgeRecord(
        model=judge.name,
        fingerprint=fingerprint,
        usage=judge.usage(),
        checks=tuple(
            _check(gated, m, reviews) for m in workspace.cases.metrics if m.name in judged
        ),
    )
    notices = list(_doubts(record.checks)) if gated.pairs or not gated.candidates else []
    notices += [*_blind_spots(workspace), *_changes(workspace, ledger)]
    stored = stored_arm(judge.arm, Redactor(judge.target.secrets))
    return JudgeFindings(record, notices, {"judge": stored})


def _blind_spots(workspace: Workspace) -> Iterator[Notice]:
    if unkeyed := int((~workspace.layout.applies.get(CORRECTNESS, np.ones(1, np.bool_))).sum()):
        yield warning(
            "not_judged",
            f"Correctness is not judged on {counted(unkeyed, 'case')} with no reference, key "
            "points or evidence, so a wrong answer there goes unseen. `noworse set lint` lists "
            "them.",
        )


def _changes(workspace: Workspace, ledger: SuiteLedger) -> Iterator[Notice]:
    if not (judge := workspace.judge_print):
        return
    earlier = records_of(ledger.name, workspace.state.runs()[-_RUNS_TO_LOOK_BACK:])
    if earlier and earlier[-1].arms[0].judge not in (None, judge):
        yield warning(
            "judge_changed",
            "The judge or a rubric has changed since the last run. Every arm here has the new "
            "one, so do not compare these figures with earlier ones.",
        )


def _check(gated: Gated, metric: Metric, reviews: Sequence[Review]) -> JudgeCheck:
    """On every graded answer that this very judge has seen, in this run or an earlier one."""
    own = [review for review in reviews if review.metric == metric.name]
    people, scorer = settled_grades(own), gated.arms[0].scores[metric.name].fingerprint
    judged = {
        g.card: g.scorer_grade for review in own if review.scorer == scorer for g in review.grades
    }
    if people:
        dealt = deal(gated.layout.cases, gated.arms, metric)
        judged |= {key: one.scorer_grade for key, one in dealt.items() if one.scorer_grade}
    pairs = [(grade, theirs) for card, grade in people.items() if (theirs := judged.get(card))]
    if not pairs:
        return JudgeCheck(metric=metric.name, graded=0, agreed=0, kappa=None)
    found = concord(metric.name, pairs)
    return JudgeCheck(metric=metric.name, graded=found.n, agreed=found.agreed, kappa=found.kappa)


def _with_grades(check: JudgeCheck) -> str:
    if not check.graded:
        return check.metric
    alike = ", all alike" if check.kappa is None else ""
    return f"{check.metric} ({counted(check.graded, 'grade')}{alike})"


def _doubts(checks: Sequence[JudgeCheck]) -> Iterator[Notice]:
    unchecked = [check for check in checks if check.graded < FEWEST_GRADES or check.kappa is None]
    if unchecked:
        names = map(_with_grades, unchecked)
        yield warning(
            "judge_unchecked",
            f"This verdict rests on a judge that is unchecked for {listed(names)}. Grade "
            f"{FEWEST_GRADES} answers or more, good and bad, with `noworse review --metric "
            f"{shlex.quote(unchecked[0].metric)}`.",
        )
    for check in checks:
        if check not in unchecked and (check.kappa or 0) < LOWEST_KAPPA:
            yield warning(
                "judge_disagrees",
                f"This verdict rests on a judge that agrees poorly with people on {check.metric} "
                f"(kappa {check.kappa:.2f}). Sharpen the key points or the rubric, or use a "
                "stronger judge.",
            )
