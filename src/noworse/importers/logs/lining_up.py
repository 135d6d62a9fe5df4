"""The logs among `compare`'s arms, made ready to join like any other answers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from noworse.importers.answers.joining import ColumnChoice, Joined
from noworse.importers.logs.scores import Picked, grading_warnings, pick_scores, usual_scores
from noworse.importers.logs.shape import LoggedArm
from noworse.importers.logs.tables import (
    can_match_by_id,
    log_table,
    refuse_changed_cases,
    score_column_name,
    unfinished_warnings,
    with_targets_in_words,
)
from noworse.records.notices import Notice, note, warning
from noworse.records.tables import Table
from noworse.records.wording import listed, quoted
from noworse.suite.columns import first_usual


@dataclass(frozen=True, kw_only=True)
class LogSet:
    tables: Sequence[Table]
    """One for each arm, whether it came as a log or as a table."""
    choice: ColumnChoice
    scored: Sequence[tuple[LoggedArm, Picked]] = ()
    """Every arm, if the metrics are the tools' scores."""
    notices: Sequence[Notice] = ()

    def exempting(self, joined: Joined) -> Joined:
        """A scorer that only some tests have does not apply to the others.

        That takes an arm that was scored there without it, and none that was due it.
        """
        if not self.scored:
            return joined
        cases = joined.cases
        exempt = {score_column_name(name): self._exempt(name, joined) for name in self.scored[0][1]}
        metrics = tuple(replace(m, exempt=exempt.get(m.name, ())) for m in cases.metrics)
        notices = [*joined.notices]
        notices += [
            note(
                "partial_scorer",
                f"{name} is a scorer of only {len(cases) - len(ids):,} of the "
                f"{len(cases):,} cases.",
            )
            for name, ids in exempt.items()
            if ids
        ]
        return replace(joined, cases=replace(cases, metrics=metrics), notices=notices)

    def _exempt(self, metric: str, joined: Joined) -> tuple[str, ...]:
        without, due = (np.zeros(len(joined.cases), dtype=np.bool_) for _ in range(2))
        for (log, scores), rows in zip(self.scored, joined.rows, strict=True):
            # The rows past its trials stand for results that never came.
            for trial, case in zip(log.trials, rows, strict=False):
                if trial.error is None and trial.marks:
                    (due if scores[metric] in trial.marks else without)[case] = True
        return tuple(joined.cases.ids.filter(without & ~due)) if due.any() else ()


def line_up(
    arms: Sequence[Table | LoggedArm], set_table: Table | None, choice: ColumnChoice
) -> LogSet:
    logs = [arm for arm in arms if isinstance(arm, LoggedArm)]
    plain = [arm for arm in arms if isinstance(arm, Table)]
    if not logs:
        return LogSet(tables=plain, choice=choice)
    other_ids = [_ids(table) for table in (*plain, *filter(None, [set_table]))]
    by_id = bool(choice.id) or can_match_by_id(logs, other_ids)
    refuse_changed_cases(logs, by_id=by_id)
    if not other_ids:  # a table may have the indexes as its gold
        logs = with_targets_in_words(logs, by_id=by_id)

    # Beside a table, or with columns of answers named, the usual rules choose the metrics.
    takes_scores = bool(choice.scores) or not (
        plain or choice.predicted or choice.fields or choice.scorers
    )
    if takes_scores:
        picked = pick_scores(logs, choice.scores)
        choice = replace(choice, scores=tuple(map(score_column_name, picked[0])))
    else:
        picked = [{name: name for name in usual_scores(log)} for log in logs]

    known = {case if by_id else text for log in logs for case, text in log.inputs.items()}
    tables = iter(
        log_table(log, scores, by_id=by_id, known_cases=None if set_table else len(known))
        for log, scores in zip(logs, picked, strict=True)
    )
    notices = [*unfinished_warnings(logs), *_notes(logs, picked)]
    if not set_table:
        notices += (warning("log_caveat", log.caveat) for log in logs if log.caveat)
    if takes_scores:
        notices += grading_warnings(logs, picked, by_id=by_id)
    return LogSet(
        tables=[arm if isinstance(arm, Table) else next(tables) for arm in arms],
        choice=choice,
        scored=list(zip(logs, picked, strict=True)) if takes_scores and not plain else (),
        notices=notices,
    )


def _ids(table: Table) -> set[str]:
    column = first_usual(table, "id")
    return set(table[column].drop_nulls().str.strip_chars()) if column else set()


def _notes(logs: Sequence[LoggedArm], picked: Sequence[Picked]) -> Iterator[Notice]:
    tools = listed(dict.fromkeys(log.tool for log in logs))
    left_out = dict.fromkeys(
        name
        for log, scores in zip(logs, picked, strict=True)
        for name in log.score_names
        if name not in scores.values() and name not in log.echoes
    )
    yield note(
        "logs_read",
        f"Logs from {tools}."
        + (f" Not checked: {listed(map(quoted, left_out))}." if left_out else ""),
    )
