"""The object form of `expect`."""

import json

import pytest
from jsonschema import Draft202012Validator
from support.scoring import checked, marked, suite_of

from noworse import InputError
from noworse.project.loosening import loosenings
from noworse.suite.from_python import suite_from
from noworse.suite.loading import read_cases
from noworse.suite.schema import suite_schema


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


TOTAL = {"scorer": "number", "path": "invoice.total", "within": "1%"}


@pytest.mark.parametrize(
    ("scorer", "answer", "gold", "kind"),
    [
        ({"scorer": "contains", "value": ["[1]", "Source"]}, "Source [1]", None, "right"),
        ({"scorer": "contains", "value": ["[1]", "Source"]}, "Source 1", None, "wrong"),
        ("regex:^a:b", "a:b", None, "right"),
        ({"scorer": "regex", "gold": "text"}, "x", None, "wrong"),
        (TOTAL, {"invoice": {"total": 100.9, "tax": 7}}, 100, "right"),
        (TOTAL, 'Here: {"invoice": {"total": "$101.10"}}', 100, "wrong"),
        (TOTAL, "100", 100, "unparsable"),
        ({"scorer": "not_contains", "value": "x", "path": "a"}, {"b": 1}, None, "unparsable"),
        ({"scorer": "not_contains", "value": "x", "path": "a"}, {"a": 1, "x": 1}, None, "right"),
        ({"path": "0.intent"}, [{"intent": "Refund"}], "refund", "right"),
        ({"path": "intent"}, {"other": "refund"}, "", "unparsable"),
    ],
)
def test_a_constant_another_column_and_a_path(scorer, answer, gold, kind):
    assert marked(scorer, answer, gold)["kind"] == kind


@pytest.mark.parametrize(
    ("scorer", "words"),
    [
        (
            {"scorer": "number", "withn": 1},
            'line 6, expect.m.withn: the scorer `number` has no key "withn". Did you mean '
            '"within"? Its keys are scorer, within, value,',
        ),
        ({"scorer": "regex", "value": "a", "gold": "m"}, "and not both"),
        ({"scorer": "regex", "value": "("}, 'The `value` of m: "(" is not a regular'),
        ({"scorer": "regex", "value": []}, "expect.m.value: it is empty"),
        ({"scorer": "regex", "value": {"a": 1}}, "Put JSON in single quotes"),
        ({"scorer": "regex", "gold": "n"}, 'no column "n" for the gold of m'),
        ({"scorer": "regex", "margin": 5}, "expect.m.margin: rates are fractions"),
        ({"scorer": "regx"}, 'Did you mean "regex"?'),
        (["regex"], "give each metric one scorer"),
    ],
)
def test_a_bad_entry_is_refused_with_its_fix(cli, scorer, words):
    suite = suite_of({"m": scorer}, [{"m": "1"}], ["1"], ["2"])
    assert words in cli.refuses("check", suite)


def test_a_metrics_margins_replace_the_suites_but_not_a_slices_own():
    expect = {
        "own": {"scorer": "regex", "value": "a", "margin": 0.2, "slice_margin": 0.3},
        "plain": "regex:a",
    }
    slices = ["side=0", {"where": {"side": 1}, "margin": 0.1}]
    cases = [{"side": i % 2} for i in range(60)]
    result = checked(expect, cases, ["a"] * 60, ["aa"] * 60, slices=slices)
    checks = result["candidates"][0]["checks"]
    assert sorted((c["metric"], c["margin"], c["status"]) for c in checks) == [
        ("own", 0.1, "thin"),
        ("own", 0.2, "safe"),
        ("own", 0.3, "safe"),
        ("plain", 0.05, "thin"),
        ("plain", 0.1, "thin"),
        ("plain", 0.1, "thin"),
    ]


@pytest.mark.parametrize(
    ("flags", "margins", "code"),
    [
        ([], [0.2, 0.3, 0.3], 0),
        (["--margin", 0.02], [0.02, 0.3, 0.3], 3),
        (["--slice-margin", 0.1], [0.2, 0.1, 0.1], 3),
        (["--margin", 0.4, "--slice-margin", 0.4], [0.2, 0.3, 0.3], 0),
    ],
)
def test_the_tighter_of_a_flag_and_a_metrics_own_margin_holds(cli, flags, margins, code):
    expect = {"m": {"scorer": "regex", "value": "a", "margin": 0.2, "slice_margin": 0.3}}
    cases = [{"side": i % 2} for i in range(60)]
    suite_of(expect, cases, ["a"] * 60, ["aa"] * 60, slices=["side"])
    cli("check", "--out", "run")
    for command in (["check"], ["compare", "run", "run", "--arm", "baseline", "--arm", "new"]):
        ran = cli(*command, *flags, "--json")
        checks = ran.json["candidates"][0]["checks"]
        assert ([check["margin"] for check in checks], ran.code) == (margins, code)


@pytest.mark.parametrize(("own", "is_offered"), [({}, True), ({"margin": 0.01}, False)])
def test_a_wider_margin_is_offered_only_if_the_flag_would_widen_it(cli, own, is_offered):
    suite_of({"m": {"scorer": "regex", "value": "a"} | own}, [{}] * 60, ["a"] * 60, ["aa"] * 60)
    ran = cli("check")
    assert (ran.code, "--margin 0.07" in ran.said) == (3, is_offered)


@pytest.mark.parametrize(
    ("before", "after", "found"),
    [
        ({}, {"margin": 0.2}, ["the margin of m went from 0.05 to 0.2"]),
        ({"slice_margin": 0.02}, {}, ["the slice_margin of m went from 0.02 to 0.1"]),
        ({"margin": 0.2}, {}, []),
        ({"within": 1}, {"within": 2}, ["the scorer of m changed"]),
        ({"value": 1}, {"value": 2}, ["the scorer of m changed"]),
    ],
)
def test_other_options_and_a_wider_margin_are_loosenings(before, after, found):
    shared = {"cases": [{"id": "a", "m": 1}], "baseline": {"answers": "a.csv"}}
    old, new = (
        suite_from(shared | {"expect": {"m": {"scorer": "number", **own}}})
        for own in (before, after)
    )
    assert list(loosenings(old, new, read_cases(new, new.config))) == found


@pytest.mark.parametrize(
    ("scorer", "fits"),
    [
        (TOTAL, True),
        ({"margin": "2%"}, True),
        ({"scorer": "regex", "value": "a"}, True),
        ({"scorer": "regex", "within": "1%"}, False),
        ({"scorer": "nothing"}, False),
    ],
)
def test_the_schema_and_the_reader_agree(scorer, fits):
    suite = {"cases": "c.csv", "baseline": {}, "expect": {"m": scorer}}
    assert Draft202012Validator(json.loads(suite_schema())).is_valid(suite) == fits
    if fits:
        marked(scorer, "1", "1")
    else:
        with pytest.raises(InputError):
            marked(scorer, "1", "1")


def test_a_margin_widened_after_a_freeze_is_named(cli):
    def suite(margin):
        expect = {"m": {"scorer": "regex", "margin": margin}}
        return suite_of(expect, [{"m": "a"}] * 40, ["a"] * 40, ["aa"] * 40, blind=True)

    assert cli("set", "freeze", suite(0.2)).code == 0
    assert "margin of m" not in cli("check", suite(0.2)).said
    assert "the margin of m went from 0.2 to 0.3" in cli("check", suite(0.3)).said


def test_a_slices_own_margin_holds_against_the_flag(cli):
    cases = [{"side": i % 2} for i in range(60)]
    slices = ["side", {"where": {"side": 1}, "margin": 0.3}]
    expect = {"m": {"scorer": "regex", "value": "a"}}
    suite_of(expect, cases, ["a"] * 60, ["aa"] * 60, slices=slices)
    checks = cli("check", "--slice-margin", 0.02, "--json").json["candidates"][0]["checks"]
    assert [check["margin"] for check in checks] == [0.05, 0.02, 0.3]
