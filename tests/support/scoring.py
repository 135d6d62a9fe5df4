"""A suite whose arms are files of answers, for tests of scorers."""

import json
from pathlib import Path

import polars as pl

import noworse
from noworse.records.answers import Answers
from noworse.scoring.kinds import make_scorers
from noworse.scoring.scorer import Setup
from noworse.suite.from_python import suite_from
from noworse.suite.loading import read_cases


def write_rows(name, rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))


def suite_of(expect, cases, old, new, **keys):
    """Written into the working folder. Each arm is a list of answers."""
    write_rows("cases.jsonl", ({"id": i, "text": f"q{i}", **own} for i, own in enumerate(cases)))
    for name, answers in (("old", old), ("new", new)):
        write_rows(f"{name}.jsonl", ({"id": i, "output": own} for i, own in enumerate(answers)))
    suite = {
        "cases": "cases.jsonl",
        "expect": expect,
        "baseline": {"answers": "old.jsonl"},
        "candidates": {"new": {"answers": "new.jsonl"}},
        **keys,
    }
    Path("noworse.yaml").write_text(json.dumps(suite, indent=1))
    return "noworse.yaml"


def checked(expect, cases, old, new, **keys):
    """The result, as JSON."""
    return noworse.check(suite_of(expect, cases, old, new, **keys)).to_dict()


def marked(scorer, answer, gold=None, **keys):
    """One answer's value, kind, answer and reason."""
    case = {"id": "a", "text": "q"} | ({} if gold is None else {"m": gold})
    given = {"cases": [case], "expect": {"m": scorer}, "baseline": {"answers": "none.csv"}}
    suite = suite_from(given | keys)
    scorers = make_scorers(read_cases(suite, suite.config), Setup(suite=suite))
    text = answer if isinstance(answer, str) else json.dumps(answer)
    row = {"case": 0, "order": 0, "repeat": 0, "status": "answered", "text": text}
    return scorers["m"].score(Answers(pl.DataFrame([row]), 1)).frame.row(0, named=True)
