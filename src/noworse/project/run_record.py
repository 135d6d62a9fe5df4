"""What a run leaves for `decide` and the ledger to read."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

import msgspec
import numpy as np
import polars as pl

from noworse.evaluate.lineup import Lineup
from noworse.files.stored import DAMAGE
from noworse.gate.scored_arms import Gated
from noworse.ledger.events import Failing, Tried
from noworse.ledger.hashes import input_keys
from noworse.project.stored_runs import read_described
from noworse.project.suite_ledger import SuiteLedger
from noworse.records.arm_figures import Shortfall
from noworse.records.cases import Mask, content_hash
from noworse.records.results import (
    Candidate,
    Check,
    Found,
    awaits_people,
    below_pin,
    holding_groups,
)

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
    awaiting_labels: list[str] = []
    """The candidates with a check that people's labels could still change."""


class _Stored(msgspec.Struct):
    record: RunRecord | None = None


def read_record(folder: Path) -> RunRecord | None:
    """None for a folder that no `check` or `shrink` finished."""
    with suppress(OSError, *DAMAGE):
        return read_described(folder, _Stored).record
    return None


def records_of(suite: str, folders: Iterable[Path]) -> list[RunRecord]:
    return [record for record in map(read_record, folders) if record and record.suite == suite]


def _tried(
    gated: Gated, prints: Mapping[str, str], version: str | None, judge: str | None
) -> list[Tried]:
    candidates = {candidate.name: candidate for candidate in gated.candidates}
    arms = []
    for arm in gated.figures:
        own = candidates.get(arm.name)
        arms.append(
            Tried(
                name=arm.name,
                fingerprint=prints[arm.name],
                verdict=None if own is None else "unchanged" if own.unchanged else own.verdict,
                scored=max(figures.scored for figures in arm.metrics),
                rates={figures.metric: figures.rate for figures in arm.metrics},
                worst=_worst(own.checks) if own else None,
                cost_per_1k=arm.usage.cost_per_1k,
                version=version,
                judge=judge,
                scales={own.metric: own.scale for own in arm.metrics if own.scale},
            )
        )
    return arms


def _worst(checks: Iterable[Check]) -> str | None:
    worst = min((check for check in checks if check.n), key=lambda c: c.severity, default=None)
    if worst is None:
        return None
    return f"{worst.slice_name} {(worst.change or 0) * 100:+.1f} ({worst.status})"


def shown_cases(gated: Gated) -> Mask:
    scored = [
        own.frame.filter(pl.col("kind") != "missing")["case"].to_numpy()
        for arm in gated.arms
        for own in arm.scores.values()
    ]
    return np.isin(np.arange(len(gated.layout.cases)), np.concatenate(scored))


def _failing(gated: Gated, candidate: Candidate) -> list[Failing]:
    checks = (check for check in candidate.checks if check.status == "worse" or check.is_open)
    limits = next(arm.shortfalls for arm in gated.figures if arm.name == candidate.name)
    return [
        *(
            Failing(
                check.metric,
                check.slice_name,
                check.status,
                check.change or 0,
                0 if check.must_pass else check.margin,
                _broken(gated, candidate, check) if check.must_pass else None,
            )
            for check in checks
        ),
        *(_below_pin(gated, candidate, check) for check in below_pin(candidate)),
        *(_found(gated, group) for group in holding_groups(candidate, gated.layout.gate.discover)),
        *(_missed(limit, gated.layout.gate.margin) for limit in limits if not candidate.unchanged),
    ]


def _awaiting_labels(gated: Gated) -> list[str]:
    return [candidate.name for candidate in gated.candidates if awaits_people(candidate.checks)]


def _broken(gated: Gated, candidate: Candidate, check: Check) -> list[str]:
    broke = gated.pairs[candidate.name][check.metric].broke_mostly
    pieces = (
        piece for piece in gated.layout.slices if piece.must_pass and piece.name == check.slice_name
    )
    rows = np.concatenate([piece.rows[broke[piece.rows]] for piece in pieces])
    return sorted(input_keys(gated.layout.cases.take(rows)))


def _below_pin(gated: Gated, candidate: Candidate, check: Check) -> Failing:
    name, change = f"{check.slice_name}, against the pin", check.change or 0
    if not check.must_pass or not candidate.pin:
        return Failing(check.metric, name, check.status, change, check.margin)
    cases = gated.layout.cases
    is_broken = cases.ids.is_in(candidate.pin.broken).to_numpy() & gated.layout.must_pass()
    broken = sorted(input_keys(cases.take(np.flatnonzero(is_broken))))
    return Failing(check.metric, name, check.status, change, 0, broken)


def _found(gated: Gated, group: Found) -> Failing:
    cases, leeway = gated.layout.cases, gated.layout.slice_margin(group.metric)
    members = input_keys(cases.take(np.flatnonzero(cases.ids.is_in(group.ids).to_numpy())))
    return Failing(group.metric, group.description, "found", group.change, leeway, sorted(members))


def _missed(limit: Shortfall, margin: float) -> Failing:
    leeway = margin if limit.kind == "minimum" else limit.limit * _BUDGET_LEEWAY
    miss = abs(limit.observed - limit.limit)
    return Failing(limit.name, f"the {limit.kind}", "missed", -miss, leeway)


def _files_read(lineup: Lineup, candidate: str) -> str:
    files = {name: lineup.reads[name].own_files(read) for name, read in lineup.was_read.items()}
    names = lineup.both_sources(candidate)
    return content_hash([sorted(files.get(name, {}).items()) for name in names])[:20]


def _cases_print(ledger: SuiteLedger, judge: str | None) -> str:
    if ledger.suite.place.functions:
        # A function passed from Python may score otherwise each time, so no acceptance may fit.
        return uuid4().hex[:20]
    hashes = ledger.hashes
    return content_hash([hashes.inputs, hashes.golds, judge])[:20]


def regated_record(record: RunRecord, gated: Gated) -> RunRecord:
    """For the same answers, with further labels."""
    prints, baseline = {arm.name: arm.fingerprint for arm in record.arms}, record.arms[0]
    return msgspec.structs.replace(
        record,
        time=datetime.now(UTC).isoformat(timespec="microseconds"),
        arms=_tried(gated, prints, baseline.version, baseline.judge),
        failing={candidate.name: _failing(gated, candidate) for candidate in gated.candidates},
        awaiting_labels=_awaiting_labels(gated),
    )


def run_record(gated: Gated, lineup: Lineup, ledger: SuiteLedger, judge: str | None) -> RunRecord:
    """`judge` is its fingerprint."""
    prints = {arm.name: lineup.fingerprint(arm.name) for arm in gated.figures}
    opaque = {name for name, target in lineup.targets.items() if target.opaque}
    failing = {candidate.name: _failing(gated, candidate) for candidate in gated.candidates}
    return RunRecord(
        suite=ledger.name,
        time=datetime.now(UTC).isoformat(timespec="microseconds"),
        arms=_tried(gated, prints, ledger.version, judge),
        failing=failing,
        awaiting_labels=_awaiting_labels(gated),
        cases=_cases_print(ledger, judge) if any(failing.values()) else "",
        reads={name: _files_read(lineup, name) for name in failing if lineup.was_read},
        opaque=[name for name in prints if opaque.intersection(lineup.sources(name))],
    )
