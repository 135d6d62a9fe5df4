from pathlib import Path

import pytest
from support.live import AMOUNT, RATE, plan, write_outcomes, yes


def test_a_plan_is_recorded_once_and_cannot_be_rewritten(cli, random_salt):
    assert "Nothing was recorded" in plan(cli, *RATE, "--dry-run").said
    assert not Path("noworse-ledger").exists()
    first = plan(cli, *RATE, "--json").json
    assert plan(cli, *RATE, "--json").json == first | {"is_new": False}
    assert "cannot be changed" in plan(cli, *RATE, "--size", 500, name="T", code=2).said
    log = cli("log", "--json").json
    assert [event["salt"] for event in log["events"]] == [first["salt"]]
    assert [test["state"] for test in log["live_tests"]] == ["open"]


def test_a_small_list_is_told_what_it_can_tell(cli):
    Path("l.csv").write_text("id,replied\n1,yes\n" + "".join(f"{n},\n" for n in range(2, 101)))
    said = plan(cli, *RATE, "--list", "l.csv").said
    assert "100 is too small to tell 20 points, which takes 182" in said
    assert "already has replied in 1 row" in said
    reach = plan(cli, *RATE, "--list", "l.csv", "--json").json["detectable"]
    for effect, is_too_small in ((reach, False), (reach - 0.01, True)):
        flags = (*RATE, "--effect", effect, "--available", 100, "--dry-run", "--json")
        assert plan(cli, *flags).json["underpowered"] is is_too_small
    assert "can tell no effect" in plan(cli, *RATE, "--available", 10, "--dry-run").said


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ((*RATE, "--sd", 3), "one of --rate and --sd"),
        ((*RATE, "--effect", 2), "write 0.02 or 2%"),
        ((*RATE, "--effect", 0), "between 0 and 1"),
        ((*RATE, "--effect", "30%", "--lower-is-better"), "cannot fall"),
        ((*RATE, "--effect", "1e-200"), "so small"),
        ((*AMOUNT, "--effect", "5%"), "own unit"),
        ((*AMOUNT, "--sd", "nan"), "--sd"),
        ((*RATE, "--arms", "a,A"), "two different names"),
        ((*RATE, "--arms", "a,b,c"), "two different names"),
        ((*RATE, "--power", "0.1"), "--power"),
        ((*RATE, "--size", 500, "--available", 400), "would never end"),
        ((*RATE, "--metric", " "), "empty"),
        ((*RATE, "--variable", "caf\udce9"), "not UTF-8"),
    ],
)
def test_bad_plans(cli, flags, message):
    assert message in plan(cli, *flags, code=2).said


def test_the_ledger_is_found_from_a_subfolder(cli, monkeypatch):
    Path("pyproject.toml").touch()
    plan(cli, *RATE, name="emails")
    Path("sub").mkdir()
    monkeypatch.chdir("sub")
    assert "emails: replied, no result yet" in cli("log").said
    assert 'Did you mean "emails"?' in cli.refuses("ab", "analyze", "email", "o.csv")
    assert "no suite" in cli.refuses("log", "misspelt")


def finish(cli, name, a, b, *flags, arms=("A", "B")):
    plan(cli, *RATE, "--size", 100, "--arms", ",".join(arms), *flags, name=name)
    cli("ab", "analyze", name, write_outcomes(yes(a, 50), yes(b, 50), arms=arms))


def test_repeats_are_pooled(cli):
    finish(cli, "one", 10, 20)
    finish(cli, "reversed", 20, 10, arms=("B", "A"))
    finish(cli, "other-arms", 10, 40, arms=("x", "y"))
    plan(cli, *RATE, name="open")
    log = cli("log", "--json").json
    assert [test["state"] for test in log["live_tests"]] == ["hint", "hint", "hint", "open"]
    (pool,), one = log["pools"], log["live_tests"][0]["estimate"]
    assert (pool["tests"], pool["disagree"]) == (["one", "reversed"], False)
    assert pool["change"] == pytest.approx(0.2)
    assert pool["high"] - pool["low"] == pytest.approx((one["high"] - one["low"]) / 2**0.5)


def test_repeats_that_disagree_are_named_and_text_stays_text(cli):
    finish(cli, "one", 10, 30, "--question", "[red]Short?\x1b[2J")
    finish(cli, "two", 30, 10, "--question", "[red]short?\x1b[2J", arms=("x", "y"))
    said = cli("log").said
    assert "They differ more than chance explains" in said
    assert r"[red]Short?\x1b[2J" in said


@pytest.mark.parametrize("command", ["plan", "assign", "analyze"])
def test_help_has_an_example(cli, command):
    assert f"Example: noworse ab {command}" in cli("ab", command, "--help").said
