"""Two versions of a list or a text, side by side."""

import re
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher

from noworse.suite.outline import sentences

Slot = tuple[int | None, int | None]
"""An item's place in the old version and in the new."""

_MOST_PAIRS_COMPARED = 10_000
_NEW_LINE_OF_ITS_OWN = re.compile(r"(?<=\S\n)(?=[A-Z#<])")


def pieces(text: str) -> list[str]:
    """Its sentences, each with the space that follows it. A line may lack its full stop."""
    whole = (text[part.start : part.end] for part in sentences(text))
    return [piece for sentence in whole for piece in _NEW_LINE_OF_ITS_OWN.split(sentence)]


def is_reworded(old: str, new: str) -> bool:
    before, after = (re.findall(r"[a-z0-9]+|\w", text.casefold()) for text in (old, new))
    return SequenceMatcher(None, before, after).ratio() >= 0.5


def aligned(
    old: Sequence[str], new: Sequence[str], is_version: Callable[[str, str], bool] | None
) -> Iterator[Slot]:
    """In order. Items share a slot if they are equal, or if one is a version of the other."""
    in_both = set(old) & set(new)
    for tag, start, end, first, last in SequenceMatcher(None, old, new, False).get_opcodes():
        if tag == "equal":
            yield from zip(range(start, end), range(first, last), strict=True)
            continue
        is_small = (end - start) * (last - first) <= _MOST_PAIRS_COMPARED
        unplaced = first
        for was in range(start, end):
            versions = (
                now
                for now in range(unplaced, last)
                if is_version
                and is_small
                and in_both.isdisjoint([old[was], new[now]])
                and is_version(old[was], new[now])
            )
            if (match := next(versions, None)) is not None:
                yield from ((None, now) for now in range(unplaced, match))
                unplaced = match + 1
            yield was, match
        yield from ((None, now) for now in range(unplaced, last))
