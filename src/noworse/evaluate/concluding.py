"""Answers to a finished run. `check` and `compare` both end here."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from noworse.gate.layout import Layout
from noworse.gate.verdict import decide
from noworse.records.answers import ScoredArm
from noworse.records.labels import NONE
from noworse.records.results import Findings
from noworse.records.runs import Run
from noworse.records.wording import counted, listed
from noworse.suite.cases import mixed_truths
from noworse.suite.slices import empty_slice_notes, sliceable_columns

HOW_TO_GET_CONFIDENCE = (
    "A chat model needs `params: {logprobs: true}`; a program or a file gives `confidence`."
)


def conclude(
    layout: Layout,
    arms: Sequence[ScoredArm],
    *,
    configuration: Mapping[str, Any],
    warnings: Sequence[str] = (),
    notes: Sequence[str] = (),
) -> Run:
    """`arms` are the baseline, then the candidates."""
    run = decide(layout, arms)
    slice_warnings = list(_slice_warnings(layout)) if run.pairs else []
    if (column := layout.cases.tool_field) and not (layout.cases.labels(column) == NONE).any():
        slice_warnings.append(
            "No case expects no tool, so this set cannot see a model that calls tools needlessly. "
            f"Add requests with an empty {column}."
        )
    warnings = tuple(
        dict.fromkeys(
            [
                *warnings,
                *filter(None, (mixed_truths(layout.cases, c) for c in layout.cases.label_fields)),
                *_confidence_warnings(layout, run.findings),
                *_gap_warnings(arms),
                *_emptiness_warnings(run.findings),
                *slice_warnings,
            ]
        )
    )
    findings = replace(run.findings, warnings=warnings, notes=tuple(notes))
    return replace(run, findings=findings, configuration=configuration)


def _gap_warnings(arms: Sequence[ScoredArm]) -> Iterator[str]:
    for arm in arms:
        for column, gap in arm.answers.gaps.items():
            yield f"The {column} of {arm.name} is unknown. {gap}"


def _emptiness_warnings(findings: Findings) -> Iterator[str]:
    """A baseline that is wrong by accident, or a candidate that says nothing, hides a drop."""
    baseline, *others = findings.arms
    for index, own in enumerate(baseline.metrics if others else ()):
        theirs = [arm.metrics[index] for arm in others]
        fewest = min(figures.empty_answers for figures in theirs)
        for arm, figures in zip(others, theirs, strict=True):
            if (
                figures.empty_answers > own.empty_answers
                and figures.rate
                and not figures.classes
                and not figures.empty_gold
            ):
                yield (
                    f"{arm.name} gave {counted(figures.empty_answers, 'empty answer')}, which a "
                    "scorer such as not_contains passes."
                )
        if own.rate == 0 and any(figures.rate for figures in theirs):
            yield (
                f"{baseline.name} gets no {own.metric} right, so nothing can be worse than it. "
                "Check its answers before you trust this verdict."
            )
        elif own.empty_answers > fewest and not own.empty_gold and own.classes:
            yield (
                f"{baseline.name} has {counted(own.empty_answers, 'empty answer')} for "
                f"{own.metric}. They count as wrong, so those cases cannot break. If they are "
                "failed calls, say so in an `error` column, or delete their rows."
            )


def _confidence_warnings(layout: Layout, findings: Findings) -> Iterator[str]:
    answered = [arm for arm in findings.arms if arm.usage.answers and layout.gate.needs_confidence]
    if lacking := [arm.name for arm in answered if not arm.acting]:
        yield (
            f"No threshold can be applied to {listed(lacking)}, which gave no readable answer with "
            f"a confidence. {HOW_TO_GET_CONFIDENCE}"
        )
    if not layout.gate.required_accuracy:
        return
    if partial := [arm.name for arm in answered if arm.acting and not arm.acting.certificate]:
        yield (
            f"No threshold is chosen for {listed(partial)}, since that takes an answer to every "
            "case."
        )
    cases = layout.cases
    distinct = cases.table[cases.text_column].n_unique() if cases.text_column else len(cases)
    if distinct < len(cases) / 2 and not layout.gate.cluster:
        yield (
            f"These {len(cases):,} cases have only {distinct:,} different texts. Unless your "
            "traffic repeats itself so, a threshold's guarantee does not hold."
        )


def _slice_warnings(layout: Layout) -> Iterator[str]:
    yield from empty_slice_notes(layout.cases, layout.slices)
    if all(piece.must_pass for piece in layout.slices[1:]):
        columns = sliceable_columns(layout.cases)
        advice = (
            f"These columns could be sliced: {listed(columns)}. Try `--slice {columns[0]}`."
            if columns
            else "Add a column that groups the cases, and slice by it."
        )
        yield (
            f"This verdict rests on the average alone, which can hide a group that broke. {advice}"
        )
