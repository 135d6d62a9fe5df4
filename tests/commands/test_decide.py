import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.command import wait_until
from support.data import suite, tickets, write
from support.markdown import assert_inert
from support.repository import begin, commit


@pytest.fixture
def regression(cli, server):
    """A pull request whose prompt gives up on one label."""
    server.script = lambda seen: "billing" if "merge" in seen.system else seen.label
    suite(server, tickets(60), baseline={"prompt": "prompt.md"})
    begin({"prompt.md": "Sort it."})
    commit({"prompt.md": "Sort it, and merge the teams."})
    return lambda: cli("check", "--against", "main", "--allow-thin")


@pytest.mark.slow
def test_an_accepted_regression_merges_and_a_further_edit_is_gated(cli, regression):
    assert regression().code == 1
    assert (
        "Accepted: label on label=shipping (worse)"
        in cli("decide", "working-tree", "--accept", "--why", "The teams merged.").said
    )
    commit()
    cli("cache", "clear", "--all")
    ran = regression()
    assert (ran.code, ran.out.split()[0]) == (0, "BLOCK")
    assert 'accepted on purpose, so it does not fail the run: "The teams merged."' in ran.said
    assert "loosens" not in ran.said
    commit({"prompt.md": "Sort it, and merge the teams!"})
    assert regression().code == 1


@pytest.mark.slow
def test_an_acceptance_covers_only_its_checks(cli, regression, server):
    regression()
    cli("decide", "working-tree", "--accept", "--why", "x")
    cli("cache", "clear", "--all")
    server.script = lambda seen: "other" if "merge" in seen.system else seen.label
    assert regression().code == 1


def test_an_acceptance_does_not_cover_new_cases(cli, regression):
    regression()
    cli("decide", "working-tree", "--accept", "--why", "x")
    commit({"cases.jsonl": tickets(62)})
    assert regression().code == 1


@pytest.mark.slow
def test_accepting_a_small_drop_does_not_accept_a_large_one(cli, regression, server):
    def losing(cases):
        server.script = lambda seen: (
            "x"
            if "merge" in seen.system
            and seen.label == "shipping"
            and int(seen.text.split()[1]) < 2 * cases
            else seen.label
        )
        cli("cache", "clear", "--all")
        return regression().code

    assert losing(8) == 1
    cli("decide", "working-tree", "--accept", "--why", "x")
    assert (losing(9), losing(25)) == (0, 1)


def test_accepting_an_overrun_does_not_accept_a_larger_one(cli, server):
    def costing(price):
        candidates = {"new": {"prompt": {"text": "Sort it."}, "price": {"request": price}}}
        suite(server, tickets(80), baseline={"price": {"request": 0.001}}, candidates=candidates)
        return cli("check", "--budget", "cost_per_1k=10").code

    assert costing(0.011) == 1
    cli("decide", "new", "--accept", "--why", "x")
    assert (costing(0.0115), costing(0.02)) == (0, 1)


@pytest.mark.slow
def test_accepting_a_missed_minimum_does_not_accept_a_larger_miss(cli, server):
    def losing(cases):
        server.script = lambda seen: "x" if int(seen.text.split()[1]) < cases else seen.label
        cli("cache", "clear", "--all")
        return cli("check", "--minimum", "0.95").code

    suite(server, tickets(200), candidates={"new": {"prompt": {"text": "Sort it."}}})
    assert losing(12) == 1
    cli("decide", "new", "--accept", "--why", "x")
    assert (losing(14), losing(40)) == (0, 1)


@pytest.mark.slow
def test_an_acceptance_does_not_cover_another_key_like_value(cli, server):
    def routed(config):
        suite(server, tickets(60), candidates={"new": {"headers": {"x-portkey-config": config}}})
        return cli("check").code

    server.script = lambda seen: "billing" if "x-portkey-config" in seen.headers else seen.label
    assert routed("one") == 1
    cli("decide", "new", "--accept", "--why", "x")
    assert (routed("one"), routed("two")) == (0, 1)


def test_a_later_decision_withdraws_an_acceptance(cli, regression):
    regression()
    cli("decide", "working-tree", "--accept", "--why", "x")
    cli("decide", "main", "--why", "on second thought")
    assert regression().code == 1


def test_what_cannot_be_pinned_down_cannot_be_accepted(cli, server):
    server.script = lambda seen: {
        "answer": "billing" if b'"new"' in seen.raw else seen.body["text"].split()[-1]
    }
    suite(server, tickets(60), baseline={"model": server.url})
    assert "Run `noworse check` first" in cli.refuses("decide", "new", "--why", "x")
    cli("check")
    assert "List its files in `depends_on`" in cli.refuses(
        "decide", "new", "--accept", "--why", "x"
    )
    assert "only a candidate has" in cli.refuses("decide", "baseline", "--accept", "--why", "x")


def test_a_suite_keeps_its_ledger_when_run_from_another_project(cli, server, monkeypatch):
    suite(server, tickets(60))
    Path("app/.git").mkdir(parents=True)
    with monkeypatch.context() as elsewhere:
        elsewhere.chdir("app")
        cli("set", "freeze", "..")
    write("cases.jsonl", tickets(59))
    assert "is not version 1 as it was frozen" in cli.refuses("check")


@pytest.mark.slow
def test_a_decision_keeps_the_losers_and_knows_them_again(cli, server):
    server.script = lambda seen: "billing" if seen.system == "bad" else seen.label
    for name in ("bad", "good"):
        suite(server, tickets(80), candidates={name: {"prompt": {"text": name}}})
        cli("check")
    decision = cli("decide", "good", "--why", "No slice fell | <b>@all</b>", "--json").json
    assert {arm["name"]: (arm["verdict"], arm["rates"]["label"]) for arm in decision["tried"]} == {
        "baseline": (None, 1),
        "bad": ("block", 0.5),
        "good": ("ship", 1),
    }
    [page] = Path("noworse-ledger/decisions").glob("*.md")
    row = "| bad | lost | block | 80 | 50.0% | `label=shipping` -100.0 (worse) |"
    assert row in page.read_text()
    assert_inert(page.read_text())
    suite(
        server,
        tickets(80),
        candidates={"retry": {"prompt": {"text": "bad"}}, "good": {"prompt": {"text": "good"}}},
    )
    [warning] = cli("check", "--json").json["warnings"]
    assert warning.startswith("retry was tried before as bad, and lost to good")


def test_a_prediction_stands_beside_its_outcome_and_no_other(cli, server):
    suite(server, tickets(80))
    cli("predict", "shipping will fall", "--arm", "new", "--verdict", "block")
    for _ in range(2):
        assert (
            'Predicted for new: "shipping will fall" (block). Outcome: ship, not as predicted.'
            in cli("check").said
        )
    suite(server, tickets(80), candidates={"new": {"prompt": {"text": "newer"}}})
    assert "Predicted" not in cli("check").said
    assert [event["kind"] for event in cli("log", "--json").json["events"]] == [
        "prediction",
        "outcome",
    ]


WRITER = """
import sys
from pathlib import Path
from noworse.ledger.events import Prediction
from noworse.ledger.store import Ledger
ledger = Ledger(Path.cwd(), Path.cwd())
for number in range(10**6):
    ledger.add(Prediction(text=f"{sys.argv[1]} {number} " + "x" * 20_000, arm=None, verdict=None))
"""


def test_two_writers_that_are_killed_leave_whole_events(cli, server):
    suite(server)
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, name]) for name in "ab"]

    def both_have_written():
        starts = {
            json.loads(path.read_text())["text"][:5]
            for path in Path("noworse-ledger").glob("[!.]*.json")
        }
        return {"a 20 ", "b 20 "} <= starts

    try:
        wait_until(both_have_written)
    finally:
        for writer in writers:
            writer.kill(), writer.wait()
    written = [event["text"].split()[:2] for event in cli("log", "--json").json["events"]]
    for name in "ab":
        numbers = [int(number) for who, number in written if who == name]
        assert numbers == list(range(len(numbers)))


def test_a_read_only_checkout_says_what_was_not_recorded(
    cli, server, monkeypatch, tmp_path_factory
):
    suite(server, tickets(80), blind=True)
    write("noworse-ledger", "in the way")  # permissions do not bind root
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    ran = cli("check")
    assert (ran.code, Path(".noworse").exists()) == (0, False)
    assert "This look was not recorded" in ran.said
    assert ".noworse cannot be written, so answers and reports go to" in ran.said


@pytest.mark.parametrize(
    ("content", "cause"),
    [("<<<<<<< HEAD", "is damaged"), ('{"format": 2, "kind": "look"}', "newer noworse")],
)
def test_an_unreadable_event_is_named(cli, server, content, cause):
    suite(server)
    write("noworse-ledger/event.json", content)
    assert cause in cli.refuses("check")
    assert server.seen == []
