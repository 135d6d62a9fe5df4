"""What a release stored must open whole in every later one. The samples are never rewritten."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from noworse.ledger.events import KINDS


@pytest.fixture(params=sorted(Path(__file__).parent.glob("format-*")), ids=lambda path: path.name)
def sample(request, monkeypatch):
    shutil.copytree(request.param, ".", dirs_exist_ok=True)
    monkeypatch.setenv("NOWORSE_DIR", "state")


@pytest.mark.parametrize(("suite", "run"), [("noworse.yaml", "0002"), ("providers.yaml", "0003")])
def test_the_cache_still_answers_every_request(sample, cli, suite, run):
    waiting = cli("check", suite, "--dry-run", "--json").json
    assert (waiting["calls"], waiting["judge_calls"]) == (0, 0)
    now, then = (
        cli("check", suite, "--json").json,
        json.loads(Path("state/runs", run, "result.json").read_text()),
    )
    for ours, theirs in zip(now["candidates"], then["candidates"], strict=True):
        assert [(c["n"], c["broke"], c["fixed"]) for c in ours["checks"]] == [
            (c["n"], c["broke"], c["fixed"]) for c in theirs["checks"]
        ]


@pytest.mark.parametrize(("mode", "calls"), [("good", 0), ("bad", 2)])
def test_the_cache_still_knows_what_a_program_read(cli, monkeypatch, mode, calls):
    shutil.copytree(Path(__file__).parent / "reads-1", ".", dirs_exist_ok=True)
    monkeypatch.setenv("NOWORSE_DIR", "state")
    Path("mode.txt").write_text(mode)
    assert cli("check", "--dry-run", "--json").json["calls"] == calls


def test_the_cache_still_knows_its_batches_and_that_their_answers_have_no_latency(cli, monkeypatch):
    shutil.copytree(Path(__file__).parent / "batches-1", ".", dirs_exist_ok=True)
    monkeypatch.setenv("NOWORSE_DIR", "state")
    assert "0 calls to make, 3 in open batches and 5 cached" in cli("check", "--dry-run").said
    suite = json.loads(Path("noworse.yaml").read_text())
    timed = suite | {"candidates": {}, "budget": {"latency_p95_ms": 1000}}
    Path("noworse.yaml").write_text(json.dumps(timed))
    assert "3 calls to make and 1 cached" in cli("check", "--dry-run").said


def test_labels_and_a_run_of_unlabelled_cases_still_open(cli, monkeypatch):
    shutil.copytree(Path(__file__).parent / "labels-1", ".", dirs_exist_ok=True)
    monkeypatch.setenv("NOWORSE_DIR", "state")
    for suite_or_run in ("noworse.yaml", "run"):
        review = cli("review", suite_or_run, "--json").json
        assert (review["run"], review["agreed"], review["compared"]) == ("run", 1, 2)
    result = cli("check", "--json").json
    assert (result["verdict"], result["labeller"]["usage"]["calls"]) == ("block", 0)


def test_the_ledger_still_knows_the_set_the_arms_and_the_decision(sample, cli):
    log = cli("log", "--json").json
    assert len(log["events"]) == len(list(Path("noworse-ledger").glob("*.json")))
    result = cli("check", "--json").json
    assert (result["exit_code"], result["candidates"][0]["accepted"]) == (0, "cheaper")
    assert (
        [v["version"] for v in result["set"]["versions"]],
        result["set"]["changed_since_freeze"],
    ) == (["1", "1.1"], [])
    assert cli("ab", "analyze", "t", "outcomes.csv", "--json").json["winner"] == "B"


def test_a_run_and_its_grades_still_open(sample, cli):
    review = cli("review", "--results", "--run", "state/runs/0002", "--json").json
    assert (review["answers"], review["graded"], review["unfinished"]) == (3, 1, 1)
    assert cli("plan", "--size", 100, "--run", "state/runs/0002").code == 0


def test_a_pin_still_knows_its_cases_and_its_scorer(cli):
    shutil.copytree(Path(__file__).parent / "pins-1", ".", dirs_exist_ok=True)
    result = cli("check", "--json").json
    overall = result["candidates"][0]["pin"]["checks"][0]
    assert (result["verdict"], overall["n"], overall["broke"]) == ("block", 30, 10)
    assert cli("history", "--json").json["points"][0]["rates"][0]["rate"] == 0.9


def test_the_samples_have_every_kind_of_event():
    events = Path(__file__).parent.glob("*/noworse-ledger/*.json")
    assert {json.loads(path.read_text())["kind"] for path in events} == set(KINDS)


@pytest.mark.parametrize(
    ("pattern", "command"),
    [
        ("noworse-ledger/*-freeze-*.json", ["log"]),
        ("state/runs/0002/run-data/run.json", ["decide", "single-shot", "--why", "w"]),
        ("state/runs/0002/result.json", ["plan", "--run", "state/runs/0002"]),
        ("state/reviews/*.json", ["review", "--results"]),
        ("state/cache.sqlite", ["check"]),
    ],
)
def test_a_newer_format_is_refused(sample, cli, pattern, command):
    [path] = Path().glob(pattern)
    if path.suffix == ".json":
        path.write_text('{"format": 999}')
    else:
        with closing(sqlite3.connect(path)) as cache:
            cache.execute("PRAGMA user_version = 999")
    assert "from a newer noworse" in cli.refuses(*command)
