"""A few of a run's cases in words that any report can use: broken, never right, or missing."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from noworse.records.answers import rows_of
from noworse.records.results import Candidate, Found
from noworse.records.runs import Run
from noworse.records.wording import counted, listed, quoted, shortened
from noworse.reports.case_tables import arm_answers, broken_cases, paired
from noworse.reports.found_groups import typical


@dataclass(frozen=True)
class Shown:
    id: str
    remark: str
    text: str | None = None
    reasons: Sequence[str] = ()


def broken_samples(run: Run, candidate: Candidate, most: int) -> Iterator[Shown]:
    broken, several = broken_cases(run, candidate, most), len(candidate.pooled) > 1
    for case_id in broken["id"].unique(maintain_order=True).head(most):
        case, *_ = by_metric = broken.filter(id=case_id).to_dicts()
        reasons = [
            f"{own['metric']}: " * several + shortened(own["reason"], 240)
            for own in by_metric
            if own["reason"]
        ]
        yield Shown(case["id"], _change(case), case["text"], reasons)


def group_samples(run: Run, candidate: Candidate, group: Found, most: int) -> list[Shown]:
    arm = run.arm(candidate.name)
    metric = next(metric for metric in run.cases.metrics if metric.name == group.metric)
    cases = paired(run, arm, metric, typical(run, candidate, group, most)).to_dicts()
    cases.sort(key=lambda case: group.ids.index(case["id"]))
    return [Shown(case["id"], _change(case), case["text"]) for case in cases]


def _change(case: Mapping[str, Any]) -> str:
    before, after = case["baseline_answer"], case["candidate_answer"]
    if before is None or after is None or before == after:
        change = f"scored {case['baseline_score']:.2g}, now {case['candidate_score']:.2g}"
    else:
        change = f"{shortened(before, 32)} → {shortened(after, 36)}"
    if not case["steadiness"]:
        return change
    scores = f"{case['baseline_score']:.2g} → {case['candidate_score']:.2g}"
    return f"{change} ({case['steadiness']}: mean score {scores})"


def nothing_right(run: Run, most: int) -> Iterator[tuple[str, list[Shown]]]:
    """A sentence and sample answers, for each metric that an arm never gets right."""
    for arm, arm_figures in zip(run.arms, run.findings.arms, strict=True):
        for metric, figures in zip(run.cases.metrics, arm_figures.metrics, strict=True):
            if figures.rate == 0 and not arm.unchanged:
                frame = arm_answers(run, arm, metric, run.cases.applies(metric))
                cases = frame.drop_nulls("score").sort("id").head(most).to_dicts()
                yield (
                    f"{arm.name} gets no {metric.name} right. Some of its answers:",
                    [Shown(case["id"], _wrong(case["gold"], case["answer"])) for case in cases],
                )


def _wrong(gold: str | None, answer: str | None) -> str:
    said = "scored 0" if answer is None else f"answered {quoted(answer, 36)}"
    return f"gold {quoted(gold, 24)}, {said}" if gold else said


def missing_words(run: Run) -> Iterator[tuple[str, list[str]]]:
    """A sentence and the commonest reasons, for each arm that lacks answers."""
    for arm, figures in zip(run.arms, run.findings.arms, strict=True):
        if not figures.missing or arm.unchanged:
            continue
        frames = [
            arm_answers(run, arm, metric, run.cases.applies(metric)) for metric in run.cases.metrics
        ]
        is_lacking = pl.col("score").is_null() & pl.col("reason").is_not_null()
        lacking = pl.concat(frames).filter(is_lacking).unique("id", keep="first")
        reasons = lacking.group_by("reason").agg(pl.col("id").sort(), pl.len())
        commonest = reasons.sort("len", "reason", descending=[True, False]).head(4)
        lines = [
            f"{shortened(reason, 240)} ({'case' if len(ids) == 1 else 'cases'} "
            f"{listed((shortened(i, 24) for i in ids), 3)})"
            for reason, ids, _ in commonest.rows()
        ]
        if (reordered := figures.missing - lacking.height) > 0:
            lines.insert(0, f"{reordered:,} in another order, which the budget for flips needs")
        yield f"{arm.name} is missing {counted(figures.missing, 'case')}:", lines
    yield from _missing_further(run)


def _missing_further(run: Run) -> Iterator[tuple[str, list[str]]]:
    for further in (arm.further for arm in run.arms if arm.further):
        frames = (
            rows_of(further.scores[m.name].frame, run.cases.applies(m))
            for m in run.cases.metrics
            if m.traits.graded_by != "person"
        )
        lacking = pl.concat(frames).filter(pl.col("value").is_null())
        if cases := lacking["case"].n_unique():
            reasons = lacking["reason"].drop_nulls().unique(maintain_order=True).head(4)
            yield (
                f"{further.name} is missing further answers to {counted(cases, 'case')}:",
                [shortened(reason, 240) for reason in reasons],
            )
