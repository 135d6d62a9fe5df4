"""`junit.xml`: a run as tests, of which one fails exactly when the exit code is not 0."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from noworse.gate.layout import minimums_by_metric
from noworse.records.arm_figures import ArmFigures
from noworse.records.results import Candidate, Check, Findings, Found, below_pin
from noworse.records.runs import Run
from noworse.records.wording import counted
from noworse.reports.found_groups import group_words
from noworse.reports.labelling import labelling_headline
from noworse.reports.ledger_words import accepted_words
from noworse.reports.pin_words import WAY_ON, fall_words
from noworse.reports.sentences import candidate_headline, confirmed_words, pin_name, shortfall_words
from noworse.reports.table_cells import check_row, check_titles, status_meaning

_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class _Test(NamedTuple):
    name: str
    outcome: Literal["passed", "failure", "skipped"]
    message: str = ""

    def excused(self, why: str) -> "_Test":
        if self.outcome != "failure":
            return self
        return _Test(self.name, "skipped", f"{self.message} {why}")


def junit_xml(run: Run) -> bytes:
    root, every = Element("testsuites", name="noworse"), []
    for arm, tests in _suites(run):
        every += tests
        suite = SubElement(root, "testsuite", _counts(tests), name=_valid(arm))
        for test in tests:
            case = SubElement(suite, "testcase", classname=_valid(arm), name=_valid(test.name))
            if test.outcome != "passed":
                message = _valid(test.message)
                SubElement(case, test.outcome, message=message).text = message
            elif test.message:
                SubElement(case, "system-out").text = _valid(test.message)
    root.attrib.update(_counts(every))
    ElementTree.indent(root)
    document: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


def _counts(tests: list[_Test]) -> dict[str, str]:
    outcomes = [test.outcome for test in tests]
    return {
        "tests": str(len(tests)),
        "failures": str(outcomes.count("failure")),
        "errors": "0",
        "skipped": str(outcomes.count("skipped")),
    }


def _valid(text: str) -> str:
    """XML has no way to write these, and ElementTree writes them anyway."""
    return _NOT_XML.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def _suites(run: Run) -> Iterator[tuple[str, list[_Test]]]:
    findings = run.findings
    if not findings.candidates:
        arm = findings.arms[0]
        yield arm.name, list(_own_tests(run, arm, arm.missing, unfinished=None))
    for candidate in findings.candidates:
        yield candidate.name, _candidate_tests(run, candidate)


def _candidate_tests(run: Run, candidate: Candidate) -> list[_Test]:
    findings, words = run.findings, candidate_headline(run.findings, candidate)
    if candidate.unchanged:
        missed = (t for t in _limits(run, findings.arms[0]) if t.outcome == "failure")
        return [
            _Test("unchanged", "passed", f"{words}."),
            *(test.excused("The candidate changes nothing.") for test in missed),
        ]
    waiting = labelling_headline(findings, candidate)
    unfinished = words if candidate.verdict == "incomplete" and not waiting else None
    tests = [
        *(_check(findings, candidate, check) for check in candidate.checks),
        *_pin_tests(findings, candidate),
        *(_found(findings, group) for group in candidate.found),
        *_own_tests(run, findings.arm(candidate.name), candidate.missing, unfinished),
    ]
    if waiting:
        tests.append(_Test("enough labels", "failure", f"{waiting}."))
    if candidate.accepted:
        return [test.excused(accepted_words(candidate)) for test in tests]
    return tests


def _check(findings: Findings, candidate: Candidate, check: Check) -> _Test:
    cells = zip(check_titles(findings, candidate), check_row(findings, check).cells, strict=True)
    figures = ", ".join(f"{title} {cell}" for title, cell in cells)
    confirmed = None if check.status == "safe" else confirmed_words(candidate)
    test = _Test(
        f"{check.metric}: {check.slice_name}" + " (must pass)" * check.must_pass,
        "passed" if check.status == "safe" else "failure",
        f"{check.status}: {status_meaning(findings, check.status)}; {figures}."
        + (f" In the whole set, {confirmed}" if confirmed else ""),
    )
    if check.watch and check.status != "worse":
        return test.excused("A watched slice need not be safe.")
    if check.status == "thin" and findings.gate["allow_thin"]:
        return test.excused("Thin checks are allowed.")
    return test


def _pin_tests(findings: Findings, candidate: Candidate) -> Iterator[_Test]:
    if not (pin := candidate.pin):
        return
    if not below_pin(candidate):
        yield _Test("against the pin", "passed")
    for check in below_pin(candidate):
        words = f"Worse than {pin_name(pin)}: {fall_words(findings, check)}. {WAY_ON}"
        yield _Test(f"{check.metric}: {check.slice_name}, against the pin", "failure", words)


def _found(findings: Findings, group: Found) -> _Test:
    name = f"{group.metric}: found, {group.description}"
    test = _Test(name, "failure", f"suspect: {group_words(findings, group)}")
    is_shown_only = findings.gate["discover"] == "report"
    return test.excused("Found groups are only reported.") if is_shown_only else test


def _own_tests(run: Run, arm: ArmFigures, missing: int, unfinished: str | None) -> Iterator[_Test]:
    """That every case was scored, and then the arm's limits."""
    lacking = f"{counted(missing, 'case lacks', 'cases lack')} an answer or a score."
    test = _Test("no missing answers", *(("failure", lacking) if missing else ("passed", "")))
    if run.findings.gate["missing"] == "wrong":
        test = test.excused("Missing answers count as wrong.")
    if unfinished:
        test = _Test(test.name, "failure", f"{unfinished}.")
    yield test
    for limit in _limits(run, arm):
        if limit.outcome == "passed" and test.outcome == "failure":
            yield _Test(limit.name, "skipped", "Not settled while answers are missing.")
        else:
            yield limit


def _limits(run: Run, arm: ArmFigures) -> Iterator[_Test]:
    gate = run.findings.gate
    limits = [
        *(("minimum", metric) for metric in minimums_by_metric(run.cases, gate["minimums"])),
        *(("budget", name) for name, cap in (gate["budget"] or {}).items() if cap is not None),
    ]
    missed: dict[tuple[str, str], str] = {
        (one.kind, one.name): f"{arm.name} {shortfall_words(one)}." for one in arm.shortfalls
    }
    for kind, name in dict.fromkeys([*limits, *missed]):
        words = missed.get((kind, name), "")
        yield _Test(f"{kind}: {name}", "failure" if words else "passed", words)
