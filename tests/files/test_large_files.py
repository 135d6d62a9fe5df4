"""The shortcuts for large files, on small ones."""

from pathlib import Path

import pytest
from support.data import arms, read_csv, write

import noworse


def without(column, rows):
    return [{name: value for name, value in row.items() if name != column} for row in rows]


BEFORE, AFTER = arms(({"team": "a"}, (30, 8, 1, 1)), ({"team": "b"}, (30, 0, 2, 1)))
PAIRS = {
    "shuffled": (BEFORE, AFTER[::-1]),
    "reworded": (BEFORE, [AFTER[0] | {"text": "another"}, *AFTER[1:]]),
    "no text in the baseline": (without("text", BEFORE), AFTER),
    "no ids": (without("id", BEFORE), AFTER[::-1]),
    "spaced": (BEFORE, [row | {"text": f"{row['text'].upper()} "} for row in AFTER]),
    "a case more": (BEFORE[1:], AFTER),
    "a case lacking": (BEFORE, AFTER[1:]),
}


@pytest.mark.parametrize("ending", ["csv", "jsonl"])
@pytest.mark.parametrize("pair", PAIRS)
def test_keeping_only_hashes_of_texts_changes_nothing(monkeypatch, pair, ending):
    files = [write(f"{name}.{ending}", rows) for name, rows in zip("ab", PAIRS[pair], strict=True)]
    usual = noworse.compare(*files, slices="team")
    monkeypatch.setattr("noworse.importers.answers.sources.LARGE_BYTES", 0)
    lean = noworse.compare(*files, slices="team")
    assert lean.to_dict() == usual.to_dict()
    assert lean.outcomes().equals(usual.outcomes())
    assert bool(lean.warnings) == (pair == "reworded")


def test_past_the_stated_size_the_heavy_reports_are_on_request(cli, monkeypatch):
    monkeypatch.setattr("noworse.records.runs.MOST_CASES_IN_FULL", 10)
    command = ("compare", write("a.csv", BEFORE), write("b.csv", AFTER), "--out", "out")
    cli(*command, "--all-reports")
    assert len(read_csv("out/cases.csv")) == len(BEFORE)
    assert "take --all-reports" in cli(*command).said
    assert len(read_csv("out/regressions.csv")) == 8
    assert [
        path.name for path in Path("out").rglob("*") if path.suffix in (".html", ".parquet")
    ] == []
    assert "--all-reports" in cli.refuses("view", "out")
