"""`--batch` beside each other feature: it gives a live run's result, or it is refused."""

import json
import shutil
from pathlib import Path

import pytest
from support.batches import Vendor
from support.data import suite, tickets, write
from support.judging import judged_suite, literal_judge
from support.repository import begin, commit

import noworse

OPTIONS = {"options": ["billing", "shipping"]}
NEW = {"prompt": {"text": "new"}}
FAST = {"budget": {"latency_p95_ms": 1000}}


@pytest.fixture
def vendor(server, monkeypatch):
    monkeypatch.setattr("noworse.running.batches._FIRST_PAUSE", 0)
    vendor = Vendor(server)
    vendor.answer = lambda s: "no" if s.system[:3] + s.text[7] == "new3" else s.label
    return vendor


def as_live(cli, vendor, *flags):
    """The result with --batch, once it is seen to be that of a live run with as many calls."""
    live, calls = cli("check", *flags, "--json").json, vendor.paid
    for folder in (".noworse", "noworse-ledger"):
        shutil.rmtree(folder, ignore_errors=True)
    vendor.live.clear()
    batched = cli("check", *flags, "--batch", "--json").json
    for ours, theirs in zip(batched["candidates"], live["candidates"], strict=True):
        assert (ours["verdict"], ours["checks"]) == (theirs["verdict"], theirs["checks"])
    assert (vendor.paid, bool(vendor.lines)) == (calls, True)
    return batched


def notes(result):
    return {notice["code"]: notice["text"] for notice in result["notices"]}


@pytest.mark.parametrize(
    ("flags", "keys", "reason"),
    [
        (["--stop-early"], {}, "many small rounds"),
        (["--drift"], {}, "Leave out"),
        (["--max-cost", 1], {"baseline": {"price": {"request": 1}}}, "cannot keep to --max-cost"),
        ([], {"max_cost": 1, "baseline": {"price": {"request": 1}}}, "cannot keep to --max-cost"),
        (["--dry-run"], FAST, "no latency"),
        ([], {"baseline": {"model": "vllm:m"}}, "needs an arm"),
        ([], {"baseline": {"params": {"service_tier": "priority"}}}, "sets `service_tier`"),
        ([], {"baseline": {"model": "anthropic:m", "params": {"speed": "fast"}}}, "sets `speed`"),
    ],
)
def test_it_is_refused_before_any_call(cli, server, flags, keys, reason):
    suite(server, **keys)
    assert reason in cli.refuses("check", "--batch", *flags)
    assert server.seen == []


def test_python_is_told_its_own_arguments(server):
    with pytest.raises(noworse.InputError, match="`batch=True`"):
        noworse.check(suite(server), batch=True, stop_early=True)


def test_an_arm_without_a_batch_api_is_asked_live_and_may_be_timed(cli, server, vendor):
    suite(server, candidates={"new": NEW | {"model": "vllm:m", "base_url": server.url}}, **FAST)
    result = as_live(cli, vendor)
    assert notes(result)["not_batched"].endswith("for lack of a batch API: new.")
    assert [arm["usage"]["latency_p95_ms"] is None for arm in result["arms"]] == [True, False]


def test_the_judge_has_a_batch_of_its_own_at_half_price(cli, server, vendor):
    judged_suite(server, changed={0: "trivia"}, judge={"price": {"request": 0.02}})
    server.script, vendor.answer = vendor.handle, literal_judge
    usage = as_live(cli, vendor)["judge"]["usage"]
    assert (len(vendor.live), len(vendor.batches)) == (1, 1)
    assert usage["cost"] == pytest.approx(0.02 + 0.01 * len(vendor.lines))


def test_confirm_takes_one_more_round(cli, server, vendor):
    suite(server)
    as_live(cli, vendor, "--confirm", 4)
    assert [len(batch.lines) for batch in vendor.batches.values()] == [7, 7, 3, 3]


def test_every_order_of_the_options_shares_its_arms_batch(cli, server, vendor):
    suite(server, baseline=OPTIONS, orders=2)
    as_live(cli, vendor)
    assert [len(batch.lines) for batch in vendor.batches.values()] == [15, 15]


def test_noise_asks_both_sides(cli, server, vendor):
    suite(server)
    as_live(cli, vendor, "--noise")
    assert len(vendor.lines) == 14


@pytest.mark.slow
def test_a_route_has_its_parents_prices_and_no_latency(cli, server, vendor):
    cases = [case | {"side": "ab"[i % 2]} for i, case in enumerate(tickets())]
    route = {"route": {"cases": [{"where": {"side": "b"}, "arm": "new"}]}}
    priced = {"price": {"request": 0.02}}
    suite(server, cases, baseline=priced, candidates={"new": NEW, "mixed": route})
    usage = as_live(cli, vendor)["arms"][2]["usage"]
    assert (usage["cost"], usage["cost_per_1k"], usage["latency_p50_ms"]) == (0.09, 20, None)


def test_a_blind_set_counts_one_look(cli, server, vendor):
    suite(server, blind=True)
    as_live(cli, vendor)
    assert len(list(Path("noworse-ledger").glob("*look*.json"))) == 1
    suite(server, blind=True, candidates={"new": {"prompt": {"text": "newer"}}})
    assert "another look" in cli.refuses("check", "--batch")


def test_a_pin_holds(cli, server, vendor):
    suite(server)
    cli("pin")
    pin = cli("check", "--batch", "--json").json["candidates"][0]["pin"]
    assert (pin["checks"][0]["broke"], len(vendor.lines)) == (1, 7)


def test_against_a_git_ref(cli, server, vendor):
    suite(server, candidates={})
    begin()
    suite(server, baseline=NEW, candidates={})
    commit()
    assert as_live(cli, vendor, "--against", "main")["candidates"][0]["checks"][0]["broke"] == 1


def test_attachments_travel_in_the_lines(cli, server, vendor):
    write("a.pdf", b"%PDF-1.4\n%%EOF\n")
    suite(server, [case | {"scan": "a.pdf"} for case in tickets()], baseline={"attach": "scan"})
    vendor.answer = lambda seen: "billing"
    as_live(cli, vendor)
    assert all("data:application/pdf;base64" in json.dumps(body) for body in vendor.lines)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("role", "keys", "named"),
    [
        ("labeller", {"unlabelled": True}, "the labeller"),
        ("judge", {"expect": {"better": {"scorer": "prefer"}}}, "the judge of `prefer`"),
    ],
)
def test_a_model_that_labels_disputes_is_asked_live(cli, server, vendor, role, keys, named):
    cases = [{"id": case["id"], "text": case["text"]} for case in tickets(60)]
    suite(server, cases, **keys, **{role: {"model": "openai:j", "base_url": server.url}})
    arms, verdict = vendor.answer, json.dumps({"reason": "r", "verdict": "1"})
    vendor.answer = lambda seen: verdict if seen.body["model"] == "j" else arms(seen)
    assert notes(as_live(cli, vendor))["not_batched"].endswith(f"small rounds: {named}.")
    assert {body["model"] for body in vendor.lines} == {"m"}
    assert "j" in {body["model"] for body in vendor.live}
