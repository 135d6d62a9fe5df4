"""Scenario 2: a cheap model loses on one field of three."""

import json
from pathlib import Path

import pytest
from support.data import read_csv, suite, tickets, write

import noworse

FIELDS = ["segment", "intent", "next_action"]


def leads(route, **keys):
    gold = [
        {"id": i, "text": f"lead {i}", "channel": "web" if i < 30 else "mail"}
        | dict.fromkeys(FIELDS, "a")
        for i in range(100)
    ]
    wrong = {
        "large": {"intent": range(88, 100), "segment": range(8)},
        "cheap": {"intent": [*range(69, 88), *range(90, 100)]},
    }
    for arm, misses in wrong.items():
        rows = [
            {"id": i} | {f: "b" if i in misses.get(f, ()) else "a" for f in FIELDS}
            for i in range(100)
        ]
        write(f"{arm}.csv", rows)
    baseline = {"name": "large", "answers": "large.csv", "price": {"request": 0.01}}
    candidates = {
        "cheap": {"answers": "cheap.csv", "price": {"request": 0.001}},
        "mixed": {"route": route},
    }
    return write(
        "noworse.yaml",
        {
            "cases": str(write("gold.csv", gold)),
            "expect": FIELDS,
            "slices": ["channel=mail"],
            "baseline": baseline,
            "candidates": candidates,
        }
        | keys,
    )


def overall(checks):
    return {check.metric: (check.broke, check.fixed) for check in checks if not check.slice}


def test_each_field_from_its_own_arm():
    result = noworse.check(leads({"fields": {"segment": "cheap"}}))
    cheap, mixed = result.candidates
    assert (cheap.verdict, overall(cheap.checks)["intent"]) == ("block", (19, 2))
    assert overall(mixed.checks) == {"segment": (0, 8), "intent": (0, 0), "next_action": (0, 0)}
    assert result.arm("mixed").usage.cost_per_1k == 11  # both models are called
    parents = {parent.name: parent for parent in mixed.parents}
    assert (parents["cheap"].cost_per_1k, overall(parents["cheap"].checks)["intent"]) == (
        1,
        (2, 19),
    )
    assert (parents["large"].cost_per_1k, parents["large"].verdict) == (10, "ship")


@pytest.mark.slow
def test_each_case_to_an_arm_by_its_columns(cli):
    leads({"cases": [{"where": {"channel": "Web"}, "arm": "cheap"}]})
    ran = cli("check")
    assert (
        "Cheapest that ships: mixed, at $7.30 for 1,000 requests, against $10.00 for large"
        in ran.said
    )
    assert "cheap $1.00 intent: channel=mail -24.3 block mixed $7.30" in ran.said
    assert [arm["per_request"] for arm in cli("cost", "--json").json["arms"]] == pytest.approx(
        [0.01, 0.001, 0.0073]
    )


def test_a_router_alone_is_not_blocked_by_its_parent():
    result = noworse.check(leads({"fields": {"segment": "cheap"}}), arms="mixed")
    assert (result.verdict, [c.name for c in result.candidates]) == ("ship", ["mixed"])


def test_what_a_parent_lacks_is_missing_only_where_it_is_used():
    path = leads({"cases": [{"where": {"channel": "web"}, "arm": "cheap"}]})
    write("cheap.csv", read_csv("cheap.csv")[1:-5])
    assert [candidate.missing for candidate in noworse.check(path).candidates] == [6, 1]


def test_a_router_makes_no_call(server):
    cases = [case | {"channel": "web" if i < 3 else "mail"} for i, case in enumerate(tickets())]
    candidates = {"new": {"model": "openai:small"}}
    noworse.check(suite(server, cases, candidates=candidates))
    server.take()
    candidates["mixed"] = {"route": {"cases": [{"where": {"channel": "web"}, "arm": "new"}]}}
    result = noworse.check(suite(server, cases, candidates=candidates), out="run")
    assert (server.seen, result.arm("mixed").usage.input_tokens) == ([], 800)


@pytest.mark.parametrize(
    ("route", "cause"),
    [
        ({"fields": {"segment": "chep"}}, 'Did you mean "cheap"'),
        ({"fields": {"segment": "mixed"}}, "no arm with answers of its own"),
        ({"fields": {"segmnt": "cheap"}}, 'Did you mean "segment"'),
        ({"cases": [{"where": {"intent": "a"}, "arm": "cheap"}]}, "production will not know"),
        ({"cases": [{"where": {"channel": "fax"}, "arm": "cheap"}]}, "no case is left"),
        ({"default": "cheap"}, "give `fields"),
    ],
)
def test_a_bad_route_is_refused(cli, route, cause):
    leads(route)
    assert cause in cli.refuses("check")


def test_a_candidate_that_changes_two_things_is_noted(server):
    candidates = {
        "one": {"model": "vllm:x", "base_url": server.url},
        "two": {"prompt": {"text": "new"}, "params": {"seed": 1}},
    }
    result = noworse.check(suite(server, candidates=candidates))
    assert [c.differs_in for c in result.candidates] == [("model",), ("prompt", "params.seed")]
    assert "two differs from baseline in more than one thing" in repr(result)


def two_rules(second, default, **keys):
    """Both arms come in the same order, so only the rules' own arms tell two of these apart."""
    rules = [
        {"where": {"channel": "web"}, "arm": "cheap"},
        {"where": {"text": "lead 40"}, "arm": "large"},
        {"where": {"text": "lead 70"}, "arm": second},
    ]
    leads({"cases": rules, "default": default}, **keys)


@pytest.mark.slow
@pytest.mark.parametrize("other", [("cheap", "large"), ("large", "cheap")])
def test_the_same_rules_with_other_arms_are_another_look(cli, other):
    two_rules("large", "large", blind=True)
    assert cli("check").code == cli("check").code == 1
    two_rules(*other, blind=True)
    assert "Running mixed on them is another look" in cli.refuses("check")


@pytest.mark.slow
def test_a_route_keeps_the_fingerprint_that_a_ledger_has_for_it(cli):
    two_rules("large", "large", blind=True)
    cli("check")
    [path] = Path("noworse-ledger").glob("*-look-*.json")
    look = json.loads(path.read_text())
    look["arms"][-1]["fingerprint"] = "8b34c7332775d3ac75be"  # as the first release wrote it
    path.write_text(json.dumps(look))
    assert cli("check", "--json").json["set"]["repeat"]


@pytest.mark.slow
def test_a_router_in_a_stored_run_can_be_compared(cli):
    leads({"fields": {"segment": "cheap"}})
    cli("check", "--out", "run")
    assert cli("compare", "run", "run", "--arm", "large", "--arm", "mixed").code == 0
