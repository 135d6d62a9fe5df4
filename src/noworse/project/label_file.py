"""`--labels`: labels from a spreadsheet, such as a run's `to-label.csv` filled in."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from noworse.errors import InputError
from noworse.files.tables import read_table
from noworse.ledger.labels import Label, Sitting, new_sitting
from noworse.project.labels import Labels
from noworse.records.cases import CaseSet
from noworse.records.disputes import answer_column
from noworse.records.labels import UNLABELLED, fold
from noworse.records.runs import TO_LABEL
from noworse.records.tables import Table
from noworse.records.wording import listed, quoted, suggestion
from noworse.suite.cases import written_ids
from noworse.suite.columns import ALL_USUAL_NAMES, choose
from noworse.suite.joining import spelled_as

_BOTH, _NEITHER, _SKIP = "(both)", "(neither)", "(skip)"
_TIES = ("tie", "(tie)", _BOTH, _NEITHER)
# One of our own words mistyped, a spreadsheet's error, or a mark for "no value".
_NO_ANSWER = re.compile(r"both|neither|skip|#\d|#\S+[!?]|[#<]?n/?a>?|nan|inf|tbd|todo|-+|\?+")


class Cell(NamedTuple):
    """One label, as it is written."""

    row: int
    metric: str
    text: str
    shown: Sequence[str]
    """The answers beside it, if the file has them."""
    where: str

    @property
    def numbered(self) -> dict[str, str]:
        return {f"#{number}": answer for number, answer in enumerate(self.shown, 1)}


def read_label_file(source: Any, cases: CaseSet) -> list[Cell]:
    """It needs no answers, so call it before any is paid for."""
    if not cases.unlabelled:
        raise InputError(
            "--labels is for cases without a label, and none is. If an empty gold means that a "
            "case is not labelled, add --unlabelled."
        )
    table = read_table(source, name="labels", expected=[*ALL_USUAL_NAMES, *cases.unlabelled])
    id_column = choose(table, "id", None, "a column `id`") or table.require(
        cases.id_column or "id", "of ids"
    )
    rows = {name: row for row, name in enumerate(cases.ids)}
    columns, cells = _label_columns(table, cases), dict[tuple[int, str], Cell]()
    for line, name in enumerate(spelled_as(cases.ids, written_ids(table, id_column))):
        for metric, column in columns.items():
            if (text := (table[column][line] or "").strip()) in ("", UNLABELLED):
                continue
            if (row := rows.get(name, rows.get(_unescaped(name)))) is None:
                raise InputError(
                    f"{table.at(line)}: no case has the id "
                    f"{quoted(name)}.{suggestion(name, list(rows)[:1000])} Correct it, or delete "
                    "the row."
                )
            shown = list(_shown(table, line, metric, cases))
            cell = Cell(row, metric, _unescaped(text), shown, table.at(line))
            if fold((earlier := cells.setdefault((row, metric), cell)).text) != fold(cell.text):
                raise InputError(
                    f"{earlier.where} and {table.position(line)} give {quoted(name)} two different "
                    "labels. Delete one."
                )
    if not cells:
        raise InputError(
            f"{table.name} has no label yet. Fill in its column "
            f"{listed(map(quoted, columns.values()))}."
        )
    return list(cells.values())


def sitting_from(cells: Sequence[Cell], labels: Labels, stored: Sequence[Sitting]) -> Sitting:
    """Those that the ledger does not have already."""
    sitting, known = new_sitting(labels.scope), labels.by_row(s for s in stored if not s.model)
    given = [_label(cell, labels) for cell in cells]
    _refuse_strange(cells, given, labels)
    for cell, label in zip(cells, given, strict=True):
        earlier = known[cell.metric].get(cell.row, [])
        if labels.is_preference(cell.metric):
            earlier = [one for one in earlier if one.answers == label.answers]
        is_new = not earlier or _said(earlier[0]) != _said(label)
        if is_new and labels.answers(cell.row, cell.metric):
            sitting.labels.append(label)
    return sitting


def _label_columns(table: Table, cases: CaseSet) -> dict[str, str]:
    columns = {metric: column for metric in cases.unlabelled if (column := table.find(metric))}
    if not columns and len(cases.unlabelled) == 1:
        usual = table.find("label") or choose(table, "gold", None, "a column `label`")
        columns = dict.fromkeys(cases.unlabelled, usual or table.require("label", "of labels"))
    if not columns:
        raise InputError(
            f"{table.name} has no column {listed(map(quoted, cases.unlabelled), last='or')}. "
            f"{table.column_list()}"
        )
    return columns


def _shown(table: Table, line: int, metric: str, cases: CaseSet) -> Iterator[str]:
    for number in range(1, len(table.columns)):
        column = table.find(answer_column(metric, number, is_only=len(cases.unlabelled) == 1))
        if not column or not table[column][line]:
            return
        yield _unescaped(table[column][line])


def _unescaped(text: str) -> str:
    """Our CSV files put an apostrophe before what a spreadsheet would take for a formula."""
    return re.sub(r"^'(?=\s*[=+\-@])", "", text)


def _label(cell: Cell, labels: Labels) -> Label:
    row, metric, word = cell.row, cell.metric, fold(cell.text)
    shown = cell.shown or labels.answers(row, metric)
    if labels.is_preference(metric):
        return _preference(cell, labels)
    if word == _SKIP:
        return labels.skipped(row, metric)
    if word in (_BOTH, _NEITHER):
        return labels.picked(row, metric, shown if word == _BOTH else [], shown)
    if word in cell.numbered:
        return labels.picked(row, metric, [cell.numbered[word]], shown)
    return labels.typed(row, metric, cell.text)


def _preference(cell: Cell, labels: Labels) -> Label:
    row, metric, word = cell.row, cell.metric, fold(cell.text)
    by_arm, numbered = labels.by_arm(row, metric), cell.numbered
    names = {fold(name): answer for name, answer in by_arm.items()}
    if word not in (*numbered, *names, *_TIES, _SKIP):
        raise InputError(
            f"{cell.where}: {quoted(cell.text)} names no arm.{suggestion(cell.text, list(by_arm))} "
            f"Write {listed([*(numbered or by_arm), 'tie', _SKIP], last='or')}."
        )
    winner, (first, *_) = (names | numbered).get(word), by_arm
    if cell.shown and word in names:
        raise InputError(
            f"{cell.where}: the answers beside it are in random order. Write #1 or #2, or tie."
        )
    shown = cell.shown or labels.answers(row, metric)
    if len(shown) > 2:
        if word not in names or word == fold(first):
            raise InputError(
                f"{cell.where}: {quoted(cell.text)} does not say which candidate was held against "
                f"{first}. Run one candidate at a time, or fill in the run's {TO_LABEL}."
            )
        shown = [answer for answer in (by_arm[first], winner) if answer is not None]
    if word == _SKIP:
        return labels.skipped(row, metric, shown)
    return labels.picked(row, metric, shown if winner is None else [winner], shown)


def _refuse_strange(cells: Sequence[Cell], given: Sequence[Label], labels: Labels) -> None:
    """A label that meets no answer makes both arms wrong, so a slip would hide a broken case."""
    names = {metric: labels.label_names(metric) for metric in labels.scorers}
    for cell, label in zip(cells, given, strict=True):
        picked = label.label if label.is_gold and label.label != cell.text else None
        if picked and labels.scorers[cell.metric].label_of(picked) not in names[cell.metric]:
            raise InputError(
                f"{cell.where}: {cell.text} is {quoted(picked)}, which no arm gave to any case. "
                "A spreadsheet may have rewritten it. Write the right answer itself as the label."
            )
    strange = [
        cell
        for cell, label in zip(cells, given, strict=True)
        if label.is_gold
        and label.wrong
        and not label.right
        and labels.scorers[cell.metric].label_of(cell.text) not in names[cell.metric]
    ]
    lists = {metric: labels.listed_labels(metric) for metric in {cell.metric for cell in strange}}
    for cell in strange:
        answers, known = labels.answers(cell.row, cell.metric), lists[cell.metric]
        near = suggestion(cell.text, answers)
        is_unlisted = known and labels.scorers[cell.metric].label_of(cell.text) not in known
        could_hide_a_change = is_unlisted and len(answers) > 1
        is_no_answer = _NO_ANSWER.fullmatch(fold(cell.text))
        if near or is_no_answer or could_hide_a_change or len(strange) > len(cells) / 2:
            raise InputError(
                f"{cell.where}: no arm gave the answer {quoted(cell.text)} to any case.{near} "
                f"Write the right answer, or its number as in #1, or {_BOTH}, {_NEITHER} or "
                f"{_SKIP}."
            )


def _said(label: Label) -> object:
    return label.label, label.right, label.wrong, label.skipped
