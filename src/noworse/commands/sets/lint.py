"""`set lint`"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from noworse.commands.sets.lint_corpus import corpus_findings
from noworse.files.corpus import read_corpus
from noworse.project.run_record import records_of
from noworse.project.suite_ledger import SuiteLedger
from noworse.project.workspace import Workspace
from noworse.records.progress import Watcher
from noworse.records.wording import counted
from noworse.studies.lint import all_findings
from noworse.studies.lint_findings import Finding
from noworse.suite.arms import read_arms
from noworse.targets.encoder import load_encoder


@dataclass(frozen=True, kw_only=True)
class Lint:
    format: int = 1
    exit_code: int
    file: str
    cases: int
    findings: tuple[Finding, ...]


def lint(path: Path, *, embed: bool, corpus: Path | None, watcher: Watcher) -> Lint:
    workspace = Workspace.at(path, {})
    arms = read_arms(workspace.suite, workspace.cases)
    encoder = load_encoder(watcher) if embed else None
    unfounded = list(corpus_findings(workspace.cases, read_corpus(corpus))) if corpus else []
    findings = (*unfounded, *all_findings(workspace.layout, arms, encoder), *_too_easy(workspace))
    has_errors = any(finding.severity == "error" for finding in findings)
    return Lint(
        exit_code=int(has_errors),
        file=workspace.cases.table.name,
        cases=len(workspace.cases),
        findings=findings,
    )


def _too_easy(workspace: Workspace) -> Iterator[Finding]:
    name = SuiteLedger(workspace.suite, workspace.cases).name
    records = records_of(name, workspace.state.runs()[-20:])
    rates = {
        a.fingerprint: a.rates
        for record in records
        for a in record.arms
        if a.scored == len(workspace.cases)
    }
    if rates and all(rate == 1 for own in rates.values() for rate in own.values()):
        message = (
            f"Every case was right in all of {counted(len(rates), 'arm')} run lately, so the set "
            "may be too easy to tell arms apart. Add hard cases."
        )
        yield Finding(rule="too_easy", severity="warning", message=message)
