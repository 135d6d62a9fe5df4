import asyncio
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support.data import by_slice, suite, tickets, write
from support.server import failure

import noworse


def test_a_prompt_that_breaks_a_label_is_blocked(cli, server):
    server.script = lambda seen: "billing" if seen.system == "new" else seen.label
    suite(server, tickets(40))
    ran = cli("check")
    assert ran.code == 1
    assert "new is worse than baseline on label=shipping" in ran.said
    assert "80/80 calls" in ran.err
    assert {seen.path for seen in server.seen} == {"/v1/chat/completions"}


def test_the_request_holds_the_prompt_options_examples_and_nothing_else(server):
    arm = {
        "options": {"billing": "Money.", "shipping": None},
        "examples": [{"text": "late", "label": "shipping"}],
    }
    noworse.check(
        suite(server, tickets(1), baseline=arm | {"input": "Ticket: {{ text }}"}, candidates={})
    )
    system = (
        "old\n\nReply with exactly one of these labels, and nothing else:\n- billing: Money.\n- "
        "shipping"
    )
    assert server.seen[0].body == {
        "model": "m",
        "messages": [
            {"role": "system", "content": system},
            {"role": "user", "content": "Ticket: late"},
            {"role": "assistant", "content": "shipping"},
            {"role": "user", "content": "Ticket: ticket 0 about billing"},
        ],
    }
    assert "authorization" not in server.seen[0].headers


@pytest.mark.parametrize("template", [None, "{{ text }}"])
def test_case_text_and_prompt_reach_the_model_unchanged(server, template):
    text, prompt = "{{label}} {# x {% y %} {0} $z \\1 <b>&", 'Answer as {"a": 1} {{ x }}\n'
    write("prompt.md", prompt)
    arm = {"prompt": "prompt.md", "input": template}
    noworse.check(suite(server, [{"text": text, "label": "a"}], baseline=arm, candidates={}))
    assert (server.seen[0].system, server.seen[0].text) == (prompt, text)


def test_several_fields_come_back_as_one_json_object(server):
    server.script = lambda seen: (
        '```json\n{"Team": "a", "mood": "calm"}\n```' if seen.system == "old" else '{"team": "a"}'
    )
    result = noworse.check(
        suite(server, [{"text": "hi", "team": "a", "mood": "calm"}], expect=["team", "mood"])
    )
    assert [by_slice(result, metric=metric)["overall"].broke for metric in ("team", "mood")] == [
        0,
        1,
    ]


def test_dry_run_shows_the_exact_requests_and_sends_none(cli, server):
    suite(server, tickets(2))
    shown = cli("check", "--dry-run", "--json").json
    assert '"content": "ticket 0 about billing"' in cli("check", "--dry-run").out
    assert (shown["calls"], server.seen) == (4, [])
    cli("check")
    assert sorted(json.dumps(r["body"]) for r in shown["requests"]) == sorted(
        json.dumps(s.body) for s in server.seen
    )
    assert cli("check", "--dry-run", "--json").json["calls"] == 0


def test_concurrency_is_bounded_and_arms_are_interleaved(server):
    async def slowly(seen):
        await asyncio.sleep(0.02)
        return seen.label

    server.script = slowly
    noworse.check(suite(server, tickets(20), concurrency=4))
    assert server.most_in_flight == 4
    assert sorted(seen.system for seen in server.seen[:4]) == ["new", "new", "old", "old"]


def test_a_rerun_makes_no_call_even_after_a_label_or_margin_changes(server):
    first = noworse.check(suite(server))
    assert len(server.take()) == 16
    assert noworse.check().candidates == first.candidates
    relabelled = [case | {"label": "billing", "id": case["id"] + "x"} for case in tickets()]
    assert noworse.check(suite(server, relabelled, margin=0.2)).arms[0].metrics[0].rate == 0.5
    assert server.seen == []


@pytest.mark.parametrize(
    "change",
    [
        {"model": "openai:other"},
        {"base_url": "/v2"},
        {"params": {"temperature": 1}},
        {"options": ["shipping", "billing"]},
    ],
)
def test_any_difference_is_a_separate_cache_entry(server, change):
    if "base_url" in change:
        change = {"base_url": server.origin + change["base_url"]}
    result = noworse.check(
        suite(server, baseline={"options": ["billing", "shipping"]}, candidates={"new": change})
    )
    assert (len(server.seen), result.candidates[0].unchanged) == (16, False)


def test_a_candidate_with_the_same_requests_is_unchanged(cli, server):
    write("copy.md", "old")
    suite(server, candidates={"new": {"prompt": "copy.md"}})
    ran = cli("check")
    assert (ran.code, server.seen) == (0, [])
    assert "new is unchanged from baseline" in ran.said


def test_answers_are_in_the_cache_before_the_run_ends(server):
    stored = []

    def looking(seen):
        with closing(sqlite3.connect(".noworse/cache.sqlite")) as cache:
            stored.append(cache.execute("SELECT count(*) FROM replies").fetchone()[0])
        return seen.label

    server.script = looking
    noworse.check(suite(server, tickets(2), concurrency=1))
    assert stored == [0, 1, 2, 3]


def test_only_failed_calls_are_asked_again(cli, server):
    def script(seen):
        number = int(seen.text.split()[1])
        return failure(500) if number < 2 else "nonsense" if number < 4 else seen.label

    server.script = script
    suite(server, tickets(10), candidates={}, retries=0)
    ran = cli("check")
    assert ran.code == 4
    assert "HTTP 500: it failed (cases t000 and t001)" in ran.said
    server.take()
    server.script = lambda seen: seen.label
    assert cli("check", "--json").json["arms"][0]["metrics"][0]["rate"] == 0.8
    assert len(server.seen) == 2


def test_a_cache_from_a_newer_version_is_refused(cli, server):
    noworse.check(suite(server))
    with closing(sqlite3.connect(".noworse/cache.sqlite")) as cache:
        cache.execute("PRAGMA user_version = 99")
    assert "from a newer noworse" in cli.refuses("check")


def test_a_missing_key_stops_the_run_before_any_call(cli, server):
    suite(server, candidates={"new": {"model": "openai:x", "api_key_env": "UNSET_API_KEY"}})
    assert "UNSET_API_KEY is not set" in cli.refuses("check")
    assert server.seen == []


def test_duplicate_ids_stop_the_run_before_any_call(cli, server):
    suite(server, [*tickets(), tickets()[2]])
    assert 'line 3 and line 9 have the id "t002"' in cli.refuses("check")
    assert (server.seen, Path(".noworse").exists()) == ([], False)


def test_check_works_inside_a_running_event_loop(server):
    async def notebook_cell():
        return noworse.check(suite(server))

    assert asyncio.run(notebook_cell()).arms[1].metrics[0].rate == 1
