"""Long replies wait on disk, and are scored a few at a time."""

import json
import tempfile
import tracemalloc
from pathlib import Path

import polars as pl
import pytest
from support.data import suite, tickets, write

import noworse

CASES, BROKEN = 40, {"t003", "t006", "t007", "t039"}


def said(number, system, label):
    is_broken = system == "new" and f"t{number:03}" in BROKEN
    return f"{system} {number} {'né ' * 100 * number}{'nothing' if is_broken else label}"


@pytest.fixture
def wordy(server, monkeypatch):
    monkeypatch.setattr("noworse.records.tables._BYTES_AT_A_TIME", 50_000)
    monkeypatch.setattr("noworse.running.calls._AT_A_TIME", 7)
    server.script = lambda seen: said(int(seen.text.split()[1]), seen.system, seen.label)
    return suite(server, tickets(CASES), expect={"label": {"scorer": "contains"}})


@pytest.mark.slow
@pytest.mark.parametrize("has_a_temporary_folder", [True, False])
def test_each_keeps_its_text_and_its_score(server, wordy, monkeypatch, has_a_temporary_folder):
    if not has_a_temporary_folder:
        monkeypatch.setattr(tempfile, "tempdir", "absent")
    cases = tickets(CASES)
    expected = [said(i, arm, cases[i]["label"]) for arm in ("old", "new") for i in range(CASES)]
    for calls in (2 * CASES, 0):
        result = noworse.check(wordy, out="run", discover=False)
        stored = pl.read_parquet("run/run-data/answers.parquet")
        replies = [json.loads(raw)["choices"][0]["message"]["content"] for raw in stored["raw"]]
        assert stored["text"].to_list() == replies == expected
        assert set(result.regressions()["id"]) == BROKEN
        assert len(server.take()) == calls


@pytest.mark.slow
def test_python_never_holds_them_all(server, wordy):
    filler = "o" * 200_000
    server.script = lambda seen: f"{seen.system} {seen.text} {filler}"
    noworse.check(wordy)
    tracemalloc.start()
    noworse.check(wordy)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < CASES * len(filler)


@pytest.mark.slow
def test_a_python_scorer_is_loaded_once_for_each_arm(server, wordy):
    write("own.py", "open('loads', 'a').write('x')\ndef score(answer, gold): return gold in answer")
    suite(server, tickets(CASES), expect={"label": {"scorer": "python:own.py:score"}})
    assert set(noworse.check().regressions()["id"]) == BROKEN
    assert len(Path("loads").read_text()) <= 3  # the first reads its parameters
