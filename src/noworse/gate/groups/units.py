"""Which cases change together, and so count as one piece of evidence."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from noworse.gate.layout import Layout
from noworse.records.cases import Rows


def units_of(layout: Layout, texts: pl.Series | None, columns: Sequence[str], rows: Rows) -> Rows:
    """A number for each of `rows`, shared by all that a cluster or an equal input links.

    The numbers follow the cases' content, so that the order of the rows changes no flip.
    """
    cases = layout.cases
    texts = None if texts is None else cases.with_digests(texts)
    content = [*([] if texts is None else [texts]), *(cases.table[c] for c in columns), cases.ids]
    frame = pl.DataFrame({str(i): own.gather(rows).fill_null("") for i, own in enumerate(content)})
    units: Rows = frame.select(pl.arg_sort_by(frame.columns)).to_series().arg_sort().to_numpy()
    units = units.astype(np.int64)
    links = [] if layout.clusters is None else [layout.clusters[rows]]
    if texts is not None:
        own = frame["0"].str.strip_chars()
        links.append(np.where((own == "").to_numpy(), -1 - units, own.rank("dense").to_numpy()))
    links = [np.unique(link, return_inverse=True)[1] for link in links]
    while True:
        before = units
        for link in links:
            lowest = np.full(len(rows), len(rows))
            np.minimum.at(lowest, link, units)
            units = lowest[link]
        if np.array_equal(before, units):
            return units
