"""Texts that are the same, or nearly."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from noworse.records.labels import fold
from noworse.targets.encoder import Vectors

NEARLY = 0.85
_SHINGLE = 4
_CELLS_A_BLOCK = 8_000_000


def squeezed(text: str) -> str:
    """Only its letters and digits, in any script."""
    return " ".join(re.findall(r"\w+", fold(text)))


def shingles(text: str) -> set[str]:
    plain = squeezed(text)
    return {
        plain[start : start + _SHINGLE]
        for start in range(max(len(plain) - _SHINGLE + 1, bool(plain)))
    }


def near_pairs(
    ours: Sequence[str], theirs: Sequence[str] | None = None
) -> Iterator[tuple[int, int]]:
    """By the Jaccard index of their four-letter pieces. Without `theirs`, among `ours`."""
    from scipy.sparse import csr_array

    numbers: dict[str, int] = {}
    rows = [
        [numbers.setdefault(piece, len(numbers)) for piece in shingles(text)]
        for text in (*ours, *(theirs or ()))
    ]
    sizes = np.array([len(row) for row in rows])
    columns = np.array([number for row in rows for number in row], dtype=np.int64)
    pieces = csr_array(
        (np.ones(len(columns), np.float32), columns, np.append(0, sizes.cumsum())),
        shape=(len(rows), len(numbers) or 1),
    )
    first = 0 if theirs is None else len(ours)
    others, step = pieces[first:].T.tocsr(), max(_CELLS_A_BLOCK // max(len(rows) - first, 1), 1)
    for start in range(0, len(ours), step):
        end = min(start + step, len(ours))
        shared = (pieces[start:end] @ others).toarray()
        is_near = (shared > 0) & (
            shared >= NEARLY * (sizes[start:end, None] + sizes[first:] - shared)
        )
        for row, other in zip(*np.nonzero(is_near), strict=True):
            if theirs is not None or start + row < other:
                yield int(start + row), int(other)


def alike_pairs(ours: Vectors, theirs: Vectors, least: float) -> Iterator[tuple[int, int]]:
    """By the cosine of their embeddings."""
    step = max(_CELLS_A_BLOCK // len(theirs), 1)
    for start in range(0, len(ours), step):
        for row, other in zip(
            *np.nonzero(ours[start : start + step] @ theirs.T >= least), strict=True
        ):
            yield int(start + row), int(other)
