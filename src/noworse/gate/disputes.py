"""Two arms' answers to unlabelled cases, as changes. Where they agree, no label can matter."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from noworse.gate.doubts import SHARE_OF_A_BROKEN_SET_UP
from noworse.gate.layout import Layout
from noworse.records.answers import ScoredArm
from noworse.records.cases import Floats, Mask, Rows
from noworse.records.disputes import (
    SAID,
    Bounds,
    Disputes,
    LabelScores,
    Preferences,
    UnlabelledScores,
)
from noworse.records.results import Hold
from noworse.records.runs import Pair
from noworse.records.samples import shuffled_places
from noworse.records.slices import Slice
from noworse.suite.slices import wants_label_slices

# With fewer, a slice can be neither safe nor worse.
_FEWEST_SAID = 5
_MOST_SAID_SLICES = 200


class _Verdicts(NamedTuple):
    """What labels say of each case, were the arms to differ on it."""

    change: Floats
    bounds: Bounds
    was_asked: Mask


def with_answers(layout: Layout, arms: Sequence[ScoredArm]) -> Layout:
    """With the order of labelling and the slices by answer, both fixed before any label."""
    if not layout.cases.unlabelled or layout.places is not None:
        return layout
    slices = [*layout.slices]
    for metric in layout.cases.unlabelled:
        if wants_label_slices(layout.cases, layout.gate, metric):
            slices += _said_slices(layout, metric, [_of(arm, metric).said for arm in arms])
    return replace(layout, slices=tuple(slices), places=_places(layout, arms))


def disputed_pair(
    layout: Layout, metric: str, baseline: ScoredArm, candidate: ScoredArm, *, by_people: bool
) -> Pair:
    before, after = _of(baseline, metric), _of(candidate, metric)
    is_present = before.has_answer & after.has_answer
    disputed = is_present & before.keys.ne_missing(after.keys).to_numpy()
    if after.preferences:
        verdicts = _by_preference(after.preferences)
    else:
        verdicts = _by_label(*(_scores(own, by_people=by_people) for own in (before, after)))
    change = np.where(is_present, np.where(disputed, verdicts.change, 0), np.nan)
    places = layout.places
    disputes = Disputes(
        places=_places(layout, [baseline, candidate]) if places is None else places,
        possible=Bounds(-1.0 * (disputed & ~before.unusable), 1.0 * (disputed & ~after.unusable)),
        known=Bounds(*(np.where(disputed, end, 0) for end in verdicts.bounds)),
        answered=~disputed | verdicts.was_asked,
        said=(before.said, after.said),
        preferences=after.preferences,
    )
    return Pair(change=change, levels=None, broke_mostly=change < 0, disputes=disputes)


def _by_label(old: LabelScores, new: LabelScores) -> _Verdicts:
    low = np.nan_to_num(new.values) - np.nan_to_num(old.values, nan=1)
    high = np.nan_to_num(new.values, nan=1) - np.nan_to_num(old.values)
    was_asked = (old.skipped | ~np.isnan(old.values)) & (new.skipped | ~np.isnan(new.values))
    return _Verdicts(np.where(low == high, low, np.nan), Bounds(low, high), was_asked)


def _by_preference(own: Preferences) -> _Verdicts:
    given = np.where(own.split, 0, own.change)
    bounds = Bounds(np.nan_to_num(given, nan=-1), np.nan_to_num(given, nan=1))
    return _Verdicts(own.change, bounds, own.skipped | ~np.isnan(given))


def has_model_labels(arm: ScoredArm) -> bool:
    return any(own.unlabelled and own.unlabelled.by_anyone for own in arm.scores.values())


def broken_set_up(metric: str, baseline: ScoredArm) -> Hold | None:
    """Agreeing with a broken baseline proves nothing."""
    own = _of(baseline, metric)
    if own.unusable.any() and own.unusable.sum() >= SHARE_OF_A_BROKEN_SET_UP * own.has_answer.sum():
        return "baseline_unreadable"
    is_ever_right = (own.by_people.values > 0).any()
    return "one_answer" if own.keys.drop_nulls().n_unique() == 1 and not is_ever_right else None


def as_said_by(layout: Layout, piece: Slice, disputes: Disputes) -> Slice | None:
    """The part of a slice by answer that these two arms made. Another arm must not dilute it."""
    before, after = (
        said.gather(piece.rows).eq_missing(piece.where[SAID]) for said in disputes.said
    )
    rows = piece.rows[(before | after).to_numpy()]
    if len(rows) < _FEWEST_SAID:
        return None
    return replace(piece, rows=rows, watch=layout.size(rows) < layout.fewest_for_safe(piece))


def _said_slices(layout: Layout, metric: str, said: Sequence[pl.Series]) -> Iterator[Slice]:
    """Never by one arm's answer alone, where any noisy candidate would look worse."""
    rows = pl.concat(own.to_frame(SAID).with_row_index("row") for own in said).drop_nulls().unique()
    groups = (
        rows.group_by(SAID)
        .agg(pl.col("row").sort(), pl.len())
        .filter(pl.col("len") >= _FEWEST_SAID)
    )
    commonest = (
        groups.sort("len", SAID, descending=[True, False]).head(_MOST_SAID_SLICES).sort(SAID)
    )
    for label, own in zip(commonest[SAID], commonest["row"], strict=True):
        yield Slice(
            name=f"{SAID}={label}",
            where={SAID: label},
            rows=own.cast(pl.Int64).to_numpy(),
            margin=layout.gate.slice_margin,
            min_cases=layout.gate.min_cases,
            only_metric=metric,
            is_by_answer=True,
        )


def _places(layout: Layout, arms: Sequence[ScoredArm]) -> Rows:
    """Seeded by the answers too, or mending just the cases that came first would pass."""
    keys = [_of(arm, metric).keys for metric in layout.cases.unlabelled for arm in arms]
    frame = pl.DataFrame({str(i): own for i, own in enumerate([layout.cases.ids, *keys])})
    digest = hashlib.sha256(frame.sort("0").write_csv().encode()).digest()
    return shuffled_places(layout.unit_names(), int.from_bytes(digest[:8]))


def _scores(own: UnlabelledScores, *, by_people: bool) -> LabelScores:
    return own.by_people if by_people else own.by_anyone or own.by_people


def _of(arm: ScoredArm, metric: str) -> UnlabelledScores:
    if (own := arm.scores[metric].unlabelled) is None:
        raise TypeError(f"{metric} was scored as if it had labels")
    return own
