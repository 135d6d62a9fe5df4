"""What the gate's figures may hide."""

from collections.abc import Iterator, Sequence

from noworse.evaluate.broken_paths import broken_paths
from noworse.gate.disputes import has_model_labels
from noworse.gate.doubts import has_values_out_of_range
from noworse.gate.layout import Layout
from noworse.gate.scored_arms import Gated
from noworse.records.arm_figures import ArmFigures
from noworse.records.labels import NONE
from noworse.records.notices import Notice, warning
from noworse.records.results import Candidate
from noworse.records.wording import counted, listed
from noworse.suite.cases import mixed_truths
from noworse.suite.slices import empty_slice_notes, sliceable_columns

HOW_TO_GET_CONFIDENCE = (
    "A chat model needs `params: {logprobs: true}`; a program or a file gives `confidence`."
)
_MANY_CASES = 200
_FEWEST_VERDICTS, _OFTEN_SPLIT, _OFTEN_LONGER = 10, 0.25, 0.75


def gate_warnings(gated: Gated) -> Iterator[Notice]:
    layout, cases = gated.layout, gated.layout.cases
    for arm in gated.arms:
        for column, gap in arm.answers.gaps.items():
            yield warning("figure_unknown", f"The {column} of {arm.name} is unknown. {gap}")
    for column in cases.label_fields:
        if words := mixed_truths(cases, column):
            yield warning("mixed_truths", words)
    if has_values_out_of_range(layout, *gated.arms):
        yield warning("out_of_range", "Some numbers lie outside their `range`, and have no score.")
    yield from _confidence_warnings(layout, gated.figures)
    yield from _emptiness_warnings(gated.figures)
    if gated.pairs:
        yield from _gold_warnings(gated)
        yield from _preference_warnings(gated.candidates)
        yield from _slice_warnings(layout)
        yield from gated.searched
        yield from broken_paths(gated)
    if cases.tool_field and NONE not in cases.labels(cases.tool_field):
        yield warning(
            "no_case_without_tool",
            "No case expects no tool, so this set cannot see a model that calls tools needlessly. "
            f"Add requests with an empty {cases.tool_field}.",
        )


def _gold_warnings(gated: Gated) -> Iterator[Notice]:
    baseline = gated.figures[0]
    for own in baseline.metrics:
        if own.rate == 1 and len(own.classes) > 1 and own.scored >= _MANY_CASES:
            yield warning(
                "gold_from_baseline",
                f"The column {own.metric} holds the answer of {baseline.name} on all "
                f"{own.scored:,} cases. If it was copied from there, every improvement counts as a "
                "break: empty it, and label only where the arms differ, with `unlabelled: true`.",
            )
    if gated.layout.gate.trust_labeller and any(map(has_model_labels, gated.arms)):
        yield warning(
            "labeller_trusted",
            "This verdict trusts a model's labels. Its mistakes shrink a drop, so the 5% "
            "guarantees do not hold.",
        )


def _preference_warnings(candidates: Sequence[Candidate]) -> Iterator[Notice]:
    for name, own in ((c.name, own) for c in candidates for own in c.preferences):
        if own.judged >= _FEWEST_VERDICTS and own.split > _OFTEN_SPLIT * own.judged:
            yield warning(
                "split_orders",
                f"For {name}, the judge's verdict changed with the order of the answers in "
                f"{own.split / own.judged:.0%} of the cases. Sharpen the `criteria` of "
                f"{own.metric}, or use a stronger judge.",
            )
        decided = own.longer_won + own.shorter_won
        if decided >= _FEWEST_VERDICTS and own.longer_won > _OFTEN_LONGER * decided:
            yield warning(
                "longer_wins",
                f"For {name}, the longer answer won {own.longer_won / decided:.0%} of the time. "
                f"Read some, to see that {own.metric} rewards more than length.",
            )


def _emptiness_warnings(arms: Sequence[ArmFigures]) -> Iterator[Notice]:
    """A baseline that is wrong by accident, or a candidate that says nothing, hides a drop."""
    baseline, *others = arms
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
                yield warning(
                    "empty_answers",
                    f"{arm.name} gave {counted(figures.empty_answers, 'empty answer')}, which a "
                    "scorer such as not_contains passes.",
                )
        if own.rate == 0 and any(figures.rate for figures in theirs):
            yield warning(
                "baseline_never_right",
                f"{baseline.name} gets no {own.metric} right, so nothing can be worse than it. "
                "Check its answers before you trust this verdict.",
            )
        elif own.empty_answers > fewest and not own.empty_gold and own.classes:
            yield warning(
                "baseline_empty_answers",
                f"{baseline.name} has {counted(own.empty_answers, 'empty answer')} for "
                f"{own.metric}. They count as wrong, so those cases cannot break. If they are "
                "failed calls, say so in an `error` column, or delete their rows.",
            )


def _confidence_warnings(layout: Layout, arms: Sequence[ArmFigures]) -> Iterator[Notice]:
    answered = [arm for arm in arms if arm.usage.answers and layout.gate.needs_confidence]
    if lacking := [arm.name for arm in answered if not arm.acting]:
        yield warning(
            "no_confidence",
            f"No threshold can be applied to {listed(lacking)}, which gave no readable answer with "
            f"a confidence. {HOW_TO_GET_CONFIDENCE}",
        )
    if not layout.gate.required_accuracy:
        return
    if partial := [arm.name for arm in answered if arm.acting and not arm.acting.certificate]:
        yield warning(
            "no_threshold",
            f"No threshold is chosen for {listed(partial)}, since that takes an answer to every "
            "case.",
        )
    cases = layout.cases
    distinct = cases.table[cases.text_column].n_unique() if cases.text_column else len(cases)
    if distinct < len(cases) / 2 and not layout.gate.cluster:
        yield warning(
            "repeated_texts",
            f"These {len(cases):,} cases have only {distinct:,} different texts. Unless your "
            "traffic repeats itself so, a threshold's guarantee does not hold.",
        )


def _slice_warnings(layout: Layout) -> Iterator[Notice]:
    for words in empty_slice_notes(layout.cases, layout.slices):
        yield warning("empty_slice", words)
    if all(piece.must_pass for piece in layout.slices[1:]):
        columns = sliceable_columns(layout.cases)
        advice = (
            f"These columns could be sliced: {listed(columns)}. Try `--slice {columns[0]}`."
            if columns
            else "Add a column that groups the cases, and slice by it."
        )
        yield warning(
            "average_only",
            f"This verdict rests on the average alone, which can hide a group that broke. {advice}",
        )
