"""Scenario 3: one removed sentence, which handed requests to a neighbour, causes the whole drop."""

import json
from pathlib import Path

import pytest
from support.data import by_slice, suite, write
from support.server import calling

import noworse

HAND_OFF = "For an order that has already shipped, use track_parcel instead."
LONG = (
    "Looks up an order. It takes an order number as its argument. This fast and reliable service "
    f'gives the fullest view of a purchase. For example, "what did I order?" {HAND_OFF} '
    "Customers value a quick reply."
)


def tools(description):
    schema = {
        "type": "object",
        "properties": {
            "order_number": {"type": "string", "description": "Ten digits. Printed on the receipt."}
        },
    }
    return [
        {"name": "look_up_order", "description": description, "input_schema": schema},
        {"name": "track_parcel", "description": "Finds where a parcel is.", "input_schema": schema},
        {"name": "get_weather", "description": "Gives the forecast."},
    ]


def model(seen):
    _, gold, outcome = seen.text.split()
    has_hand_off = HAND_OFF in seen.body["tools"][0]["function"]["description"]
    if outcome == "right" or outcome == ("broke" if has_hand_off else "fixed"):
        return "You are welcome." if gold == "None" else calling(gold)
    return calling("look_up_order" if gold != "look_up_order" else "track_parcel")


@pytest.fixture
def scenario(server):
    def make(contested, no_tool=(9, 0, 0, 6), **keys):
        groups = [
            ("by name", "get_weather", (407, 0, 0, 13)),
            ("plausible", "look_up_order", (46, 0, 0, 4)),
            ("contested", "track_parcel", contested),
            ("none", None, no_tool),
        ]
        cases = []
        for kind, gold, counts in groups:
            for outcome, count in zip(["right", "broke", "fixed", "wrong"], counts, strict=True):
                cases += [
                    {"text": f"{len(cases) + i} {gold} {outcome}", "tool": gold, "kind": kind}
                    for i in range(count)
                ]
        write("long.json", tools(LONG)), write("short.json", tools("Looks up an order."))
        server.script = model
        slices = ["kind=by name", "kind=plausible", "kind=contested"]
        arms = {
            "baseline": {"tools": "long.json", "prompt": None},
            "candidates": {"short": {"tools": "short.json"}},
        }
        return suite(
            server, cases, **{"expect": "tool", "slices": slices, "concurrency": 32} | arms | keys
        )

    return make


SMALL, GROWN = (10, 1, 0, 4), (620, 80, 20, 280)


@pytest.mark.slow
def test_the_small_set_is_inconclusive(scenario):
    result = noworse.check(scenario(SMALL))
    assert result.verdict == "inconclusive"
    assert {name: check.status for name, check in by_slice(result).items()} == {
        "overall": "safe",
        "kind=by name": "safe",
        "kind=plausible": "safe",
        "kind=contested": "thin",
        "tool=(none)": "thin",
    }
    assert result.arms[1].metrics[0].kinds == {"right": 472, "wrong_tool": 22, "needless_call": 6}
    assert "wrong tool needless call missed call" in " ".join(repr(result).split())


@pytest.mark.slow
def test_the_grown_set_is_blocked(scenario):
    result = noworse.check(scenario(GROWN))
    check = by_slice(result)["kind=contested"]
    assert (result.verdict, check.status) == ("block", "worse")
    assert (check.low, check.high) == pytest.approx((-0.0803, -0.0413), abs=5e-5)


def test_the_audit_names_the_sentence_before_any_call(cli, scenario, server):
    scenario(SMALL)
    [change] = cli("tools", "--json").json["changes"]
    assert [(one["job"], one["flagged"]) for one in change["removed"]] == [
        ("repeats the schema", False),
        ("describes", False),
        ("example", False),
        ("hands off to another tool", True),
        ("describes", False),
    ]
    for command in (["tools"], ["tools", "long.json", "short.json"], ["check", "--dry-run"]):
        said = cli(*command).said
        assert HAND_OFF in said
        assert "heuristic" in said
    assert server.seen == []


@pytest.mark.slow
def test_ablate_names_it_too(cli, scenario):
    scenario(GROWN)
    blocks = cli("ablate", "--block", "tools/look_up_order/*", "--json").json["blocks"]
    assert len(blocks) == 7
    assert [(b["text"], b["protects"][0]["slice_name"]) for b in blocks if b["protects"]] == [
        (HAND_OFF, "kind=contested")
    ]


@pytest.mark.slow
def test_shrink_keeps_it_and_writes_the_tools_in_their_own_shape(cli, scenario):
    scenario(GROWN, no_tool=(90, 0, 0, 0), slices=["kind=contested"])
    result = cli("shrink", "--keep", "tools/track_parcel", "--json").json
    assert result["verdict"] == "ship"
    first, second, _ = json.loads(Path("long.shrunk.json").read_text())
    assert first == {
        "name": "look_up_order",
        "description": HAND_OFF,
        "input_schema": {"type": "object", "properties": {"order_number": {"type": "string"}}},
    }
    assert second == tools(LONG)[1]


def test_a_sentence_of_a_parameter_or_a_whole_tool_can_be_dropped(cli, scenario):
    scenario(
        SMALL, candidates={"new": {"drop": ["tools/track_parcel/order_number/2", "get_weather"]}}
    )
    sent = cli("check", "--dry-run", "--json").json["requests"][-1]["body"]["tools"]
    assert [
        tool["function"]["parameters"]["properties"]["order_number"]["description"] for tool in sent
    ] == [
        "Ten digits. Printed on the receipt.",
        "Ten digits.",
    ]


@pytest.mark.slow
def test_the_budget_is_on_the_whole_list_and_shows_its_breakdown(cli, scenario):
    scenario(SMALL, baseline={"tools": "short.json"}, candidates={"long": {"tools": "long.json"}})
    short, long = (
        cli("tools", name, "--json").json["tokens"] for name in ("short.json", "long.json")
    )
    ran = cli("check", "--budget", f"tool_tokens={long - 1}")
    assert ran.code == 1
    assert f"long is over the budget for tool_tokens ({long}, at most {long - 1})" in ran.said
    assert f"all tools {short} {long}" in ran.said
    assert cli("check", "--budget", f"tool_tokens={long}").code == 3
    assert [
        cli("tools", *source, "--budget", long - 1).code
        for source in ([], ["long.json"], ["short.json"])
    ] == [1, 1, 0]


def test_a_pattern_passes_over_the_blocks_that_the_model_does_not_read(cli):
    cli("init", "tools")
    for name in ("tools/search_documents/*", "tools/search_documents"):
        assert cli("ablate", "--block", name, "--dry-run").code == 0
    assert "does not read" in cli.refuses("ablate", "--block", "tools/search_documents/query")


def test_tools_takes_its_budget_and_its_output_as_other_commands_do(cli):
    cli("init", "tools")
    assert cli("tools", "tools.json", "--budget", "tool_tokens=100").code == 1
    assert "`noworse set add`" in cli("tools", "--pick", "unlabelled.jsonl", "--out", "a.csv").said
    assert "the column between, which the set lacks" in cli("set", "add", "a.csv").said
