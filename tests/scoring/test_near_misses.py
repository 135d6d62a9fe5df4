"""Wrong answers that look like right ones, each beside a right one that looks alike."""

import json

import pytest
from support.data import write

import noworse

CALL = {"name": "wipe", "arguments": "{}"}
PAY = {"name": "pay", "arguments": {"amount": 5}}
MESSAGE = {"content": "", "additional_kwargs": {"tool_calls": [{"function": CALL}]}}


def check(scorer, gold, old, new):
    write("cases.jsonl", [{"id": i, "text": f"q{i}", "gold": gold} for i in range(100)])
    for name, answer in (("old", old), ("new", new)):
        write(f"{name}.jsonl", [{"id": i, "predicted": answer} for i in range(100)])
    files = {"baseline": {"answers": "old.jsonl"}, "candidates": {"new": {"answers": "new.jsonl"}}}
    write("noworse.yaml", {"cases": "cases.jsonl", "expect": {"gold": scorer}} | files)
    return noworse.check()


@pytest.mark.parametrize(
    ("scorer", "gold", "right", "wrong"),
    [
        ("contains", "30 days", "Not 130 days, but 14-30 days.", "130 days"),
        ("contains", "5 days", "It takes **5** days.", "2.5 days"),
        ("contains", "$5", "It is $5.00.", "It is $5.99, or $50, or $5,000."),
        ("contains", "500", "1. 500, 600", "1,500"),
        ("not_contains", "full refund", "A **partial** refund", "A **full** refund"),
        ("not_contains", "full refund", "A full_refund flag", "A <b>full</b> _refund_"),
        ("not_contains", "AT&T", "AT&amp;S", "AT&amp;T"),
        ("label", "a", '{"category": "a"}', '{"not": "a"}'),
        ("label", "a", 'It is not hard: {"gold": "a"}', 'Not {"gold": "a"} but b'),
        ("label", "a", '{"gold": "a"} Or so I read it.', '{"gold": "a"}, or b'),
        ("label", "a", '{"gold": "a", "gold": "a"}', '{"gold": "b", "gold": "a"}'),
        ("label", "a", '{"gold": "a", "why": "x", "why": "y"}', '{"Gold": "b", "gold": "a"}'),
        ("tool", "none", "Try calling us (it is free).", "Calling wipe(5)"),
        ("tool", "none", "Hello,<br/> how are you?", "<wipe/>"),
        ("tool", "none", 'See <img src="a.png"/> here.', 'On it. <wipe id="5" />'),
        ("tool", "none", "Hello there.", json.dumps(MESSAGE | {"type": "ai"})),
        ("tool", "wipe", json.dumps(MESSAGE), "Hello there."),
        ("tool", "wipe", json.dumps({"type": "ai", "data": MESSAGE}), "Hello there."),
        ("tool", PAY, "pay(amount=5)", "pay(amount=6, amount=5)"),
        ("number", "42", "It is 41. Just kidding, 42", "The answer is 42. Just kidding, 41"),
        ("number", "42", "The answer is 42. No kidding!", "The answer is 42. Never mind, 41"),
    ],
)
def test_the_wrong_one_breaks_the_case(scorer, gold, right, wrong):
    overall = check(scorer, gold, right, wrong).candidates[0].checks[0]
    assert (overall.baseline, overall.candidate) == (1, 0)


@pytest.mark.parametrize(
    "schema", [{"require": ["a"]}, {"properties": {"a": {"items": {"min_length": 1}}}}]
)
def test_a_misspelt_keyword_is_refused(schema):
    with pytest.raises(noworse.InputError, match=r'Did you mean "(required|minLength)"'):
        check("json_schema", {"type": "object"} | schema, "{}", "{}")


def test_names_and_notes_in_a_schema_are_no_keywords():
    schema = {"properties": {"require": {"minContains": 1}}, "x-type": 1, "default": {"typ": 1}}
    assert check("json_schema", schema | {"nullable": True}, "{}", "{}").verdict == "ship"


@pytest.mark.parametrize(
    ("gold", "new", "verdict"),
    [
        ("refund, discount", "Have a discount.", "inconclusive"),
        ("refund, discount", "Hello again.", "ship"),
        (["refund", "discount"], "Have a discount.", "block"),
        (["refund, discount"], "Have a discount.", "ship"),
    ],
)
def test_a_ban_with_a_comma_holds_the_verdict_that_it_decides(gold, new, verdict):
    assert check("not_contains", gold, "Hello.", new).verdict == verdict
