"""What a result says of the pin."""

from collections.abc import Iterator

from noworse.records.results import AgainstPin, Candidate, Check, Findings, below_pin
from noworse.records.wording import counted, listed, shortened
from noworse.reports.numbers import in_unit, scale_of
from noworse.reports.sentences import check_name, pin_name, worst_first

WAY_ON = "Repair what broke; or, to take the lower score on purpose, run `noworse pin` again."
_MOST_IDS = 8


def fall_words(findings: Findings, check: Check) -> str:
    scale = scale_of(findings, check.metric)
    before, after = (in_unit(rate, scale) for rate in (check.baseline, check.candidate))
    return f"{check_name(findings, check)} {before} → {after}"


def pin_lines(findings: Findings) -> Iterator[str]:
    for candidate in findings.candidates:
        if not (pin := candidate.pin):
            continue
        whose = f", {candidate.name}" if len(findings.candidates) > 1 else ""
        fallen = below_pin(candidate)
        shown = fallen or [check for check in pin.checks if not check.slice]
        if shown and (fallen or not candidate.skipped):
            falls = listed((fall_words(findings, check) for check in shown), 4)
            yield f"Since {pin_name(pin)}{whose}: {falls}."
        if fallen:
            yield from _block_lines(findings, candidate, pin)
    if any(c.accepted and below_pin(c) for c in findings.candidates):
        yield "Run `noworse pin` with the accepted change in place, or the next one is blocked too."
    elif any(map(below_pin, findings.candidates)):
        yield WAY_ON


def _block_lines(findings: Findings, candidate: Candidate, pin: AgainstPin) -> Iterator[str]:
    ids = listed((shortened(case, 24) for case in pin.broken), _MOST_IDS)
    yield f"{counted(len(pin.broken), 'case')} there broke since the pin: {ids}."
    if not worst_first(candidate, "worse"):
        yield (
            f"Earlier changes, or the model, may have done most of that: against "
            f"{findings.baseline} alone, as in the table, no check is worse."
        )
