"""A suite's `answers` arm: a file of answers to the suite's cases."""

from collections.abc import Mapping

import polars as pl

from noworse.errors import InputError
from noworse.importers.answers.columns import AnswerColumns, find_answer_columns
from noworse.importers.answers.file import AnswerTable
from noworse.importers.answers.misread_scores import refuse_unlike_scores
from noworse.importers.answers.orders import with_a_row_for_each_order
from noworse.importers.logs.arms import one_arm
from noworse.importers.logs.recognising import read_answers
from noworse.importers.logs.scores import Picked, grading_warnings, pick_scores, usual_scores
from noworse.importers.logs.tables import can_match_by_id, log_table, unfinished_warnings
from noworse.records.answers import Answers
from noworse.records.arms import AnswerFile
from noworse.records.cases import CaseSet
from noworse.records.notices import Notice
from noworse.records.prices import Price
from noworse.records.settings import Gate
from noworse.records.tables import Table
from noworse.suite.columns import ALL_USUAL_NAMES, Role, choose, first_usual
from noworse.suite.joining import match_rows, row_ids


def read_answer_files(
    files: Mapping[str, AnswerFile], cases: CaseSet
) -> tuple[dict[str, Table], list[Notice]]:
    """Each arm's table, and warnings about those that are other tools' logs."""
    tables, logs, scored = {}, [], []
    guessed: list[tuple[Table, str]] = []
    for name, file in files.items():
        named = [*filter(None, [file.predicted, file.score]), *(file.orders or ())]
        found = read_answers(file.path, expected=[*ALL_USUAL_NAMES, *cases.table.columns, *named])
        if isinstance(found, Table):
            if file.arm is not None:
                raise InputError(f"{found.name} is a table of one arm's answers. Leave out `arm`.")
            tables[name] = found
            if not file.orders and not file.score:
                guessed += ((found, c) for c in _columns(found, file, cases).guessed_scores)
            continue
        logs.append(log := one_arm(found, file.arm, file.written_as))
        scores: Picked = {own: own for own in usual_scores(log)}
        if file.score:
            [own] = pick_scores([log], [file.score])[0].values()
            scores = {file.score: own}
            scored.append((log, {cases.metrics[0].name: own}))
        by_id = bool(cases.id_column) and can_match_by_id([log], [cases.ids.to_list()])
        tables[name] = log_table(log, scores, by_id=by_id, known_cases=None)
    refuse_unlike_scores(guessed)
    warnings = list(unfinished_warnings(logs))
    if scored:
        graded, picked = zip(*scored, strict=True)
        warnings += grading_warnings(graded, picked, by_id=can_match_by_id(graded, ()))
    return tables, warnings


def answers_in(table: Table, file: AnswerFile, cases: CaseSet, gate: Gate) -> tuple[Answers, str]:
    """The answers, and a note of which columns were taken."""
    if file.orders:
        table = with_a_row_for_each_order(table, file.orders)
    if file.score and cases.graded_by("judge"):
        raise InputError(
            f"{table.name}: its scores come from some other judge than the other arms' would. Give "
            "its answers, with `predicted`."
        )
    if file.score and len(cases.metrics) > 1:
        raise InputError(f"{table.name}: one `score` column cannot stand for several fields.")
    id_column = cases.id_column and choose(table, "id", cases.id_column, "id:")
    text_column = (cases.text_column and table.find(cases.text_column)) or first_usual(
        table, "text"
    )
    columns = _columns(table, file, cases)
    answers = AnswerTable(
        table=table,
        columns=columns,
        ids=row_ids(table, id_column, text_column),
        by_id=bool(id_column),
        chooser=_key,
    )
    rows = match_rows(cases, table, answers.ids, by_id=answers.by_id)
    for column, theirs in answers.gold_columns(cases).items():
        answers.refuse_disagreement(column, rows, cases, theirs)
    answers.refuse_copy_of_gold(cases, rows)
    note = f"{table.name}: joined by {id_column or text_column}; {columns.summary()}."
    return answers.answers(cases, rows, gate), note


def _key(role: Role) -> str:
    return f"{role}:"


def _columns(table: Table, file: AnswerFile, cases: CaseSet) -> AnswerColumns:
    score = file.score and (table.roles["score"][0] if table.roles else file.score)
    try:
        return find_answer_columns(
            table,
            cases.metrics,
            predicted=file.predicted,
            scores={cases.metrics[0].name: score} if score else {},
            by_name=False,
            case_columns=cases.table.columns,
            chooser=_key,
        )
    except InputError as error:
        long_form = f"answers: {{file: {file.written_as}, predicted: COLUMN}}"
        raise InputError(f"{error} In the suite, that is `{long_form}`.") from None


def priced(answers: Answers, price: Price | None) -> Answers:
    """With the arm's own price: for each request, and for tokens if the file gives them."""
    if price is None:
        return answers
    columns = map(answers.column, ("input_tokens", "output_tokens", "cache_read_tokens"))
    costs = [
        None
        if (sent is None and price.input is not None) or (received is None and price.output)
        else price.of(sent or 0, received or 0, cached or 0)
        for sent, received, cached in zip(*columns, strict=True)
    ]
    frame = answers.frame.with_columns(cost=pl.Series(costs, dtype=pl.Float64))
    gaps = {name: gap for name, gap in answers.gaps.items() if name != "cost"}
    return Answers(frame, answers.repeats, gaps)
