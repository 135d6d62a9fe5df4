"""`set lint` and `set agree`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from noworse.errors import InputError
from noworse.files.tables import read_table
from noworse.records.labels import label_key
from noworse.records.progress import Watcher
from noworse.records.tables import Table
from noworse.records.wording import counted
from noworse.stats.agreement import cohen_kappa
from noworse.studies.lint import all_findings
from noworse.studies.lint_findings import Finding
from noworse.suite.arms import read_arms
from noworse.suite.cases import refuse_duplicates
from noworse.suite.columns import ALL_USUAL_NAMES, choose, first_usual
from noworse.suite.joining import row_ids
from noworse.targets.encoder import load_encoder
from noworse.workflows.books import Books
from noworse.workflows.run_record import records_of
from noworse.workflows.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class Lint:
    format: int = 1
    exit_code: int
    file: str
    cases: int
    findings: tuple[Finding, ...]


@dataclass(frozen=True, kw_only=True)
class Difference:
    id: str
    text: str | None
    first: str
    second: str


@dataclass(frozen=True, kw_only=True)
class FieldAgreement:
    field: str
    n: int
    agreement: float
    kappa: float | None
    low: float | None
    high: float | None
    differences: tuple[Difference, ...]


@dataclass(frozen=True, kw_only=True)
class Agreement:
    format: int = 1
    first: str
    second: str
    only_in_one: int
    fields: tuple[FieldAgreement, ...]


def lint(path: Path, *, embed: bool, watcher: Watcher) -> Lint:
    workspace = Workspace.at(path, {})
    arms, encoder = (
        read_arms(workspace.suite, workspace.cases),
        load_encoder(watcher) if embed else None,
    )
    findings = (*all_findings(workspace.layout, arms, encoder), *_too_easy(workspace))
    has_errors = any(finding.severity == "error" for finding in findings)
    return Lint(
        exit_code=int(has_errors),
        file=workspace.cases.table.name,
        cases=len(workspace.cases),
        findings=findings,
    )


def _too_easy(workspace: Workspace) -> Iterator[Finding]:
    name = Books(workspace.suite, workspace.cases).name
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
            f"may be too easy to tell arms apart. Add hard cases."
        )
        yield Finding(rule="too_easy", severity="warning", message=message)


def agree(files: Sequence[Path], *, fields: Sequence[str], id_column: str | None) -> Agreement:
    named = [*ALL_USUAL_NAMES, *fields, *filter(None, [id_column])]
    first, second = tables = [read_table(file, expected=named) for file in files]
    id_columns = [
        table.require(id_column, "for --id") if id_column else choose(table, "id", None, "--id")
        for table in tables
    ]
    rows = []
    for table, own in zip(tables, id_columns, strict=True):
        ids = row_ids(table, own if all(id_columns) else None, first_usual(table, "text"))
        refuse_duplicates(table, ids, by_id=all(id_columns))
        rows.append({name: row for row, name in enumerate(ids)})
    shared = {name: (row, rows[1][name]) for name, row in rows[0].items() if name in rows[1]}
    if not shared:
        raise InputError(
            f"{first.name} and {second.name} have no case in common. Name a column that both share "
            f"with --id."
        )
    spare = [
        c
        for c in first.columns
        if c not in (id_columns[0], first_usual(first, "text")) and second.find(c)
    ]
    chosen = fields or list(filter(None, [first_usual(first, "gold")])) or spare
    if not chosen:
        raise InputError(
            f"The files share no column of labels. Name it with --field. {first.column_list()}"
        )
    return Agreement(
        first=first.name,
        second=second.name,
        only_in_one=len(rows[0].keys() ^ rows[1].keys()),
        fields=tuple(_field(first, second, field, shared) for field in chosen),
    )


def _field(
    first: Table, second: Table, field: str, shared: dict[str, tuple[int, int]]
) -> FieldAgreement:
    ours, theirs = (
        table[table.require(field, "for --field")].fill_null("").to_list()
        for table in (first, second)
    )
    text = first_usual(first, "text")
    keys = [
        (label_key(ours[a], exact=False), label_key(theirs[b], exact=False))
        for a, b in shared.values()
    ]
    differences = tuple(
        Difference(id=name, text=text and first[text][a], first=ours[a], second=theirs[b])
        for (name, (a, b)), (one, other) in zip(shared.items(), keys, strict=True)
        if one != other
    )
    kappa, low, high = cohen_kappa([a for a, _ in keys], [b for _, b in keys]) or (None, None, None)
    return FieldAgreement(
        field=field,
        n=len(keys),
        agreement=1 - len(differences) / len(keys),
        kappa=kappa,
        low=low,
        high=high,
        differences=differences,
    )
