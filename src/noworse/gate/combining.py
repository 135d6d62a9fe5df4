"""Repeats as a test of reliability: pass^k, and what `combine: all` needs."""

from collections.abc import Mapping
from math import comb, fsum

import numpy as np

from noworse.errors import InputError
from noworse.records.cases import Floats
from noworse.records.settings import Gate
from noworse.records.wording import listed


def pass_k(by_repeat: Floats) -> tuple[float, ...]:
    """For each k from 1, the chance that k answers to a case are all right (Yao et al. 2024).

    Empty without repeats, and for graded scores.
    """
    repeats = by_repeat.shape[1]
    if repeats < 2:
        return ()
    whole = by_repeat[~np.isnan(by_repeat).any(axis=1)]
    if not len(whole) or not np.isin(whole, (0, 1)).all():
        return ()
    rights, cases = np.unique(whole.sum(axis=1).astype(int), return_counts=True)
    groups = list(zip(rights.tolist(), cases.tolist(), strict=True))
    return tuple(
        fsum(size * comb(right, k) / comb(repeats, k) for right, size in groups) / len(whole)
        for k in range(1, repeats + 1)
    )


def refuse_uncombinable(gate: Gate, repeats: Mapping[str, int]) -> None:
    """`repeats` are by arm. With fewer of them, an arm would look better for that alone."""
    if gate.combine != "all":
        return
    if max(repeats.values()) == 1:
        not_enough = " `confirm` will not do: it asks only some cases again." * (gate.confirm > 1)
        raise InputError(
            f"`combine: all` needs several answers to every case. Set `repeats`.{not_enough}"
        )
    if len(set(repeats.values())) > 1:
        counts = listed(f"{name} has {count}" for name, count in repeats.items())
        raise InputError(f"`combine: all` needs as many repeats from every arm, and {counts}.")
