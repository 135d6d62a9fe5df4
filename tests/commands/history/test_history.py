"""`history`, and `compare` on run folders."""

import json
from pathlib import Path

import polars as pl
import pytest
from support.data import read_csv, suite, tickets, write
from support.pins import SUITE, arms, case_rows, codes, pinned
from support.report_page import heights

FIRST, SECOND = ".noworse/runs/0001", ".noworse/runs/0002"


def two_runs(cli, wrong, rows=None):
    write("noworse.yaml", SUITE)
    arms()
    cli("check")
    arms(wrong, rows=rows)
    cli("check")


@pytest.mark.slow
def test_history_gives_each_slice_over_pins_and_runs(cli):
    pinned(cli)
    arms(range(0, 20, 2))
    cli("check")
    cli("check", "--drift")
    arms(rows=case_rows(120))
    cli("check")
    points = cli("history", "--json").json["points"]
    assert [point["kind"] for point in points] == ["pin", *["run"] * 3]
    assert [point["changed"] for point in points] == [[], [], [], ["set"]]
    for point in points[1:3]:
        rates = {rate["slice_name"]: rate["rate"] for rate in point["rates"]}
        assert rates == {"overall": 0.9, "team=a": 0.8, "team=b": 1.0}
    assert "team=a 100.0% 80.0% 80.0% 100.0% 0.0" in cli("history").said


def test_history_leaves_out_partial_and_damaged_runs(cli):
    write("noworse.yaml", SUITE)
    arms()
    assert "has no pin, and no run" in cli.refuses("history")
    two_runs(cli, ())
    Path(FIRST, "run-data/scores.parquet").write_bytes(b"")
    write("old.csv", read_csv("old.csv")[:50])
    cli("check")
    history = cli("history", "--json").json
    assert ([point["name"] for point in history["points"]], history["left_out"]) == ([SECOND], 2)


@pytest.mark.slow
def test_the_page_draws_every_slice_offline_and_keeps_text_as_text(cli, page):
    hostile = "<img src=x onerror=alert(1)>'"
    rows = [row | {"team": row["team"].replace("a", hostile)} for row in case_rows()]
    pinned(cli, rows=rows)
    arms(range(0, 20, 2), rows=rows)
    cli("check")
    page.goto(Path(cli("history", "--json").json["page"]).absolute().as_uri())
    page.wait_for_selector("body[data-drawn]")
    rates = [heights(chart, ".dot") for chart in page.locator(".chart").all()]
    assert rates == [pytest.approx(own, abs=1) for own in ([100, 90], [100, 80], [100, 100])]
    assert hostile in page.inner_text(".multiples")
    assert not page.errors
    assert not [request for request in page.requests if request.url.startswith("http")]


@pytest.mark.slow
def test_compare_takes_each_runs_baseline_and_the_last_ones_gate(cli):
    two_runs(cli, range(0, 20, 2))
    result = cli("compare", FIRST, SECOND, "--json").json
    checks = {check["slice_name"]: check["broke"] for check in result["candidates"][0]["checks"]}
    assert (result["verdict"], checks) == ("block", {"overall": 10, "team=a": 10, "team=b": 0})
    assert cli("compare", FIRST, SECOND, "--arm", "new").code == 0
    assert cli("compare", SECOND, SECOND, "--arm", "new", "--arm", "baseline").code == 1
    assert cli("compare", FIRST, SECOND, "--tolerance", 0.5).code == 3


def test_compare_matches_cases_by_content(cli):
    rows = [row | {"id": f"n{place}"} for place, row in enumerate(case_rows(110)[::-1])]
    two_runs(cli, range(12), rows)
    result = cli("compare", FIRST, SECOND, "--json").json
    assert (result["cases"], result["candidates"][0]["checks"][0]["broke"]) == (100, 2)
    assert "set_changed" in codes(result)


@pytest.mark.slow
def test_compare_refuses_runs_that_cannot_be_compared(cli):
    two_runs(cli, (), case_rows(30))
    assert "share only 30" in cli.refuses("compare", FIRST, SECOND)
    cli("check", "--exact", "--out", "exact")
    assert "did not score gold alike" in cli.refuses("compare", SECOND, "exact")
    assert "only with another run" in cli.refuses("compare", FIRST, "old.csv")
    assert "has no arm" in cli.refuses("compare", FIRST, SECOND, "--arm", "nwe")
    assert "its own cases" in cli.refuses("compare", FIRST, SECOND, "--gold", "gold")


@pytest.mark.slow
def test_compare_does_not_ship_a_baseline_against_its_own_answers(cli, server):
    suite(server, tickets(40), allow_thin=True)
    cli("check"), cli("check"), cli("check", "--fresh")
    assert "the very same answers of baseline" in cli.refuses("compare", FIRST, SECOND)
    assert cli("compare", FIRST, ".noworse/runs/0003").code == 0


@pytest.mark.slow
def test_compare_refuses_a_run_that_stopped_early(cli, server):
    suite(server, tickets(400))
    assert cli("check", "--stop-early", "--json").json["candidates"][0]["skipped"]
    cli("check")
    assert "without --stop-early" in cli.refuses("compare", SECOND, FIRST, "--missing", "wrong")


@pytest.mark.parametrize("damage", [{"gate": {"margin": "wide"}}, {"repeats": {}}, {"metrics": []}])
def test_compare_names_a_run_whose_description_is_damaged(cli, damage):
    two_runs(cli, [1])
    file = Path(SECOND, "run-data/run.json")
    write(file, json.loads(file.read_text()) | damage)
    assert f"{SECOND} is not the whole folder" in cli.refuses("compare", FIRST, SECOND)


@pytest.mark.parametrize("table", ["cases", "answers", "scores"])
def test_compare_names_a_run_with_another_table(cli, table):
    two_runs(cli, [1])
    pl.DataFrame({"other": [1]}).write_parquet(Path(SECOND, f"run-data/{table}.parquet"))
    assert f"{SECOND} is not the whole folder" in cli.refuses("compare", FIRST, SECOND)


def measure_steps(steps, most=10):
    write("cases.csv", case_rows(40))
    write("agent.py", f"def run(text):\n    return {{'steps': {steps}}}\n")
    expect = {"steps": {"scorer": "value", "path": "steps", "better": "lower", "range": [0, most]}}
    baseline = {"model": "python:agent.py:run"}
    write("noworse.yaml", {"cases": "cases.csv", "expect": expect, "baseline": baseline})


@pytest.mark.slow
def test_the_ledger_gives_a_measured_number_in_its_own_unit(cli):
    measure_steps(3)
    cli("set", "freeze")
    cli("check")
    said = cli("log").said
    assert ("baseline 3.00" in said, "%" in said) == (True, False)


@pytest.mark.slow
def test_a_measured_number_keeps_its_own_unit(cli):
    measure_steps(3)
    assert "overall 40 3.00" in cli("pin").said
    assert "baseline at 3.00" in cli("log").said
    measure_steps(4.5)
    cli("check")
    said = cli("history").said
    assert ("overall 3.00 → 4.50" in said, "%" in said) == (True, False)
    measure_steps(4.5, most=20)
    assert "overall 40 3.00 4.50" in cli("pin").said
    assert "6.00" not in cli("history").said  # the first pin's score, read in the new range


@pytest.mark.slow
def test_a_chart_is_read_in_the_metrics_own_unit(cli, page):
    for steps in (3, 4.5):
        measure_steps(steps)
        cli("pin")
    page.goto(Path(cli("history", "--json").json["page"]).absolute().as_uri())
    page.wait_for_selector("body[data-drawn]")
    assert heights(page.locator(".chart"), ".dot") == pytest.approx([3, 4.5], abs=0.1)
    assert "4.50" in page.inner_text("table")
