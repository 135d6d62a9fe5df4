"""`set freeze`: record a version of a set."""

from pathlib import Path
from typing import Any

from noworse.errors import InputError
from noworse.ledger.events import Freeze
from noworse.ledger.exposure import Exposure
from noworse.ledger.hashes import case_list
from noworse.ledger.versions import next_version, relabelled
from noworse.project.loosening import ANOTHER_JUDGE, changes_since
from noworse.project.suite_ledger import SuiteLedger
from noworse.project.workspace import Workspace
from noworse.records.settings import Gate
from noworse.records.wording import listed
from noworse.suite.arms import read_arms
from noworse.suite.loading import read_questions
from noworse.suite.suite_file import find_suite, read_suite


def freeze(
    path: Path, *, questions: bool, with_arms: bool, new_version: bool
) -> tuple[Freeze, bool]:
    """The version, and whether anything was recorded."""
    suite, arms, workspace = read_suite(find_suite(path)), {}, None
    if questions and with_arms:
        raise InputError("Arms are frozen with the labels. Leave out --questions or --arms.")
    if questions:
        ledger = SuiteLedger(suite, read_questions(suite), with_labels=False)
    else:
        workspace = Workspace.of(suite, {})
        ledger = SuiteLedger(suite, workspace.cases)
        if with_arms:
            lineup = workspace.lineup(read_arms(suite, workspace.cases))
            arms = {name: lineup.fingerprint(name) for name in lineup.arms}
    if ledger.edits and not new_version:
        ledger.refuse_edited()
    last = ledger.versions[-1] if ledger.edits else None
    is_comparable = last and last.gold_columns == ledger.cases.gold_columns
    if (
        last
        and is_comparable
        and (by_hand := relabelled(ledger.store.cases(last.cases), ledger.hashes))
    ):
        raise InputError(
            f"The labels of {listed(by_hand, 4)} were changed by hand. Undo that, and use `noworse "
            "set relabel`, which records a reason and an arbiter."
        )
    was = ledger.frozen
    fields = version_fields(ledger, workspace, ledger.file)
    is_same = (
        was
        and was.has_labels
        and all(getattr(was, key) == fields[key] for key in ("gate", "judge", "margins"))
    )
    if was and (questions or (is_same and arms in ({}, was.arms))):
        return was, False
    if was and was.arms and arms not in ({}, was.arms) and ledger.exposure.events:
        fields["marks"].append("the arms were frozen anew")
    version = was.version if was else next_version(ledger.versions)
    return ledger.add(
        Freeze(**fields, version=version, arms=arms or (was.arms if was else {}))
    ), True


def version_fields(ledger: SuiteLedger, labelled: Workspace | None, file: str) -> dict[str, Any]:
    """What every version records. Freezing again does not wash out a change made after a look."""
    cases, layout = (labelled.cases, labelled.layout) if labelled else (ledger.cases, None)
    judge = labelled.judge_print if labelled else None
    hashes = case_list(cases, with_labels=layout is not None)
    results_seen = bool(Exposure.of(ledger.store, hashes.seen).events)
    last, marks = ledger.frozen or next(reversed(ledger.versions), None), []
    if last and results_seen:
        gate = Gate.model_validate(last.gate)
        changes = changes_since(gate, layout, last.margins) if layout else ()
        rejudged = [ANOTHER_JUDGE] if last.judge and labelled and judge != last.judge else []
        marks = list(dict.fromkeys([*last.marks, *changes, *rejudged]))
    return {
        "file": file,
        "cases": ledger.store.add_cases(hashes),
        "size": len(cases),
        "has_labels": layout is not None,
        "gold_columns": cases.gold_columns,
        "blind": ledger.suite.config.blind,
        "gate": (layout.gate if layout else ledger.suite.config).stored(),
        "judge": judge,
        "margins": {metric.name: metric.margins for metric in cases.metrics if metric.margins},
        "results_seen": results_seen,
        "marks": marks,
    }
