"""One part of a set to search on, and the rest, untouched, to confirm on."""

from collections import Counter
from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from noworse.errors import InputError
from noworse.gate.layout import Layout, lay_out
from noworse.records.cases import Mask, Rows
from noworse.records.labels import fold
from noworse.records.samples import shuffled_places


def split(layout: Layout, share: float, seed: int) -> tuple[Layout, Layout]:
    """`must_pass` cases are in both parts, but count in the second only as `must_pass`."""
    is_must_pass = layout.must_pass()
    units = _units(layout)
    searched = _chosen(layout, units, share, seed) | np.isin(units, units[is_must_pass])
    if searched.all() or not searched.any():
        raise InputError(
            "The set is too small to split into a part to search and a part to confirm. Add cases."
        )
    return _part(layout, searched, searched), _part(layout, ~searched | is_must_pass, ~searched)


def _units(layout: Layout) -> Rows:
    """Cases of one cluster, or with one text, go together: one would give the other away."""
    cases = layout.cases
    texts = [
        fold(case.inputs[cases.text_column])
        if cases.text_column and not case.files
        else case.input_hash
        for case in cases
    ]
    # A case links its cluster to its text.
    clusters = np.unique(np.asarray(layout.unit_names(), object), return_inverse=True)[1]
    wordings = len(cases) + np.unique(np.asarray(texts, object), return_inverse=True)[1]
    links = coo_array((np.ones(len(cases)), (clusters, wordings)), shape=(2 * len(cases),) * 2)
    return connected_components(links, directed=False)[1][clusters].astype(np.int64)


def _chosen(layout: Layout, units: Rows, share: float, seed: int) -> Mask:
    """Each unit goes to the part that its slices and its label most lack."""
    cases = layout.cases
    strata: dict[int, list[str]] = {unit: [] for unit in units.tolist()}
    for piece in layout.slices:
        for unit in units[piece.rows].tolist():
            strata[unit].append(piece.name)
    for field in cases.label_fields:
        for unit, label in zip(units.tolist(), cases.labels(field), strict=True):
            strata[unit].append(f"{field} is {label}")
    sizes = Counter(name for names in strata.values() for name in names)
    owed = dict.fromkeys(sizes, 0.0)
    chosen = set()
    for unit in dict.fromkeys(units[np.argsort(shuffled_places(cases.ids, seed))].tolist()):
        names = strata[unit]
        takes = sum((owed[name] + share - 0.5) / sizes[name] for name in names) >= 0
        for name in names:
            owed[name] += share - takes
        if takes:
            chosen.add(unit)
    return np.isin(units, list(chosen))


def _part(layout: Layout, present: Mask, counted: Mask) -> Layout:
    """With the whole set's slices, so that one with no case here is thin and not forgotten."""
    row_here = np.cumsum(present) - 1
    slices = tuple(
        replace(
            piece, rows=row_here[piece.rows[(present if piece.must_pass else counted)[piece.rows]]]
        )
        for piece in layout.slices
    )
    traffic = layout.gate.traffic and layout.gate.traffic.model_copy(update={"shares": {}})
    return lay_out(
        layout.cases.take(np.flatnonzero(present)),
        layout.gate.model_copy(update={"traffic": traffic}),
        slices,
    )
