"""From a candidate's changes to its verdict."""

from collections.abc import Sequence, Set
from dataclasses import replace

from noworse.gate.checks import run_checks
from noworse.gate.comparison import Comparison
from noworse.gate.layout import Layout
from noworse.gate.pairing import count_in_any
from noworse.gate.pinned import against_pin, pin_p_values
from noworse.gate.status import held_back
from noworse.gate.stopping import next_cases
from noworse.records.results import (
    STATUSES,
    Candidate,
    Check,
    Hold,
    Status,
    Verdict,
    awaits_answers,
    is_below_pin,
)


def verdict_of(checks: Sequence[Check], *, blocked: bool, lacking: bool) -> Verdict:
    if blocked or any(check.status == "worse" for check in checks):
        return "block"
    if lacking:
        return "incomplete"
    return "inconclusive" if any(check.is_open for check in checks) else "ship"


def decide(layout: Layout, comparison: Comparison, level: float) -> Candidate:
    checks = _checks(layout, comparison, level) if comparison.pairs else ()
    # Only a run that was stopped from outside leaves a candidate in this state.
    unfinished = bool(next_cases(layout, comparison, level=level, batch=1).any())
    is_missed = bool(comparison.missing) and layout.gate.missing != "wrong"
    pin = against_pin(layout, comparison, level)
    misses_limit = comparison.is_over_budget or False in comparison.minimums.values()
    return Candidate(
        name=comparison.name,
        verdict=verdict_of(
            checks,
            blocked=misses_limit or any(map(is_below_pin, pin.checks if pin else ())),
            lacking=unfinished or is_missed or awaits_answers(checks),
        ),
        unchanged=not comparison.pairs,
        missing=comparison.missing,
        counted_wrong=comparison.counted_wrong,
        left_out=comparison.left_out,
        broken_cases=count_in_any(pair.broke for pair in comparison.pairs.values()),
        level=level,
        checks=checks,
        pooled=(),
        pin=pin,
        skipped=int((~comparison.sample.asked).sum()) if comparison.sample else 0,
    )


def _checks(layout: Layout, comparison: Comparison, level: float) -> tuple[Check, ...]:
    beside = pin_p_values(layout, comparison, level)
    checks = run_checks(layout, comparison.pairs, level, comparison.sample, beside)
    if comparison.by_people:
        checks = tuple(
            map(_needing_a_model, run_checks(layout, comparison.by_people, level), checks)
        )
    checks = tuple(
        _if_broken(check, comparison.broken_set_up.get(check.metric)) for check in checks
    )
    for doubt in comparison.doubts:
        reread = run_checks(layout, doubt.pairs, level, comparison.sample, beside)
        checks = tuple(
            _doubted(check, _in_doubt(then, doubt.missed_minimums), doubt.hold)
            for check, then in zip(checks, reread, strict=True)
        )
    return tuple(_awaiting_grades(c) if c.metric in comparison.ungraded else c for c in checks)


def _needing_a_model(by_people: Check, by_anyone: Check) -> Check:
    """A model's mistakes shrink a drop, so its labels can show harm, and cannot rule it out."""
    if by_people.held_by not in ("unlabelled", "skipped_labels"):
        return by_people
    if by_anyone.status == "worse" or by_anyone.held_by == "unlabelled":
        return by_anyone
    status: Status = "suspect" if "suspect" in (by_people.status, by_anyone.status) else "thin"
    # A watched slice that people's labels leave open may still be worse, so it holds too.
    return replace(held_back(by_anyone, status, "model_labels"), watch=False)


def _if_broken(check: Check, hold: Hold | None) -> Check:
    if hold is None or check.slice or check.held_by == "unlabelled":
        return check
    return _doubted(check, "suspect", hold)


def _in_doubt(reread: Check, missed_minimums: Set[str]) -> Status:
    if reread.held_by == "nothing_right":  # a reading that fails both arms whole is not theirs
        return "safe"
    return "worse" if reread.metric in missed_minimums and not reread.slice else reread.status


def _doubted(check: Check, in_doubt: Status, hold: Hold) -> Check:
    """A doubt holds a check back, and never blocks."""
    status = max(in_doubt, "suspect", key=STATUSES.index)
    # A watched slice fails only when it is worse, so that is the doubt that must hold it.
    watch = check.watch and in_doubt != "worse"
    is_no_stricter = STATUSES.index(status) >= STATUSES.index(check.status)
    if check.status == "worse" or (is_no_stricter and watch == check.watch):
        return check
    hold = "baseline_missing" if check.held_by == "baseline_missing" else hold
    return replace(held_back(check, status, hold), watch=watch)


def _awaiting_grades(check: Check) -> Check:
    if check.must_pass:
        return check
    status: Status = "suspect" if check.status in ("worse", "suspect") else "thin"
    return held_back(check, status, "ungraded")
