"""What the ledger adds to the findings of a run."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from noworse.errors import InputError
from noworse.evaluate.confirm import Confirming
from noworse.evaluate.lineup import Lineup
from noworse.evaluate.readings import reading
from noworse.gate.layout import lay_out
from noworse.gate.scored_arms import Gated
from noworse.ledger.events import Decision, Outcome, Prediction
from noworse.ledger.store import UnwritableError
from noworse.ledger.versions import corrections
from noworse.project.accepting import last_about, why_accepted
from noworse.project.looks import Looked, LookGuard
from noworse.project.pins import standing_pin
from noworse.project.run_record import RunRecord, run_record, shown_cases
from noworse.project.suite_ledger import SuiteLedger, undone
from noworse.project.workspace import Workspace
from noworse.records.notices import Notice, warning
from noworse.records.results import Predicted, Reading, SetRecord
from noworse.records.wording import quoted


@dataclass(frozen=True, kw_only=True)
class LedgerFindings:
    record: RunRecord
    accepted: Mapping[str, str | None]
    set: SetRecord | None
    predictions: Sequence[Predicted]
    notices: Sequence[Notice]


def ledger_findings(
    gated: Gated,
    workspace: Workspace,
    lineup: Lineup,
    guard: LookGuard,
    earlier: Mapping[str | None, Workspace],
    confirming: Confirming,
) -> LedgerFindings:
    """It also records the look."""
    ledger, gate = guard.ledger, gated.layout.gate
    record = run_record(gated, lineup, ledger, workspace.judge_print)
    is_complete = not any(arm.missing for arm in gated.figures)
    looked = guard.record("check", record.arms, shown_cases(gated), is_complete=is_complete)
    # The set's record says whether the look was fresh.
    notices = [*(n for n in looked.notices if n.level == "warning"), *_lost_before(ledger, record)]
    versions = _versions(gated, workspace, lineup, ledger, earlier, confirming)
    return LedgerFindings(
        record=record,
        predictions=list(predictions_of(ledger, gated, record, notices)),
        accepted={c.name: why_accepted(ledger, gate, record, c) for c in gated.candidates},
        set=_set_record(gated, workspace, guard, looked, versions),
        notices=notices,
    )


def _set_record(
    gated: Gated,
    workspace: Workspace,
    guard: LookGuard,
    looked: Looked,
    versions: Iterable[Reading],
) -> SetRecord | None:
    ledger, before = guard.ledger, looked.before
    if not ledger.frozen and not guard.is_blind:
        return None
    fresh = ~np.array(before.is_seen) if before else np.zeros(len(workspace.cases), dtype=np.bool_)
    # A reading counts right answers, which skipped and unlabelled cases do not have.
    has_part = (fresh & shown_cases(gated)).any() and not (
        fresh.all() or workspace.cases.unlabelled
    )
    return SetRecord(
        version=ledger.version,
        blind=guard.is_blind,
        fresh=bool(fresh.all()),
        repeat=looked.is_repeat,
        looks_before=len(before.looks) if before else 0,
        decisions_before=len(before.decisions) if before else 0,
        fresh_cases=int(fresh.sum()),
        fresh_part=reading(workspace.layout, gated.arms, ledger.version, fresh)
        if has_part
        else None,
        versions=tuple(reversed(list(versions))),
        changed_since_freeze=tuple(dict.fromkeys(guard.changes)),
    )


def earlier_versions(
    workspace: Workspace, ledger: SuiteLedger
) -> Iterator[tuple[str | None, Workspace]]:
    cases = workspace.cases
    for step, earlier in corrections(ledger.versions, ledger.frozen) if ledger.frozen else ():
        cases = undone(cases, step.changes)
        yield earlier.version, workspace.with_layout(lay_out(cases, workspace.layout.gate))


def _versions(
    gated: Gated,
    workspace: Workspace,
    lineup: Lineup,
    ledger: SuiteLedger,
    earlier: Mapping[str | None, Workspace],
    confirming: Confirming,
) -> Iterator[Reading]:
    # A reading counts right answers, which unlabelled cases do not have.
    if not earlier or workspace.cases.unlabelled or not shown_cases(gated).any():
        return
    yield reading(workspace.layout, gated.arms, ledger.version)
    for version, then in earlier.items():
        arms = [then.scorers.scored(lineup, arm.name, arm.sample) for arm in gated.arms]
        arms = [confirming.with_further(arm, then.scorers) for arm in arms]
        pin = None
        with suppress(InputError):  # too few of its cases may have had these labels
            pin = standing_pin(then, ledger) if workspace.layout.pin else None
        yield reading(replace(then.layout, pin=pin.pinned if pin else None), arms, version)


def _lost_before(ledger: SuiteLedger, record: RunRecord) -> Iterator[Notice]:
    for arm in record.arms[1:]:
        last = last_about(arm.fingerprint, ledger.store.of(Decision))
        if last and last.fingerprint != arm.fingerprint and arm.verdict != "unchanged":
            was = next(tried for tried in last.tried if tried.fingerprint == arm.fingerprint)
            alias = f" as {was.name}" if was.name != arm.name else ""
            yield warning(
                "lost_before",
                f"{arm.name} was tried before{alias}, and lost to {last.chosen} on "
                f"{last.time[:10]}: {quoted(last.why, 200)}",
            )


def predictions_of(
    ledger: SuiteLedger, gated: Gated, record: RunRecord, notices: list[Notice]
) -> Iterator[Predicted]:
    """Those that are still open, and those that an earlier run of these arms answered."""
    verdicts = {candidate.name: candidate.verdict for candidate in gated.candidates}
    prints = {arm.fingerprint for arm in record.arms}
    answered = {
        one: {arm.fingerprint for arm in o.arms}
        for o in ledger.own(Outcome)
        for one in o.predictions
    }
    due = [
        p
        for p in ledger.own(Prediction)
        if answered.get(p.id, prints) == prints and p.arm in (None, *verdicts)
    ]
    if gated.candidates and all(candidate.unchanged for candidate in gated.candidates):
        return
    for prediction in due:
        outcome = verdicts[prediction.arm] if prediction.arm else gated.verdict
        is_decided = prediction.verdict is not None and outcome != "incomplete"
        yield Predicted(
            text=prediction.text,
            arm=prediction.arm,
            verdict=prediction.verdict,
            outcome=outcome,
            held=prediction.verdict == outcome if is_decided else None,
        )
    if (new := [p.id for p in due if p.id not in answered]) and gated.verdict != "incomplete":
        if all(arm.usage.cached == arm.usage.answers > 0 for arm in gated.figures):
            words = (
                "These answers were all in the cache, so the prediction may have come after them."
            )
            notices.append(warning("late_prediction", words))
        try:
            ledger.add(Outcome(predictions=new, arms=record.arms))
        except UnwritableError as error:
            words = f"The prediction's outcome was not recorded: {error}."
            notices.append(warning("not_recorded", words))
