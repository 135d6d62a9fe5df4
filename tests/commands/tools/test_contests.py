"""Neighbours, contested pairs and the clause audit, with the real sentence encoder."""

import json
from pathlib import Path

import pytest
from support.data import read_csv, suite, write
from support.server import calling

import noworse
from noworse.records.tools import Tool
from noworse.studies.clauses import audit, removals

TOOLS = {
    "find_hotel": "Searches for a hotel room in a city.",
    "get_weather": "Gives the weather forecast.",
    "play_music": "Plays a song.",
}
TWIN = {"book_hotel": "Reserves a hotel room in a city."}
CASES = [
    {"text": f"{text} {i}", "tool": tool}
    for i in range(5)
    for text, tool in [
        ("A hotel in Oslo", "find_hotel"),
        ("Will it rain?", "get_weather"),
        ("Thanks", None),
    ]
]


def described(*sentences, name="search_orders"):
    schema = {"type": "object", "properties": {"query": {}, "limit": {}}}
    others = [
        Tool(name=other, description="Results are paged.", parameters={})
        for other in ("trackParcel", "help")
    ]
    return [Tool(name=name, description=" ".join(sentences), parameters=schema), *others]


@pytest.mark.parametrize(
    ("sentence", "job"),
    [
        ("Searches the orders.", "restates the name"),
        ("Takes a query and an optional limit.", "repeats the schema"),
        ("Results are paged.", "repeated across tools"),
        ("For example, find last week's purchases.", "example"),
        ("Only call this after the user has signed in.", "precondition"),
        ("Call trackParcel first.", "precondition"),
        ("Don’t use it for refunds.", "says when not to call"),
        ("It cannot find cancelled purchases.", "says when not to call"),
        ("For deliveries see trackParcel.", "hands off to another tool"),
        ("Use the shipping lookup instead.", "hands off to another tool"),
        ("It can help with a customer's history of purchases.", "describes"),
    ],
)
def test_a_sentences_likely_job(sentence, job):
    assert audit(described(sentence))[0].job == job


def test_a_reworded_hand_off_is_not_flagged_but_a_lost_one_is():
    before = described("For deliveries see trackParcel.", "Never use it for refunds.")
    after = described("Deliveries: trackParcel.")
    assert [one.flagged for one in removals(before, after)] == [False, True]


def test_a_bare_file_needs_no_suite_and_no_key(cli):
    write("tools.yaml", TOOLS | TWIN)
    flags = ["--price", "input=2", "--price", "output=0", "--requests-per-day", "1000"]
    report = cli("tools", "tools.yaml", "--json", *flags).json
    hotel = report["tools"][0]
    assert hotel["per_year"] == pytest.approx(hotel["tokens"] * 2e-6 * 365_000)
    assert next(iter(hotel["nearest"])) == "book_hotel"
    assert [pair["tools"] for pair in report["pairs"]] == [["book_hotel", "find_hotel"]]
    assert not Path(".noworse").exists()


def test_unlabelled_cases_are_not_asked_for_slices_made_of_labels(cli, server):
    arms = {"baseline": {"tools": TOOLS}, "candidates": {"more": {"tools": TOOLS | TWIN}}}
    suite(server, [{"text": "Book it"}], expect="tool", unlabelled=True, **arms)
    ran = cli("check", "--dry-run")
    assert (ran.code, "stale" in ran.said) == (0, False)


def test_an_added_tool_makes_the_slices_stale_until_the_proposed_one_is_pasted(cli, server):
    cases = [*CASES, {"text": "Book it", "tool": "book_hotel"}]
    keys = {
        "baseline": {"tools": TOOLS},
        "candidates": {"more": {"tools": TOOLS | TWIN}},
        "expect": "tool",
    }
    suite(server, cases, **keys)
    assert "The slices are stale: more brings tools close" in cli("check").said
    [pair] = cli("tools", "--arm", "more", "--json").json["pairs"]
    assert (pair["cases"], pair["slice"], pair["add"] > 50) == (
        {"book_hotel": 1, "find_hotel": 5},
        None,
        True,
    )
    pasted = next(
        line for line in cli("tools", "--arm", "more").out.splitlines() if line.startswith("  - {")
    )
    result = noworse.check(suite(server, cases, slices=[json.loads(pasted[4:])], **keys))
    assert not any("stale" in warning for warning in result.warnings)
    assert result.candidates[0].checks[-1].cases == 6


def test_tools_that_a_run_confused_are_contested_however_unlike(cli, server):
    server.script = lambda seen: (
        calling("play_music") if "rain" in seen.text else calling("find_hotel")
    )
    noworse.check(suite(server, CASES, baseline={"tools": TOOLS}, candidates={}, expect="tool"))
    cli("check")
    report = cli("tools", "--json").json
    assert [(pair["tools"], pair["confusions"]) for pair in report["pairs"]] == [
        (["get_weather", "play_music"], 5)
    ]
    assert report["tools"][0]["confused_with"] == {"(none)": 5}


def test_requests_near_a_border_are_picked_and_must_be_labelled(cli, server):
    suite(server, CASES, baseline={"tools": TOOLS | TWIN}, candidates={}, expect="tool")
    write(
        "log.txt",
        "Play a song by the Beatles\n=I need a hotel room in Rome\nA hotel in Oslo 1\nWhat is the "
        "weather forecast?\n",
    )
    assert "1 of 4 requests" in cli("tools", "--pick", "log.txt").said
    assert read_csv("to-label.csv") == [
        {"text": "'=I need a hotel room in Rome", "between": "book_hotel / find_hotel", "tool": "?"}
    ]
    assert "may hold labels" in cli.refuses("tools", "--pick", "log.txt")
    suite(server, read_csv("to-label.csv"), baseline={"tools": TOOLS}, expect="tool")
    assert "names a tool that no arm offers" in cli.refuses("check")


def test_local_calls_no_tool_when_none_is_near(cli, server):
    arms = {
        "baseline": {"model": "local", "base_url": None, "tools": TOOLS},
        "candidates": {"eager": {"params": {"no_tool_below": 0}}},
    }
    result = noworse.check(suite(server, CASES, expect="tool", **arms))
    assert [arm.metrics[0].kinds for arm in result.arms] == [
        {"right": 15},
        {"right": 10, "needless_call": 5},
    ]
    arms["candidates"] = {
        "new": {
            "tools": TOOLS
            | {
                "play_music": {
                    "description": TOOLS["play_music"],
                    "parameters": {"properties": {"x": {}}},
                }
            }
        }
    }
    suite(server, CASES, expect="tool", **arms)
    assert "changes a tool's parameters, which `local` cannot read" in cli.refuses("check")


@pytest.mark.slow
def test_the_tools_template_runs(cli):
    cli("init", "tools")
    assert cli("check", "--json").json["arms"][0]["metrics"][0]["rate"] > 0.5
    assert "use search_email instead" in cli("tools").said
    assert cli("tools", "--pick", "unlabelled.jsonl", "--json").json["picked"]


def test_a_hand_off_to_a_removed_tool_is_pointed_out(cli):
    kept = {"find_hotel": "Finds a room. To reserve it, use book_hotel."}
    said = cli("tools", write("old.yaml", {"tools": kept | TWIN}), write("new.yaml", kept)).said
    assert "Removes book_hotel. ! find_hotel still names a removed tool" in said
