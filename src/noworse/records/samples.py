"""The cases that an arm was asked, when it was not asked all."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from noworse.records.cases import Mask, Rows


def shuffled_places(names: Iterable[str], seed: int) -> Rows:
    """A random place for each name. Equal names share one, and row order changes nothing."""
    digests = [hashlib.blake2b(f"{seed} {name}".encode(), digest_size=7).digest() for name in names]
    return np.array([int.from_bytes(digest) for digest in digests], dtype=np.int64)


class Round(NamedTuple):
    """What to ask at one go."""

    cases: Mapping[str, Mask]
    """By arm."""
    repeats: range | None = None
    """Further ones, in the given order of the options. By default, the run's own."""


@dataclass(frozen=True)
class Sample:
    places: Rows
    """Each case's place in the random order."""
    asked: Mask

    def fair_part(self, rows: Rows) -> Rows:
        """The rows before the first that was skipped: a random sample of `rows`.

        Later ones may have been asked for the sake of another slice, and would bias it.
        """
        skipped = self.places[rows[~self.asked[rows]]]
        return rows[self.places[rows] < skipped.min()] if len(skipped) else rows

    def fair_mask(self, among: Mask) -> Mask:
        mask = np.zeros_like(among)
        mask[self.fair_part(np.flatnonzero(among))] = True
        return mask
