import json
import random
from itertools import permutations

import numpy as np
import pytest
from support.data import read_csv, suite, tickets, write
from support.repository import begin
from support.server import calling, failure

import noworse
from noworse.stats.order_tests import disagreement
from noworse.suite.orders import orders_of

OPTIONS = {"billing": "Money.", "shipping": "Parcels.", "other": "The rest."}


def shown(seen):
    return [
        line[2:].partition(":")[0] for line in seen.system.splitlines() if line.startswith("- ")
    ]


@pytest.mark.parametrize("size", [1, 2, 3, 4, 5, 12])
def test_orders_are_distinct_and_move_each_option_through_each_place(size):
    items = list(range(size))
    orders = orders_of(items, 120)
    assert orders[0] == items
    assert (
        len(set(map(tuple, orders)))
        == len(orders)
        == (120 if size > 4 else len(list(permutations(items))))
    )
    assert all(sorted(place) == items for place in zip(*orders[:size], strict=True))
    assert orders_of(items, 3) == orders[:3]


@pytest.mark.slow
def test_the_gate_scores_the_given_order_and_a_budget_gates_flips(server, cli):
    suite(server, tickets(80), baseline={"options": OPTIONS}, orders=3, label_slices=False)
    # The candidate is right in the given order, and otherwise takes the first option for 20 cases.
    server.script = lambda seen: (
        shown(seen)[0]
        if "new" in seen.system and shown(seen) != list(OPTIONS) and int(seen.text.split()[1]) < 20
        else seen.label
    )
    result = noworse.check(out="out")
    [steady], [flipping] = (arm.orders for arm in result.arms)
    assert (result.verdict, len(server.take())) == ("ship", 80 * 3 * 2)
    assert (steady.rates[0].flips, steady.favours, flipping.rates[0].flips, flipping.favours) == (
        0,
        None,
        20,
        1,
    )
    assert (flipping.trades[0].options, flipping.trades[0].descriptions) == (
        ("other", "shipping"),
        ("The rest.", "Parcels."),
    )
    assert [row["id"] for row in read_csv("out/flips.csv")] == [f"t{i:03}" for i in range(20)]
    ran = cli("check", "--budget", "flip_rate=10%")
    assert (ran.code, server.take()) == (1, [])
    assert "over the budget for flip_rate (25.0%, at most 10.0%)" in ran.said
    cli("check", "--orders", 4)
    assert len(server.take()) == 80 * 2


def test_a_budget_for_flips_needs_every_order(server, cli):
    suite(server, tickets(80), baseline={"options": OPTIONS}, orders=2, label_slices=False)
    server.script = lambda seen: (
        failure(400) if "ticket 3 " in seen.text and shown(seen) != list(OPTIONS) else seen.label
    )
    assert "1 case lacks an answer in some order" in cli("check").said
    assert noworse.check(budget={"flip_rate": 0.01}).verdict == "incomplete"
    assert noworse.check(budget={"flip_rate": 0.01}, missing="wrong").verdict == "block"


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"orders": 3}, "has no two of either"),
        ({"budget": {"flip_rate": 0.1}}, "Set `orders: 3`"),
        ({"threshold": 0.5}, "logprobs: true"),
    ],
)
def test_what_cannot_be_measured_costs_nothing(server, cli, keys, words):
    suite(server, **keys)
    assert words in cli.refuses("check")
    assert not server.seen


def test_tools_and_the_users_own_function_are_reordered(server, cli):
    tools = [{"name": name, "description": name} for name in ("billing", "shipping")]
    suite(server, tickets(4), baseline={"tools": tools}, candidates={}, orders=5)
    server.script = lambda seen: calling(seen.body["tools"][-1]["function"]["name"])
    [effects] = noworse.check().arms[0].orders
    assert (effects.orders, [position.always for position in effects.positions]) == (2, [0, 4])
    write(
        "app.py",
        "def pick(text, options):\n    return list(options)[0]\ndef deaf(text):\n    return "
        "'billing'\n",
    )
    own = {
        "cases": "cases.jsonl",
        "orders": 3,
        "baseline": {"model": "python:app.py:pick", "options": OPTIONS},
    }
    assert noworse.check(write("noworse.yaml", own)).arms[0].orders[0].positions[0].always == 4
    own["baseline"]["model"] = "python:app.py:deaf"
    assert "reads neither" in cli.refuses("check", write("noworse.yaml", own))


@pytest.mark.parametrize("is_biased", [True, False])
def test_repeats_tell_order_from_randomness(server, cli, is_biased):
    suite(
        server,
        tickets(20),
        baseline={"options": OPTIONS},
        candidates={},
        orders=2,
        repeats=3,
        concurrency=1,
    )
    chance = random.Random(1)
    server.script = lambda seen: (
        shown(seen)[0] if is_biased and chance.random() < 0.7 else chance.choice(list(OPTIONS))
    )
    assert ("the order matters" if is_biased else "plain randomness may explain") in cli(
        "check"
    ).said


@pytest.mark.slow
def test_the_permutation_test_holds_its_level():
    assert disagreement(np.array([[[0, 0], [1, 1]], [[0, 1], [1, 1]]]))[:2] == (0.25, 0.75)
    chance = np.random.default_rng(0)
    alarms = sum(
        disagreement(chance.choice(3, (8, 2, 3), p=[0.7, 0.2, 0.1]))[2] <= 0.05 for _ in range(40)
    )
    assert alarms <= 5


def by_order(*marks):
    return [
        {
            "id": i,
            "gold": "a",
            "order": mark,
            "options": "b|a" if order else "a|b",
            "predicted": "b" if order and i < 3 else "a",
        }
        for order, mark in enumerate(marks)
        for i in range(10)
    ]


@pytest.mark.parametrize("marks", [(0, 1), ("Original", "swapped")])
def test_a_file_with_a_row_for_each_order(marks):
    arm = noworse.compare(by_order(*marks)[::-1]).arms[0]
    assert (
        arm.metrics[0].rate,
        arm.orders[0].rates[0].flips,
        arm.orders[0].positions[0].always,
    ) == (1, 3, 3)


def test_no_other_order_stands_in_for_the_given_one():
    rows = by_order(0, 1, 2)
    assert noworse.compare(rows, rows[1:]).verdict == "incomplete"
    for other in (rows[10:], rows[20:], by_order("a|b", "b|a")):
        with pytest.raises(noworse.InputError, match="given"):
            noworse.compare(rows, other)


def test_fewer_orders_loosen_a_budget_for_flips(server, cli):
    keys = {"baseline": {"options": OPTIONS}, "budget": {"flip_rate": 0.1}}
    suite(server, orders=3, **keys)
    begin()
    suite(server, orders=2, **keys)
    assert "orders went from 3 to 2" in cli("check", "--against", "main").said


def test_a_customers_order_number_is_no_order_of_options():
    rows = [
        {"id": i, "gold": "a", "order": 100 + i, "repeat": r, "predicted": "a"}
        for i in range(3)
        for r in range(2)
    ]
    assert noworse.compare(rows).arms[0].orders == ()


@pytest.mark.parametrize(
    ("judge", "flips", "always", "favours"),
    [("gpt-4", 30, [20, 10], None), ("chatgpt", 143, [133, 10], 1)],
)
def test_llmbar_flips(cli, public_data, judge, flips, always, favours):
    file = public_data / "llmbar" / f"{judge}.jsonl"
    orders = ("--order", "verdict_original=1,2", "--order", "verdict_swapped=2,1")
    [arm] = cli("compare", file, *orders, "--slice", "subset", "--json").json["arms"]
    [effects], expected = (
        arm["orders"],
        json.loads((file.parent / "expected.json").read_text())["judges"][file.name],
    )
    assert (effects["rates"][0]["flips"], effects["rates"][0]["n"], effects["favours"]) == (
        flips,
        419,
        favours,
    )
    assert [position["always"] for position in effects["positions"]] == always
    assert [rate["flips"] for rate in effects["rates"][1:]] == [
        own["order_flips"] for own in expected["slices"].values()
    ]
    assert round(arm["metrics"][0]["rate"] * 419) == expected["overall"]["correct_original"]
    answers = {"file": str(file), "orders": {"verdict_original": [1, 2], "verdict_swapped": [2, 1]}}
    config = {"cases": str(file.parent / "cases.jsonl"), "baseline": {"answers": answers}}
    assert noworse.check(write("noworse.yaml", config)).arms[0].orders[0].rates[0].flips == flips
