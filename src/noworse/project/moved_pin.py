"""Whether a change moves or removes the pin, which asks less of every later change."""

from collections.abc import Iterator

from noworse.ledger.events import Pin
from noworse.ledger.store import Ledger
from noworse.project.ledger_folder import ledger_at
from noworse.project.pins import pins_of
from noworse.records.cases import CaseSet
from noworse.records.wording import listed
from noworse.suite.suite_file import Suite


def pin_loosenings(old: Suite, new: Suite, cases: CaseSet) -> Iterator[str]:
    store, side = ledger_at(new.place.home), old.place.side
    if side is None:
        return
    earlier = Ledger(old.place.folder, side.source)
    before = pins_of(earlier, earlier.name_of(old.place.folder / new.path.name), cases)
    after = pins_of(store, store.name_of(new.place.home / new.path.name), cases)
    if before and not after:
        yield f"the pin of {before[-1].time[:10]} is gone"
    elif before and before[-1].id == after[-1].id and before[-1] != after[-1]:
        yield f"the pin of {before[-1].time[:10]} was edited"
    elif before and before[-1] != after[-1]:
        yield f"the pin moved from {_rates(before[-1])} to {_rates(after[-1])}"


def _rates(pin: Pin) -> str:
    return listed(
        f"{rate.metric} {rate.rate:.1%}{' of its range' if rate.scale else ''}"
        for rate in pin.rates
        if rate.is_overall
    )
