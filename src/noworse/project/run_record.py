"""What a run leaves for `decide` and the ledger to read."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

import msgspec
import numpy as np

from noworse.evaluate.lineup import Lineup
from noworse.files.stored import DAMAGE
from noworse.ledger.events import Failing, Tried
from noworse.ledger.hashes import input_keys
from noworse.project.stored_runs import read_described
from noworse.project.suite_ledger import SuiteLedger
from noworse.records.cases import Mask, content_hash
from noworse.records.results import Candidate, Check, Findings, Shortfall
from noworse.records.runs import Run

# Cost and latency move from run to run, by a share of their size.
_BUDGET_LEEWAY = 0.1


class RunRecord(msgspec.Struct, frozen=True, kw_only=True):
    """Kept in the run folder, under `record`."""

    suite: str
    time: str
    arms: list[Tried]
    """The baseline first."""
    failing: dict[str, list[Failing]]
    opaque: list[str]
    cases: str
    """A hash of them and of the judge, if a candidate fails."""
    reads: dict[str, str] = {}
    """By candidate: a hash of the files that its programs and the baseline's read."""


class _Stored(msgspec.Struct):
    record: RunRecord | None = None


def read_record(folder: Path) -> RunRecord | None:
    """None for a folder that no `check` or `shrink` finished."""
    with suppress(OSError, *DAMAGE):
        return read_described(folder, _Stored).record
    return None


def records_of(suite: str, folders: Iterable[Path]) -> list[RunRecord]:
    return [record for record in map(read_record, folders) if record and record.suite == suite]


def tried_in(findings: Findings, prints: Mapping[str, str], version: str | None) -> list[Tried]:
    candidates = {candidate.name: candidate for candidate in findings.candidates}
    arms = []
    for arm in findings.arms:
        own = candidates.get(arm.name)
        worst = (
            min((c for c in own.checks if c.n), key=lambda c: c.severity, default=None)
            if own
            else None
        )
        arms.append(
            Tried(
                name=arm.name,
                fingerprint=prints[arm.name],
                verdict=None if own is None else "unchanged" if own.unchanged else own.verdict,
                scored=max(figures.scored for figures in arm.metrics),
                rates={figures.metric: figures.rate for figures in arm.metrics},
                worst=f"{worst.slice_name} {(worst.change or 0) * 100:+.1f} ({worst.status})"
                if worst
                else None,
                cost_per_1k=arm.usage.cost_per_1k,
                version=version,
                judge=findings.judge.fingerprint if findings.judge else None,
            )
        )
    return arms


def shown_cases(run: Run) -> Mask:
    scored = [
        own.frame.drop_nulls("value")["case"].to_numpy()
        for arm in run.arms
        for own in arm.scores.values()
    ]
    return np.isin(np.arange(len(run.cases)), np.concatenate(scored))


def failing_in(run: Run, candidate: Candidate) -> list[Failing]:
    findings = run.findings
    checks = (check for check in candidate.checks if check.status == "worse" or check.is_open)
    limits = findings.arm(candidate.name).shortfalls
    return [
        *(
            Failing(
                check.metric,
                check.slice_name,
                check.status,
                check.change or 0,
                0 if check.must_pass else check.margin,
                _broken(run, candidate, check) if check.must_pass else None,
            )
            for check in checks
        ),
        *(_missed(limit, findings) for limit in limits if not candidate.unchanged),
    ]


def _broken(run: Run, candidate: Candidate, check: Check) -> list[str]:
    broke = run.pairs[candidate.name][check.metric].broke_mostly
    pieces = (piece for piece in run.slices if piece.must_pass and piece.name == check.slice_name)
    rows = np.concatenate([piece.rows[broke[piece.rows]] for piece in pieces])
    return sorted(input_keys(run.cases.take(rows)))


def _missed(limit: Shortfall, findings: Findings) -> Failing:
    leeway = findings.gate["margin"] if limit.kind == "minimum" else limit.limit * _BUDGET_LEEWAY
    miss = abs(limit.observed - limit.limit)
    return Failing(limit.name, f"the {limit.kind}", "missed", -miss, leeway)


def _files_read(lineup: Lineup, candidate: str) -> str:
    names = [lineup.baseline.name, *lineup.sources(candidate)]
    return content_hash([sorted(lineup.files_read.get(n, {}).items()) for n in names])[:20]


def _cases_print(lineup: Lineup, ledger: SuiteLedger) -> str:
    if ledger.suite.place.functions:
        # A function passed from Python may score otherwise each time, so no acceptance may fit.
        return uuid4().hex[:20]
    hashes = ledger.hashes
    return content_hash([hashes.inputs, hashes.golds, lineup.marking.judge_print])[:20]


def with_record(run: Run, lineup: Lineup, ledger: SuiteLedger) -> Run:
    findings = run.findings
    prints = {arm.name: lineup.fingerprint(arm.name) for arm in findings.arms}
    opaque = {name for name, target in lineup.targets.items() if target.opaque}
    failing = {candidate.name: failing_in(run, candidate) for candidate in findings.candidates}
    record = RunRecord(
        suite=ledger.name,
        time=datetime.now(UTC).isoformat(timespec="microseconds"),
        arms=tried_in(findings, prints, ledger.version),
        failing=failing,
        cases=_cases_print(lineup, ledger) if any(failing.values()) else "",
        reads={name: _files_read(lineup, name) for name in failing if lineup.files_read},
        opaque=[name for name in prints if opaque.intersection(lineup.sources(name))],
    )
    return replace(run, configuration={**run.configuration, "record": record})
