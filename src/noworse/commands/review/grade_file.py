"""`review --grades`: people's grades from a file, matched to a run's answers."""

from pathlib import Path

from noworse.commands.review.steps import Reviewing
from noworse.errors import InputError
from noworse.files.tables import read_table
from noworse.ledger.events import Graded
from noworse.records.answer_key import truth_of
from noworse.records.grades import Grade
from noworse.records.labels import fold
from noworse.records.tables import Table
from noworse.records.wording import listed, quoted, suggestion
from noworse.suite.columns import ALL_USUAL_NAMES, choose, first_usual
from noworse.suite.joining import match_rows, row_ids

_WORDS: dict[str, Grade] = {
    **dict.fromkeys(("correct", "right", "pass", "faithful"), "correct"),
    **dict.fromkeys(("partial", "0.5", "0,5"), "partial"),
    **dict.fromkeys(("incorrect", "wrong", "fail", "unfaithful"), "incorrect"),
}


def read_grades(path: Path, reviewing: Reviewing) -> list[Graded]:
    """A row names its answer by the case, and by `arm` or `answer` where the case has several."""
    cases, metric = reviewing.run.cases, reviewing.metric.name
    table = read_table(path, expected=[*ALL_USUAL_NAMES, "grade", "arm", "answer", metric])
    column = table.find("grade") or table.find(metric) or table.require("grade", "with the grades")
    id_column = cases.id_column and choose(table, "id", cases.id_column, "id")
    rows = match_rows(
        cases, table, row_ids(table, id_column, first_usual(table, "text")), by_id=bool(id_column)
    )
    by_case: dict[int, list[str]] = {}
    for key, dealt in reviewing.dealt.items():
        for row in dealt.rows:
            by_case.setdefault(row, []).append(key)
    found: dict[str, tuple[int, Grade]] = {}
    for line, (row, written) in enumerate(zip(rows, table[column], strict=True)):
        if (written or "").strip():
            key = _card(reviewing, table, line, row, by_case.get(row, []))
            first, grade = found.setdefault(key, (line, _grade(reviewing, table, line, written)))
            if grade != _grade(reviewing, table, line, written):
                raise InputError(
                    f"{table.name}: {table.position(first)} and {table.position(line)} grade the "
                    "same answer differently. Keep one; or give each person's file in turn, with "
                    "--by NAME."
                )
    if not found:
        raise InputError(
            f"{table.name}: {quoted(column)} is empty in every row. Fill in the grades."
        )
    return [reviewing.graded(key, grade) for key, (_, grade) in found.items()]


def _grade(reviewing: Reviewing, table: Table, line: int, written: str) -> Grade:
    by_truth: dict[bool | None, Grade] = {True: "correct", False: "incorrect"}
    # As a grade, an x is as likely a cross as a tick.
    grade = _WORDS.get(fold(written)) or (
        by_truth.get(truth_of(written)) if fold(written) != "x" else None
    )
    if grade is None or grade not in reviewing.grades:
        raise InputError(
            f"{table.at(line)}: {quoted(written)} is not a grade. Write "
            f"{listed(reviewing.grades, last='or')}."
        )
    return grade


def _card(reviewing: Reviewing, table: Table, line: int, row: int, keys: list[str]) -> str:
    arm, answer = (
        table[c][line] if (c := table.find(name)) else None for name in ("arm", "answer")
    )
    if arm := (arm or "").strip():
        names = [one.name for one in reviewing.run.arms]
        name = arm if arm in names else next((n for n in names if fold(n) == fold(arm)), None)
        if name is None:
            raise InputError(
                f"{table.at(line)}: the run has no arm {quoted(arm)}.{suggestion(arm, names)} Its "
                f"arms: {listed(names)}."
            )
        keys = [key for key in keys if (name, row) in reviewing.dealt[key].given]
    if answer:
        keys = [key for key in keys if reviewing.dealt[key].card.answer.split() == answer.split()]
    if len(keys) == 1:
        return keys[0]
    if keys:
        raise InputError(
            f"{table.at(line)}: the run has {len(keys)} answers to this case. Say which, in a "
            "column `arm` or `answer`."
        )
    raise InputError(
        f"{table.at(line)}: the run has no such answer to this case. Name the run that was graded, "
        "with --run."
    )
