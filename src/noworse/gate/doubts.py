"""Scores that may not mean what they seem to. A check passes only if it does on each reading."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from noworse.gate.case_scores import CaseScores, pair
from noworse.gate.layout import Layout
from noworse.gate.picks import UNUSABLE
from noworse.gate.status import level_for
from noworse.gate.tally import Tally
from noworse.records.answers import ScoredArm, Scores
from noworse.records.cases import Mask
from noworse.records.labels import NONE
from noworse.records.metrics import Metric
from noworse.records.results import Hold
from noworse.records.scorer_options import WIDEN_RANGE

LIST_GOLD_ADVICE = (
    'Say which is meant: write the gold as {"any": [...]}, {"all": [...]} or {"sequence": [...]} '
    'for calls, and as ["a", "b"] or ["a, b"] for phrases.'
)
# No system in use is unreadable this often. Below it, free text is often just wrong.
SHARE_OF_A_BROKEN_SET_UP = 0.9
_IS_EMPTY = pl.col("answer") == NONE
_IS_UNUSABLE = (pl.col("value") == 0) & (
    pl.col("kind").is_in(UNUSABLE) | _IS_EMPTY.fill_null(value=True)
)
_A_FAILED_CALL = r"(?i)^\W*(?:(?:nan|null|none|n/a)\W*$|\w*(?:error|exception|timeout)\b)"
_IS_NO_ANSWER = (pl.col("value") == 0) & pl.col("answer").str.contains(_A_FAILED_CALL)
_IS_GARBLED = (pl.col("value") == 0) & (pl.col("kind").is_in(UNUSABLE) | _IS_NO_ANSWER)
_SAYS_NOTHING = _IS_EMPTY | pl.col("answer").str.contains(rf"{_A_FAILED_CALL}|^\W*$")
_FEWEST_TO_HIDE_HARM = 5


class Rereading(NamedTuple):
    """Both arms, as they would have scored if a doubt were right."""

    hold: Hold
    baseline: ScoredArm
    candidate: ScoredArm


def rereadings(layout: Layout, baseline: ScoredArm, candidate: ScoredArm) -> Iterator[Rereading]:
    metrics = layout.cases.metrics
    unread = {m.name: _unread_in_baseline(layout, m, baseline, candidate) for m in metrics}
    if any(cases.any() for cases in unread.values()):
        yield Rereading(
            "baseline_unreadable", _rescored(baseline, unread, _IS_UNUSABLE, 1), candidate
        )
    # Apart too, since a candidate's wrong answers may all be unparsable.
    for is_lost in (_IS_NO_ANSWER, _IS_GARBLED):
        lost = {m.name: _hiding_harm(layout, m, baseline, candidate, is_lost) for m in metrics}
        if any(cases.any() for cases in lost.values()):
            without = _rescored(baseline, lost, pl.lit(value=True), None)
            yield Rereading("baseline_unreadable", without, candidate)
    silent = {m.name: _silent_in_candidate(layout, m, baseline, candidate) for m in metrics}
    if any(cases.any() for cases in silent.values()):
        yield Rereading("empty_answers", baseline, _rescored(candidate, silent, _SAYS_NOTHING, 0))
    if any(own.other_reading for arm in (baseline, candidate) for own in arm.scores.values()):
        yield Rereading("list_gold", with_lists_as_all(baseline), with_lists_as_all(candidate))


def with_lists_as_all(arm: ScoredArm) -> ScoredArm:
    return replace(arm, scores={name: own.other_reading or own for name, own in arm.scores.items()})


def ungraded_metrics(layout: Layout, *arms: ScoredArm) -> set[str]:
    """People may pick what they grade first, so their grades are no sample until all are in."""
    is_ungraded = pl.col("value").is_null() & pl.col("answer").is_not_null()
    by_people = [metric.name for metric in layout.cases.graded_by("person")]
    return {
        name
        for name in by_people
        for arm in arms
        if _cases(layout, arm.scores[name], is_ungraded)[layout.applies[name]].any()
    }


def has_values_out_of_range(layout: Layout, *arms: ScoredArm) -> bool:
    """Counted as the range's worst, such a number would hide how far beyond it lies."""
    is_outside = pl.col("reason").cast(pl.String).str.ends_with(WIDEN_RANGE)
    return any(
        _cases(layout, arm.scores[metric.name], is_outside).any()
        for metric in layout.cases.metrics
        if metric.scale
        for arm in arms
    )


def _unread_in_baseline(
    layout: Layout, metric: Metric, baseline: ScoredArm, candidate: ScoredArm
) -> Mask:
    """Cases that cannot break, in a check where nearly none can."""
    before, after = (arm.scores[metric.name] for arm in (baseline, candidate))
    unusable = _cases(layout, before, _IS_UNUSABLE)
    found = np.zeros_like(unusable)
    if not unusable.any() or before.unlabelled or before.is_pinned:
        return found
    unusable &= ~_cases(layout, before, ~_IS_UNUSABLE)  # in every repeat
    scored = _cases(layout, before, pl.col("value").is_not_null())
    # A slice may be beyond both arms.
    only_before = unusable & ~_cases(layout, after, _IS_UNUSABLE)
    for piece, rows in layout.checks(metric):
        own = (only_before if piece.where else unusable)[rows]
        if own.sum() >= SHARE_OF_A_BROKEN_SET_UP * scored[rows].sum():
            found[rows] |= own
    return found


def _hiding_harm(
    layout: Layout, metric: Metric, baseline: ScoredArm, candidate: ScoredArm, is_lost: pl.Expr
) -> Mask:
    """Cases to leave out, where the baseline lost many more and the rest look harmed.

    Those that either arm lost: leaving out only the baseline's would make noise look like harm.
    """
    arms = (baseline, candidate)
    before, after = (_cases(layout, arm.scores[metric.name], is_lost) for arm in arms)
    found, either = np.zeros_like(before), before | after
    if before.sum() < _FEWEST_TO_HIDE_HARM:
        return found
    applies = layout.applies[metric.name]
    paired = pair(
        *(CaseScores.gather(arm.scores[metric.name], applies, arm.answers.repeats) for arm in arms)
    )
    is_kept = paired.scored & ~either
    for piece, rows in layout.checks(metric):
        excess = before[rows].sum() - after[rows].sum()
        if excess >= max(_FEWEST_TO_HIDE_HARM, piece.margin * len(rows)):
            rest = Tally.of(paired, rows[is_kept[rows]])
            if layout.rule(piece, level_for(1)).looks_harmed(rest):
                found[rows] |= either[rows]
    return found


def _silent_in_candidate(
    layout: Layout, metric: Metric, baseline: ScoredArm, candidate: ScoredArm
) -> Mask:
    """Cases that it passes by saying nothing, where the baseline had something to say."""
    if metric.has_labels or metric.traits.graded_by in ("person", "program"):
        return np.zeros(len(layout.cases), dtype=np.bool_)
    is_rewarded = metric.traits.rewards_silence or metric.options.get("negate")
    is_silent = _SAYS_NOTHING if is_rewarded else _IS_EMPTY
    silent = _cases(layout, candidate.scores[metric.name], is_silent & (pl.col("value") > 0))
    calls = candidate.answers.column("tool_calls").fill_null("[]")
    silent[candidate.answers.frame["case"].filter(calls != "[]").to_numpy()] = False
    return silent & ~_cases(layout, baseline.scores[metric.name], is_silent)


def _cases(layout: Layout, scores: Scores, condition: pl.Expr) -> Mask:
    """Those with an answer that meets the condition."""
    found = np.zeros(len(layout.cases), dtype=np.bool_)
    rows = scores.frame.select(pl.col("case").filter(condition, pl.col("order") == 0))
    found[rows["case"].to_numpy()] = True
    return found


def _rescored(
    arm: ScoredArm, cases: Mapping[str, Mask], condition: pl.Expr, value: float | None
) -> ScoredArm:
    scores = {}
    for metric, own in arm.scores.items():
        is_doubted = condition & pl.Series(cases[metric][own.frame["case"].to_numpy()])
        frame = own.frame.with_columns(value=pl.when(is_doubted).then(value).otherwise("value"))
        scores[metric] = replace(own, frame=frame)
    return replace(arm, scores=scores)
