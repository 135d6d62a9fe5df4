"""Costs, times and counts give the clean figure, or a message that names the cell."""

import pytest
from support.data import scored, tickets, write

import noworse


def answers(name, column, cells):
    rows = scored([1] * len(cells))
    return write(name, [row | {column: cell} for row, cell in zip(rows, cells, strict=True)])


@pytest.mark.parametrize(
    ("cells", "longest"),
    [
        (["980", "1.250,5"], 1250.5),
        (["980", "1,250.5"], 1250.5),
        (["980", "1 250"], 1250),
        (["980", "1\N{NARROW NO-BREAK SPACE}250,5"], 1250.5),
        (["980", "1'250"], 1250),
        (["98ms", " 120 MS "], 120),
        (["980 ms", "1.250 s"], 1250),
        (["980.5", "1,250"], 1250),
        (["980,5", "1.250"], 1250),
        (["980.125", "43.500"], 980.1),
        (["0.5", "1", "1.500"], 1.5),
        (["1,000", "1,250,000"], 1_250_000),
        (["980", "1,25E+03"], 1250),
    ],
)
def test_a_latency_as_people_write_it(cells, longest):
    result = noworse.compare(answers("a.csv", "latency_ms", cells))
    assert result.arms[0].usage.latency_p95_ms == longest


@pytest.mark.parametrize(
    ("column", "cells", "total"),
    [
        ("input_tokens", ["980", "1,250"], 2230),
        ("input_tokens", ["980", "1.250", "2.000"], 4230),
        ("output_tokens", ["980.0", "1 250 tokens"], 2230),
        ("cost", ["$0.002", "0,003 USD", "1e-3"], 0.006),
        ("cost", ["1.250", "2"], 3.25),
    ],
)
def test_tokens_and_costs_as_people_write_them(column, cells, total):
    assert getattr(noworse.compare(answers("a.csv", column, cells)).arms[0].usage, column) == total


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        ("latency_ms", "1,250", "could mark thousands or decimals"),
        ("latency_ms", "1.250", "could mark thousands or decimals"),
        ("latency_ms", "", "has no latency_ms"),
        ("latency_ms", "NaN", "has no latency_ms"),
        ("latency_ms", "timeout", '"timeout" is not an amount'),
        ("latency_ms", "-1", "is not an amount"),
        ("latency_ms", "12 34", "is not an amount"),
        ("latency_ms", "2 min", "is not an amount"),
        ("cost", "0,02 €", "is not an amount"),
        ("cost", "", "has no cost"),
    ],
)
def test_a_cell_that_hides_a_figure_is_named_and_fails_its_budget(cli, column, cell, cause):
    files = answers("a.csv", column, ["9", "9"]), answers("b.csv", column, ["9", cell])
    [warning] = [w for w in cli("compare", *files, "--json").json["warnings"] if column in w]
    budget = {"cost": "cost_per_1k", "latency_ms": "latency_p95_ms"}[column]
    for said in (warning, cli.refuses("compare", *files, "--budget", f"{budget}=99999")):
        assert "b.csv, line 3" in said
        assert cause in said


def test_failed_rows_and_columns_of_words_need_no_amounts(cli):
    rows = [row | {"latency_ms": 5, "cost": "high", "error": ""} for row in scored([1, 1])]
    rows[1] |= {"latency_ms": "timeout", "error": "timeout"}
    result = cli("compare", write("a.csv", rows), "--json").json
    assert result["arms"][0]["usage"]["latency_p95_ms"] == 5
    assert "unknown" not in str(result["warnings"])


def test_an_unreadable_confidence_is_named(cli):
    said = cli("compare", answers("a.csv", "confidence", ["0,5", "85"])).said
    assert 'a.csv, line 3: the confidence is "85"' in said


def test_an_empty_count_of_tokens_is_not_priced_as_none(cli):
    write("cases.jsonl", cases := tickets(2))
    rows = [{"id": c["id"], "predicted": c["label"], "input_tokens": 9} for c in cases]
    rows[0]["output_tokens"] = 5
    arm = {"answers": str(write("a.csv", rows)), "price": {"input": 1, "output": 1}}
    write("noworse.yaml", {"cases": "cases.jsonl", "baseline": arm, "budget": {"cost_per_1k": 1}})
    assert "a.csv, line 3 has no output_tokens" in cli.refuses("check")
