"""What the gate knows before any answer: which checks there are, and how cases are weighed."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import polars as pl

from noworse.errors import InputError
from noworse.gate.status import Rule, level_for
from noworse.gate.traffic import TrafficMix
from noworse.gate.unlabelled import refuse_what_needs_labels
from noworse.records.cases import CaseSet, Floats, Mask, Rows
from noworse.records.labels import NONE
from noworse.records.metrics import FAITHFULNESS, Metric
from noworse.records.pins import Pinned
from noworse.records.settings import EVERY_METRIC, Gate
from noworse.records.slices import Slice
from noworse.records.tables import column_key
from noworse.records.wording import listed, quoted
from noworse.stats.sample_size import smallest_size
from noworse.suite.slices import make_slices


@dataclass(frozen=True, kw_only=True)
class Layout:
    cases: CaseSet
    gate: Gate
    slices: tuple[Slice, ...]
    applies: dict[str, Mask]
    clusters: Rows | None
    weights: Floats | None
    traffic: TrafficMix | None
    minimums: dict[str, float]
    places: Rows | None = None
    """The order in which unlabelled cases are labelled, once the answers are in."""
    pin: Pinned | None = None
    gatherings: Mapping[tuple[str, str], tuple[Slice, ...]] | None = None
    """By candidate and metric: where the disputes gather, once the answers are in."""

    @property
    def every_slice(self) -> tuple[Slice, ...]:
        gathered = (piece for own in (self.gatherings or {}).values() for piece in own)
        return (*self.slices, *gathered)

    def checks(self, metric: Metric) -> Iterator[tuple[Slice, Rows]]:
        """Each slice that this metric is checked on, with the cases to which it applies."""
        for piece in self.slices:
            rows = piece.rows[self.applies[metric.name][piece.rows]]
            if piece.only_metric in (None, metric.name) and (len(rows) or not len(piece.rows)):
                yield piece.for_metric(metric), rows

    def slice_margin(self, metric: str) -> float:
        own = next(own.slice_margin for own in self.cases.metrics if own.name == metric)
        return own or self.gate.slice_margin

    def rule(self, piece: Slice, level: float) -> Rule:
        return Rule(
            margin=piece.margin,
            tolerance=self.gate.tolerance,
            min_cases=piece.min_cases,
            level=level,
        )

    @cached_property
    def tests(self) -> int:
        """The number of checks that rest on statistics. With a pin, each is made twice."""
        once = sum(not piece.must_pass for m in self.cases.metrics for piece, _ in self.checks(m))
        return 2 * once if self.pin else once

    def size(self, rows: Rows) -> int:
        """Cases, or their clusters."""
        return len(rows if self.clusters is None else np.unique(self.clusters[rows]))

    def fewest_for_safe(self, piece: Slice) -> int:
        """If no case changed."""
        return smallest_size(partial(self.rule(piece, level_for(1)).is_safe, 0, 0), 1) or 0

    def too_small(self) -> dict[str, str]:
        """The slices that could not be safe even if no case changed, each as `12 of 35`."""
        short = {}
        for metric in self.cases.metrics:
            for piece, rows in self.checks(metric):
                fewest = self.fewest_for_safe(piece)
                if self.size(rows) < fewest and not (piece.watch or piece.must_pass):
                    short[piece.name] = f"{self.size(rows):,} of {fewest:,}"
        return short

    def must_pass(self) -> Mask:
        rows = [piece.rows for piece in self.slices if piece.must_pass]
        return np.isin(np.arange(len(self.cases)), np.concatenate([[], *rows]))

    def excusing_nothing(self) -> "Layout":
        """For answers that are still to come, which are no arm's fault and cannot be left out."""
        return replace(self, gate=self.gate.model_copy(update={"missing": "incomplete"}))

    def without_search(self) -> "Layout":
        gate = self.gate.model_copy(update={"discover": False})
        return replace(self, gate=gate, gatherings=None)

    def without_limits(self) -> "Layout":
        """For a comparison that decides nothing, and so needs no search either."""
        return replace(
            self.without_search(),
            minimums={},
            pin=None,
            gate=self.without_search().gate.model_copy(
                update={"budget": None, "threshold": None, "required_accuracy": None}
            ),
        )

    def unit_names(self) -> list[str]:
        """What counts once: a case's id, or its cluster."""
        if not self.gate.cluster:
            return self.cases.ids.to_list()
        values = self.cases.labels(self.cases.table.require(self.gate.cluster, "to cluster by"))
        return [
            f"case {i}" if value == NONE else value
            for i, value in zip(self.cases.ids, values, strict=True)
        ]


def lay_out(cases: CaseSet, gate: Gate, slices: tuple[Slice, ...] | None = None) -> Layout:
    """Raises on any setting that does not fit the set, so call it before paying for answers."""
    if any(metric.traits.margins for metric in cases.metrics):
        cases = replace(cases, metrics=tuple(_with_margins(own, gate) for own in cases.metrics))
    if cases.unlabelled:
        refuse_what_needs_labels(cases, gate)
    if slices is None:
        slices = make_slices(cases, gate)
    applies = {metric.name: cases.applies(metric) for metric in cases.metrics}
    judged = {metric.name: metric for metric in cases.graded_by("judge")}
    for name, mask in applies.items():
        if not mask.any() and name in judged and not judged[name].column:
            raise InputError(
                f"{cases.table.name} has nothing to judge {name} by. Add a column `reference` or "
                f"`key_points`, or name yours with `expect: {{COLUMN: judge}}`."
            )
        if not mask.any():
            raise InputError(
                f"{cases.table.name}: {quoted(name)} is empty in every case. Fill it in."
            )
    # A refusal is always faithful, so that metric alone guards nothing.
    guarding = [own for name, own in applies.items() if name != FAITHFULNESS or name not in judged]
    for piece in (piece for piece in slices if piece.must_pass and guarding):
        if len(bare := piece.rows[~np.logical_or.reduce(guarding)[piece.rows]]):
            raise InputError(
                f"{cases.table.at(int(bare[0]))} must pass, as part of {piece.name}, and has no "
                "gold answer to pass by. Fill it in."
            )
    return Layout(
        cases=cases,
        gate=gate,
        slices=slices,
        applies=applies,
        clusters=_clusters(cases, gate.cluster) if gate.cluster else None,
        weights=_weights(cases, gate.weight) if gate.weight else None,
        traffic=TrafficMix(cases, gate.traffic.shares)
        if gate.traffic and gate.traffic.shares
        else None,
        minimums=minimums_by_metric(cases, gate.minimums),
    )


def _with_margins(metric: Metric, gate: Gate) -> Metric:
    """Its scorer's usual ones, where nobody has set any."""
    if not metric.traits.margins:
        return metric
    overall, sliced = (
        None if key in gate.model_fields_set else usual
        for key, usual in zip(("margin", "slice_margin"), metric.traits.margins, strict=True)
    )
    return replace(
        metric, margin=metric.margin or overall, slice_margin=metric.slice_margin or sliced
    )


def _clusters(cases: CaseSet, name: str) -> Rows:
    values = cases.labels(cases.table.require(name, "to cluster by"))
    shared = values.rank("dense").cast(pl.Int64).to_numpy()
    return np.where((values == NONE).to_numpy(), -1 - np.arange(len(cases)), shared)


def _weights(cases: CaseSet, name: str) -> Floats:
    written = cases.table[cases.table.require(name, "to weigh by")].fill_null("").str.strip_chars()
    weights = written.cast(pl.Float64, strict=False).fill_null(0).to_numpy()
    if len(bad := np.flatnonzero(~(np.isfinite(weights) & (weights > 0)))):
        raise InputError(
            f"{cases.table.at(int(bad[0]))}: the {name} {quoted(written[int(bad[0])])} is no "
            "weight. Write the number of requests in plain digits, such as 1 or 1250."
        )
    return weights


def minimums_by_metric(cases: CaseSet, given: Mapping[str, float]) -> dict[str, float]:
    names = {column_key(metric.name): metric.name for metric in cases.metrics}
    minimums = {}
    if EVERY_METRIC in given:
        minimums = dict.fromkeys(names.values(), given[EVERY_METRIC])
    for name, rate in given.items():
        if column_key(name) in names:
            minimums[names[column_key(name)]] = rate
        elif name != EVERY_METRIC:
            raise InputError(
                f"There is a minimum for {quoted(name)}, which is no metric. "
                f"Use {listed(map(quoted, names.values()), last='or')}."
            )
    return minimums
