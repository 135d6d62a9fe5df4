"""Excel's "Unicode text" and PowerShell's `>` write UTF-16, with Windows line ends."""

import json
from pathlib import Path

import polars as pl
import pytest
from support.data import suite, tickets, write
from support.logs import load

import noworse
from noworse.files.corpus import read_corpus
from noworse.files.tables import read_table
from noworse.files.tool_file import read_tool_file
from noworse.files.writing import changed_file

ROWS = [{"id": "1", "text": "café 退款 😀"}, {"id": "2", "text": "b"}]
TABLES = {
    "a.txt": "id\ttext\n1\tcafé 退款 😀\n2\tb\n",
    "a.csv": "id;text\n1;café 退款 😀\n2;b\n",
    "a.jsonl": "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS),
    "a.json": json.dumps(ROWS, ensure_ascii=False, indent=2) + "\n",
}


def from_windows(text, encoding="utf-16-le"):
    return ("\ufeff" + text.replace("\n", "\r\n")).encode(encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("name", TABLES)
def test_tables(name, encoding):
    table = read_table(write(name, from_windows(TABLES[name], encoding)))
    assert table.frame.to_dicts() == ROWS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
@pytest.mark.parametrize("name", TABLES)
def test_a_rewritten_table_keeps_its_encoding_and_line_ends(name, encoding):
    table = read_table(path := write(name, from_windows(TABLES[name], encoding)))
    after = table.frame.with_columns(pl.col("text").str.replace("café", "thé"))
    expected = from_windows(TABLES[name].replace("café", "thé"), encoding)
    assert changed_file(path, table, after) == expected


def test_a_suite_and_every_file_that_it_names(cli, server):
    files = {
        "prompt": write("prompt.md", "Sort it.\n\nBe café-brief.\n"),
        "options": write("options.yaml", "billing: 退款\nshipping: Parcels\n"),
        "examples": write("examples.csv", [{"text": "où?", "label": "shipping"}]),
    }
    suite(server, tickets(2), baseline={key: str(path) for key, path in files.items()})
    clean = cli("check", "--dry-run")
    for path in (*files.values(), Path("noworse.yaml"), Path("cases.jsonl")):
        path.write_bytes(from_windows(path.read_text("utf-8")))
    assert cli("check", "--dry-run") == clean
    assert "退款" in clean.out


def test_tools_documents_and_logs():
    tools = write("t.json", from_windows('[{"name": "pay",\n"description": "café"}]'))
    assert read_tool_file(tools)[0].description == "café"
    assert read_corpus(write("a.md", from_windows("café\n"))).chunks[0].text == "café\n"
    log = json.dumps(load("promptfoo"), indent=1)
    clean = noworse.compare(write("a.json", log)).to_dict()
    assert noworse.compare(write("a.json", from_windows(log))).to_dict() == clean


def test_a_suite_may_escape_an_emoji_as_json_does(cli, server):
    suite(server, baseline={"prompt": {"text": "Smile 😀"}})
    assert "Smile 😀" in cli("check", "--dry-run").out
