"""What is past a limit is refused without being held in memory."""

import json
import os
import shlex
import subprocess
import sys
import zipfile
from contextlib import suppress
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from aiohttp import web
from support.data import by_slice, scored, suite, tickets, write
from support.logs import load, members_of, save_archive

import noworse
from noworse.files.tables import read_table

MB = 2**20
DEEP = "[" * 300_000
BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
# One process for all, since starting it takes longer than they do.
CAPPED = """
import contextlib, io, json, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (1200 * 2**20,) * 2)
from noworse.cli.main import run
for arguments in json.loads(sys.argv[1]):
    with contextlib.redirect_stderr(io.StringIO()) as said:
        code = run(arguments)
    print(json.dumps([code, " ".join(said.getvalue().split())]), flush=True)
"""


def huge(name, start="", size=4096 * MB):
    """It ends in a line of 4 GB, which takes no room on disk."""
    os.truncate(write(name, start), size)
    return name


def check(key, file):
    arm = {"model": "openai:m", "base_url": "http://127.0.0.1:9", key: str(file)}
    write("cases.csv", "id,text,label\n1,hi,a\n")
    suite = write(f"{key}-{file}.yaml", {"cases": "cases.csv", "baseline": arm})
    return "check", suite, "--dry-run"


def crossing(name, *, cases, tags):
    """Three columns of tags. Each case has one tag that the case before it lacks."""
    rows = [
        {"id": n, "score": 1} | dict.fromkeys("abc", tuple(range(n, n + tags)))
        for n in range(cases)
    ]
    return "compare", write(name, rows), name, "--slice", "a,b,c"


def workbook(name, far_cell=None, claimed_size=None):
    book = openpyxl.Workbook()
    book.active.append(["id", "score"])
    book.active.append([1, 1])
    if far_cell:
        book.active[far_cell] = "x"
    book.save(name)
    if claimed_size:
        with zipfile.ZipFile(name, "a") as archive:
            archive.writestr("xl/large.bin", b"")
            archive.filelist[-1].file_size = claimed_size
    return name


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs sparse files and a cap on memory")
def test_each_limit_is_refused_under_a_cap_on_memory():
    members = members_of(load("inspect-with"))
    many = write("many.csv", "id,k,score\n" + "".join(f"{n},{n},1\n" for n in range(10_001)))
    refusals = {
        "limit of 1 MB": [("check", huge("huge.yaml")), ("check", write("bomb.yaml", BOMB))],
        "limit of 100 levels": [
            ("check", write("deep.yaml", "- " * 100_000)),
            ("compare", write("deep.json", DEEP)),
            ("compare", write("deep.jsonl", '{"id": 1}\n{"id": ' + DEEP)),
            check("tools", "deep.json"),
            check("options", "deep.yaml"),
        ],
        "limit of 64 MB": [
            ("compare", huge("early.csv", "id,text\n1,")),
            ("compare", huge("late.csv", "id,text\n" + "1,a\n" * 100 + "2,")),
            ("compare", huge("late.jsonl", '{"id": 1}\n{"id": "')),
            ("compare", huge("late.json", '[{"id": 1}, {"id": "')),
            ("compare", save_archive("member.eval", members, 64 * MB + 1)),
            check("prompt", huge("prompt.md")),
            check("tools", huge("tools.json")),
        ],
        "limit of 8 GB": [
            ("compare", save_archive("whole.eval", members, 2**31 - 1)),
            ("compare", workbook("whole.xlsx", claimed_size=2**33)),
            ("compare", huge("whole.json", size=8193 * MB)),
        ],
        "limit of 100 million cells": [("compare", workbook("far.xlsx", far_cell="XFD1048576"))],
        "limit of 10,000": [
            ("compare", many, many, "--slice", "k"),
            crossing("wide.jsonl", cases=2, tags=1000),
            crossing("long.jsonl", cases=10_000, tags=21),
        ],
    }
    cases = [(limit, list(map(str, one))) for limit, own in refusals.items() for one in own]
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, json.dumps([arguments for _, arguments in cases])],
        capture_output=True,
        text=True,
        # Each thread's stack counts towards the cap.
        env=os.environ | {"POLARS_MAX_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
    )
    assert done.returncode == 0, done.stderr[-2000:]
    for (limit, arguments), line in zip(cases, done.stdout.splitlines(), strict=True):
        code, said = json.loads(line)
        assert (code, limit in said) == (2, True), (arguments, said)


def test_tags_cross_when_their_distinct_combinations_are_within_the_limit(monkeypatch):
    monkeypatch.setattr("noworse.suite.slices._CROSSED_ROWS_AT_ONCE", 5)
    monkeypatch.setattr("noworse.suite.slices.MOST_CHECKS", 5)
    rows = scored([1] * 10, a=["p", "q"], k="z", b=["x", "y"])
    rows[3]["a"] = "q"
    result = noworse.compare(rows, [row | {"score": 0} for row in rows], slices="a,k,b")
    assert {name: check.n for name, check in by_slice(result).items()} == {
        "overall": 10,
        "a=p,k=z,b=x": 9,
        "a=p,k=z,b=y": 9,
        "a=q,k=z,b=x": 10,
        "a=q,k=z,b=y": 10,
    }


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.parquet"])
def test_a_record_counts_whole_in_any_format(name, monkeypatch):
    monkeypatch.setattr("noworse.files.tables.MOST_RECORD_BYTES", 100)
    rows = [{"id": "1", "a": "", "b": ""}, {"id": "2", "a": "x" * 60, "b": "é" * 30}]
    pl.DataFrame(rows).write_parquet(name) if name == "a.parquet" else write(name, rows)
    with pytest.raises(noworse.InputError, match=r"(line 3|item 2|row 2) is over the limit"):
        read_table(Path(name))


def never(*_, **__):
    raise AssertionError("the file was loaded")


@pytest.mark.parametrize("wrapped", ["%s", '\ufeff{"name": "a", "results": {"rows": %s}}'])
def test_a_json_record_is_measured_before_the_file_is_loaded(cli, monkeypatch, wrapped):
    monkeypatch.setattr("noworse.files.json_size.MOST_RECORD_BYTES", 100)
    rows = [{"id": n, "text": 'a "b" {c}'} for n in range(20)]
    assert len(read_table(write("small.json", rows))) == 20
    monkeypatch.setattr("noworse.files.json_size.read_text", never)
    rows[6]["text"] *= 20
    said = cli.refuses("compare", write("a.json", wrapped % json.dumps(rows)))
    assert "a.json, item 7 is over the limit" in said


def test_parquet_is_measured_before_it_is_loaded(cli, monkeypatch):
    monkeypatch.setattr("noworse.files.parquet_size.MOST_RECORD_BYTES", 10_000)
    monkeypatch.setattr("noworse.files.parquet_size.MOST_UNPACKED_BYTES", 100_000)
    monkeypatch.setattr("polars.read_parquet", never)
    long = pl.DataFrame({"text": ["a", "b", "x" * 20_000], "tags": [[0.5], [], None]})
    long.write_parquet("long.parquet", row_group_size=1)
    assert "long.parquet, row 3 is over the limit" in cli.refuses("compare", "long.parquet")
    pl.DataFrame({"text": ["a"] * 10_000}).write_parquet("many.parquet")
    assert "many.parquet unpacks past the limit" in cli.refuses("compare", "many.parquet")


def test_a_workbook_is_measured_before_it_is_loaded(cli, monkeypatch):
    monkeypatch.setattr("noworse.files.workbook.MOST_RECORD_BYTES", MB)
    monkeypatch.setattr("fastexcel.read_excel", never)
    for name, part, cell, limit in (
        ("long.xlsx", "xl/sharedStrings.xml", f"<t>{'x' * 4 * MB}</t>", "64 MB"),
        ("far.xlsx", "xl/worksheets/sheet1.xml", '<c r="XFD1048576"><v>1</v></c>', "100 million"),
    ):
        with zipfile.ZipFile(name, "w") as archive:
            archive.writestr(part, cell)
        assert f"limit of {limit}" in cli.refuses("compare", name)


@pytest.mark.slow
def test_an_endless_reply_is_cut_off(cli, server):
    async def endless(seen):
        await (response := web.StreamResponse()).prepare(seen.http)
        with suppress(ConnectionError):
            for _ in range(1000):
                await response.write(b" " * MB)
        return response

    server.script = endless
    write("talk.py", "while True: print(' ' * 2**20)")
    program = {"model": f"command:{shlex.quote(sys.executable)} talk.py", "base_url": None}
    for arm in ({}, program):
        suite(server, tickets(1), baseline=arm, candidates={})
        assert "over the limit of 64 MB" in cli("check").said


def test_a_far_cell_that_is_only_formatted_is_harmless():
    book = openpyxl.load_workbook(workbook("a.xlsx"))
    book.active["XFD1048576"].number_format = "0.00"
    book.save("a.xlsx")
    assert read_table("a.xlsx").frame.rows() == [("1", "1")]
