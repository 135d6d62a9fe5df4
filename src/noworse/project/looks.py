"""Looking at a set's results: what must hold before any call, and what is recorded after."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import msgspec
import numpy as np

from noworse.errors import InputError
from noworse.ledger.events import Freeze, Look, Tried
from noworse.ledger.exposure import Exposure
from noworse.ledger.hashes import seen_keys
from noworse.ledger.store import UnwritableError
from noworse.ledger.versions import moved_ids
from noworse.project.loosening import ANOTHER_JUDGE, changes_since
from noworse.project.run_record import read_record
from noworse.project.stored_runs import read_run
from noworse.project.suite_ledger import SuiteLedger
from noworse.project.workspace import Workspace
from noworse.records.cases import Mask
from noworse.records.notices import Notice, note, warning
from noworse.records.settings import Gate
from noworse.records.wording import counted, listed

_RUNS_TO_LOOK_BACK = 50


@dataclass(frozen=True, kw_only=True)
class Looked:
    before: Exposure | None
    """What had been seen before this look, or the one that it repeats. None if nobody counts."""
    is_repeat: bool = False
    notices: Sequence[Notice] = ()


class LookGuard:
    def __init__(self, workspace: Workspace, arms: Mapping[str, str], *, spend: bool) -> None:
        """`arms` are fingerprints by name. Raises if this run may not go ahead."""
        self.ledger = ledger = SuiteLedger(workspace.suite, workspace.cases)
        self.is_blind = workspace.suite.config.blind
        ledger.refuse_edited()
        if self.is_blind and not ledger.exposure.events:
            self._count_earlier_runs(workspace)
        self.changes = list(self._changes(workspace, arms))
        self._judge = workspace.judge_print
        self._arms, self._spend = arms, spend
        self.admit()

    def admit(self) -> None:
        """Again after a wait, in which another run may have looked."""
        if not self.is_blind:
            return
        self.ledger.catch_up()
        if not self._spend and (new := self._not_yet_seen(self._arms)):
            raise InputError(
                f"This set is blind, and {_seen_words(self.ledger.exposure)}. Running "
                f"{listed(new, 3)} on them is another look, which uses the set up further. Pass "
                "--spend to go ahead, or try changes on a set that is not blind."
            )

    def record(
        self, command: str, arms: Sequence[Tried], shown: Mask, *, is_complete: bool
    ) -> Looked:
        """`shown` are the cases whose results are about to be shown."""
        if self.is_blind:
            self.ledger.catch_up()
        ledger, notices = self.ledger, list(self._change_warnings())
        if not self.is_blind and not ledger.store.events:
            return Looked(before=None)
        exposure = ledger.exposure
        arms = [msgspec.structs.replace(arm, judge=self._judge) for arm in arms]
        if not self.is_blind:
            # Looking at a copy of blind cases uses them up all the same.
            if (shared := shown & self._held_out()).any():
                shown, some = shared, counted(int(shared.sum()), "case")
                words = f"{some} here also belong to a blind set, so this is a look at it."
                notices.append(warning("blind_cases_shared", words))
            elif not ledger.frozen or exposure.events:
                return Looked(before=None, notices=notices)

        keys = {key for key, is_shown in zip(exposure.keys, shown, strict=True) if is_shown}
        same_arms = [look for look in exposure.looks if _prints(look.arms) == _prints(arms)]
        unfinished = [look for look in same_arms if not look.is_complete]
        same_cases = (one for one in same_arms if keys == set(ledger.store.cases(one.cases).seen))
        repeated = next((one for one in same_cases if _figures(one.arms) == _figures(arms)), None)
        before = (exposure.before(repeated) if repeated else exposure).without(unfinished)
        if keys and not repeated:
            try:
                self._add(command, arms, keys, is_complete=is_complete, is_blind=self.is_blind)
            except UnwritableError as error:
                words = f"This look was not recorded, so later reports will not count it: {error}."
                notices.append(warning("not_recorded", words))
        if not self.is_blind or not keys:
            return Looked(before=None, notices=notices)
        notices.append(_freshness(before, is_repeat=bool(repeated)))
        return Looked(before=before, is_repeat=bool(repeated), notices=notices)

    def _add(
        self, command: str, arms: list[Tried], keys: set[str], *, is_complete: bool, is_blind: bool
    ) -> None:
        look = Look(
            command=command,
            cases=self.ledger.seen_list(keys),
            size=len(keys),
            arms=arms,
            is_complete=is_complete,
            blind=is_blind,
        )
        self.ledger.add(look)

    def _not_yet_seen(self, arms: Mapping[str, str]) -> list[str]:
        """What this run would show for the first time, on cases that were seen before."""
        exposure = self.ledger.exposure
        new = [name for name, fingerprint in arms.items() if exposure.is_new_to(fingerprint)]
        judges = {arm.judge for look in exposure.looks for arm in look.arms}
        if judges and self._judge not in judges:
            new.append("another judge")
        return new

    def _count_earlier_runs(self, workspace: Workspace) -> None:
        """A set that is marked blind only now may have been looked at before."""
        ledger, own = self.ledger, set(self.ledger.exposure.keys)
        looks = {}
        for folder in workspace.state.runs()[-_RUNS_TO_LOOK_BACK:]:
            if (record := read_record(folder)) and any(arm.scored for arm in record.arms):
                with suppress(InputError):  # a folder that is no longer whole
                    if keys := own.intersection(seen_keys(read_run(folder).cases)):
                        looks[frozenset(_prints(record.arms))] = record.arms, keys
        with suppress(UnwritableError):
            for arms, keys in looks.values():
                self._add("check", arms, keys, is_complete=True, is_blind=False)
        del ledger.exposure

    def _held_out(self) -> Mask:
        store, own = self.ledger.store, set(self.ledger.exposure.keys)
        blind = (e for e in store.events if isinstance(e, Freeze | Look) and e.blind)
        held = {key for event in blind for key in own.intersection(store.cases(event.cases).seen)}
        return np.isin(self.ledger.exposure.keys, list(held))

    def _changes(self, workspace: Workspace, arms: Mapping[str, str]) -> Iterator[str]:
        if (frozen := self.ledger.frozen) is None:
            return
        yield from frozen.marks
        if moved := moved_ids(self.ledger.store.cases(frozen.cases), self.ledger.hashes):
            yield (
                "ids that now name other cases, which a file of answers would follow: "
                f"{listed(moved, 3)}"
            )
        if frozen.suite == self.ledger.name:
            gate = Gate.model_validate(frozen.gate)
            yield from changes_since(gate, workspace.layout, frozen.margins)
            if frozen.judge and frozen.judge != workspace.judge_print:
                yield ANOTHER_JUDGE
            others = [name for name, own in arms.items() if own not in frozen.arms.values()]
            if frozen.arms and others:
                yield f"arms that were not frozen as they are now: {listed(others, 3)}"

    def _change_warnings(self) -> Iterator[Notice]:
        if self.changes:
            when = "after results were seen" if self.ledger.exposure.events else "since the freeze"
            yield warning(
                "changed_since_freeze", f"Changed {when}: {'; '.join(dict.fromkeys(self.changes))}."
            )


def _freshness(before: Exposure, *, is_repeat: bool) -> Notice:
    if before.events:
        return warning("not_fresh", f"Not a fresh look: {_seen_words(before)}.")
    if is_repeat:
        return note("fresh", "This repeats the first look at this blind set, which was fresh.")
    return note("fresh", "Fresh: this is the first look at this blind set.")


def _seen_words(exposure: Exposure) -> str:
    seen, looks, decisions = sum(exposure.is_seen), len(exposure.looks), len(exposure.decisions)
    share = (
        "its cases were"
        if seen == len(exposure.keys)
        else f"{seen:,} of its {len(exposure.keys):,} cases were"
    )
    return f"{share} seen before, in {counted(looks, 'look')} and {counted(decisions, 'decision')}"


def _prints(arms: Sequence[Tried]) -> set[tuple[str, str | None]]:
    return {(arm.fingerprint, arm.judge) for arm in arms}


def _figures(arms: Sequence[Tried]) -> list[object]:
    return [(arm.scored, arm.rates) for arm in sorted(arms, key=lambda arm: arm.fingerprint)]
