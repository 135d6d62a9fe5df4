"""`set relabel`: a correction is a new version, with a reason and an arbiter."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from noworse.errors import InputError
from noworse.evaluate.readings import reading
from noworse.files.text import display
from noworse.gate.layout import lay_out
from noworse.ledger.events import LabelChange, Relabel
from noworse.ledger.hashes import input_keys, short_ids
from noworse.ledger.versions import next_version
from noworse.records.cases import CaseSet
from noworse.records.labels import NONE, label_key
from noworse.records.results import Reading
from noworse.records.wording import quoted, suggestion
from noworse.scoring.scores import score_answers
from noworse.suite.slices import gate_columns, sliceable_columns
from noworse.workflows.books import Books, with_values
from noworse.workflows.freezing import version_fields
from noworse.workflows.run_record import read_record
from noworse.workflows.set_files import set_path, update_suite, write_set
from noworse.workflows.stored_runs import read_run
from noworse.workflows.workspace import Workspace

_LONGEST_TYPE = 60


@dataclass(frozen=True, kw_only=True)
class Relabelled:
    format: int = 1
    version: str
    file: str
    changes: tuple[LabelChange, ...]
    results_seen: bool
    versions: tuple[Reading, ...]
    """The last run's answers on the old labels and on the new."""
    warnings: tuple[str, ...]


def relabel(
    path: Path, case_id: str, settings: Sequence[str], *, reason: str, arbiter: str
) -> Relabelled:
    """Each setting is `COLUMN=VALUE`, or the new gold."""
    workspace = Workspace.at(path, {})
    books, old = Books(workspace.suite, workspace.cases), workspace.cases
    books.refuse_edited()
    if not books.frozen or not books.frozen.has_labels:
        raise InputError(
            "This set's labels are not frozen, so just edit the file. To keep versions, run "
            "`noworse set freeze` first."
        )
    if not reason.strip() or not arbiter.strip():
        raise InputError("A label changes only with a --why and an --arbiter. Give both.")
    if not (rows := (old.ids == case_id.strip()).arg_true()).len():
        raise InputError(
            f"{old.table.name} has no case "
            f"{quoted(case_id)}.{suggestion(case_id, old.ids.head(5000))}"
        )
    row = rows[0]
    sliced = [old.table.find(name) for name in gate_columns(workspace.layout.gate)]
    values = dict(_setting(old, setting, sliced) for setting in settings)
    values = {
        column: value for column, value in values.items() if value != (old.table[column][row] or "")
    }
    if not values:
        raise InputError(f"Case {quoted(case_id)} has that already, so there is nothing to change.")
    new = with_values(old, [(row, column, value) for column, value in values.items()])
    gate = workspace.layout.gate
    after = workspace.with_layout(lay_out(new, gate))
    version = next_version(books.versions, books.frozen)
    file = set_path(workspace, version)
    changes = [
        LabelChange(
            short_ids(new)[row], input_keys(new)[row], column, old.table[column][row] or "", value
        )
        for column, value in values.items()
    ]
    versions = tuple(_rescored(books, [(books.version, workspace), (version, after)]))
    fields = version_fields(books, after, books.ledger.name_of(file))
    fields["results_seen"] |= bool(versions)
    write_set(workspace, new.table.frame, file)
    event = Relabel(
        **fields,
        version=version,
        arms=books.frozen.arms,
        parent=books.frozen.id,
        changes=changes,
        reason=reason,
        arbiter=arbiter,
    )
    books.add(event)
    update_suite(workspace, file)
    return Relabelled(
        version=version,
        file=display(file),
        changes=tuple(changes),
        results_seen=event.results_seen,
        versions=versions,
        warnings=(*_new_labels(old, values), *_still_to_grade(versions)),
    )


def _setting(cases: CaseSet, setting: str, sliced: Collection[str | None]) -> tuple[str, str]:
    name, is_named, value = setting.partition("=")
    column = cases.table.find(name.strip()) if is_named else None
    if column is None:
        if len(cases.scored_columns) == 1 and not (is_named and name.strip().isidentifier()):
            return cases.scored_columns[0], setting
        raise InputError(
            f"Write {quoted(setting)} as COLUMN=VALUE.{suggestion(name, cases.table.columns)} "
            f"{cases.table.column_list()}"
        )
    is_type = column in sliced or column in sliceable_columns(cases)
    is_short = (
        max(len(text or "") for text in (value, *cases.table[column].unique())) <= _LONGEST_TYPE
    )
    if column not in cases.gold_columns and (
        column in (cases.id_column, cases.text_column) or not (is_type and is_short)
    ):
        raise InputError(
            f"{column} is no label or type, and another one makes another case. Edit the file, and "
            "run `noworse set freeze --new-version`."
        )
    return column, value


def _new_labels(cases: CaseSet, values: dict[str, str]) -> Iterator[str]:
    for column in values.keys() & cases.picked_fields:
        known = {
            label_key(label, exact=cases.exact): label for label in cases.labels(column).unique()
        }
        if label_key(values[column], exact=cases.exact) not in (NONE, *known) and len(
            known
        ) * 2 <= len(cases):
            yield (
                f"No other case has the {column} "
                f"{quoted(values[column])}.{suggestion(values[column], known.values())}"
            )


def _still_to_grade(versions: Sequence[Reading]) -> Iterator[str]:
    scored = [sum(score.scored for score in version.scores) for version in versions]
    if scored and scored[-1] < scored[0]:
        yield (
            "The answers to this case may need grading by its new label, and are left out here. "
            "Run `noworse check`."
        )


def _rescored(books: Books, versions: Sequence[tuple[str | None, Workspace]]) -> Iterator[Reading]:
    """From the last run on these very cases, with no call."""
    for folder in reversed(versions[0][1].state.runs()):
        record = read_record(folder)
        if record and record.suite == books.name and all(arm.scored for arm in record.arms):
            run = read_run(folder)
            if run.cases.ids.equals(books.cases.ids) and (record.arms[0].version or "").split(".")[
                0
            ] in (
                "",
                str(books.version).split(".")[0],
            ):
                for version, own in versions:
                    own.recall_verdicts(arm.answers for arm in run.arms)
                    arms = [
                        replace(
                            arm,
                            scores=score_answers(own.cases, arm.answers, (), own.marking.scorers),
                        )
                        for arm in run.arms
                    ]
                    yield reading(own.layout.without_limits(), arms, version)
                return
