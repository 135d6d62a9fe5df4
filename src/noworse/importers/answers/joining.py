"""One set of cases, put together from answer files and, if there is one, a file of cases."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from noworse.errors import InputError
from noworse.importers.answers.cases import absorb, union
from noworse.importers.answers.columns import find_answer_columns, no_answers
from noworse.importers.answers.file import AnswerTable
from noworse.importers.answers.misread_scores import refuse_unlike_scores
from noworse.importers.answers.orders import OrderColumns, with_a_row_for_each_order
from noworse.importers.answers.scorers import read_scorers, scorer_metrics
from noworse.records.cases import CaseSet
from noworse.records.metric_kinds import GIVEN, LABEL
from noworse.records.metrics import Metric
from noworse.records.notices import Notice, note, warning
from noworse.records.tables import Table
from noworse.records.wording import listed, quoted
from noworse.suite.cases import load_cases, refuse_absent_gold
from noworse.suite.columns import Role, choose, first_usual
from noworse.suite.joining import match_rows, row_ids


@dataclass(frozen=True, kw_only=True)
class ColumnChoice:
    """The columns that the user named."""

    id: str | None = None
    text: str | None = None
    gold: str | None = None
    predicted: str | None = None
    scores: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()
    orders: OrderColumns | None = None
    scorers: tuple[Any, ...] = ()
    """Each as an entry of a suite's `expect`."""

    def named(self) -> list[str]:
        return [
            *filter(None, [self.id, self.text, self.gold, self.predicted]),
            *self.scores,
            *self.fields,
            *(self.orders or ()),
            *(own.gold for own in read_scorers(self.scorers) if own.gold),
        ]


@dataclass(frozen=True, kw_only=True)
class Joined:
    cases: CaseSet
    files: Sequence[AnswerTable]
    rows: Sequence[pl.Series]
    """For each file, the case of each of its rows."""
    notices: Sequence[Notice]


def _flag(role: Role) -> str:
    return f"--{role}"


def join_answer_files(
    tables: Sequence[Table],
    set_table: Table | None,
    choice: ColumnChoice,
    needed: Sequence[str],
    *,
    exact: bool,
    unlabelled: bool = False,
) -> Joined:
    """The files must agree on the gold, and on the `needed` columns that the gate reads."""
    if choice.orders:
        if choice.predicted or choice.scores or choice.fields:
            raise InputError(
                "--order names the columns of answers itself. Leave out --predicted, --score and "
                "--field."
            )
        tables = [with_a_row_for_each_order(table, choice.orders) for table in tables]
    sources = [*filter(None, [set_table]), *tables]
    ids, texts = _columns(sources, "id", choice.id), _columns(sources, "text", choice.text)
    golds = [None] * len(sources) if choice.fields else _columns(sources, "gold", choice.gold)
    gold, text = next(filter(None, golds), None), next(filter(None, texts), None)
    if choice.scorers:
        if choice.fields:
            raise InputError("--field scores labels. With --scorer, name each `gold` and `path`.")
        blank = (choice.gold or "label") if unlabelled else None
        metrics = _metrics(tables, set_table, choice, gold) if choice.scores else []
        metrics += scorer_metrics(choice.scorers, sources, gold or blank, taken=metrics)
    elif unlabelled and not gold and not choice.scores:
        names = choice.fields or [choice.gold or "label"]
        found = [(set_table and set_table.find(name)) or name for name in names]
        metrics = [Metric(column, LABEL, column) for column in found]
    else:
        metrics = _metrics(tables, set_table, choice, gold)
    by_id = all(ids)
    skip = len(sources) - len(tables)
    case_columns = [
        *needed,
        *filter(None, [*golds, *texts, *(metric.column for metric in metrics)]),
    ]
    case_columns += set_table.columns if set_table else ()
    files = [
        _open(table, metrics, choice, id_column if by_id else None, text_column, case_columns)
        for table, id_column, text_column in zip(tables, ids[skip:], texts[skip:], strict=True)
    ]
    if choice.scorers and (bare := [f.table for f in files if f.columns.is_score_guessed]):
        raise InputError(
            f"{bare[0].name} has no answers for --scorer to score. Name their column with "
            f"`--predicted COLUMN`. {bare[0].column_list()}"
        )
    refuse_unlike_scores([(f.table, c) for f in files for c in f.columns.guessed_scores])
    if not choice.fields and not (set_table and golds[0]):
        _refuse_answers_as_gold(files, gold)
    if set_table is None:
        cases, rows = union(files, ids[0] if by_id else None, metrics, exact=exact)
    else:
        cases = load_cases(
            set_table, id_column=ids[0], text_column=texts[0], metrics=metrics, exact=exact
        )
        rows = [match_rows(cases, file.table, file.ids, by_id=file.by_id) for file in files]
    for file, own in zip(files, rows, strict=True):
        if file.columns.fields and (not choice.fields or first_usual(file.table, "predicted")):
            file.refuse_copy_of_gold(cases, own)

    renames = [
        {own_gold: gold, own_text: text, own_id: None}
        for own_gold, own_text, own_id in zip(golds[skip:], texts[skip:], ids[skip:], strict=True)
    ]
    cases, warnings = absorb(cases, files, rows, renames, needed, text)
    if unlabelled:
        absent = [pl.lit("").alias(c) for c in cases.scored_columns if c not in cases.table.columns]
        table = replace(cases.table, frame=cases.table.frame.with_columns(absent))
        cases = replace(cases, table=table, may_lack_labels=True)
    answered = pl.concat(
        [own.filter(file.errors.is_null()) for file, own in zip(files, rows, strict=True)]
    )
    refuse_absent_gold(
        cases, pl.repeat(value=False, n=len(cases), eager=True).scatter(answered, values=True)
    )

    taken = listed(dict.fromkeys(file.columns.summary() for file in files), last="or")
    if choice.orders:
        taken = f"answers in each order from {listed(choice.orders)}"
    gold_note = f"gold from {listed(cases.scored_columns)}, " if cases.scored_columns else ""
    columns = f"Columns: joined by {ids[0] if by_id else text}; {gold_note}{taken}."
    notices = [*(warning("cases_differ", words) for words in warnings), note("columns", columns)]
    return Joined(cases=cases, files=files, rows=rows, notices=notices)


def _columns(tables: Sequence[Table], role: Role, given: str | None) -> list[str | None]:
    if given and not any(table.find(given) for table in tables):
        tables[0].require(given, f"for {_flag(role)}")
    if role == "text":
        return [(given and table.find(given)) or first_usual(table, role) for table in tables]
    if role == "gold" and given:
        return [table.find(given) for table in tables]
    return [choose(table, role, given, _flag(role)) for table in tables]


def _metrics(
    tables: Sequence[Table], set_table: Table | None, choice: ColumnChoice, gold: str | None
) -> list[Metric]:
    scores = [Metric(tables[0].require(name, "for --score"), GIVEN, gold) for name in choice.scores]
    if choice.fields:
        if set_table is None:
            raise InputError(
                "--field reads the gold from a file of cases. Name it with `--cases FILE`."
            )
        if choice.gold:
            raise InputError("--field names the gold columns itself. Leave out --gold.")
        columns = dict.fromkeys(set_table.require(name, "for --field") for name in choice.fields)
        return [*(Metric(column, LABEL, column) for column in columns), *scores]
    if scores:
        return list(dict.fromkeys(scores))
    has_answers = choice.predicted or any(first_usual(table, "predicted") for table in tables)
    score = None if choice.predicted else choose(tables[0], "score", None, "--score")
    if score and not (gold and has_answers):
        return [Metric(score, GIVEN, gold)]
    if gold:
        return [Metric(gold, LABEL, gold)]
    if not has_answers and set_table is None:
        fields = "With a column for each field, give `--cases GOLD --field COLUMN`."
        raise InputError(f"{no_answers(tables[0], _flag)} {fields}")
    table = set_table or tables[0]
    how = (
        "`--gold COLUMN`, or `--field COLUMN`"
        if set_table
        else "`--gold COLUMN`, or add `--cases FILE`"
    )
    raise InputError(
        f"{table.name} has no gold column. Name it with {how}. If no case is labelled, pass "
        f"--unlabelled. {table.column_list()}"
    )


def _open(
    table: Table,
    metrics: Sequence[Metric],
    choice: ColumnChoice,
    id_column: str | None,
    text: str | None,
    case_columns: Sequence[str],
) -> AnswerTable:
    columns = find_answer_columns(
        table,
        metrics,
        predicted=choice.predicted,
        scores={
            metric.name: metric.name
            for metric in metrics
            if metric.traits.graded_by == "file" and choice.scores
        },
        by_name=bool(choice.fields),
        case_columns=case_columns,
        chooser=_flag,
    )
    ids = row_ids(table, id_column, text)
    return AnswerTable(table=table, columns=columns, ids=ids, by_id=bool(id_column), chooser=_flag)


def _refuse_answers_as_gold(files: Sequence[AnswerTable], gold: str | None) -> None:
    """Without a file of cases, one column cannot be both."""
    for file in files:
        if file.columns.fields:
            raise no_answers(file.table, _flag)
        if gold and file.columns.reply and file.columns.reply == file.table.find(gold):
            raise InputError(
                f"{file.table.name}: {quoted(gold)} cannot be both the gold and the answers. "
                "Name the gold with `--gold COLUMN`, or add `--cases FILE`."
            )
