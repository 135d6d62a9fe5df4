"""Two sets of labels for the same things, held against each other."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from noworse.stats.agreement import cohen_kappa

Labelled = tuple[str, str]


@dataclass(frozen=True, kw_only=True)
class Cell:
    first: str
    second: str
    count: int


@dataclass(frozen=True, kw_only=True)
class Concord:
    name: str
    n: int
    agreed: int
    agreement: float
    kappa: float | None
    low: float | None
    high: float | None
    confusion: tuple[Cell, ...]


def concord(name: str, pairs: Sequence[Labelled]) -> Concord:
    agreed = sum(first == second for first, second in pairs)
    firsts, seconds = zip(*pairs, strict=True)
    kappa, low, high = cohen_kappa(firsts, seconds) or (None, None, None)
    cells = (Cell(first=a, second=b, count=n) for (a, b), n in sorted(Counter(pairs).items()))
    return Concord(
        name=name,
        n=len(pairs),
        agreed=agreed,
        agreement=agreed / len(pairs),
        kappa=kappa,
        low=low,
        high=high,
        confusion=tuple(cells),
    )


def by_group(groups: Mapping[str, Iterable[Labelled]]) -> tuple[Concord, ...]:
    """Without those that are empty."""
    return tuple(concord(name, pairs) for name, own in groups.items() if (pairs := list(own)))
