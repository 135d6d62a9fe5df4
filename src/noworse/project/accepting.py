"""A regression that is taken on purpose: what `decide --accept` records, and what that covers."""

from collections import Counter
from collections.abc import Sequence

from noworse.errors import InputError
from noworse.ledger.events import Acceptance, Decision, Failing, Tried
from noworse.project.run_record import RunRecord
from noworse.project.suite_ledger import SuiteLedger
from noworse.records.results import Candidate, awaits_answers, awaits_people
from noworse.records.settings import Gate
from noworse.records.wording import listed

# Fresh answers move the edge of a found group.
_MOST_NEW_IN_A_GROUP = 0.25


def acceptance(record: RunRecord, chosen: Tried) -> Acceptance:
    baseline, failing = record.arms[0], record.failing.get(chosen.name)
    if chosen.name in record.awaiting_labels:
        raise InputError(
            f"Some checks of {chosen.name} still wait for people's labels, so nobody knows what "
            "would be accepted. Use `noworse label`. After a block, which ends that page, give "
            "the other disputed cases' labels to `noworse check --labels FILE`."
        )
    if chosen.verdict == "incomplete":
        raise InputError(
            f"{chosen.name} is incomplete, so nobody knows what would be accepted. Get the missing "
            "answers first."
        )
    if chosen is baseline:
        raise InputError(
            f"{chosen.name} was the baseline of its last run, and only a candidate has a "
            "regression to accept. To take a drop that --drift found, run `noworse pin` again."
        )
    if not failing:
        raise InputError(
            f"{chosen.name} has no regression to accept in its last run. Leave out --accept."
        )
    if opaque := [name for name in (baseline.name, chosen.name) if name in record.opaque]:
        raise InputError(
            f"noworse cannot tell when {listed(opaque)} changes, so an acceptance would cover "
            "later edits too. List its files in `depends_on`, and run again."
        )
    reads = record.reads.get(chosen.name)
    return Acceptance(baseline.fingerprint, chosen.fingerprint, record.cases, failing, reads)


def last_about(fingerprint: str, decisions: Sequence[Decision]) -> Decision | None:
    """A later decision about an arm replaces an earlier one."""
    for decision in reversed(decisions):
        if any(arm.fingerprint == fingerprint for arm in decision.tried):
            return decision
    return None


def accepting(ledger: SuiteLedger, fingerprint: str) -> Decision | None:
    """The decision that accepts a regression of this arm, if one stands."""
    last = last_about(fingerprint, ledger.own(Decision))
    return last if last and last.accepted and last.accepted.candidate == fingerprint else None


def why_accepted(
    ledger: SuiteLedger, gate: Gate, record: RunRecord, candidate: Candidate
) -> str | None:
    prints = {arm.name: arm.fingerprint for arm in record.arms}
    allowed = ("thin",) if gate.allow_thin else ()
    failing = [check for check in record.failing[candidate.name] if check.status not in allowed]
    if (
        not failing
        or (candidate.missing and gate.missing != "wrong")
        or candidate.verdict == "incomplete"
        or awaits_answers(candidate.checks)
        or awaits_people(candidate.checks)
        or candidate.skipped
    ):
        return None
    decision = accepting(ledger, prints[candidate.name])
    if decision is None or (taken := decision.accepted) is None:
        return None
    if (taken.baseline, taken.cases) != (record.arms[0].fingerprint, record.cases):
        return None
    if taken.reads not in (None, record.reads.get(candidate.name)):
        return None
    then = {(check.metric, check.slice_name): check for check in taken.checks}
    is_covered = all(
        any(_covers_group(earlier, now) for earlier in taken.checks)
        if now.status == "found"
        else _covers(then.get((now.metric, now.slice_name)), now)
        for now in failing
    )
    return decision.why if is_covered else None


def _covers_group(then: Failing, now: Failing) -> bool:
    """A group is known by its cases, since its words may be another's."""
    new = Counter(now.broken) - Counter(then.broken)
    return (
        (then.status, then.metric) == (now.status, now.metric)
        and new.total() <= _MOST_NEW_IN_A_GROUP * len(now.broken or ())
        and now.change >= then.change - then.leeway
    )


def _covers(then: Failing | None, now: Failing) -> bool:
    """Accepting a thin check does not accept harm there, nor a small drop a large one,
    nor one incident another.
    """
    if then is None or (then.status == "thin" and now.status != "thin"):
        return False
    if Counter(now.broken) - Counter(then.broken):
        return False
    return now.change >= then.change - then.leeway
