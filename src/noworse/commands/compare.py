"""`compare`: the verdict from answer files."""

import os
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from noworse.errors import InputError
from noworse.evaluate.findings import build_findings, finished
from noworse.evaluate.gate_warnings import gate_warnings
from noworse.files.tables import read_table
from noworse.files.text import file_digest
from noworse.gate.layout import lay_out
from noworse.gate.scored_arms import gate_arms
from noworse.gate.unlabelled import refuse
from noworse.importers.answers.joining import ColumnChoice, Joined, join_answer_files
from noworse.importers.answers.orders import refuse_other_order_alone
from noworse.importers.answers.sources import read_sources
from noworse.importers.logs.arms import choose_arms, own_names
from noworse.importers.logs.lining_up import line_up
from noworse.importers.logs.shape import LoggedArm
from noworse.project.free_text import as_preferences
from noworse.project.label_file import read_label_file
from noworse.project.labelled_arms import labelled_arms
from noworse.project.labels import Labels
from noworse.project.ledger_folder import ledger_at
from noworse.project.stored_runs import is_run_folder
from noworse.records.answers import ScoredArm
from noworse.records.notices import Notice, note, warning
from noworse.records.runs import Run
from noworse.records.settings import Gate
from noworse.records.tables import Table
from noworse.records.wording import listed, quoted
from noworse.scoring.kinds import make_scorers
from noworse.scoring.scorer import Setup, score_answers
from noworse.suite.columns import ALL_USUAL_NAMES
from noworse.suite.slices import gate_columns

_Held = Sequence[Sequence[Table | LoggedArm]]
"""The arms of each source."""


def run_compare(
    sources: Sequence[Any],
    *,
    cases: Any,
    names: Sequence[str],
    choice: ColumnChoice,
    gate: Gate,
    arms: Sequence[str] = (),
    labels: Any = None,
    keeps_labels: bool = True,
) -> Run:
    """`sources` are the baseline's answers, then each candidate's. A log may hold several."""
    if gate.confirm > 1:
        raise InputError("--confirm asks the arms again, and files cannot be asked. Use `check`.")
    if any(map(is_run_folder, sources)):
        from noworse.project.compared_runs import compare_runs  # it loads the suite reader

        if cases is not None or labels is not None or choice.named():
            raise InputError(
                "A run's folder has its own cases and scores. Leave out --cases, --labels and the "
                "names of columns."
            )
        return compare_runs(sources, list(names) or _arm_names(sources), arms, gate)
    needed = gate_columns(gate)
    expected = [*ALL_USUAL_NAMES, *choice.named(), *needed]
    titles = list(names) if len(names) == len(sources) else _arm_names(sources)
    set_table = None if cases is None else read_table(cases, name="cases", expected=expected)
    held = choose_arms(read_sources(sources, titles, choice, needed, set_table), arms)
    found = [arm for own in held for arm in own]
    if arms and len(found) == 1 and not (gate.minimums or gate.caps):
        raise InputError(
            "One --arm leaves nothing to compare. Name the baseline first, as in `--arm BASELINE "
            f"--arm {shlex.quote(arms[0])}`; or give a --minimum."
        )
    names = list(names) or _found_names(titles, held)
    if len(set(names)) != len(found) or len(names) != len(found):
        raise InputError(f"Give one different name for each of the {len(found)} arms.")
    logs = line_up(found, set_table, choice)
    tables = logs.tables
    joined = logs.exempting(
        join_answer_files(
            tables, set_table, logs.choice, needed, exact=gate.exact, unlabelled=gate.unlabelled
        )
    )
    layout = lay_out(joined.cases, gate)
    answers = {
        name: file.answers(joined.cases, rows, gate)
        for name, file, rows in zip(names, joined.files, joined.rows, strict=True)
    }
    refuse_other_order_alone(
        [file.table for file in joined.files], [own.orders for own in answers.values()]
    )
    configuration: dict[str, Any] = {
        "columns": asdict(choice),
        "arms": [
            {"name": name, "answers": table.name} for name, table in zip(names, tables, strict=True)
        ],
    }
    scorers = make_scorers(joined.cases, Setup())
    scored = [
        ScoredArm(name=name, answers=own, scores=score_answers(scorers, own))
        for name, own in answers.items()
    ]
    notices = [
        *_baseline_note(held, names, arms),
        *logs.notices,
        *_judge_warnings(joined),
        *joined.notices,
        *(notice for scorer in scorers.values() for notice in scorer.warnings),
    ]
    if not (choice.scorers or choice.fields or choice.gold):
        layout, scored = as_preferences(layout, scored) or (layout, scored)
    cells = [] if labels is None else read_label_file(labels, layout.cases)
    if layout.cases.unlabelled:
        if len(scored) < 2:
            raise InputError(
                "Unlabelled cases and `prefer` show only how two arms differ. Give a second file."
            )
        if any(own.orders > 1 or own.repeats > 1 for own in answers.values()):
            refuse("A file with repeats or orders", "has several answers to a case")
        known = Labels(layout, scored, ledger_at(Path()), suite=None)
        scored, kept = labelled_arms(known, cells, keeps=keeps_labels)
        notices += kept
        paths = (Path(one) for one in (*sources, cases) if isinstance(one, str | os.PathLike))
        configuration["digests"] = {
            known.ledger.name_of(path): file_digest(path) for path in paths if path.is_file()
        }
    gated = gate_arms(layout, scored)
    return finished(gated, build_findings(gated, [*notices, *gate_warnings(gated)]), configuration)


def _judge_warnings(joined: Joined) -> Iterator[Notice]:
    scored = [file.table for file in joined.files if file.columns.scores]
    for name in ("judge", "judge_model", "grader", "rubric"):
        own = [
            set(table[column].drop_nulls()) - {""}
            for table in scored
            if (column := table.find(name))
        ]
        if odd := sorted(set[str]().union(*own) - set.intersection(*own) if own else ()):
            words = (
                f"The files' scores come from a different {name} ({listed(map(quoted, odd), 3)}), "
                f"so a difference may be the {name}'s. Score all arms with one."
            )
            if all(own) and not set.intersection(*own):
                raise InputError(f"{words} If they are one, give it one name.")
            yield warning("other_scorer", words)


def _baseline_note(held: _Held, names: Sequence[str], asked: Sequence[str]) -> Iterator[Notice]:
    if len(held[0]) > 1 and not asked:
        yield note(
            "baseline_chosen",
            f"{names[0]} is the baseline, as the first arm in the file. To choose and order the "
            "arms, give `--arm NAME` for each.",
        )


def _found_names(labels: Sequence[str], held: _Held) -> list[str]:
    """The tools' own names where they tell the arms apart, and otherwise the files'."""
    arms = [(label, arm) for label, own in zip(labels, held, strict=True) for arm in own]
    logs = [arm for _, arm in arms if isinstance(arm, LoggedArm)]
    if own := logs and own_names(logs):
        names = [own.pop(0) if isinstance(arm, LoggedArm) else label for label, arm in arms]
        if len(set(names)) == len(names):
            return names
    return [
        f"{label} {arm.name}" if len(own_arms) > 1 else label
        for label, own_arms in zip(labels, held, strict=True)
        for arm in own_arms
    ]


def _arm_names(sources: Sequence[Any]) -> list[str]:
    """The shortest part of the paths that tells them apart."""
    if all(isinstance(source, str | os.PathLike) for source in sources):
        paths = [Path(source).absolute() for source in sources]
        for part in ("{0.stem}", "{0.parent.name}", "{0.name}", "{0.parent.name}/{0.stem}"):
            names = [part.format(path) for path in paths]
            if all(names) and len(set(names)) == len(names):
                return names
    if len(sources) == 2:
        return ["baseline", "candidate"]
    return ["baseline", *(f"candidate-{number}" for number in range(1, len(sources)))]
