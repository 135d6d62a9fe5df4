"""What a run found. These records, field for field, are the JSON result."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from noworse.records.arm_figures import (
    ArmFigures,
    Miss,
    Where,
)
from noworse.records.judge_figures import JudgeRecord, LabellerRecord
from noworse.records.notices import Notice
from noworse.records.wording import counted, money

RESULT_FORMAT = 1

Status = Literal["worse", "suspect", "thin", "safe"]
Verdict = Literal["block", "incomplete", "inconclusive", "measured", "ship"]
Hold = Literal[
    "nothing_right",
    "drop_by_case",
    "baseline_missing",
    "baseline_unreadable",
    "empty_answers",
    "list_gold",
    "ungraded",
    "unlabelled",
    "skipped_labels",
    "model_labels",
    "one_answer",
    "drop_by_weight",
    "split_orders",
    "longer_wins",
]

STATUSES: tuple[Status, ...] = ("worse", "suspect", "thin", "safe")
VERDICTS: tuple[Verdict, ...] = ("block", "incomplete", "inconclusive", "measured", "ship")
EXIT_CODES: dict[Verdict, int] = {
    "block": 1,
    "incomplete": 4,
    "inconclusive": 3,
    "measured": 0,
    "ship": 0,
}


@dataclass(frozen=True, kw_only=True)
class Check:
    """One metric on one slice, for one candidate. Rates are None when `n` is 0."""

    metric: str
    slice: Where
    slice_name: str
    status: Status
    n: int
    """Cases scored in both arms; with `cluster`, their clusters."""
    cases: int
    """Cases that the set has in this slice."""
    skipped: int
    """Those of them that an early stop left out of this check."""
    broke: float
    fixed: float
    baseline: float | None
    candidate: float | None
    change: float | None
    low: float | None
    high: float | None
    margin: float
    min_cases: int
    p_adjusted: float | None
    cases_needed: int | None
    improved: bool
    watch: bool
    must_pass: bool
    held_by: Hold | None
    """What keeps a check from being safe, whatever its interval says."""
    traffic_change: float | None
    disputed: int | None = None
    """With unlabelled cases, those of this slice on which the arms differ."""
    labelled: int | None = None
    """Those of them that have a label."""

    @property
    def is_open(self) -> bool:
        """Whether this check makes its candidate inconclusive."""
        return self.status in ("suspect", "thin") and not self.watch

    @property
    def severity(self) -> tuple[int, float, str, str]:
        """Sorts the worst check first."""
        return STATUSES.index(self.status), self.change or 0.0, self.slice_name, self.metric


@dataclass(frozen=True, kw_only=True)
class PooledChange:
    """One metric over all cases."""

    metric: str
    mcnemar_p: float
    """Two-sided, and not corrected."""
    broke_as: tuple[Miss, ...]
    change_size: float = 1.0
    """How far a case typically moves when it does: 1 on pass/fail scores."""


@dataclass(frozen=True, kw_only=True)
class Parent:
    """A router held against one of the arms that it draws on. It decides nothing."""

    name: str
    verdict: Verdict
    cost_per_1k: float | None
    checks: tuple[Check, ...]


@dataclass(frozen=True, kw_only=True)
class Labelling:
    """How far the cases on which a candidate and the baseline differ have been labelled."""

    disputed: int
    labelled: int
    estimate: int
    """How many more are likely to settle it."""
    next: tuple[str, ...]
    """The first ids to label, in order."""


@dataclass(frozen=True, kw_only=True)
class Preferred:
    """How a candidate's answers fared against the baseline's, where they differ."""

    metric: str
    won: int
    lost: int
    tied: int
    judged: int
    """Cases that rest on the judge, and not on people."""
    split: int
    """Those of them on which its two orders disagree. They leave the count."""
    longer_won: int
    shorter_won: int


@dataclass(frozen=True, kw_only=True)
class Found:
    """A harmed group that no slice names. The search that picked it overstates its drop."""

    metric: str
    by: Literal["column", "text"]
    slice: Where | None
    """The slice that would name it, if one can."""
    description: str
    """Such as `24 cases with ich, nicht, bitte`."""
    n: int
    broke: float
    fixed: float
    change: float
    p: float
    """The chance of so marked a group among all that were tried, were none harmed."""
    ids: tuple[str, ...]
    """All its cases: the broken ones first, from the most typical on."""


@dataclass(frozen=True, kw_only=True)
class AgainstPin:
    """A candidate held against the pin, which takes the baseline's place in these checks."""

    id: str
    time: str
    arm: str
    checks: tuple[Check, ...]
    broken: tuple[str, ...]
    """The ids of the cases that broke since the pin, in the checks that block."""


@dataclass(frozen=True, kw_only=True)
class Confirmed:
    """The cases that were asked again, since their first scores differed."""

    answers: int
    """From each arm, for each of them."""
    cases: int
    steady: int
    """Those that broke in most of their answers, for some metric."""
    flaky: int
    """The other broken ones."""


@dataclass(frozen=True, kw_only=True)
class FurtherCost:
    """What asking some cases again would take, without the judge."""

    cases: int
    calls: int
    cost: float | None

    def words(self, *, is_judged: bool) -> str:
        price = f", about {money(self.cost)}" if self.cost else ""
        return f"{counted(self.calls, 'call')}{price}" + ", and the judge's" * is_judged


@dataclass(frozen=True, kw_only=True)
class Candidate:
    name: str
    verdict: Verdict
    unchanged: bool
    missing: int
    """Cases that lack an answer or a score, in either arm."""
    counted_wrong: int
    left_out: int
    broken_cases: int
    level: float
    """The confidence level of its intervals."""
    checks: tuple[Check, ...]
    pooled: tuple[PooledChange, ...]
    skipped: int = 0
    """Cases that it was not asked, because its checks were settled without them."""
    differs_in: tuple[str, ...] = ()
    parents: tuple[Parent, ...] = ()
    cost_ratio: float | None = None
    """What a request costs, as a multiple of the baseline's."""
    latency_ratio: float | None = None
    """The same for the median latency."""
    accepted: str | None = None
    """Why the team takes this regression on purpose. It then exits 0."""
    labelling: Labelling | None = None
    confirmed: Confirmed | None = None
    to_confirm: FurtherCost | None = None
    """What `--confirm` would take, if a check is suspect and it could help."""
    found: tuple[Found, ...] = ()
    pin: AgainstPin | None = None
    preferences: tuple[Preferred, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Against:
    """The git commit that the baseline was read from."""

    ref: str
    commit: str
    loosened: tuple[str, ...]
    """Each way in which the gate is looser than it was there."""


@dataclass(frozen=True, kw_only=True)
class ArmScore:
    arm: str
    metric: str
    right: float
    scored: int


@dataclass(frozen=True, kw_only=True)
class Reading:
    """The same answers on other labels, or on a part of the cases."""

    version: str | None
    cases: int
    verdict: Verdict
    scores: tuple[ArmScore, ...]


@dataclass(frozen=True, kw_only=True)
class Predicted:
    text: str
    arm: str | None
    verdict: str | None
    outcome: str
    held: bool | None


@dataclass(frozen=True, kw_only=True)
class SetRecord:
    """What the ledger knows of the cases."""

    version: str | None
    blind: bool
    fresh: bool
    """No case had been seen before this look, or the one that it repeats."""
    repeat: bool
    looks_before: int
    decisions_before: int
    fresh_cases: int
    fresh_part: Reading | None
    versions: tuple[Reading, ...]
    """After a relabelling: each version's result, the oldest first."""
    changed_since_freeze: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Findings:
    format: int = RESULT_FORMAT
    verdict: Verdict
    exit_code: int
    baseline: str
    cases: int
    candidates: tuple[Candidate, ...]
    arms: tuple[ArmFigures, ...]
    gate: Mapping[str, Any]
    cheapest: str | None = None
    """Among several candidates, the cheapest that ships."""
    judge: JudgeRecord | None = None
    labeller: LabellerRecord | None = None
    against: Against | None = None
    set: SetRecord | None = None
    predictions: tuple[Predicted, ...] = ()
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    notices: tuple[Notice, ...] = ()
    """The warnings and notes again, each with its code."""

    def arm(self, name: str) -> ArmFigures:
        return {arm.name: arm for arm in self.arms}[name]


def awaits_answers(checks: Iterable[Check]) -> bool:
    """Whether some are missing that `missing: wrong` cannot excuse."""
    return any(check.held_by in ("baseline_missing", "ungraded", "unlabelled") for check in checks)


def awaits_people(checks: Iterable[Check]) -> bool:
    """Whether their labels could still change one."""
    return any(check.held_by in ("unlabelled", "model_labels") for check in checks)


def holding_groups(candidate: Candidate, discover: object) -> tuple[Found, ...]:
    """The found groups that keep it from passing, by the gate's `discover`."""
    return candidate.found if discover is True else ()


def changed_candidates(findings: Findings) -> list[Candidate]:
    """Not a method, since the public `Result` would inherit it."""
    return [candidate for candidate in findings.candidates if not candidate.unchanged]


def is_below_pin(check: Check) -> bool:
    """Whether a check against the pin blocks. A smaller drop was let through on purpose."""
    reaches_margin = round(-(check.change or 0), 9) >= check.margin
    return check.status == "worse" and (check.must_pass or reaches_margin)


def below_pin(candidate: Candidate) -> list[Check]:
    """The checks against the pin that block, the worst first."""
    checks = candidate.pin.checks if candidate.pin else ()
    return sorted(filter(is_below_pin, checks), key=lambda check: check.severity)
