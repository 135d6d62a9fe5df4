"""Bisection by hand, since importing scipy.optimize costs more than a whole small run."""

from collections.abc import Callable


def furthest_true(
    is_true: Callable[[float], bool], *, true_at: float, false_at: float, halvings: int
) -> float:
    """The point nearest to `false_at` at which it was seen to be true; or else `true_at`."""
    for _ in range(halvings):
        middle = (true_at + false_at) / 2
        if is_true(middle):
            true_at = middle
        else:
            false_at = middle
    return true_at
