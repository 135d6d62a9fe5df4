"""Which frozen version a set of cases is, or how it differs from the last."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from noworse.ledger.events import CaseList, Freeze, Relabel
from noworse.ledger.store import Ledger
from noworse.records.wording import counted, listed


@dataclass(frozen=True, kw_only=True)
class Edits:
    """The ids of the cases."""

    relabelled: Sequence[str]
    edited: Sequence[str]
    removed: Sequence[str]
    added: Sequence[str]

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def words(self) -> str:
        return "; ".join(
            f"{counted(len(ids), 'case')} {what} ({listed(ids, 4)})"
            for what, ids in vars(self).items()
            if ids
        )


def edits_since(frozen: CaseList, now: CaseList) -> Edits:
    """Labels count only if both lists have them."""
    with_labels = bool(frozen.golds and now.golds)

    def unmatched(ours: CaseList, theirs: CaseList) -> Iterator[tuple[str, str]]:
        def keys(cases: CaseList) -> list[tuple[str, str]]:
            return list(
                zip(cases.inputs, cases.golds if with_labels else cases.inputs, strict=True)
            )

        left = Counter(keys(theirs))
        for key, name in zip(keys(ours), ours.ids, strict=True):
            left[key] -= 1
            if left[key] < 0:
                yield key[0], name

    gone, new = list(unmatched(frozen, now)), list(unmatched(now, frozen))
    kept_inputs = {inputs for inputs, _ in gone} & {inputs for inputs, _ in new}
    gone_ids, new_ids = (
        {name for inputs, name in side if inputs not in kept_inputs} for side in (gone, new)
    )
    return Edits(
        relabelled=sorted(name for inputs, name in new if inputs in kept_inputs),
        edited=sorted(gone_ids & new_ids),
        removed=sorted(gone_ids - new_ids),
        added=sorted(new_ids - gone_ids),
    )


def relabelled(frozen: CaseList, now: CaseList) -> list[str]:
    """The cases whose question had only other labels, whatever else about them has changed."""
    had: dict[str, set[str]] = {}
    for seen, gold in zip(frozen.seen, frozen.golds, strict=False):
        had.setdefault(seen, set()).add(gold)
    kept = set(zip(now.seen, now.golds, strict=False))
    lost = {seen for seen, golds in had.items() if any((seen, gold) not in kept for gold in golds)}
    cases = zip(now.ids, now.seen, now.golds, strict=False)
    return sorted(name for name, seen, gold in cases if seen in lost and gold not in had[seen])


def moved_ids(frozen: CaseList, now: CaseList) -> list[str]:
    """Those that now name another case."""
    was = dict(zip(frozen.ids, frozen.inputs, strict=True))
    return sorted(
        name
        for name, inputs in zip(now.ids, now.inputs, strict=True)
        if was.get(name, inputs) != inputs
    )


def versions_of(ledger: Ledger, suite: str, file: str) -> list[Freeze]:
    """Oldest first. A set is known by its suite or by its file, so either can be renamed."""
    suites = {suite, *(freeze.suite for freeze in ledger.of(Freeze) if freeze.file == file)}
    return [freeze for freeze in ledger.of(Freeze) if freeze.suite in suites]


def matching(ledger: Ledger, versions: Sequence[Freeze], now: CaseList) -> Freeze | None:
    labelled = {freeze.version for freeze in versions if freeze.has_labels}
    usable = (f for f in reversed(versions) if f.has_labels or f.version not in labelled)
    return next(
        (freeze for freeze in usable if not edits_since(ledger.cases(freeze.cases), now)), None
    )


def corrections(versions: Sequence[Freeze], version: Freeze) -> Iterator[tuple[Relabel, Freeze]]:
    """The relabellings that led to this version, newest first, each with the version before it."""
    by_id = {freeze.id: freeze for freeze in versions}
    made_by = {freeze.version: freeze for freeze in versions if isinstance(freeze, Relabel)}
    while (step := made_by.pop(version.version, None)) and step.parent in by_id:
        version = by_id[step.parent]
        yield step, version


def next_version(versions: Sequence[Freeze], corrected: Freeze | None = None) -> str:
    """2 becomes 2.1 by a correction, and 3 otherwise."""
    numbers = [[int(part) for part in f"{freeze.version}.0".split(".")[:2]] for freeze in versions]
    if corrected is None:
        return str(max((major for major, _ in numbers), default=0) + 1)
    own = int(str(corrected.version).partition(".")[0])
    return f"{own}.{max(minor for major, minor in numbers if major == own) + 1}"
