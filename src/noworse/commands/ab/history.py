"""The live tests in a ledger: the result that stands for each, and those that can be pooled."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

import msgspec

from noworse.errors import InputError
from noworse.files.text import display
from noworse.ledger.events import Event, LivePlan, LiveResult
from noworse.ledger.store import Ledger
from noworse.project.git import head_commit
from noworse.records.labels import fold
from noworse.records.live import Conclusion, Design, Estimate
from noworse.records.tables import column_key
from noworse.records.wording import listed, quoted, suggestion

_Event = TypeVar("_Event", bound=Event)
# The usual level for Cochran's Q, which has little power on a few tests.
_DISAGREEMENT_P = 0.1


@dataclass(frozen=True)
class LiveTest:
    name: str
    state: Conclusion | Literal["open"]
    design: Design
    estimate: Estimate | None


@dataclass(frozen=True, kw_only=True)
class Pool:
    question: str
    tests: list[str]
    design: Design
    """Of the first test, whose order of arms gives the change its sign."""
    n: int
    change: float
    low: float
    high: float
    heterogeneity_p: float
    i_squared: float
    disagree: bool


def record(ledger: Ledger, event: _Event) -> _Event:
    return ledger.add(msgspec.structs.replace(event, commit=head_commit(Path.cwd())))


def plan_named(ledger: Ledger, name: str) -> LivePlan | None:
    plans = [plan for plan in ledger.of(LivePlan) if fold(plan.name) == fold(name)]
    if len(plans) > 1:
        raise InputError(
            f"{quoted(name)} was planned more than once, each time with its own salt. In "
            f"{display(ledger.folder)}, keep the one that was used: "
            f"{listed((f'{plan.id}.json' for plan in plans), last='or')}."
        )
    return plans[0] if plans else None


def require_plan(ledger: Ledger, name: str) -> LivePlan:
    if plan := plan_named(ledger, name):
        return plan
    names = [plan.name for plan in ledger.of(LivePlan)]
    known = f"{suggestion(name, names)} It has {listed(names, 10)}." if names else ""
    raise InputError(
        f"{display(ledger.folder)} has no live test {quoted(name)}.{known} Run this in the folder "
        "where it was planned, or start one with `noworse ab plan`."
    )


def standing_result(events: Sequence[Event], plan: LivePlan) -> LiveResult | None:
    """The first, even if a merged branch brings another, unless it was redone with a reason."""
    results = [e for e in events if isinstance(e, LiveResult) and e.plan == plan.id]
    redone = [result for result in results if result.redo_reason]
    return redone[-1] if redone else next(iter(results), None)


def live_tests(events: Sequence[Event]) -> list[LiveTest]:
    tests = []
    for plan in (event for event in events if isinstance(event, LivePlan)):
        result = standing_result(events, plan)
        found = result.estimate if result else None
        tests.append(LiveTest(plan.name, found.verdict if found else "open", plan.design, found))
    return tests


def question_key(design: Design) -> Hashable:
    """Without a stated question, it takes the same variable and the same arms to repeat one."""
    asked = design.question or " ".join([design.variable, *sorted(map(fold, design.arms))])
    return " ".join(fold(asked).split()), column_key(design.metric), design.measure


def pools_of(tests: Sequence[LiveTest]) -> list[Pool]:
    groups: dict[Hashable, list[tuple[LiveTest, Estimate]]] = {}
    for test in tests:
        if test.estimate:
            groups.setdefault(question_key(test.design), []).append((test, test.estimate))
    return [_pool(group) for group in groups.values() if len(group) > 1]


def _pool(group: Sequence[tuple[LiveTest, Estimate]]) -> Pool:
    from noworse.stats.pooling import inverse_variance

    first = group[0][0].design
    baseline, candidate = map(fold, first.arms)

    def is_reversed(design: Design) -> bool:
        return fold(design.arms[0]) == candidate and fold(design.arms[1]) == baseline

    pooled = inverse_variance(
        [-found.change if is_reversed(test.design) else found.change for test, found in group],
        [found.standard_error for _, found in group],
    )
    return Pool(
        question=first.question or first.variable,
        tests=[test.name for test, _ in group],
        design=first,
        n=sum(found.n for _, found in group),
        disagree=pooled.heterogeneity_p < _DISAGREEMENT_P,
        **pooled._asdict(),
    )
