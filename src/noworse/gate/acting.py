"""What happens if an arm's answers are acted on only when it is sure."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from noworse.errors import InputError
from noworse.gate.calibration import calibration
from noworse.gate.layout import Layout
from noworse.gate.picks import UNUSABLE, Picks, picked_metrics
from noworse.gate.status import ALPHA
from noworse.records.answers import HIGHEST_CONFIDENCE, ScoredArm
from noworse.records.cases import Floats, Mask, Rows
from noworse.records.samples import shuffled_places
from noworse.records.trust import Acting, Certificate, Doubt, Handled, Point, Policy, PolicyName
from noworse.records.wording import quoted
from noworse.stats.thresholds import (
    GRID,
    cases_to_certify,
    certified,
    counts_above,
    exact_lower_bound,
    in_a_row,
)


@dataclass(frozen=True, kw_only=True)
class _Outcomes:
    """Each case's first answer, in the given order. It is right if every metric says so."""

    counts: Mask
    missing: int
    sent_on: float
    is_right: Mask
    is_usable: Mask
    confidence: Floats
    """NaN where there is none, or the answer cannot be used."""


def acting(layout: Layout, arm: ScoredArm) -> Acting | None:
    gate = layout.gate
    if not gate.needs_confidence:
        return None
    own = _outcomes(layout, arm)
    is_rated = own.counts & ~np.isnan(own.confidence)
    if not is_rated.any():
        return None
    n = int(own.counts.sum())
    handled, right = counts_above(own.confidence[is_rated], own.is_right[is_rated])
    proof = None
    # The cases that are missing, or that an early stop left out, need not be like the others.
    if gate.required_accuracy and not own.missing and not arm.sample:
        proving = _short_where_traffic_is(own, right, gate.required_accuracy)
        proof = _certificate(n, handled, proving, gate.required_accuracy)
    proved = proof.threshold if proof else None
    threshold = proved if gate.threshold is None else gate.threshold
    reordered = picked_metrics(layout.cases) if arm.answers.orders > 1 else []
    picks = [Picks.of(arm, metric, len(layout.cases)) for metric in reordered]
    doubted: dict[Literal["errors", "flips"], Mask] = {"errors": ~own.is_right}
    if picks:
        doubted["flips"] = np.logical_or.reduce([one.flips > 0 for one in picks])
    steps = np.flatnonzero(np.diff(handled, prepend=0))
    return Acting(
        threshold=threshold,
        missing=own.missing,
        without_confidence=int((own.counts & own.is_usable & ~is_rated).sum()),
        policies=tuple(_policies(layout, own, picks, threshold, proved)),
        doubts=tuple(
            _doubt(kind, own.confidence[is_rated], mask[is_rated], threshold)
            for kind, mask in doubted.items()
            if 0 < mask[is_rated].sum() < is_rated.sum()
        ),
        calibration=calibration(layout, arm, is_rated, own.confidence, own.is_right),
        curve=tuple(
            Point(
                threshold=float(GRID[i]),
                coverage=float(handled[i] / n),
                accuracy=float(right[i] / handled[i]),
            )
            for i in steps
        ),
        certificate=proof,
    )


def _outcomes(layout: Layout, arm: ScoredArm) -> _Outcomes:
    size = len(layout.cases)

    def spread(frame: pl.DataFrame, value: pl.Expr) -> Floats:
        first, values = frame.filter(order=0, repeat=0), np.full(size, np.nan)
        values[first["case"].to_numpy()] = (
            first.select(value.cast(pl.Float64)).to_series().to_numpy()
        )
        return values

    scores = [
        np.where(layout.applies[m], spread(own.frame, pl.col("value")), 1)
        for m, own in arm.scores.items()
    ]
    unusable = [
        spread(own.frame, pl.col("kind").is_in(UNUSABLE)) == 1 for own in arm.scores.values()
    ]
    is_usable = ~np.logical_or.reduce(unusable)
    confidence = spread(
        arm.answers.frame.with_columns(arm.answers.column("confidence")), pl.col("confidence")
    )
    if len(odd := np.flatnonzero(confidence > HIGHEST_CONFIDENCE)):
        raise InputError(
            f"Arm {quoted(arm.name)} gives case {quoted(layout.cases.ids[int(odd[0])])} a "
            f"confidence of {confidence[odd[0]]:g}. Scale it from 0 to 1."
        )
    wanted = np.logical_or.reduce(list(layout.applies.values()))
    wanted = arm.sample.fair_mask(wanted) if arm.sample else wanted
    if layout.clusters is not None:  # the exact bound takes independent cases
        wanted = _one_of_each_cluster(layout, layout.clusters, wanted)
    lowest = np.min(scores, axis=0)
    if layout.gate.missing == "wrong":  # production would hand a failed call to a person
        is_usable, lowest = is_usable & ~np.isnan(lowest), np.nan_to_num(lowest)
    return _Outcomes(
        counts=wanted & ~np.isnan(lowest),
        missing=int((wanted & np.isnan(lowest)).sum()),
        sent_on=arm.sent_on or 0,
        is_right=lowest == 1,
        is_usable=is_usable,
        confidence=np.where(is_usable, confidence, np.nan),
    )


def _one_of_each_cluster(layout: Layout, clusters: Rows, among: Mask) -> Mask:
    shuffled = np.flatnonzero(among)[np.argsort(shuffled_places(layout.cases.ids, 0)[among])]
    firsts = np.unique(clusters[shuffled], return_index=True)[1]
    return np.isin(np.arange(len(among)), shuffled[firsts])


def _policies(
    layout: Layout,
    own: _Outcomes,
    picks: list[Picks],
    threshold: float | None,
    proved: float | None,
) -> Iterator[Policy]:
    rules: dict[PolicyName, tuple[Mask, float]] = {"everything": (own.is_usable, 1)}
    if threshold is not None:
        rules["threshold"] = (is_sure := own.confidence >= threshold, 1)
    if picks:
        agree = own.is_usable & np.logical_and.reduce(
            [p.codes[:, 0, 0] == p.codes[:, 1, 0] for p in picks]
        )
        rules["orders_agree"] = (agree, 2)
        if threshold is not None:  # an unsure answer needs no second order
            rules["both"] = (agree & is_sure, 1 + float(is_sure[own.counts].mean()))
    if proved is not None and proved != threshold:
        rules["certified"] = (own.confidence >= proved, 1)
    for name, (is_handled, calls) in rules.items():
        at = {"threshold": threshold, "both": threshold, "certified": proved}.get(name)
        yield Policy(
            name=name,
            threshold=at,
            calls_per_case=calls * (1 + own.sent_on),
            slices=tuple(_handled(layout, own, is_handled)),
        )


def _handled(layout: Layout, own: _Outcomes, is_handled: Mask) -> Iterator[Handled]:
    for piece in layout.slices:
        if len(rows := piece.rows[own.counts[piece.rows]]):
            handled = int(is_handled[rows].sum())
            right = int((is_handled & own.is_right)[rows].sum())
            yield Handled(
                slice_name=piece.name,
                n=len(rows),
                handled=handled,
                right=right,
                to_person=len(rows) - handled,
                accuracy=right / handled if handled else None,
                lower=exact_lower_bound(right, handled) if handled else None,
            )


def _doubt(
    kind: Literal["errors", "flips"], confidence: Floats, is_one: Mask, threshold: float | None
) -> Doubt:
    theirs, others = confidence[is_one], np.sort(confidence[~is_one])
    not_above = (
        np.searchsorted(others, theirs) + np.searchsorted(others, theirs, side="right")
    ) / 2
    return Doubt(
        kind=kind,
        cases=len(theirs),
        below_threshold=None if threshold is None else int((theirs < threshold).sum()),
        mean_confidence=float(theirs.mean()),
        others_mean_confidence=float(others.mean()),
        auroc=1 - float(not_above.mean()) / len(others),
    )


def _short_where_traffic_is(own: _Outcomes, right: Floats, accuracy: float) -> Floats:
    """One case for each cluster proves nothing where large clusters pull all cases under."""
    is_rated = ~np.isnan(own.confidence)
    handled, truly_right = counts_above(own.confidence[is_rated], own.is_right[is_rated])
    return np.where(truly_right < accuracy * handled, 0, right)


def _certificate(n: int, handled: Floats, right: Floats, accuracy: float) -> Certificate:
    place = certified(handled, right, accuracy, ALPHA)
    enough = cases_to_certify(n, handled, right, accuracy) if place is None else None
    return Certificate(
        required_accuracy=accuracy,
        level=1 - ALPHA,
        threshold=None if place is None else float(GRID[place]),
        cases=n,
        handled=0 if place is None else int(handled[place]),
        right=0 if place is None else int(right[place]),
        cases_needed=enough and enough - n,
        in_a_row=in_a_row(accuracy, ALPHA),
    )
