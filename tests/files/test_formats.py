"""Neither the order of the rows nor the file format changes a result."""

import datetime
import io

import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.data import write

import noworse
from noworse.files.tables import read_table

LABELS = st.sampled_from(["a", "A ", "b", "007", "7", "no", "null", "", "退款", "1.50", "x,y"])
TEXTS = st.text(st.sampled_from('ab ,;\t"\n|é字='), max_size=12)
ROWS = st.lists(
    st.tuples(TEXTS, LABELS, LABELS, LABELS, st.sampled_from(["x", "X", "y", ""])),
    min_size=1,
    max_size=30,
)


def as_format(rows, name, kind):
    if kind == "parquet":
        pl.DataFrame(rows).write_parquet(f"{name}.parquet")
    elif kind == "xlsx":
        book = openpyxl.Workbook()
        for row in [list(rows[0]), *(list(row.values()) for row in rows)]:
            book.active.append(row)
        for cell in (cell for row in book.active.rows for cell in row):
            cell.data_type = "s"
        book.save(f"{name}.xlsx")
    elif kind in ("polars", "pandas"):
        return (pl if kind == "polars" else pd).DataFrame(rows)
    else:
        write(f"{name}.{kind}", rows)
    return f"{name}.{kind}"


def outcome(*sources, **options):
    try:
        result = noworse.compare(*sources, names=["old", "new"], **options)
    except noworse.InputError as error:
        if "where the label is" in str(error):  # only ever 7 for 007
            return None
        raise
    return result.to_dict() | {"notes": None}, result.regressions().drop("text").rows()


@pytest.mark.slow
@pytest.mark.parametrize(
    "kind", ["csv", "tsv", "jsonl", "json", "parquet", "xlsx", "polars", "pandas"]
)
@given(rows=ROWS, random=st.randoms(use_true_random=False))
def test_format_and_row_order(kind, rows, random):
    sides = [
        [
            {"id": f"0{i}", "text": text, "gold": gold, "predicted": answers[side], "group": group}
            for i, (text, gold, *answers, group) in enumerate(rows)
        ]
        for side in (0, 1)
    ]
    shuffled = [
        as_format(random.sample(side, len(side)), f"arm{i}", kind) for i, side in enumerate(sides)
    ]
    assert outcome(*shuffled, slices="group") == outcome(*sides, slices="group")


@pytest.mark.slow
@given(
    st.lists(
        st.tuples(st.floats(0, 1), st.floats(0, 1), st.integers(0, 5)), min_size=1, max_size=40
    ),
    st.randoms(use_true_random=False),
)
def test_row_order_with_fractions_clusters_and_weights(rows, random):
    sides = [
        [
            {"id": i, "score": row[side], "thread": row[2], "odd": i % 2}
            for i, row in enumerate(rows)
        ]
        for side in (0, 1)
    ]
    options = {"cluster": "thread", "traffic": {"shares": {"odd": {"0": 0.3}}}}
    shuffled = [random.sample(side, len(side)) for side in sides]
    assert outcome(*shuffled, **options) == outcome(*sides, **options)


def test_json_numbers_keep_their_value_and_strings_their_spelling():
    values = [
        "12345678901234567890123",
        "0.1234567890123456789",
        "1.0",
        "1e2",
        '"1.0"',
        '"007"',
        "true",
        "null",
    ]
    table = read_table(write("a.jsonl", "".join(f'{{"v": {value}}}\n' for value in values)))
    assert table["v"].to_list() == [
        "12345678901234567890123",
        "0.1234567890123456789",
        "1",
        "100",
        "1.0",
        "007",
        "true",
        "",
    ]


@pytest.mark.parametrize("kind", ["parquet", "xlsx", "pandas", "polars", "dicts"])
def test_typed_cells_read_as_they_would_be_typed(kind):
    rows = [
        {"n": 1.0, "flag": True, "day": datetime.date(2026, 3, 4)},
        {"n": 2.5, "flag": False, "day": None},
        {"n": None, "flag": None, "day": datetime.date(2026, 12, 1)},
    ]
    if kind == "xlsx":
        pl.DataFrame(rows).write_excel(source := "a.xlsx")
    else:
        source = rows if kind == "dicts" else as_format(rows, "a", kind)
    assert read_table(source).frame.rows() == [
        ("1", "true", "2026-03-04"),
        ("2.5", "false", ""),
        ("", "", "2026-12-01"),
    ]


def test_a_named_pandas_index_is_a_column():
    frame = pd.read_csv(io.StringIO("id,score\nx,1\ny,0\n"), index_col="id")
    assert noworse.compare(frame).outcomes()["id"].to_list() == ["x", "y"]
