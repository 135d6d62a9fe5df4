"""Assertions on free text, for all cases or a case's own."""

from pathlib import Path

import pytest
from support.scoring import checked, marked, suite_of

import noworse


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("scorer", "keys", "passes", "fails"),
    [
        ("is_json", {}, ['{"a": 1}', '"a"'], ["```json\n{}\n```", "{'a': 1}", "NaN", "", "{} {}"]),
        ("contains_any", {"value": ["[1]", "Source:"]}, ["a [1]", "SOURCE: b"], ["1", ""]),
        ("contains", {"value": "Paris", "match": "exact"}, ["Paris"], ["paris"]),
        ("not_contains", {"value": "AI", "match": "exact"}, ["said"], ["an AI"]),
        ("not_contains", {"value": "[]"}, ["[1]"], ["Sources: []"]),
        ("regex", {"value": r"\d{16}", "negate": True}, ["1234"], ["1" * 16]),
        ("equals", {"value": "It's done"}, ["it\u2019s  **done**"], ["It's done now"]),
        ("equals", {"value": '{"a": 1, "b": 2}'}, ['{"b":2.0,"a":1}'], ['{"a": 1}']),
        ("equals", {"value": "Yes", "match": "exact"}, ["Yes\n"], ["yes"]),
        ("starts_with", {"value": ["Dear", "Hi"]}, ["**Dear** all", "hi"], ["Oh dear"]),
        ("min_words", {"value": 3}, ["a b\nc", "你好吗"], ["a b", ""]),
        (
            "max_words",
            {"value": 3},
            ["a b c", "<think>a b</think>c d"],
            ["a b c d", "你好我好", " "],
        ),
        ("max_chars", {"value": 3}, ["été"], ["étés", ""]),
    ],
)
def test_an_assertion(scorer, keys, passes, fails):
    values = [marked({"scorer": scorer, **keys}, answer)["value"] for answer in (*passes, *fails)]
    assert values == [1] * len(passes) + [0] * len(fails)


@pytest.mark.slow
def test_similar_goes_by_meaning():
    gold = "Your refund will arrive in five days."
    assert marked("similar", "The refund arrives within five days.", gold)["value"] == 1
    assert "under 0.8" in marked("similar", "Penguins cannot fly.", gold)["reason"]


@pytest.mark.parametrize("scorer", ["max_words:20", "max_chars:99", "not_contains:sorry"])
@pytest.mark.parametrize("junk", ["", "null", "...", "Error: rate limit", "<think>Let me"])
def test_no_answer_does_not_ship_for_being_short(scorer, junk):
    good = ["Your order has shipped."] * 100
    new = [junk] * 30 + good[30:]
    assert checked({"m": scorer}, [{}] * 100, good, new, allow_thin=True)["exit_code"] != 0


def test_a_cases_own_assertions_must_all_hold():
    own = [
        [{"scorer": "contains", "value": "a"}, {"scorer": "contains", "value": "b"}, "max_words:1"],
        [{"scorer": "number", "value": 10, "within": 0.5, "path": "n"}, "is_json"],
        {"scorer": "json", "value": {"n": 1}},
        [],
        None,
    ]
    old, new = ["ab", '{"n": 10.4}', '{"n": 1.0}', "", ""], ["a c", "10", '{"n": 1}', "", ""]
    suite = suite_of({"assert": "assertions"}, [{"assert": one} for one in own], old, new)
    result = noworse.check(suite)
    assert [(arm.metrics[0].cases, arm.metrics[0].rate) for arm in result.arms] == [
        (3, 1),
        (3, pytest.approx(1 / 3)),
    ]
    assert result.regressions()["reason"].sort().to_list() == [
        "It is not JSON with n",
        'It lacks "b". It has 2 words, over the limit of 1',
    ]


@pytest.mark.parametrize(
    ("own", "words"),
    [
        ([{"scorer": "contains", "valeu": "a"}], "line 2, valeu: the scorer `contains` has no key"),
        ([{"type": "contains", "value": "a"}], 'no key "type". Its keys are scorer'),
        (["max_words:many"], 'line 2: the max_words value "many" is not a number of words'),
        (["contains"], "line 2: a case's own assertion needs"),
        (["python:own.py:run"], "line 2: a case's own assertion needs"),
        ('[{"scorer": ', "line 2: the assert is not valid JSON"),
    ],
)
def test_a_bad_assertion_is_refused_with_its_line(cli, own, words):
    cases = [{"assert": ["is_json"]}, {"assert": own}]
    assert words in cli.refuses("check", suite_of({"assert": "assertions"}, cases, "ab", "ab"))


def test_assertions_block_beside_an_unlabelled_metric():
    expect = {"label": "label", "short": "max_words:1", "own": "assertions"}
    cases = [{"own": ["min_words:1"] if i % 2 else None} for i in range(100)]
    old = ["a", "b"] * 50
    result = checked(expect, cases, old, ["a b"] * 30 + old[30:], unlabelled=True)
    checks = {c["metric"]: c for c in result["candidates"][0]["checks"] if not c["slice"]}
    assert (result["verdict"], checks["short"]["status"]) == ("block", "worse")
    assert (checks["label"]["disputed"], checks["own"]["n"]) == (30, 50)


def test_one_function_gives_several_scores_from_all_that_an_arm_returned():
    Path("own.py").write_text(
        "def arm(text): return {'answer': 'ok', 'steps': 3, 'trace': ['a']}\n"
        "def grade(returned):\n"
        "    with open('calls', 'a') as file: file.write('x')\n"
        "    return {'quick': returned['steps'] < 5, 'traced': {'score': 0.5, 'reason': 'half'}}\n"
    )
    expect = dict.fromkeys(["quick", "traced", "other"], "python:own.py:grade")
    expect["steps"] = {"scorer": "value", "path": "steps", "range": [0, 10], "better": "lower"}
    baseline = {"model": "python:own.py:arm"}
    result = noworse.check({"cases": [{"text": "q"}], "expect": expect, "baseline": baseline})
    assert [own.rate for own in result.arms[0].metrics] == [1, 0.5, None, 0.7]
    assert Path("calls").read_text() == "x"


@pytest.mark.parametrize(
    ("scorer", "case", "new", "hold"),
    [
        ("is_json", {}, "null", "empty_answers"),
        ("is_json", {}, '{"error": "timeout"}', "empty_answers"),
        ("assertions", {"m": ["is_json", "not_contains:sorry, refund"]}, '["sorry"]', "list_gold"),
    ],
)
def test_a_doubtful_pass_holds_the_verdict(scorer, case, new, hold):
    result = checked({"m": scorer}, [case] * 100, ['{"a": 1}'] * 100, [new] * 100)
    assert (result["exit_code"], result["candidates"][0]["checks"][0]["held_by"]) == (3, hold)
