"""How many cases it takes to settle a question."""

from collections.abc import Callable

_MOST_CASES = 10**9


def smallest_size(is_enough: Callable[[int], bool], at_least: int) -> int | None:
    """The first size from `at_least` up that is enough, or None if no set could be."""
    too_few, enough = at_least - 1, at_least
    while not is_enough(enough):
        if enough > _MOST_CASES:
            return None
        too_few, enough = enough, enough * 2
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        if is_enough(middle):
            enough = middle
        else:
            too_few = middle
    return enough
