"""Delta debugging with a noisy test: which changes, undone, restore the broken cases."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import cycle, islice

from scipy.special import bdtr

Undone = frozenset[int]
Ask = Callable[[Undone, Sequence[int]], Sequence[bool]]
"""Asks the candidate anew, with these changes undone. Whether each of the cases is right."""

MOST_CASES = 20
_MOST_ASKED_AGAIN = 60
_LEAD, _MOST_VOTES = 3, 15
_MOST_TRIED_ALONE = 6
_PAIRS_IN_A_TEST, _TESTS, _LEVEL = 12, 2, 0.01


@dataclass(frozen=True)
class Culprit:
    changes: Undone
    """All must be undone."""
    restored: int
    partners: dict[int, int]
    """Changes without which these do no harm, each with the cases that undoing it restores."""


class Search:
    """What it has found stays readable if `ask` raises."""

    def __init__(self, changes: int, ask: Ask, families: Sequence[Undone] = ()) -> None:
        """The changes of a family, such as one label's examples, may each do a little harm."""
        self._all, self._ask, self._families = frozenset(range(changes)), ask, families
        self.asked_again = 0
        self.steady: list[int] = []
        """The cases that broke again."""
        self.culprits: list[Culprit] = []

    @property
    def undone(self) -> Undone:
        return frozenset().union(*(culprit.changes for culprit in self.culprits))

    def run(self, broken: Sequence[int]) -> None:
        waiting = iter(broken[:_MOST_ASKED_AGAIN])
        while batch := list(islice(waiting, MOST_CASES - len(self.steady))):
            self.steady += self._right(self._all, self._wrong(frozenset(), batch))
            self.asked_again += len(batch)
        left = self.steady
        while left and (restored := self._explain(left)):
            left = [case for case in left if case not in restored]

    def _explain(self, cases: list[int]) -> list[int]:
        """Add one culprit, and return the cases that undoing it restores."""
        held = self.undone
        suspects = self._all - held
        if not suspects or self._restores(held, cases) or not self._restores(self._all, cases):
            return []
        found = _smallest(suspects, lambda more: self._restores(held | more, cases))
        for changes, restored in self._readings(found, cases):
            if restored and self._is_confirmed(held, held | changes, restored):
                rest = [case for case in cases if case not in restored]
                mended = restored + self._right(held | changes, rest)
                self.culprits.append(Culprit(changes, len(mended), self._partners(changes, mended)))
                return mended
        return []

    def _readings(self, found: Undone, cases: list[int]) -> Iterator[tuple[Undone, list[int]]]:
        """What may be the culprit, with the cases that it restores, the likeliest first."""
        held = self.undone
        restored = self._right(held | found, cases)
        for family in (own - held for own in self._families if own & found):
            by_family = self._right(held | family, cases)
            if len(by_family) >= len(restored) + (0 if len(family & found) > 1 else _LEAD):
                yield family, by_family
        if 1 < len(found) <= _MOST_TRIED_ALONE:  # each may break cases of its own
            alone = {change: self._right(held | {change}, cases) for change in sorted(found)}
            best = max(alone, key=lambda change: len(alone[change]))
            yield frozenset([best]), self._right(held | {best}, alone[best])
        yield found, restored

    def _partners(self, found: Undone, cases: list[int]) -> dict[int, int]:
        others = self._all - self.undone - found

        def harms_with(kept: Undone) -> bool:
            return not self._restores(self._all - found - kept, cases)

        if not others or harms_with(frozenset()):
            return {}
        partners = {
            change: len(self._right(self.undone | {change}, cases))
            for change in sorted(_smallest(others, harms_with))
        }
        return {change: n for change, n in partners.items() if 2 * n > len(cases)}

    def _restores(self, undone: Undone, cases: Sequence[int]) -> bool:
        """A vote, which ends once either side leads by enough."""
        turns, lead, votes = cycle(cases), 0, 0
        while abs(lead) < _LEAD and votes < _MOST_VOTES:
            answers = self._draw(undone, turns, _LEAD - abs(lead))
            lead += sum(1 if is_right else -1 for is_right in answers)
            votes += len(answers)
        return lead > 0

    def _is_confirmed(self, before: Undone, after: Undone, cases: Sequence[int]) -> bool:
        """A sign test on new answers, since the search picked what happened to look good."""
        old, new, gained, lost = cycle(cases), cycle(cases), 0, 0
        for _ in range(_TESTS):
            was = self._draw(before, old, _PAIRS_IN_A_TEST)
            now = self._draw(after, new, _PAIRS_IN_A_TEST)
            gained += sum(b and not a for a, b in zip(was, now, strict=True))
            lost += sum(a and not b for a, b in zip(was, now, strict=True))
            if gained and bdtr(lost, gained + lost, 0.5) <= _LEVEL:
                return True
        return False

    def _draw(self, undone: Undone, turns: Iterator[int], size: int) -> list[bool]:
        """A case that comes up twice is asked twice."""
        batches: list[list[int]] = [[]]
        for case in islice(turns, size):
            if case in batches[-1]:
                batches.append([])
            batches[-1].append(case)
        return [is_right for batch in batches for is_right in self._ask(undone, batch)]

    def _right(self, undone: Undone, cases: Sequence[int]) -> list[int]:
        answers = self._ask(undone, cases) if cases else ()
        return [case for case, is_right in zip(cases, answers, strict=True) if is_right]

    def _wrong(self, undone: Undone, cases: Sequence[int]) -> list[int]:
        right = self._right(undone, cases)
        return [case for case in cases if case not in right]


def _smallest(changes: Undone, is_enough: Callable[[Undone], bool]) -> Undone:
    """A part from which nothing can go, by halving. All are enough, and none is not."""
    is_enough = cache(is_enough)

    def needed(given: Undone, among: list[int]) -> Undone:
        if given and is_enough(given):
            return frozenset()
        if len(among) == 1:
            return frozenset(among)
        first, second = among[: len(among) // 2], among[len(among) // 2 :]
        of_second = needed(given.union(first), second)
        return of_second | needed(given | of_second, first)

    return needed(frozenset(), sorted(changes))
