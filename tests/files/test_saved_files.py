"""Files as people save them give the clean result, or a message that names the cause."""

from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
from support.data import read_csv, suite, write

import noworse
from noworse.files.tables import read_table
from noworse.suite.columns import ALL_USUAL_NAMES

CLEAN = [("1", "a, b", "yes"), ("2", '5" disk', "")]


@pytest.mark.parametrize(
    "text",
    [
        'id,text,gold\n1,"a, b",yes\n2,"5"" disk",\n',
        '\ufeffid,text,gold\r\n1,"a, b",yes\r\n2,"5"" disk",',
        'id,text,gold\r1,"a, b",yes\r2,"5"" disk",\r',
        'id;text;gold\n1;a, b;yes\n2;"5"" disk";\n',
        'sep=;\nid;text;gold\n1;a, b;yes\n2;"5"" disk";\n',
        'id\ttext\tgold\n1\ta, b\tyes\n2\t5" disk\t\n',
        '\ufeffid,text,gold\n1,"a, b",yes\n\ufeffid,text,gold\n2,"5"" disk",\n',
        'id|text|gold\n1|a, b|yes\n2|5" disk|\n',
        'Results, March, final\n\n,,\nid,text,gold\n\n1,"a, b",yes\n,,\n2,"5"" disk",\n\n',
        'id, text, gold\n1, "a, b", yes\n2, 5" disk,\n',
        ',id,text,gold,,\n0,1,"a, b",yes,,\n1,2,"5"" disk",,,\n',
        'id,text,gold\n1,"a, b",yes,\nid,text,gold\n2,"5"" disk",,\n',
    ],
)
def test_csv_reads_clean(text):
    table = read_table(write("a.csv", text), expected=ALL_USUAL_NAMES)
    assert (table.columns, table.frame.rows()) == (["id", "text", "gold"], CLEAN)


def test_a_workbook_with_a_title_and_a_sheet_of_notes():
    book = openpyxl.Workbook()
    book.active.append(["Read this first"])
    sheet = book.create_sheet("data")
    for row in (
        [],
        ["March results"],
        ["id", "text", "gold"],
        [1, "a, b", "yes"],
        [],
        [2, '5" disk'],
    ):
        sheet.append(row)
    book.save("a.xlsx")
    table = read_table("a.xlsx", expected=ALL_USUAL_NAMES)
    assert (table.frame.rows(), table.at(1)) == (CLEAN, "a.xlsx, row 6")


def test_a_long_quoted_cell_is_read_whole():
    long = "x" * 200_000
    text = f'\ufeffID , Text,Gold,Predicted\r\n1,"a,\r\nb",y,y\r\n2,{long},y,%s\r\n'
    noworse.compare(write("a.csv", text % "y"), write("b.csv", text % "n"), out="run")
    assert [row["text"] for row in read_csv("run/cases.csv")] == ["a,\r\nb", long]


def test_scores_as_people_type_them():
    text = "id;score\n1;0,5\n2;TRUE\n3; yes \n4;50%\n5;0\n6;1.0\n7;\n"
    scores = noworse.compare(write("a.csv", text)).outcomes()["score"].to_list()
    assert scores == [0.5, 1, 1, 0.5, 0, 1, None]


def test_false_and_zero_are_answers_and_an_absent_key_is_missing():
    rows = [
        {"id": 1, "gold": False, "predicted": False},
        {"id": 2, "gold": 0, "predicted": 0},
        {"id": 3, "gold": 1},
    ]
    assert noworse.compare(write("a.jsonl", rows)).outcomes()["outcome"].to_list() == [
        "right",
        "right",
        "missing",
    ]


def test_a_key_that_first_appears_late_is_kept():
    rows = [{"id": i, "score": 1} for i in range(25_000)]
    rows[-1]["error"] = "timed out"
    assert noworse.compare(write("a.jsonl", rows)).arms[0].missing == 1


def test_an_empty_gold_and_an_empty_answer_are_the_label_none():
    rows = [{"id": 1, "gold": None, "predicted": ""}, {"id": 2, "gold": "a", "predicted": None}]
    result = noworse.compare(rows)
    assert result.outcomes()["gold", "answer", "outcome"].rows() == [
        ("(none)", "(none)", "right"),
        ("a", "(none)", "wrong"),
    ]
    assert "1 case has an empty gold" in str(result)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "a.csv is empty"),
        ("a.csv", "id,score\n", "a.csv has no rows"),
        ("a.csv", "id,score\n1,1\n".encode("utf-16")[:-1], "not UTF-8 or UTF-16"),
        ("a.csv", b"id,text,score\n" + b"1,a,1\n" * 9000 + b"2,caf\xe9,1\n", "not UTF-8"),
        ("a.csv", "id,text,score\n1,a,1\n2,b, c,1\n", "line 3 has 4 cells"),
        ("a.csv", "id,score,note\n1,0,5,\n2,1,\n", "line 2 has 4 cells"),
        ("a.csv", "id,score,note\n" + "1,1,\n" * 99 + "2,0,5,", "line 101 has 4 cells"),
        ("a.csv", 'id,text,score\n1,"open,1\n2,b,1\n', "line 2: a cell opens with a quote"),
        ("a.csv", "id,score,score\n1,1,1\n", '2 columns named "score"'),
        ("a.csv", 'id,text,score\n1,"a\nb",1\n\n2,c,7\n', 'line 5: "7" in "score" is not a score'),
        ("a.csv", "id,score\n1,1\n,0\n", 'line 3 has no "id"'),
        ("a.jsonl", '{"id": 1, "score": 1}\n\n{"id": 2,\n', "line 3 is not valid JSON"),
        ("a.jsonl", '{"id": 1, "score": NaN}\n', "Write null in place of NaN"),
        ("a.jsonl", "[1, 2]\n", "line 1 is"),
        ("a.jsonl", '{"id": ' + "[" * 101 + "]" * 101 + "}\n", "limit of 100 levels"),
        ("a.jsonl", "[" * 100_000, "limit of 100 levels"),
        ("a.json", '{"id": 1}\n{"id": 2}\n', "one object on each line"),
        ("a.json", '{"a": 1}', "one list of objects"),
        ("a.csv", "id,text,score\n1,a,1\nExported in March\n", "looks like a note or a total"),
        ("a.csv", "id,text,score\n1,a,1\n2,b,0\nAverage,,0.5\n", "line 4"),
        ("a.jsonl", '// March\n{"id": 1}\n', "no comments"),
        ("a.parquet", "id,score\n", "not Parquet"),
        ("a.xlsx", "id,score\n", "not a workbook"),
        ("a.docx", "x", "no known format"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_file_is_named_with_its_cause(cli, name, content, message):
    assert message in cli.refuses("compare", write(name, content))


def test_a_code_fence_is_not_an_option(cli, server):
    write("options.csv", "```csv\nlabel,description\nbilling,Money\nshipping,Parcels\n```\n")
    suite(server, baseline={"options": "options.csv"})
    assert "line 5 is a code fence" in cli.refuses("check", "--dry-run")


def test_a_code_fence_is_not_a_case(cli):
    write("a.csv", "```csv\nid,score\n1,1\n```\n")
    assert "a.csv, line 4 is a code fence" in cli.refuses("compare", "a.csv")


def test_a_mistyped_name_gets_a_suggestion(cli):
    write("answers.csv", "id,score\n1,1\n")
    assert 'no such file. Did you mean "answers.csv"?' in cli.refuses("compare", "answer.csv")


@pytest.mark.parametrize("epoch", [datetime(1899, 12, 30), datetime(1904, 1, 1)])
@pytest.mark.parametrize(
    "cells",
    [
        {
            time(9, 30): "09:30:00",
            time(0, 0): "00:00:00",
            time(9, 30, 15, 250_000): "09:30:15.250000",
            date(1904, 3, 1): "1904-03-01",
            datetime(2024, 1, 2, 9, 30): "2024-01-02 09:30:00",
            "1899-12-31 09:30:00": "1899-12-31 09:30:00",
            0.5: "0.5",
        },
        {
            timedelta(hours=26, minutes=5): "26:05:00",
            timedelta(seconds=90): "00:01:30",
            timedelta(hours=-1): "-01:00:00",
            date(1905, 6, 30): "1905-06-30",
        },
    ],
)
def test_times_and_durations_in_a_workbook_have_no_date(cells, epoch):
    book = openpyxl.Workbook()
    book.epoch = epoch
    for row in [[], [None, "id", "gold"], *([None, n, cell] for n, cell in enumerate(cells))]:
        book.active.append(row)
    book.save("a.xlsx")
    assert read_table("a.xlsx")["gold"].to_list() == list(cells.values())


@pytest.mark.parametrize(
    "row",
    [
        '{"id": 2, "gold": "a", "gold": "b"}',
        '{"id": 2, "gold": "a", "gold": "a"}',
        '{"id": 2, "gold": "a", "\\u0067old" : "b"}',
        '{"id": 2, "gold": "a", "gold": "\\u003a"}',
        '{"id": 2, "more": [{"gold": 1, "gold": 2}]}',
    ],
)
def test_a_key_that_is_written_twice_is_refused(cli, row):
    first = '{"id": 1, "gold": "a: b"}'
    said = cli.refuses("compare", write("a.jsonl", f"{first}\n{row}\n"))
    assert 'a.jsonl, line 2 has the key "gold" more than once' in said
    said = cli.refuses("compare", write("a.json", f"[\n{first},\n{row}\n]"))
    assert "a.json: the object that starts with" in said
    assert 'has the key "gold" more than once' in said


def test_what_only_looks_like_a_repeated_key_is_read():
    row = r'{"id": 1, "text": "{\"id\": 1, \"id\"\u003a 2}", "more": {"id": 1}}'
    assert read_table(write("a.jsonl", row)).frame.rows() == [
        ("1", '{"id": 1, "id": 2}', '{"id":1}')
    ]
