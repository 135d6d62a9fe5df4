"""`pin`, and `check` against it."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest
from support.data import suite, tickets, write
from support.judging import judged_suite
from support.pins import SUITE, answer, arms, case_rows, codes, pinned
from support.repository import begin
from support.server import completion, failure


def serve(server, wrong=(), down=(), model="m-1"):
    def script(seen):
        number = int(seen.text.split()[1])
        if number in down:
            return failure(400, "the service is down")
        return completion("other" if number in wrong else seen.label, model=model)

    server.script = script


def pin_files():
    return sorted(Path("noworse-ledger").glob("*-pin-*.json"))


@pytest.mark.slow
def test_small_steps_pass_without_a_pin_and_are_blocked_with_one(cli):
    pinned(cli)
    exits = []
    for step in range(3):
        arms(range(4 * step), range(4 * step + 4))
        exits.append(cli("check").code)
    assert exits == [0, 1, 1]
    pin_files()[0].unlink()
    assert cli("check").code == 0


def test_every_report_says_that_the_block_is_against_the_pin(cli):
    pinned(cli)
    arms(range(10), range(12))
    ran = cli("check", "--out", "run")
    reports = [Path("run", name).read_text() for name in ("summary.md", "report.html", "junit.xml")]
    for text in (ran.said, *reports):
        assert "orse than the pin of" in text
        assert "100.0% → 88.0%" in text
        assert "noworse pin" in text
    assert 'failures="0"' not in reports[2].splitlines()[1]
    [candidate] = json.loads(Path("run/result.json").read_text())["candidates"]
    assert [check["broke"] for check in candidate["checks"]] == [2, 1, 1]
    assert candidate["pin"]["broken"] == [f"c{i}" for i in range(12)]


@pytest.mark.parametrize(("old", "since_baseline"), [(range(20), []), (range(18), ["c18", "c19"])])
def test_the_cases_that_block_against_the_pin_are_regressions(cli, old, since_baseline):
    pinned(cli)
    arms(old, range(20))
    assert "Read the broken cases: run/regressions.csv" in cli("check", "--out", "run").said
    rows = pl.read_csv("run/regressions.csv").select("id", "worst_slice").rows()
    assert sorted(rows[: len(old)]) == sorted(
        (f"c{i}", f"team={'ab'[i % 2]}, against the pin") for i in old
    )
    assert [name for name, _ in rows[len(old) :]] == since_baseline


def test_holm_covers_both_comparisons(cli):
    write("noworse.yaml", SUITE.replace("[team]", "[]"))
    arms(new=range(5))
    assert cli("check", "--json").json["candidates"][0]["checks"][0]["p_adjusted"] == 1 / 32
    cli("pin")
    [candidate] = cli("check", "--json").json["candidates"]
    overall = [candidate["checks"][0], candidate["pin"]["checks"][0]]
    assert [check["p_adjusted"] for check in overall] == [2 / 32, 2 / 32]


@pytest.mark.parametrize(("lost", "code"), [(19, 0), (20, 1)])
def test_a_real_drop_blocks_only_once_it_reaches_the_margin(cli, lost, code):
    rows = case_rows(400)
    pinned(cli, rows=rows)
    arms(range(lost), range(lost), rows)
    result = cli("check", "--json").json
    assert result["candidates"][0]["pin"]["checks"][0]["status"] == "worse"
    assert result["exit_code"] == code


def test_a_cluster_counts_once_against_the_pin(cli):
    rows = [row | {"session": f"s{place // 4}"} for place, row in enumerate(case_rows())]
    pinned(cli, "cluster: session\n", rows)
    arms(range(12), range(12), rows)
    check = cli("check", "--json").json["candidates"][0]["pin"]["checks"][0]
    assert (check["n"], check["broke"], check["status"]) == (25, 3, "suspect")


def test_a_must_pass_case_that_broke_since_the_pin_blocks(cli):
    pinned(cli)
    arms([7], [7])
    assert cli("check").code == 0
    assert cli("check", "--must-pass", "id=c7").code == 1


def test_each_changed_candidate_is_held_and_an_unchanged_one_is_not(cli):
    pinned(cli)
    others = "{new: {answers: new.csv}, mended: {answers: mended.csv}, same: {answers: old.csv}}"
    write("noworse.yaml", SUITE.replace("{new: {answers: new.csv}}", others))
    arms(range(12), range(12))
    answer("mended")
    result = cli("check", "--json").json
    assert [c["verdict"] for c in result["candidates"]] == ["block", "ship", "ship"]


def test_cases_are_known_by_content(cli):
    pinned(cli)
    rows = [row | {"id": f"n{place}", "added": "1"} for place, row in enumerate(case_rows()[::-1])]
    arms(range(12), range(12), rows)
    result = cli("check", "--json").json
    assert (result["exit_code"], result["candidates"][0]["pin"]["checks"][0]["n"]) == (1, 100)


@pytest.mark.parametrize("missing", ["incomplete", "wrong"])
def test_cases_added_or_relabelled_since_are_left_out(cli, missing):
    pinned(cli)
    rows = case_rows(130)
    for row in rows[:12]:
        row["gold"] = {"x": "y", "y": "x"}[row["gold"]]
    for row in rows[100:]:
        row["team"] = "c"
    wrong = [*range(12), *range(100, 120)]
    arms(wrong, wrong, rows)
    result = cli("check", "--json", "--missing", missing).json
    assert (result["exit_code"], result["candidates"][0]["pin"]["checks"][0]["n"]) == (0, 88)
    assert {"pin_partial", "pin_gaps"} <= set(codes(result))


def test_a_pin_that_cannot_be_compared_with_stops_the_check(cli):
    pinned(cli)
    assert "the scorer of gold has changed" in cli.refuses("check", "--exact")
    arms(rows=case_rows(40))
    assert "60 of its 100 cases were removed" in cli.refuses("check")
    cli("pin")
    assert cli("check").code == 0


def test_another_judge_stops_the_check_before_any_call(cli, server):
    judged_suite(server)
    assert cli("pin").code == 0
    assert cli("check", "--json").json["candidates"][0]["pin"]["checks"]
    server.take()
    judged_suite(server, judge={"model": "openai:other"})
    assert "the judge or rubric of correctness has changed" in cli.refuses("check")
    assert not server.seen


def test_unlabelled_cases_are_refused(cli):
    pinned(cli, "unlabelled: true\n")
    write("cases.csv", [row | {"gold": ""} for row in case_rows()])
    assert "no label for gold" in cli.refuses("pin")
    assert "cannot be compared with" in cli.refuses("check")


def test_an_arm_that_gets_nothing_right_is_refused(cli):
    write("noworse.yaml", SUITE)
    arms(range(100))
    assert "gets no case right" in cli.refuses("pin")
    assert cli("pin", "--arm", "new", "--json").json["arm"] == "new"
    assert len(pin_files()) == 1


def test_an_incomplete_run_is_refused_and_resumes_and_a_whole_one_is_never_reused(cli, server):
    suite(server, tickets(20))
    serve(server, down=(13, 14))
    said = cli.refuses("pin")
    assert "lacks a score for 2 cases" in said
    assert "the service is down" in said
    assert not pin_files()
    serve(server)
    server.take()
    assert (cli("pin").code, len(server.take())) == (0, 2)
    assert (cli("pin").code, len(server.take())) == (0, 20)


def test_a_route_is_pinned_with_its_own_answers(cli):
    routed = "new.csv}, mixed: {route: {cases: [{where: {team: a}, arm: new}]}}}"
    write("noworse.yaml", SUITE.replace("new.csv}}", routed))
    arms(new=range(10))
    assert cli("pin", "--arm", "mixed", "--json").json["rates"][0]["rate"] == 0.95


@pytest.mark.slow
def test_stopping_early_cannot_ship_past_the_pin(cli, server):
    suite(server, tickets(300), slices=[])
    cli("pin")
    serve(server, wrong=range(15))
    result = cli("check", "--stop-early", "--fresh", "--json").json
    assert (result["verdict"], result["candidates"][0]["skipped"]) == ("block", 0)


@pytest.mark.slow
def test_confirm_leaves_the_pin_its_first_answers(cli, server):
    suite(server, tickets(30), confirm=3)
    cli("pin")
    assert len(server.take()) == 30
    serve(server, wrong=range(12))
    for flag in ("--fresh", "--drift"):
        assert cli("check", flag).code == 1
    assert cli("compare", ".noworse/runs/0001", ".noworse/runs/0002").code == 3


@pytest.mark.slow
def test_repeats_may_differ_from_the_pins(cli, server):
    suite(server, tickets(30), repeats=2)
    cli("pin")
    serve(server, wrong=range(12))
    for flag in ("--fresh", "--drift"):
        assert cli("check", "--repeats", 1, flag).code == 1


@pytest.mark.slow
def test_an_accepted_drop_covers_that_change_alone(cli):
    pinned(cli)
    arms(range(10), range(12))
    cli("check")
    assert "overall, against the pin" in cli("decide", "new", "--accept", "--why", "cheaper").said
    ran = cli("check")
    assert ran.code == 0
    assert "or the next one is blocked too" in ran.said
    arms(range(12), range(12))
    assert cli("check").code == 1
    assert "100.0% 88.0%" in cli("pin").said
    assert cli("check").code == 0


def test_a_pin_is_a_look_at_a_blind_set(cli):
    pinned(cli, "blind: true\n")
    assert "--spend" in cli.refuses("check")
    assert "--spend" in cli.refuses("pin", "--arm", "new")
    assert "baseline at 100.0%, on 100 cases" in cli("log").said


def test_a_moved_suite_keeps_its_pin_and_another_suite_has_none(cli):
    pinned(cli)
    arms(range(12), range(12))
    shutil.copy("noworse.yaml", "other.yaml")
    assert cli("check", "other.yaml").code == 0
    Path("noworse.yaml").unlink()
    assert cli("check", "other.yaml").code == 1


@pytest.mark.slow
def test_moving_editing_or_removing_the_pin_loosens_the_gate(cli):
    def loosened():
        return " ".join(cli("check", "--against", "main", "--json").json["against"]["loosened"])

    pinned(cli)
    arms(range(12))
    begin()
    assert loosened() == ""
    cli("pin")
    assert loosened() == "the pin moved from gold 100.0% to gold 88.0%"
    first, second = sorted(pin_files(), key=lambda path: json.loads(path.read_text())["time"])
    second.unlink()
    first.write_text(first.read_text().replace("1.0,", "0.0,"))
    assert "was edited" in loosened()
    first.unlink()
    assert "is gone" in loosened()


@pytest.mark.parametrize(
    "damage",
    [
        lambda pin: pin["cases"].pop(),
        lambda pin: pin["metrics"]["gold"]["scores"].clear(),
        lambda pin: pin["metrics"]["gold"]["scores"][0].append("1"),
        lambda pin: pin.update(kind="pim"),
        lambda pin: pin.pop("suite"),
        lambda pin: pin.pop("rates"),
        lambda pin: pin.clear(),
    ],
)
def test_a_damaged_pin_is_named(cli, damage):
    file = Path(pinned(cli)["file"])
    event = json.loads(file.read_text())
    damage(event)
    write(file, event)
    assert f"{file.name} is damaged" in cli.refuses("check")


@pytest.mark.slow
def test_drift_asks_the_baseline_alone_and_afresh(cli, server):
    suite(server, tickets(40), allow_thin=True)
    assert "this suite has none" in cli.refuses("check", "--drift")
    cli("pin")
    result = cli("check", "--drift", "--json").json
    assert (result["exit_code"], result["baseline"], len(server.seen)) == (0, "pin", 80)
    suite(server, tickets(44), allow_thin=True)
    serve(server, wrong=[*range(12), 42], model="m-2")
    ran = cli("check", "--drift", "--out", "run")
    assert ran.code == 1
    assert "baseline is worse than pin on" in ran.said
    assert "answered by m-1, and this run by m-2" in ran.said
    assert len(Path("run/regressions.csv").read_text().splitlines()) == 13
    assert cli("history", "--json").json["points"][-1]["changed"] == ["model"]
    serve(server, down=[33])
    assert cli("check", "--drift").code == 4
    assert "Leave out" in cli.refuses("check", "--drift", "--against", "main")


def test_drift_passes_a_slice_that_was_always_wrong(cli):
    write("noworse.yaml", SUITE)
    arms(range(0, 100, 2))
    cli("pin")
    assert cli("check", "--drift").code == 0


def test_drift_refuses_a_gate_that_does_not_fit_the_pinned_cases_before_any_call(cli, server):
    suite(server, tickets(40))
    cli("pin")
    rows = tickets(44)
    suite(server, rows)
    server.take()
    cli.refuses("check", "--drift", "--must-pass", f"id={rows[-1]['id']}")
    assert not server.seen


def test_why_says_that_it_cannot_explain_a_drop_since_the_pin(cli):
    pinned(cli)
    arms(range(12), range(12))
    assert cli("check").code == 1
    assert "new is worse only than the pin" in cli.refuses("why")
    assert cli("check", "--drift").code == 1
    assert "is a run of --drift" in cli.refuses("why")


def test_an_earlier_version_of_the_labels_is_held_against_the_pin_too(cli):
    pinned(cli)
    cli("set", "freeze")
    answer("old", range(20))
    answer("new", range(21))
    cli("set", "relabel", "c50", "y", "--why", "r", "--arbiter", "lead")
    versions = cli("check", "--json").json["set"]["versions"]
    assert [own["verdict"] for own in versions] == ["block", "block"]
