"""Rates weighted to production's mix of cases. They are shown, and decide nothing."""

from collections.abc import Mapping
from math import fsum

import numpy as np

from noworse.errors import InputError
from noworse.records.cases import CaseSet, Floats, Rows
from noworse.records.labels import label_key
from noworse.records.wording import quoted, suggestion


class TrafficMix:
    """Post-stratification. The shares of different columns multiply."""

    def __init__(self, cases: CaseSet, shares: Mapping[str, Mapping[str, float]]) -> None:
        self._share = np.ones(len(cases))
        codes = []
        for name, stated in shares.items():
            values = cases.labels(cases.table.require(name, "for the traffic shares"))
            counts = dict(values.alias("value").value_counts().iter_rows())
            every_share = _every_share(name, stated, counts, exact=cases.exact)
            self._share *= values.replace_strict(every_share).to_numpy()
            codes.append(values.rank("dense").to_numpy())
        self._stratum = np.unique(np.stack(codes, axis=1), axis=0, return_inverse=True)[1].ravel()

    def mean(self, values: Floats, rows: Rows) -> float | None:
        """Each stratum among `rows` counts by its share, however many cases it has."""
        strata = self._stratum[rows]
        weights = self._share[rows] / np.bincount(strata)[strata]
        total = fsum(weights.tolist())
        return fsum((weights * values[rows]).tolist()) / total if total else None


def _every_share(
    column: str, stated: Mapping[str, float], counts: Mapping[str, int], *, exact: bool
) -> dict[str, float]:
    """Values without a stated share divide the rest by their number of cases."""
    spelled = {label_key(value, exact=exact): value for value in counts}
    shares = {}
    for value, share in stated.items():
        if (key := label_key(value, exact=exact)) not in spelled:
            raise InputError(
                f"traffic has a share for {column}={value}, but no case has {quoted(value)}."
                + (suggestion(value, counts) or " Add such cases, or take the share out.")
            )
        shares[spelled[key]] = share
    others = {value: count for value, count in counts.items() if value not in shares}
    rest, cases = max(0.0, 1 - fsum(shares.values())), sum(others.values())
    return shares | {value: rest * count / cases for value, count in others.items()}
