"""Golds that name more than one call."""

import pytest
from support.data import write

import noworse


def pay(**arguments):
    return {"name": "pay", "arguments": arguments}


def suite_of(golds, answers, **candidates):
    write("cases.jsonl", [{"id": i, "text": f"q{i}", "tool": gold} for i, gold in enumerate(golds)])
    write("old.jsonl", [{"id": i, "output": answer} for i, answer in enumerate(answers)])
    return write(
        "noworse.yaml",
        {
            "cases": "cases.jsonl",
            "expect": {"tool": "tool"},
            "baseline": {"name": "old", "answers": "old.jsonl"},
            "candidates": candidates,
        },
    )


def test_any_all_and_sequence():
    table = [
        ({"any": ["find", "pay"]}, "pay", "right"),
        ({"any": ["find", None]}, "none", "right"),
        ({"any": ["find", "pay"]}, "mail", "wrong_tool"),
        ({"all": ["find", "pay"]}, "pay, find", "right"),
        ({"all": ["find", "pay"]}, "pay", "missed_call"),
        ({"all": ["find", "pay"]}, "none", "missed_call"),
        ({"all": ["find", "pay"]}, "find, pay, pay", "needless_call"),
        ({"all": ["find", "pay"]}, "find, mail", "wrong_tool"),
        ({"all": []}, "none", "right"),
        ({"all": []}, "pay", "needless_call"),
        ({"all": [pay(n=1), pay(n=2)]}, [pay(n=2), pay(n=1)], "right"),
        ({"all": [pay(n=1), pay(n=2)]}, [pay(n=1), pay(n=1)], "wrong_arguments"),
        ({"all": [pay(), pay(n=1)]}, [pay(n=1), pay(n=2)], "right"),
        ({"sequence": ["find", "pay"]}, "find, pay", "right"),
        ({"sequence": ["find", "pay"]}, "pay, find", "wrong_tool"),
        ({"sequence": ["find", "pay"]}, "find, find, pay", "needless_call"),
        ({"sequence": [pay(n=1), pay(n=2)]}, [pay(n=2), pay(n=1)], "wrong_arguments"),
    ]
    golds, answers, _ = zip(*table, strict=True)
    kinds = scores_in(suite_of(golds, answers))["old"].frame["kind"]
    assert list(zip(golds, answers, kinds, strict=True)) == table


def scores_in(path):
    return {arm.name: arm.scores["tool"] for arm in noworse.check(path)._run.arms}


@pytest.mark.parametrize(
    "gold",
    [
        {"all": "pay"},
        {"all": ["pay", None]},
        {"all": ["pay"], "any": ["find"]},
        {"all": [{"any": ["pay"]}]},
        {"sequence": [{"name": "pay", "argument": {"n": 1}}]},
        {"every": ["pay"]},
    ],
)
def test_a_malformed_gold_is_refused(cli, gold):
    suite_of([gold], ["pay"])
    assert "is not a tool" in cli.refuses("check")


@pytest.mark.parametrize(
    ("gold", "answer", "as_all"),
    [
        ([pay(n=1), pay(n=2)], pay(n=1), [0]),
        ({"tool_calls": ["find", "pay"]}, "pay", [0]),
        (["find", "pay"], "pay, find", None),
        (["find", None], "find", None),
        (["pay"], "pay, pay", None),
        ({"any": ["find", "pay"]}, "pay", None),
        ("find | pay", "pay", None),
    ],
)
def test_a_plain_list_is_also_read_as_all(gold, answer, as_all):
    scores = scores_in(suite_of([gold], [answer]))["old"]
    other = scores.other_reading
    assert (scores.frame["value"][0], other and other.frame["value"].to_list()) == (1, as_all)


def test_a_route_keeps_both_readings():
    write("new.jsonl", [{"id": i, "output": "pay"} for i in range(2)])
    route = {"cases": [{"where": {"text": "q1"}, "arm": "new"}]}
    path = suite_of(
        [["find", "pay"]] * 2, ["find, pay"] * 2, new={"answers": "new.jsonl"}, mix={"route": route}
    )
    assert scores_in(path)["mix"].other_reading.frame["value"].to_list() == [1, 0]
