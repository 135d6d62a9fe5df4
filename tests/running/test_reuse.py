import itertools
import resource
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support.command import start
from support.data import suite, tickets
from support.server import completion, failure

import noworse

CACHE = Path(".noworse/cache.sqlite")


def age(days):
    with closing(sqlite3.connect(CACHE)) as cache, cache:
        cache.execute("UPDATE replies SET time = time - ?1, run = run - ?1", [days * 86_400])


def asked(server, prompt="new", cases=8, **options):
    """The prompt of each call that one run makes."""
    noworse.check(
        suite(server, tickets(cases), candidates={"new": {"prompt": {"text": prompt}}}), **options
    )
    return sorted(seen.system for seen in server.take())


def test_an_old_baseline_is_asked_again_only_beside_a_new_candidate(server):
    asked(server)
    assert asked(server, "newer") == ["newer"] * 8
    age(3)
    assert asked(server) == []
    assert asked(server, "patient", max_age="7d") == ["patient"] * 8
    assert asked(server, "newest") == ["newest"] * 8 + ["old"] * 8


def test_going_back_to_an_earlier_candidate_reuses_the_baseline_of_its_time(server):
    asked(server)
    age(3)
    server.script = lambda seen: "drifted"
    asked(server, "newer")
    assert asked(server) == []
    assert [arm.metrics[0].rate for arm in noworse.check().arms] == [1, 1]


def test_answers_from_different_weeks_are_not_compared(server):
    noworse.check(suite(server, baseline={"prompt": {"text": "new"}}, candidates={}))
    age(14)
    noworse.check(suite(server, candidates={}))
    server.take()
    assert asked(server) == ["new"] * 8


def test_new_cases_cost_only_their_own_calls(server):
    asked(server)
    age(3)
    assert asked(server, cases=10) == ["new", "new", "old", "old"]


def test_the_age_of_cached_answers_is_shown(cli, server):
    asked(server)
    age(3)
    assert "16 answers came from the cache, up to 3 days old" in cli("check").said


def test_a_baseline_from_another_version_of_the_model_is_asked_again(server):
    asked(server)
    server.script = lambda seen: completion(seen.label, model="m-2")
    assert asked(server, "newer") == ["newer"] * 8 + ["old"] * 8
    assert [arm.usage.models for arm in noworse.check().arms] == [("m-2",), ("m-2",)]


def test_arms_that_were_served_differently_are_pointed_out_and_not_asked_for_ever(server):
    server.script = lambda seen: completion(seen.label, model=f"m-{seen.system}")
    assert len(asked(server)) == 16
    assert "answered as m-new and m-old" in noworse.check().warnings[0]
    assert server.seen == []


def test_fresh_asks_everything_and_resumes_if_stopped(server):
    asked(server)
    assert len(asked(server, fresh=True)) == 16
    numbers = itertools.count()
    server.script = lambda seen: failure(401) if next(numbers) == 10 else seen.label
    assert len(asked(server, fresh=True, concurrency=1)) == 11
    assert len(asked(server, fresh=True)) == 6
    assert len(asked(server, fresh=True)) == 16


def test_repeats_are_one_unstable_case_and_more_repeats_add_calls(server):
    replies = itertools.cycle(["billing", "shipping", "billing"])
    server.script = lambda seen: next(replies)
    path = suite(server, tickets(1), candidates={})
    result = noworse.check(path, repeats=3)
    figures = result.arms[0].metrics[0]
    assert (len(server.take()), figures.scored, figures.unstable) == (3, 1, 1)
    assert result.outcomes()["unstable"].to_list() == [True]
    noworse.check(path, repeats=5)
    assert len(server.seen) == 2


def test_noise_asks_the_baseline_twice_each_time(cli, server):
    numbers = itertools.count()
    server.script = lambda seen: "other" if next(numbers) % 20 == 1 else seen.label
    suite(server, tickets(10), concurrency=1)
    for _ in range(2):
        assert (
            "any difference is noise: 1 of 10 cases changed score (10.0%)"
            in cli("check", "--noise").said
        )
        assert [seen.system for seen in server.take()] == ["old"] * 20


@pytest.mark.slow
def test_two_processes_share_a_cache(server):
    suite(server, tickets(600), candidates={name: {"prompt": {"text": name}} for name in "ab"})
    processes = [start("check", "--arm", name) for name in "ab"]
    screens = [process.communicate() for process in processes]
    assert [process.returncode for process in processes] == [0, 0], screens
    assert len(server.take()) == 3 * 600
    assert (noworse.check().verdict, server.seen) == ("ship", [])


def test_the_cache_can_be_inspected_and_cleared(cli, server):
    suite(server, candidates={"new": {"model": "openai:m-mini"}})
    assert "holds 0 answers" in cli("cache").said
    cli("check")
    age(40)
    cli("check", "--fresh")
    assert [
        source["answers"] for source in cli("cache", "show", ".", "--json").json["sources"]
    ] == [16, 16]
    assert "say which to delete" in cli.refuses("cache", "clear")
    assert "Deleted 16 answers" in cli("cache", "clear", "--older-than", "30d").said
    assert cli("cache", "clear", "--model", "m", "--json").json["answers"] == 8
    assert cli("cache", "clear", "--all", "--json").json["answers"] == 0


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"not a database" * 99, lambda data: data[:4096] + b"\xff" * (len(data) - 4096)],
)
def test_a_damaged_cache_is_named_and_can_be_cleared(cli, server, damage):
    asked(server)
    CACHE.write_bytes(damage(CACHE.read_bytes()))
    assert "cache.sqlite is damaged" in cli.refuses("check")
    assert server.seen == []
    cli("cache", "clear", "--all")
    assert len(asked(server)) == 16


def test_an_answer_that_changed_on_disk_is_asked_again(server):
    asked(server)
    CACHE.write_bytes(CACHE.read_bytes().replace(b'"billing"', b'"bilking"', 1))
    assert len(asked(server)) == 1


@pytest.mark.slow
def test_a_full_disk_stops_the_run_and_keeps_its_answers(server):
    suite(server, tickets(200))
    process = start(
        "check", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))
    )
    _, said = process.communicate()
    assert (process.returncode, "Traceback" in said) == (2, False)
    assert "the disk is full" in said
    assert len(server.seen) < 400
    assert noworse.check().verdict == "ship"
    assert len(server.seen) <= 400 + 8


@pytest.mark.slow
def test_a_long_prompt_is_not_stored_with_each_answer(server):
    prompt = " ".join(str(hash(i / 7)) for i in range(3000))
    noworse.check(
        suite(server, tickets(200), baseline={"prompt": {"text": prompt}}), out=".noworse/run"
    )
    files = [path for path in Path(".noworse").rglob("*") if path.is_file()]
    copies = {
        path.name: n for path in files if (n := path.read_bytes().count(prompt[:200].encode()))
    }
    assert copies == {"run.json": 1, "report.html": 1}
