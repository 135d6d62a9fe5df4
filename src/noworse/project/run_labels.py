"""What the ledger says of a stored run's unlabelled cases."""

from dataclasses import dataclass

import msgspec

from noworse.gate.layout import lay_out
from noworse.ledger.labels import Label
from noworse.project.finding_runs import FoundRun
from noworse.project.labels import Labels
from noworse.project.ledger_folder import ledger_at
from noworse.project.run_record import read_record
from noworse.project.stored_runs import StoredRun, read_described


class _Labeller(msgspec.Struct):
    fingerprint: str


class _Described(msgspec.Struct):
    labeller: _Labeller | None = None


@dataclass(frozen=True)
class RunLabels:
    """For each metric and case, the newest label."""

    by_people: dict[str, dict[int, Label]]
    by_model: dict[str, dict[int, Label]] | None
    """None if the run had no labeller."""


def run_labels(found: FoundRun, run: StoredRun) -> RunLabels:
    record, ledger = read_record(found.folder), ledger_at(found.suite.parent)
    labels = Labels(
        lay_out(run.cases, run.gate), run.arms, ledger, record.suite if record else None
    )
    stored, labeller = labels.stored(), read_described(found.folder, _Described).labeller

    def newest(model: str | None) -> dict[str, dict[int, Label]]:
        every = labels.by_row(sitting for sitting in stored if sitting.model == model)
        return {name: {row: own[0] for row, own in rows.items()} for name, rows in every.items()}

    return RunLabels(newest(None), newest(labeller.fingerprint) if labeller else None)
