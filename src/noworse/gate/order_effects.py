"""How far an arm's answers follow the order of the options."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import combinations

import msgspec
import numpy as np
from numpy.typing import NDArray

from noworse.gate.layout import Layout
from noworse.gate.picks import Picks, picked_metrics
from noworse.gate.status import ALPHA
from noworse.gate.tally import total
from noworse.records.answers import ScoredArm
from noworse.records.cases import Rows
from noworse.records.labels import label_key
from noworse.records.metrics import Metric
from noworse.records.trust import FlippedCase, FlipRate, OrderEffects, Position, Randomness, Trade
from noworse.stats.intervals import wilson
from noworse.stats.order_tests import disagreement
from noworse.stats.paired_tests import holm, sign_flip

_MOST_CASES = 1000
_MOST_TRADES = 20


def order_effects(layout: Layout, arm: ScoredArm) -> tuple[OrderEffects, ...]:
    if arm.answers.orders == 1:
        return ()
    return tuple(_effects(layout, arm, metric) for metric in picked_metrics(layout.cases))


def _effects(layout: Layout, arm: ScoredArm, metric: Metric) -> OrderEffects:
    picks, applies = Picks.of(arm, metric, len(layout.cases)), layout.applies[metric.name]
    fair = arm.sample.fair_mask(applies) if arm.sample else applies
    rows = np.flatnonzero(fair & picks.is_whole)
    asked = applies & arm.sample.asked if arm.sample else applies
    flipped = np.flatnonzero(picks.flips > 0)
    positions = tuple(_positions(layout, arm, metric, picks, rows))
    leaning = min(positions, key=lambda position: position.p_adjusted, default=None)
    randomness = None
    if arm.answers.repeats > 1 and len(rows):
        within, across, p = disagreement(picks.codes[rows])
        randomness = Randomness(in_one_order=within, across_orders=across, p=p)
    return OrderEffects(
        metric=metric.name,
        orders=arm.answers.orders,
        missing=int((asked & ~picks.is_whole).sum()),
        rates=tuple(_rates(layout, arm, metric, picks)) if len(rows) else (),
        cases=tuple(
            FlippedCase(id=layout.cases.ids[row], answers=picks.by_order(row))
            for row in flipped[:_MOST_CASES].tolist()
        ),
        positions=positions,
        favours=leaning.position if leaning and leaning.p_adjusted <= ALPHA else None,
        trades=tuple(_trades(layout, arm, metric, picks, flipped)),
        randomness=randomness,
    )


def _rates(layout: Layout, arm: ScoredArm, metric: Metric, picks: Picks) -> Iterator[FlipRate]:
    for piece, rows in layout.checks(metric):
        rows = arm.sample.fair_part(rows) if arm.sample else rows
        if n := len(own := picks.flips[rows[picks.is_whole[rows]]]):
            flips = total(own)
            low, high = wilson(flips, n)
            yield FlipRate(
                slice_name=piece.name, n=n, flips=flips, rate=flips / n, low=low, high=high
            )


def _trades(
    layout: Layout, arm: ScoredArm, metric: Metric, picks: Picks, flipped: Rows
) -> Iterator[Trade]:
    exact = layout.cases.exact
    described = {
        label_key(label, exact=exact): about
        for label, about in arm.descriptions.get(metric.name, {}).items()
    }
    pairs = Counter(
        pair for own in picks.codes[flipped] for pair in combinations(sorted(set(own.flat)), 2)
    )
    for (a, b), count in pairs.most_common(_MOST_TRADES):
        options = picks.labels[a], picks.labels[b]
        first, second = (
            described.get(label_key(option, exact=exact)) or None for option in options
        )
        yield Trade(options=options, descriptions=(first, second), cases=count)


def _positions(
    layout: Layout, arm: ScoredArm, metric: Metric, picks: Picks, rows: Rows
) -> Iterator[Position]:
    """Each case's answers are held against where the same answers stood in its other orders."""
    places = _places(layout, arm, metric, picks, rows)
    if not places.size or places.max() < 0:
        return
    picked = np.einsum("coor->cor", places)
    flipped, positions = picks.flips[rows] > 0, range(int(places.max()) + 1)
    seen = [(picked == at).sum(axis=(1, 2)) for at in positions]
    expected = [(places == at).sum(axis=(1, 2, 3)) / arm.answers.orders for at in positions]
    p_values = holm([sign_flip((seen[at] - expected[at]).round(9))[1] for at in positions])
    for at in positions:
        yield Position(
            position=at + 1,
            picked=int(seen[at].sum()),
            expected=float(expected[at].sum()),
            always=int(((picked == at).all(axis=(1, 2)) & flipped).sum()),
            p_adjusted=p_values[at],
        )


def _places(
    layout: Layout, arm: ScoredArm, metric: Metric, picks: Picks, rows: Rows
) -> NDArray[np.int16]:
    """By case, order, other order and repeat: where the other order's answer stands in this one."""
    exact = layout.cases.exact
    keys = [label_key(label, exact=exact) for label in picks.labels]

    @cache
    def place_of_each_label(shown: str) -> NDArray[np.int16]:
        listed = msgspec.json.decode(shown)
        options = listed.get(metric.name, []) if isinstance(listed, dict) else listed
        places = {label_key(option, exact=exact): place for place, option in enumerate(options)}
        return np.array([places.get(key, -1) for key in keys], dtype=np.int16)

    frame = (
        arm.answers.frame.with_columns(arm.answers.column("shown"))
        .filter(repeat=0)
        .drop_nulls("shown")
    )
    if frame.is_empty():
        return np.empty(0, dtype=np.int16)
    index = {row: at for at, row in enumerate(rows.tolist())}
    places = np.full((len(rows), arm.answers.orders, *picks.codes.shape[1:]), -1, dtype=np.int16)
    for row, order, shown in frame.select("case", "order", "shown").iter_rows():
        if row in index:
            places[index[row], order] = place_of_each_label(shown)[picks.codes[row]]
    return places
