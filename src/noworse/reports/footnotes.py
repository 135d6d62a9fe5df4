"""The small print under a result."""

from collections.abc import Iterator

from noworse.records.arm_figures import ArmFigures, MetricFigures
from noworse.records.judge_figures import JudgeRecord, JudgeUsage
from noworse.records.results import Findings
from noworse.records.wording import counted, listed, money
from noworse.reports.numbers import plain_points
from noworse.reports.sentences import check_names

_KINDS = {
    "unparsable": "unparsable",
    "cut_off": "cut off",
    "refused": "refused",
    "contradicted": "with a contradiction",
    "needless_refusal": "refused though answerable",
    "missed_refusal": "answered though unanswerable",
}


def footnotes(findings: Findings, *, is_brief: bool = False) -> Iterator[str]:
    if not is_brief and (note := _interval_note(findings)):
        yield note
    for arm in findings.arms:
        for figures in arm.metrics:
            yield from _answer_notes(findings, arm, figures)
    for figures in findings.arms[0].metrics:
        if figures.empty_gold:
            yield (
                f"{counted(figures.empty_gold, 'case has', 'cases have')} an empty "
                f"{figures.metric}, taken as the label (none): no answer is right."
            )
    if findings.gate.get("combine") == "all":
        yield "A case is right only if every repeat is."
    if any(figures.pass_k for arm in findings.arms for figures in arm.metrics):
        yield "pass^k: the chance that k answers to a case are all right."
    if any(arm.acting for arm in findings.arms):
        by_cluster = " One random case stands for each cluster." * bool(findings.gate["cluster"])
        yield (
            "at least: a one-sided 95% lower bound on the accuracy of the handled "
            f"cases.{by_cluster}"
        )
    if findings.judge:
        yield _judge_words(findings.judge)
    if labeller := findings.labeller:
        yield f"The labeller is {labeller.model}: {_usage_words(labeller.usage)}."
    unpriced = [a.name for a in findings.arms if a.usage.input_tokens and a.usage.cost is None]
    if unpriced and (not is_brief or any(arm.usage.cost for arm in findings.arms)):
        yield (
            f"Price unknown for {listed(unpriced)}: give the arm a `price` in a suite, or its file "
            "a `cost` column."
        )
    for candidate in findings.candidates:
        if len(candidate.differs_in) > 1 and not candidate.unchanged:
            yield (
                f"{candidate.name} differs from {findings.baseline} in more than one thing "
                f"({listed(candidate.differs_in)}), so this run cannot tell which one matters."
            )
    if any(candidate.skipped for candidate in findings.candidates):
        yield (
            "Each check rests on a random sample of its own slice, and each arm's figures on one "
            "of the whole set. The intervals of changes allow for stopping early."
        )
    if any(candidate.confirmed and candidate.confirmed.cases for candidate in findings.candidates):
        yield "The arms' own rates rest on first answers, and the changes on all of them."
    if against := findings.against:
        yield f"The baseline is commit {against.commit[:10]}, the merge base with {against.ref}."
    if cluster := findings.gate["cluster"]:
        yield f"Cases that share a {cluster} count once together."


def _answer_notes(findings: Findings, arm: ArmFigures, figures: MetricFigures) -> Iterator[str]:
    who = f"{arm.name}, {figures.metric}" if len(arm.metrics) > 1 else arm.name
    kinds = figures.kinds
    odd = [f"{kinds[kind]:,} {words}" for kind, words in _KINDS.items() if kind in kinds]
    if figures.empty_answers and not figures.empty_gold and figures.classes:
        odd.append(f"{figures.empty_answers:,} empty")
    if "partial" in kinds and findings.judge and not findings.gate["partial_credit"]:
        odd.append(f"{kinds['partial']:,} partial")
    if odd:
        yield f"Among the wrong answers of {who}: {listed(odd)}."
    if "cut_off" in kinds:
        thought = ", which reasoning counts against" if arm.usage.reasoning_tokens else ""
        yield f"A reply is cut off at the token cap{thought}: raise it in `params`."
    if figures.unstable:
        yield f"{counted(figures.unstable, 'case')} of {who} changed score between repeats."


def _interval_note(findings: Findings) -> str | None:
    checks = (check for candidate in findings.candidates for check in candidate.checks)
    clear = [
        c
        for c in checks
        if c.status != "worse" and not c.must_pass and not c.skipped and (c.high or 0) < 0
    ]
    if not clear:
        return None
    return (
        "An interval can lie below zero while its check is not worse, as on "
        f"{check_names(findings, clear, 3)}: worse takes an exact test, corrected for the number "
        f"of checks, and a drop of over {plain_points(findings.gate['tolerance'])}."
    )


def _usage_words(usage: JudgeUsage) -> str:
    cost = "price unknown" if usage.cost is None else money(usage.cost)
    spent = f" ({cost}, apart from the arms)" if usage.calls else ""
    return f"{counted(usage.calls, 'call')}{spent}, {usage.cached:,} cached"


def _judge_words(judge: JudgeRecord) -> str:
    checked = [
        f"{check.agreed:,} of {check.graded:,} for {check.metric}"
        + ("" if check.kappa is None else f" (kappa {check.kappa:.2f})")
        for check in judge.checks
        if check.graded
    ]
    agrees = f" It agrees with people on {listed(checked)}." if checked else ""
    return f"Judged by {judge.model}: {_usage_words(judge.usage)}.{agrees}"
