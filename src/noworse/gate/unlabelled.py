"""What cannot be known of unlabelled cases, and so is refused before any call."""

from typing import NoReturn

from noworse.errors import InputError
from noworse.records.cases import CaseSet
from noworse.records.settings import EVERY_METRIC, Gate
from noworse.records.tables import column_key
from noworse.records.wording import quoted

NEEDS_A_RATE = "needs each arm's own rate, and labels on the disputed cases give only the change"


def refuse_what_needs_labels(cases: CaseSet, gate: Gate) -> None:
    for metric in cases.metrics:
        if metric.name in cases.unlabelled and not metric.traits.can_wait_for_labels:
            row = int(cases.unlabelled[metric.name].argmax())
            raise InputError(
                f"{cases.table.at(row)} has no {quoted(metric.name)}, and the scorer "
                f"`{metric.scorer}` cannot tell without one whether two answers agree. Fill it "
                "in, or use a scorer that can, such as `label` or `tool`."
            )
    without_rate = set(map(column_key, [EVERY_METRIC, *cases.unlabelled]))
    if any(cases.may_lack_labels or column_key(name) in without_rate for name in gate.minimums):
        refuse("A minimum", NEEDS_A_RATE)
    if gate.needs_confidence:
        refuse("A threshold for confidence", NEEDS_A_RATE)
    if gate.missing == "wrong":
        refuse("`missing: wrong`", "needs to know whether the other arm was right")
    if gate.repeats > 1:
        refuse("`repeats`", "gives an arm several answers to a case, and a dispute takes one")


def refuse(what: str, why: str) -> NoReturn:
    raise InputError(
        f"{what} cannot be used with unlabelled cases or `prefer`: it {why}. Leave it out, or "
        "score every case against a gold."
    )
