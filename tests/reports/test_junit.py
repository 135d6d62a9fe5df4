"""Read back by junitparser. A test fails exactly when the command does."""

import random
from pathlib import Path

import pytest
from junitparser import JUnitXml
from support.data import arms, suite, tickets, write
from support.repository import begin, commit

import noworse

SAFE = ({"team": "big"}, (900, 0, 0, 0))
THIN = ({"team": "small"}, (5, 0, 0, 0))
SUSPECT = ({"team": "small"}, (6, 4, 0, 0))
WORSE = ({"team": "small"}, (5, 15, 0, 0))


def outcomes(exit_code):
    report = JUnitXml.fromfile("out/junit.xml")
    cases = [case for own in report for case in own]
    found = [
        "passed" if case.is_passed else "skipped" if case.is_skipped else "failed" for case in cases
    ]
    assert (report.tests, report.failures) == (len(cases), found.count("failed"))
    assert cases
    assert bool(report.failures) == bool(exit_code)
    return {case.name: outcome for case, outcome in zip(cases, found, strict=True)}


def compared(*sides, **settings):
    return outcomes(noworse.compare(*sides, out="out", **settings).exit_code)


@pytest.mark.parametrize(
    ("small", "settings", "outcome"),
    [
        (THIN, {"slices": ["team"]}, "failed"),
        (THIN, {"slices": ["team"], "allow_thin": True}, "skipped"),
        (SUSPECT, {"slices": ["team"], "allow_thin": True}, "failed"),
        (SUSPECT, {"watch": ["team"]}, "skipped"),
        (WORSE, {"watch": ["team"]}, "failed"),
    ],
)
def test_each_check_is_a_test(small, settings, outcome):
    found = compared(*arms(SAFE, small), **settings)
    assert (found["gold: team=small"], found["gold: team=big"]) == (outcome, "passed")


@pytest.mark.parametrize(("missing", "outcome"), [("incomplete", "failed"), ("wrong", "skipped")])
def test_missing_answers(missing, outcome):
    before, after = arms(SAFE)
    assert compared(before, after[1:], missing=missing)["no missing answers"] == outcome


def test_one_arm_and_its_limits():
    rows = [row | {"latency_ms": 50} for row in arms(({}, (9, 0, 0, 1)))[0]]
    assert compared(rows) == {"no missing answers": "passed"}
    assert compared(rows, minimums={"GOLD": 0.95}, budget={"latency_p95_ms": 80}) == {
        "no missing answers": "passed",
        "minimum: gold": "failed",
        "budget: latency_p95_ms": "passed",
    }
    assert compared(rows, budget={"latency_p95_ms": 9})["budget: latency_p95_ms"] == "failed"


def test_unchanged_is_one_passing_test(cli, server):
    suite(server, candidates={"same": {}})
    assert outcomes(cli("check", "--out", "out").code)["unchanged"] == "passed"


@pytest.mark.slow
def test_an_accepted_regression_is_skipped(cli, server):
    server.script = lambda seen: "billing" if "merge" in seen.system else seen.label
    suite(server, tickets(60), baseline={"prompt": "prompt.md"})
    begin({"prompt.md": "Sort it."})
    commit({"prompt.md": "Sort it, and merge the teams."})
    check = ("check", "--against", "main")
    assert outcomes(cli(*check, "--out", "out").code)["label: label=shipping"] == "failed"
    cli(*check)  # decide reads the runs under .noworse/
    assert cli("decide", "working-tree", "--accept", "--why", "The teams merged.").code == 0
    assert outcomes(cli(*check, "--out", "out").code)["label: label=shipping"] == "skipped"


def test_an_ablation_finds_drops_and_does_not_fail(cli, server):
    server.script = lambda seen: seen.label if "Rule" in (seen.system or "") else "other"
    write("prompt.md", "## Role\nSort it.\n\n## Rule\nBy team.\n")
    suite(server, tickets(40), baseline={"prompt": "prompt.md"}, candidates={})
    ran = cli("ablate", "--out", "out")
    assert ran.code == 0
    assert not Path("out/junit.xml").exists()


@pytest.mark.slow
def test_failures_agree_with_the_exit_code_on_random_runs():
    chance, codes = random.Random(0), set()
    for _ in range(40):
        before, _ = arms(SAFE, (THIN[0], (20, 0, 0, 0)))
        candidates = [
            [row | {"predicted": "no"} if i >= 920 - broke else row for i, row in enumerate(before)]
            for broke in chance.choices([0, 1, 4, 15], k=chance.randint(1, 2))
        ]
        result = noworse.compare(
            before,
            *(rows[chance.random() < 0.25 :] for rows in candidates),
            out="out",
            allow_thin=chance.random() < 0.5,
            missing=chance.choice(["incomplete", "wrong"]),
            minimums={"gold": chance.choice([0.5, 0.5, 0.999])},
            **{chance.choice(["slices", "watch"]): ["team"]},
        )
        outcomes(result.exit_code)
        codes.add(result.exit_code)
    assert codes == {0, 1, 3, 4}


def test_any_text_gives_valid_xml():
    odd = 'a\x00\x1b\uffff]]><b c="&'
    found = compared(*arms(({"team": odd}, (5, 15, 0, 0))), names=["x", odd], slices=["team"])
    assert found['gold: team=a\\x00\\x1b\\uffff]]><b c="&'] == "failed"
