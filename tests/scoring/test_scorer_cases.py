"""Answers whose grade is plain, after faults that users of other tools have met."""

import json
from collections import Counter

import pytest
from support.data import write

import noworse


def passes(scorer, rows):
    write(
        "cases.jsonl", [{"id": i, "text": f"q{i}", "gold": r["gold"]} for i, r in enumerate(rows)]
    )
    write("answers.jsonl", [{"id": i, "output": row["answer"]} for i, row in enumerate(rows)])
    suite = {
        "cases": "cases.jsonl",
        "expect": {"gold": scorer},
        "baseline": {"answers": "answers.jsonl"},
    }
    outcomes = noworse.check(write("noworse.yaml", suite)).outcomes()
    scores = dict(outcomes.select("id", "score").iter_rows())
    return [scores[str(i)] == 1 for i in range(len(rows))]


def test_no_wrong_answer_passes_and_most_right_ones_do(public_data):
    if not (file := public_data.parent / "scorer-cases.jsonl").is_file():
        pytest.skip("There is no scorer-cases.jsonl beside the public data")
    lines = file.read_text(encoding="utf-8").splitlines()
    rows = list(map(json.loads, lines))
    counts, misread = Counter(), []
    for scorer in dict.fromkeys(row["scorer"] for row in rows):
        own = [row for row in rows if row["scorer"] == scorer]
        for row, passed in zip(own, passes(scorer, own), strict=True):
            counts[row["right"], passed] += 1
            misread += [row] * (passed != row["right"])
    right, wrong = (counts[side, True] + counts[side, False] for side in (True, False))
    print(f"Passed: {counts[True, True]} of {right} right, {counts[False, True]} of {wrong} wrong")
    print(*misread, sep="\n")
    assert [row for row in misread if not row["right"]] == []
    assert counts[True, True] >= 0.85 * right > 0, misread
