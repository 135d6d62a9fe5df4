"""Whether answers depend on the order of the options, beyond their own randomness."""

import numpy as np
from numpy.typing import NDArray

_SHUFFLES = 999
_MOST_ANSWERS_SHUFFLED = 20_000


def disagreement(answers: NDArray[np.int64]) -> tuple[float, float, float]:
    """How often two answers differ within an order, and across orders; and a permutation p.

    `answers` has a code for each case, order and repeat. If the order is of no account, a case's
    answers are exchangeable, so shuffling them among the orders changes nothing (Fisher 1935).
    """
    cases, orders, repeats = answers.shape
    flat = answers.reshape(cases, -1)
    within, every = _alike(answers), _alike(flat[:, None, :])
    pairs_within = cases * orders * repeats * (repeats - 1) / 2
    pairs_across = cases * orders * (orders - 1) * repeats**2 / 2
    varied = flat[(flat != flat[:, :1]).any(axis=1)][
        : max(_MOST_ANSWERS_SHUFFLED // flat.shape[1], 1)
    ]
    observed, random = _alike(varied.reshape(-1, orders, repeats)), np.random.default_rng(0)
    shuffled = (
        random.permuted(varied, axis=1).reshape(-1, orders, repeats) for _ in range(_SHUFFLES)
    )
    p = (1 + sum(_alike(one) >= observed for one in shuffled)) / (1 + _SHUFFLES)
    return 1 - within / pairs_within, 1 - (every - within) / pairs_across, p


def _alike(answers: NDArray[np.int64]) -> int:
    """The pairs of equal answers along the last axis."""
    ordered, places = np.sort(answers), np.arange(answers.shape[-1])
    is_new = np.diff(ordered, prepend=-1) != 0
    return int((places - np.maximum.accumulate(np.where(is_new, places, 0), axis=-1)).sum())
