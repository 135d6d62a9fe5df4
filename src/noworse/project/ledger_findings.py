"""What the ledger adds to the findings of a run."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from noworse.evaluate.lineup import Lineup
from noworse.evaluate.readings import reading
from noworse.gate.layout import lay_out
from noworse.gate.verdict import exit_code_without_accepted
from noworse.ledger.events import Decision, Outcome, Prediction
from noworse.ledger.store import UnwritableError
from noworse.ledger.versions import corrections
from noworse.project.accepting import why_accepted
from noworse.project.looks import Looked, LookGuard
from noworse.project.run_record import RunRecord, shown_cases, with_record
from noworse.project.suite_ledger import SuiteLedger, undone
from noworse.project.workspace import Workspace
from noworse.records.results import Findings, Predicted, Reading, SetRecord
from noworse.records.runs import Run
from noworse.records.wording import quoted


def with_ledger(
    run: Run,
    workspace: Workspace,
    lineup: Lineup,
    guard: LookGuard,
    earlier: Mapping[str | None, Workspace],
) -> Run:
    """Records the look, and adds to the findings all that the ledger says of it."""
    ledger = guard.ledger
    run = with_record(run, lineup, ledger)
    record: RunRecord = run.configuration["record"]
    findings = run.findings
    looked = guard.record(
        "check",
        record.arms,
        shown_cases(run),
        is_complete=not any(arm.missing for arm in findings.arms),
    )
    warnings = [*looked.warnings, *_lost_before(ledger, record)]
    predictions = tuple(_predictions(ledger, findings, record, warnings))
    candidates = tuple(
        replace(c, accepted=why_accepted(ledger, findings, record, c)) for c in findings.candidates
    )
    if any(candidate.accepted for candidate in candidates):
        findings = replace(
            findings,
            exit_code=exit_code_without_accepted(
                candidates, allow_thin=findings.gate["allow_thin"]
            ),
        )
    findings = replace(
        findings,
        candidates=candidates,
        set=_set_record(
            run, workspace, guard, looked, _versions(run, workspace, lineup, ledger, earlier)
        ),
        predictions=predictions,
        warnings=(*findings.warnings, *warnings),
    )
    return replace(run, findings=findings)


def _set_record(
    run: Run, workspace: Workspace, guard: LookGuard, looked: Looked, versions: Iterable[Reading]
) -> SetRecord | None:
    ledger, before = guard.ledger, looked.before
    if not ledger.frozen and not guard.is_blind:
        return None
    fresh = ~np.array(before.is_seen) if before else np.zeros(len(run.cases), dtype=np.bool_)
    is_mixed = fresh.any() and not fresh.all()
    return SetRecord(
        version=ledger.version,
        blind=guard.is_blind,
        fresh=bool(fresh.all()),
        repeat=looked.is_repeat,
        looks_before=len(before.looks) if before else 0,
        decisions_before=len(before.decisions) if before else 0,
        fresh_cases=int(fresh.sum()),
        fresh_part=reading(workspace.layout, run.arms, ledger.version, fresh) if is_mixed else None,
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
    run: Run,
    workspace: Workspace,
    lineup: Lineup,
    ledger: SuiteLedger,
    earlier: Mapping[str | None, Workspace],
) -> Iterator[Reading]:
    if not earlier or not shown_cases(run).any():
        return
    yield reading(workspace.layout, run.arms, ledger.version)
    for version, then in earlier.items():
        rescored = lineup.relabelled(then.marking)
        yield reading(
            then.layout, [rescored.scored(arm.name, arm.sample) for arm in run.arms], version
        )


def _lost_before(ledger: SuiteLedger, record: RunRecord) -> Iterator[str]:
    for arm in record.arms[1:]:
        judged = (
            d
            for d in reversed(ledger.store.of(Decision))
            if any(t.fingerprint == arm.fingerprint for t in d.tried)
        )
        last = next(judged, None)
        if last and last.fingerprint != arm.fingerprint and arm.verdict != "unchanged":
            was = next(tried for tried in last.tried if tried.fingerprint == arm.fingerprint)
            alias = f" as {was.name}" if was.name != arm.name else ""
            yield (
                f"{arm.name} was tried before{alias}, and lost to {last.chosen} on "
                f"{last.time[:10]}: {quoted(last.why, 200)}"
            )


def _predictions(
    ledger: SuiteLedger, findings: Findings, record: RunRecord, warnings: list[str]
) -> Iterator[Predicted]:
    """Those that are still open, and those that an earlier run of these arms answered."""
    verdicts = {candidate.name: candidate.verdict for candidate in findings.candidates}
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
    if findings.candidates and all(candidate.unchanged for candidate in findings.candidates):
        return
    for prediction in due:
        outcome = verdicts[prediction.arm] if prediction.arm else findings.verdict
        is_decided = prediction.verdict is not None and outcome != "incomplete"
        yield Predicted(
            text=prediction.text,
            arm=prediction.arm,
            verdict=prediction.verdict,
            outcome=outcome,
            held=prediction.verdict == outcome if is_decided else None,
        )
    if (new := [p.id for p in due if p.id not in answered]) and findings.verdict != "incomplete":
        if all(arm.usage.cached == arm.usage.answers > 0 for arm in findings.arms):
            warnings.append(
                "These answers were all in the cache, so the prediction may have come after them."
            )
        try:
            ledger.add(Outcome(predictions=new, arms=record.arms))
        except UnwritableError as error:
            warnings.append(f"The prediction's outcome was not recorded: {error}.")
