"""A suite's `answers` arm: a file of answers to the suite's cases."""

import polars as pl

from noworse.errors import InputError
from noworse.files.tables import read_table
from noworse.records.answers import Answers
from noworse.records.arms import AnswerFile
from noworse.records.cases import JUDGE, CaseSet
from noworse.records.prices import Price
from noworse.records.settings import Gate
from noworse.suite.columns import ALL_USUAL_NAMES, Role, choose, first_usual
from noworse.suite.joining import match_rows, row_ids
from noworse.targets.answer_columns import find_answer_columns
from noworse.targets.answer_file import AnswerTable
from noworse.targets.answer_orders import with_a_row_for_each_order


def read_answer_arm(file: AnswerFile, cases: CaseSet, gate: Gate) -> tuple[Answers, str]:
    """The answers, and a note of which columns were taken."""

    def chooser(role: Role) -> str:
        return f"{role}:"

    named = [
        *cases.table.columns,
        *filter(None, [file.predicted, file.score]),
        *(file.orders or ()),
    ]
    table = read_table(file.path, expected=[*ALL_USUAL_NAMES, *named])
    if file.orders:
        table = with_a_row_for_each_order(table, file.orders)
    if file.score and any(metric.scorer == JUDGE for metric in cases.metrics):
        raise InputError(
            f"{table.name}: its scores come from some other judge than the other arms' would. Give "
            f"its answers, with `predicted`."
        )
    if file.score and len(cases.metrics) > 1:
        raise InputError(f"{table.name}: one `score` column cannot stand for several fields.")
    id_column = cases.id_column and choose(table, "id", cases.id_column, "id:")
    text_column = (cases.text_column and table.find(cases.text_column)) or first_usual(
        table, "text"
    )
    try:
        columns = find_answer_columns(
            table,
            cases.metrics,
            predicted=file.predicted,
            scores={cases.metrics[0].name: file.score} if file.score else {},
            by_name=False,
            chooser=chooser,
        )
    except InputError as error:
        long_form = f"answers: {{file: {file.written_as}, predicted: COLUMN}}"
        raise InputError(f"{error} In the suite, that is `{long_form}`.") from None
    answers = AnswerTable(
        table=table,
        columns=columns,
        ids=row_ids(table, id_column, text_column),
        by_id=bool(id_column),
        chooser=chooser,
    )
    rows = match_rows(cases, table, answers.ids, by_id=answers.by_id)
    for column, theirs in answers.gold_columns(cases).items():
        answers.refuse_disagreement(column, rows, cases, theirs)
    answers.refuse_copy_of_gold(cases, rows)
    note = f"{table.name}: joined by {id_column or text_column}; {columns.summary()}."
    return answers.answers(cases, rows, gate), note


def priced(answers: Answers, price: Price | None) -> Answers:
    """With the arm's own price: for each request, and for tokens if the file gives them."""
    if price is None:
        return answers
    tokens = zip(answers.column("input_tokens"), answers.column("output_tokens"), strict=True)
    costs = [
        None if read is None and price.input is not None else price.of(read or 0, written or 0)
        for read, written in tokens
    ]
    return Answers(
        answers.frame.with_columns(cost=pl.Series(costs, dtype=pl.Float64)), answers.repeats
    )
