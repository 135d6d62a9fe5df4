"""A suite whose arms are files of answers, each wrong on the cases that a test names."""

from support.data import write

SUITE = """cases: cases.csv
expect: gold
slices: [team]
allow_thin: true
baseline: {answers: old.csv}
candidates: {new: {answers: new.csv}}
"""


def case_rows(size=100):
    return [
        {"id": f"c{i}", "text": f"question {i}", "team": "ab"[i % 2], "gold": "xy"[i % 3 == 0]}
        for i in range(size)
    ]


def answer(name, wrong=(), rows=None):
    """`wrong` holds places in `rows`."""
    write(
        f"{name}.csv",
        [
            {"id": row["id"], "predicted": {"x": "y", "y": "x"}[row["gold"]], "note": name}
            if place in wrong
            else {"id": row["id"], "predicted": row["gold"], "note": name}
            for place, row in enumerate(rows or case_rows())
        ],
    )


def arms(old=(), new=(), rows=None):
    write("cases.csv", rows or case_rows())
    answer("old", old, rows)
    answer("new", new, rows)


def pinned(cli, more="", rows=None):
    write("noworse.yaml", SUITE + more)
    arms(rows=rows)
    ran = cli("pin", "--json")
    assert ran.code == 0, ran.said
    return ran.json


def codes(result):
    return [notice["code"] for notice in result["notices"]]
