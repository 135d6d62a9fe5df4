"""`set relabel`: in a frozen set, a correction is a new version, with a reason and an arbiter."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from noworse.commands.sets.freeze import version_fields
from noworse.commands.sets.set_files import set_path, update_suite, write_set
from noworse.errors import InputError
from noworse.evaluate.readings import reading
from noworse.files.text import display
from noworse.gate.layout import lay_out
from noworse.ledger.events import LabelChange, Relabel
from noworse.ledger.hashes import input_keys, short_ids
from noworse.ledger.versions import next_version
from noworse.project.run_record import read_record
from noworse.project.stored_runs import StoredRun, read_run
from noworse.project.suite_ledger import SuiteLedger, with_values
from noworse.project.workspace import Workspace
from noworse.records.answer_key import KEY_POINTS, REFERENCE, SHOULD_REFUSE, TO_FILL_IN
from noworse.records.cases import CaseSet
from noworse.records.labels import NONE, label_key
from noworse.records.results import Reading
from noworse.records.wording import quoted, suggestion
from noworse.scoring.scorer import score_answers
from noworse.suite.answer_keys import answer_keys
from noworse.suite.slices import gate_columns, sliceable_columns

_LONGEST_TYPE = 60


@dataclass(frozen=True, kw_only=True)
class Relabelled:
    format: int = 1
    version: str | None
    """None if the labels are not frozen, so that the file itself was changed."""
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
    ledger, old = SuiteLedger(workspace.suite, workspace.cases), workspace.cases
    ledger.refuse_edited()
    if not reason.strip() or not arbiter.strip():
        raise InputError("A label changes only with a --why and an --arbiter. Give both.")
    if not (rows := (old.ids == case_id.strip()).arg_true()).len():
        raise InputError(
            f"{old.table.name} has no case "
            f"{quoted(case_id)}.{suggestion(case_id, old.ids.head(5000))}"
        )
    row = rows[0]
    sliced = [old.table.find(name) for name in gate_columns(workspace.layout.gate)]
    given = dict(_setting(old, setting, sliced) for setting in settings)
    values = {
        column: value for column, value in given.items() if value != (old.table[column][row] or "")
    }
    if not values:
        raise InputError(f"Case {quoted(case_id)} has that already, so there is nothing to change.")
    new = with_values(old, [(row, column, value) for column, value in values.items()])
    _refuse_half_done(old, new, row, given)
    gate = workspace.layout.gate
    after = workspace.with_layout(lay_out(new, gate))
    parent = ledger.frozen if ledger.frozen and ledger.frozen.has_labels else None
    version = next_version(ledger.versions, parent) if parent else None
    file = set_path(workspace, version)
    changes = [
        LabelChange(
            short_ids(new)[row], input_keys(new)[row], column, old.table[column][row] or "", value
        )
        for column, value in values.items()
    ]
    versions: tuple[Reading, ...] = ()
    if parent and (run := _last_run(workspace, ledger)):
        versions = _rescored(run, workspace, ledger.version), _rescored(run, after, version)
    results_seen = bool(versions or ledger.exposure.events)
    write_set(workspace, new.table.frame, file)
    if parent:
        fields = version_fields(ledger, after, ledger.store.name_of(file))
        results_seen = fields["results_seen"] = fields["results_seen"] or bool(versions)
        ledger.add(
            Relabel(
                **fields,
                version=version,
                arms=parent.arms,
                parent=parent.id,
                changes=changes,
                reason=reason,
                arbiter=arbiter,
            )
        )
    update_suite(workspace, file)
    return Relabelled(
        version=version,
        file=display(file),
        changes=tuple(changes),
        results_seen=results_seen,
        versions=versions,
        warnings=(
            *_new_labels(old, values),
            *_left_as_it_was(old, row, given),
            *_still_to_grade(versions),
        ),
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


def _refuse_half_done(old: CaseSet, new: CaseSet, row: int, given: dict[str, str]) -> None:
    for column, value in given.items():
        is_label = column in old.picked_fields or value in old.table[column]
        if value == TO_FILL_IN and not is_label:
            raise InputError(
                f"In {column}={value}, replace {value} with what the case should have."
            )
    key = new.key_columns
    if new.to_refuse[row] and given.get(key.get(REFERENCE, "")) and key[SHOULD_REFUSE] not in given:
        raise InputError(
            f"Case {quoted(new.ids[row])} should be refused, so a refusal stays right whatever its "
            f"{key[REFERENCE]} says. Add {key[SHOULD_REFUSE]}=false, or =true to keep that."
        )
    answer_keys(new)


def _left_as_it_was(cases: CaseSet, row: int, given: dict[str, str]) -> Iterator[str]:
    answers = [cases.key_columns.get(role, "") for role in (REFERENCE, KEY_POINTS)]
    if given.keys() & answers:
        for column in answers:
            if column not in given and (text := cases[row].gold.get(column)):
                yield f"Its {column} is still {quoted(text, 80)}. If that is wrong, relabel it too."


def _new_labels(cases: CaseSet, values: dict[str, str]) -> Iterator[str]:
    for column in values.keys() & cases.picked_fields:
        known = {
            label_key(label, exact=cases.exact): label for label in cases.labels(column).unique()
        }
        is_new = label_key(values[column], exact=cases.exact) not in (NONE, *known)
        labels_recur = 2 * len(known) <= len(cases)
        if is_new and labels_recur:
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


def _last_run(workspace: Workspace, ledger: SuiteLedger) -> StoredRun | None:
    """On these very cases, whose labels may have been corrected since."""
    major = str(ledger.version).partition(".")[0]
    for folder in reversed(workspace.state.runs()):
        record = read_record(folder)
        if record and record.suite == ledger.name and all(arm.scored for arm in record.arms):
            run, version = read_run(folder), record.arms[0].version or major
            if run.cases.ids.equals(ledger.cases.ids) and version.partition(".")[0] == major:
                return run
    return None


def _rescored(run: StoredRun, workspace: Workspace, version: str | None) -> Reading:
    """On the labels of `workspace`, with no call."""
    workspace.recall_verdicts(arm.answers for arm in run.arms)
    scorers = workspace.scorers.by_metric
    arms = [replace(arm, scores=score_answers(scorers, arm.answers)) for arm in run.arms]
    return reading(workspace.layout.without_limits(), arms, version)
