import os
import shutil
import signal
import sqlite3
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from aiohttp import web
from support.batches import Vendor
from support.command import start, wait_until
from support.data import suite, tickets, write
from support.repository import begin, commit, git
from support.server import completion, failure

import noworse
from noworse.running.batches import BatchRunner
from noworse.running.cache import Cache
from noworse.targets.vendor_batches import AnthropicBatches, OpenAIBatches

INCOMPLETE, INTERRUPTED = 4, 130
CENT_A_CALL = {"request": 0.01}
CALLS = 16
both_vendors = pytest.mark.parametrize("provider", ["openai", "anthropic"])


@pytest.fixture
def vendor(server, monkeypatch):
    monkeypatch.setattr("noworse.running.batches._FIRST_PAUSE", 0)
    monkeypatch.setattr("noworse.running.jobs._SECONDS_TO_APPEAR", 0)
    return Vendor(server)


@pytest.fixture
def provider():
    return "openai"


@pytest.fixture
def write_suite(server, provider):
    def write(cases=None, **keys):
        suite(server, cases, baseline={"model": f"{provider}:m", "price": CENT_A_CALL}, **keys)

    write()
    return write


@pytest.fixture
def left_open(cli, vendor, write_suite, monkeypatch):
    """Ends a run as Ctrl-C does, when it begins to wait."""

    def leave(*flags):
        async def interrupt(self, seconds):
            raise KeyboardInterrupt

        with monkeypatch.context() as patch:
            patch.setattr(BatchRunner, "_sleep", interrupt)
            ran = cli("check", "--batch", *flags)
        assert ran.code == INTERRUPTED
        return ran

    return leave


@contextmanager
def meddling(vendor, meddle):
    vendor.server.script = lambda seen: meddle(seen) or vendor.handle(seen)
    yield
    vendor.server.script = vendor.handle


def is_create(seen):
    return seen.http.method == "POST" and seen.path.endswith("/batches")


def is_poll(seen):
    return seen.path.rpartition("/")[0].endswith("/batches")


def days_later(monkeypatch, days):
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + days * 86_400)


def missing(ran):
    return [arm["missing"] for arm in ran.json["arms"]]


def stored():
    with closing(sqlite3.connect(".noworse/cache.sqlite")) as cache:
        return cache.execute("SELECT count(*) FROM replies").fetchone()[0]


@pytest.mark.parametrize("provider", ["openai", "openai-responses", "anthropic"])
def test_answers_in_any_order_reach_their_cases_and_the_live_cache(
    cli, vendor, write_suite, monkeypatch
):
    for variable in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(variable, "sk-made-up-1")
    vendor.answer = lambda seen: "no" if (seen.system, seen.text[7]) == ("new", "3") else seen.label
    requests = [own["body"] for own in cli("check", "--dry-run", "--json").json["requests"]]
    result = noworse.check(batch=True)
    assert result.regressions()["id"].to_list() == ["t003"]
    assert [arm.metrics[0].rate for arm in result.arms] == [1, 7 / 8]
    assert sorted(map(str, vendor.live + vendor.lines)) == sorted(map(str, requests))
    assert (len(vendor.live), len(vendor.batches)) == (2, 2)
    assert all("sk-made-up-1" in str(seen.headers) for seen in vendor.server.seen)
    assert "/elsewhere" not in {seen.path for seen in vendor.server.take()}
    assert noworse.check().regressions()["id"].to_list() == ["t003"]
    assert vendor.server.take() == []


def test_a_cost_that_a_batch_states_is_the_half_price(cli, vendor, server):
    def priced(lines):
        for line in lines:
            line["response"]["body"]["usage"]["cost"] = 0.005
        return lines

    def live(seen):
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "cost": 0.01}
        is_live = seen.http.path.endswith("/completions")
        return completion(seen.label, usage=usage) if is_live else vendor.handle(seen)

    suite(server, baseline={"model": "openai:gpt-4o-mini"}, budget={"cost_per_1k": 9})
    vendor.rewrite, server.script = priced, live
    result = cli("check", "--batch", "--json").json
    usage = result["arms"][1]["usage"]
    assert (result["verdict"], usage["cost_per_1k"], usage["cost"]) == ("block", 10, 0.045)


def test_the_run_pays_half_and_a_budget_is_held_to_the_full_price(cli, vendor, write_suite):
    write_suite(budget={"cost_per_1k": 9})
    ran = cli("check", "--batch", "--json")
    usage = ran.json["arms"][1]["usage"]
    assert (ran.json["verdict"], usage["cost_per_1k"], usage["cost"]) == ("block", 10, 0.045)
    assert (usage["latency_p95_ms"], usage["cached"]) == (None, 0)
    assert "16 calls, 0 cached, 0 errors, $0.09" in ran.said


def test_a_latency_budget_never_rests_on_answers_from_a_batch(cli, vendor, write_suite):
    cli("check", "--batch")
    write_suite(budget={"latency_p95_ms": 60_000})
    assert "no latency" in cli.refuses("check", "--batch")
    ran = cli("check", "--json")
    assert ran.json["arms"][1]["usage"]["latency_p95_ms"] > 0
    assert "for the latency budget: 7 answers" in ran.said
    assert vendor.paid == CALLS + 7


def test_repeats_of_one_request_get_their_own_answers(vendor, write_suite):
    write_suite(repeats=3)
    assert [arm.usage.answers for arm in noworse.check(batch=True).arms] == [24, 24]
    assert vendor.paid == stored() == 48


@pytest.mark.parametrize(
    ("provider", "api"), [("openai", OpenAIBatches), ("anthropic", AnthropicBatches)]
)
@pytest.mark.parametrize(("limit", "value"), [("most_lines", 3), ("most_bytes", 1700)])
def test_a_large_set_is_split(vendor, write_suite, monkeypatch, api, limit, value):
    monkeypatch.setattr(api, limit, value)
    assert [arm.missing for arm in noworse.check(batch=True).arms] == [0, 0]
    assert [len(batch.lines) for batch in vendor.batches.values()] == [3, 3, 1] * 2


@both_vendors
@pytest.mark.parametrize("outcome", [400, 500, "expired"])
def test_only_lines_without_an_answer_are_sent_again(cli, vendor, write_suite, outcome):
    vendor.answer = lambda s: outcome if (s.system, s.text[7]) == ("new", "3") else s.label
    ran = cli("check", "--batch", "--json")
    assert (ran.code, missing(ran)) == (INCOMPLETE, [0, 1])
    vendor.answer = lambda seen: seen.label
    assert missing(cli("check", "--batch", "--json")) == [0, 0]
    assert (vendor.paid, len(vendor.live)) == (CALLS + 1, 2)


@pytest.mark.parametrize("outcome", [400, 500, "expired"])
def test_a_baseline_that_a_batch_failed_is_not_counted_wrong(cli, vendor, write_suite, outcome):
    write_suite(tickets(40), missing="wrong")
    vendor.answer = lambda s: outcome if s.system == "old" and len(vendor.batches) else s.label
    ran = cli("check", "--batch")
    assert ran.code == INCOMPLETE
    assert "39 of 39 lines in batch b0 got no answer" in ran.said


def test_a_day_old_partner_of_an_expired_line_is_kept(cli, vendor, left_open, monkeypatch):
    left_open()
    days_later(monkeypatch, 3)
    vendor.answer = lambda s: "expired" if (s.system, s.text[7]) == ("new", "3") else s.label
    for batch in vendor.batches.values():
        vendor.end(batch)
    vendor.answer = lambda seen: seen.label
    assert missing(cli("check", "--batch", "--json")) == [0, 0]
    assert vendor.paid == CALLS + 1


def test_a_refused_prompt_is_an_answer(vendor, write_suite):
    refusal = {"error": {"code": "content_filter", "message": "no"}}
    vendor.answer = lambda s: refusal if (s.system, s.text[7]) == ("new", "3") else s.label
    result = noworse.check(batch=True)
    assert (result.arms[1].missing, result.regressions()["id"].to_list()) == (0, ["t003"])


def test_a_bad_request_is_found_before_any_batch(cli, vendor, write_suite):
    write_suite(tickets(40))
    vendor.answer = lambda seen: 400 if seen.system == "new" else seen.label
    assert "20 calls in a row failed" in cli("check", "--batch").said
    assert not vendor.batches


@both_vendors
def test_unknown_and_repeated_ids_change_nothing(vendor, write_suite):
    vendor.rewrite = lambda lines: [*lines, "", "{", *lines, lines[0] | {"custom_id": "other"}]
    assert [arm.metrics[0].rate for arm in noworse.check(batch=True).arms] == [1, 1]
    assert stored() == CALLS


@both_vendors
def test_a_cancelled_batch_stops_the_run_and_is_not_sent_again(cli, vendor, write_suite):
    vendor.is_holding = True

    def cancel(seen):
        for batch in vendor.batches.values() if is_poll(seen) else ():
            vendor.end(batch, "cancelled")

    with meddling(vendor, cancel):
        ran = cli("check", "--batch")
    assert (ran.code, vendor.paid) == (INCOMPLETE, CALLS)
    assert "The batch was cancelled" in ran.said


def test_a_full_queue_gets_smaller_batches_in_turn(cli, vendor, write_suite):
    vendor.queue = 3
    assert missing(cli("check", "--batch", "--json")) == [0, 0]
    assert vendor.paid == CALLS


def test_a_queue_without_any_room_stops_the_run(cli, vendor, write_suite):
    vendor.queue = 0
    ran = cli("check", "--batch")
    assert ran.code == INCOMPLETE
    assert "Enqueued token limit" in ran.said
    assert len(vendor.batches) < 8


@both_vendors
def test_a_server_without_batches_is_named_and_blocks_no_later_run(cli, vendor, write_suite):
    with meddling(
        vendor, lambda s: failure(404) if s.path.endswith(("files", "batches")) else None
    ):
        said = cli("check", "--batch").said
        assert ("has no batch API (HTTP 404)" in said, "pick them up" in said) == (True, False)
        assert missing(cli("check", "--json")) == [0, 0]


@both_vendors
@pytest.mark.parametrize("status", [429, 500])
def test_every_step_outlasts_a_passing_error(cli, vendor, write_suite, status):
    failed = set()

    def once(seen):
        is_batch_api = "batches" in seen.path or "files" in seen.path
        if is_batch_api and (step := (seen.http.method, seen.http.path)) not in failed:
            failed.add(step)
            return failure(status)
        return None

    with meddling(vendor, once):
        assert missing(cli("check", "--batch", "--json")) == [0, 0]
    assert vendor.paid == CALLS


@pytest.mark.parametrize("status", [401, 503])
def test_a_lasting_polling_error_leaves_the_batch_for_later(cli, vendor, write_suite, status):
    with meddling(vendor, lambda seen: failure(status) if is_poll(seen) else None):
        ran = cli("check", "--batch")
    assert ran.code == INCOMPLETE
    assert "Run the same command to pick them up" in ran.said
    assert missing(cli("check", "--batch", "--json")) == [0, 0]
    assert vendor.paid == CALLS


@both_vendors
def test_a_batch_whose_id_never_came_is_found_among_others(cli, vendor, write_suite):
    vendor.page = 1

    def lose_the_reply(seen):
        if is_create(seen):
            batch = vendor.batches[vendor.handle(seen)["id"]]
            batch.created += 60
            lines = {f"theirs{i}": body for i, body in enumerate(batch.lines.values())}
            vendor.add(batch.endpoint, lines)
            return failure(502)
        return None

    with meddling(vendor, lose_the_reply):
        assert missing(cli("check", "--batch", "--json")) == [0, 0]
    assert (sum(map(is_create, vendor.server.seen)), stored()) == (2, CALLS)


@both_vendors
def test_a_batch_that_cannot_be_looked_for_is_not_silently_sent_again(cli, vendor, write_suite):
    def lose_the_reply(seen):
        if is_create(seen) and not vendor.batches:
            vendor.handle(seen)
            return failure(502)
        return failure(403) if "limit=" in seen.path else None

    with meddling(vendor, lose_the_reply):
        ran = cli("check", "--batch")
    assert (ran.code, vendor.paid) == (INCOMPLETE, CALLS)
    assert "may have arrived, but cannot be looked for" in ran.said
    assert (missing(cli("check", "--batch", "--json")), vendor.paid) == ([0, 0], CALLS)


@both_vendors
@pytest.mark.parametrize("comes_back", [True, False])
def test_a_batch_that_is_gone_is_paid_again_only_after_a_warning(
    cli, vendor, left_open, comes_back
):
    left_open()
    with meddling(vendor, lambda seen: failure(404) if seen.path.endswith("/b1") else None):
        ran = cli("check", "--batch")
        assert (ran.code, vendor.paid) == (INCOMPLETE, CALLS)
        assert "does not know batch b1" in ran.said
        if comes_back:
            vendor.server.script = vendor.handle
        assert missing(cli("check", "--batch", "--json")) == [0, 0]
    assert vendor.paid == CALLS + (0 if comes_back else 7)


def test_results_that_are_cut_short_are_fetched_again(cli, vendor, write_suite):
    vendor.rewrite = lambda lines: [*lines[:4], '{"custom_id": "']
    ran = cli("check", "--batch", "--json")
    assert (missing(ran), "lack 3 of its lines" in ran.said) == ([3, 3], True)
    vendor.rewrite = lambda lines: lines
    assert missing(cli("check", "--json")) == [0, 0]
    assert vendor.paid == stored() == CALLS


@both_vendors
def test_a_download_that_ends_inside_a_line_is_made_again_at_once(cli, vendor, write_suite):
    cut = set()

    def cut_once(seen):
        if seen.path.endswith(("/content", "/results")) and seen.path not in cut:
            cut.add(seen.path)
            return web.Response(body=vendor.handle(seen).body[:-700])
        return None

    vendor.server.script = lambda s: vendor.handle(s) if (r := cut_once(s)) is None else r
    assert missing(cli("check", "--batch", "--json")) == [0, 0]
    assert vendor.paid == stored() == CALLS


def test_results_may_be_larger_than_any_one_reply(vendor, write_suite, monkeypatch):
    monkeypatch.setattr("noworse.targets.http.MOST_RECORD_BYTES", 1000)
    assert [arm.missing for arm in noworse.check(batch=True).arms] == [0, 0]


def test_answers_that_an_expired_batch_counts_are_not_given_up(cli, vendor, write_suite):
    vendor.answer = lambda seen: "expired" if seen.text[7] == "3" else seen.label
    vendor.rewrite = lambda lines: lines[:4]
    assert "lack 2 of its lines" in cli("check", "--batch").said
    vendor.answer, vendor.rewrite = lambda seen: seen.label, lambda lines: lines
    assert missing(cli("check", "--json")) == [0, 0]
    assert vendor.paid == CALLS + 2


def test_a_late_pick_up_compares_no_two_versions_of_a_model(cli, vendor, left_open, monkeypatch):
    left_open()
    vendor.end(vendor.batches["b0"])
    vendor.end(vendor.batches["b1"], "cancelled")
    days_later(monkeypatch, 20)
    vendor.answer = lambda seen: completion(seen.label, model="m-2")
    assert "7 cached answers from another version" in cli("check", "--batch").said
    paid = vendor.paid
    assert "not alike in both arms" not in cli("check", "--batch").said
    assert vendor.paid == paid


def test_a_program_that_was_edited_during_the_wait_is_not_asked(cli, server, vendor):
    write("app.py", "print('billing')")
    own = {"model": f"command:{sys.executable} app.py", "depends_on": "app.py"}
    suite(server, tickets(2), candidates={"own": own}, confirm=2)

    def edit(seen):
        if is_poll(seen):
            write("app.py", "print('shipping!')")

    with meddling(vendor, edit):
        assert "app.py changed while this run waited" in cli.refuses("check", "--batch")
    assert (missing(cli("check", "--batch", "--json")), vendor.paid) == ([0, 0], 3)


def test_other_edits_during_the_wait_stop_nothing(cli, server, vendor):
    own = {"model": f"command:{sys.executable} app.py", "depends_on": "app.py"}
    suite(server, tickets(2), candidates={"own": own}, confirm=2)
    begin({"app.py": "print('billing')", "other.py": ""})
    with meddling(vendor, lambda s: Path("other.py").touch() if is_poll(s) else None):
        assert missing(cli("check", "--batch", "--json")) == [0, 0]


def test_a_run_is_of_the_commit_at_which_it_began(cli, vendor, write_suite):
    begin()
    tested = git("rev-parse", "HEAD")
    with meddling(vendor, lambda seen: commit() if is_poll(seen) else None):
        cli("check", "--batch", "--out", "run")
    assert git("rev-parse", "HEAD") != tested
    assert tested in Path("run/run-data/run.json").read_text()


def test_python_is_told_why_it_waits(vendor, write_suite, caplog):
    noworse.check(batch=True)
    assert "Sent batch b0" in caplog.text


def test_a_death_while_storing_loses_and_repeats_nothing(cli, vendor, left_open, monkeypatch):
    left_open()
    add = Cache.add

    def die(*arguments):
        if stored() == 5:
            raise KeyboardInterrupt
        add(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Cache, "add", die)
        assert cli("check", "--batch").code == INTERRUPTED
    assert missing(cli("check", "--batch", "--json")) == [0, 0]
    assert vendor.paid == stored() == CALLS


@pytest.mark.parametrize(
    ("flags", "more"),
    [
        (["--batch"], 0),
        ([], 0),
        (["--stop-early"], 0),
        (["--fresh"], 2),
        (["--fresh", "--batch"], 2),
    ],
)
def test_any_later_run_picks_a_batch_up(cli, vendor, left_open, flags, more):
    assert "Run the same command to pick them up" in left_open().said
    assert missing(cli("check", *flags, "--json")) == [0, 0]
    assert vendor.paid == CALLS + more


def test_a_dry_run_counts_no_line_of_an_open_batch(cli, vendor, left_open):
    assert "the rest in batches" in cli("check", "--batch", "--dry-run").said
    assert "2 calls, 14 in batches, 0 cached" in left_open().said
    assert "A run takes 0 new calls" in cli("plan").said
    vendor.server.take()
    said = cli("check", "--batch", "--dry-run").said
    assert "0 calls to make, 14 in open batches and 2 cached" in said
    assert (cli("check", "--dry-run", "--json").json["calls"], vendor.server.take()) == (0, [])


def test_a_copy_of_the_cache_picks_a_batch_up(cli, vendor, left_open, monkeypatch):
    left_open()
    Path("restored").mkdir()
    shutil.copy(".noworse/cache.sqlite", "restored")
    monkeypatch.setenv("NOWORSE_DIR", "restored")
    assert (missing(cli("check", "--batch", "--json")), vendor.paid) == ([0, 0], CALLS)


def test_a_batch_in_a_read_only_cache_is_picked_up_once(cli, vendor, left_open, monkeypatch):
    left_open()
    monkeypatch.setenv("HOME", str(Path("home").absolute()))
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    assert (missing(cli("check", "--json")), vendor.paid) == ([0, 0], CALLS)
    vendor.server.take()
    assert (missing(cli("check", "--json")), vendor.server.take()) == ([0, 0], [])


def test_a_fresh_run_does_not_take_a_batch_of_last_week(cli, vendor, left_open, monkeypatch):
    left_open()
    days_later(monkeypatch, 7)
    cli("check", "--fresh", "--max-age", "30d")
    assert vendor.paid == stored() == 2 * CALLS


def test_a_batch_that_no_arm_can_reach_is_named(cli, server, left_open):
    left_open()
    suite(server, baseline={"model": "vllm:other"})
    assert "not yet collected: batch b1 (7 calls to openai:m" in cli("check").said


@pytest.mark.parametrize("flags", [[], ["--fresh"]])
def test_a_batch_is_picked_up_after_a_weekend(cli, vendor, left_open, monkeypatch, flags):
    left_open(*flags)
    days_later(monkeypatch, 3)
    assert (missing(cli("check", *flags, "--json")), vendor.paid) == ([0, 0], CALLS)


def test_a_baseline_that_was_recent_when_the_batch_went_stays_so(
    cli, vendor, write_suite, left_open, monkeypatch
):
    write_suite(candidates={})
    cli("check")
    days_later(monkeypatch, 0.9)
    write_suite()
    left_open()
    days_later(monkeypatch, 3)
    for _ in range(2):
        assert (missing(cli("check", "--json")), vendor.paid) == ([0, 0], CALLS)


def test_an_edited_candidate_shares_one_batch_and_keeps_the_other(
    cli, vendor, write_suite, left_open
):
    left_open()
    write_suite(candidates={"new": {"prompt": {"text": "newer"}}})
    assert (missing(cli("check", "--json")), vendor.paid) == ([0, 0], CALLS + 8)
    vendor.batches.clear()
    vendor.server.take()
    write_suite()
    assert (missing(cli("check", "--json")), vendor.server.take()) == ([0, 0], [])


def test_an_old_batch_is_not_held_against_a_new_candidate(
    cli, vendor, write_suite, left_open, monkeypatch
):
    left_open()
    days_later(monkeypatch, 3)
    write_suite(candidates={"new": {"prompt": {"text": "newer"}}})
    cli("check")
    assert vendor.paid == stored() == 2 * CALLS


def test_clearing_the_cache_forgets_its_batches(cli, left_open):
    left_open()
    assert "Open batches promise 14 more" in cli("cache", "show").said
    with closing(sqlite3.connect(".noworse/cache.sqlite")) as cache, cache:
        cache.execute("DELETE FROM replies")
    assert "Deleted 14 answers" in cli("cache", "clear", "--all").said
    assert cli("check", "--dry-run", "--json").json["calls"] == CALLS


@pytest.mark.slow
@pytest.mark.parametrize(
    ("provider", "path", "sent"),
    [
        ("openai", "/files", signal.SIGKILL),
        ("openai", "/batches", signal.SIGKILL),
        ("anthropic", "/batches", signal.SIGKILL),
        ("anthropic", "/results", signal.SIGKILL),
        ("openai", "/b0", signal.SIGTERM),
    ],
)
def test_a_killed_process_pays_nothing_twice(cli, vendor, write_suite, path, sent):
    def kill(seen):
        """The server has done what was asked, and the process never hears of it."""
        if not seen.path.endswith(path):
            return None
        reply = vendor.handle(seen)
        process.send_signal(sent)
        wait_until(lambda: process.poll() is not None)
        return reply

    with meddling(vendor, kill):
        process = start("check", "--batch")
        said = process.communicate()[1]
    if sent == signal.SIGTERM:
        assert (process.returncode, "pick them up" in said) == (INTERRUPTED, True)
    assert missing(cli("check", "--batch", "--json")) == [0, 0]
    assert vendor.paid == stored() == CALLS
