import asyncio

import polars as pl
import pytest
from genai_prices import Usage, calc_price
from support.data import scored, suite, tickets, write
from support.repository import begin
from support.server import completion

import noworse
from noworse.gate.usage import usage_of
from noworse.records.answers import Answers
from noworse.targets.rates import Rates

CENT_A_CALL = {"price": {"input": 100, "output": 0}}


@pytest.mark.parametrize(
    ("vendor", "model"),
    [
        ("openai", "gpt-4o-mini"),
        ("anthropic", "claude-sonnet-4-5"),
        ("google", "gemini-2.5-pro"),
        ("typesafe", "jev-latest"),
        ("perplexity", "sonar"),
    ],
)
@pytest.mark.parametrize("tokens", [1110, 200_000, 200_001])
def test_our_sum_is_the_price_librarys(vendor, model, tokens):
    usage = Usage(
        input_tokens=tokens,
        cache_read_tokens=1000,
        cache_write_tokens=100,
        cache_write_1h_tokens=40,
        output_tokens=5,
    )
    ours = Rates(vendor=vendor, model=model).price(None, tokens).of(tokens, 5, 1000, 100, 40)
    assert ours == pytest.approx(float(calc_price(usage, model, provider_id=vendor).total_price))


def test_a_known_model_has_its_list_price_and_an_unknown_one_is_never_free(cli, server):
    suite(
        server,
        baseline={"model": "openai:gpt-4o-mini"},
        candidates={"new": {"model": "openai:mine"}},
    )
    assert [arm.usage.cost_per_1k for arm in noworse.check().arms] == [pytest.approx(0.0162), None]
    ran = cli("check")
    assert "Price unknown for new" in ran.said
    assert "$0.00" not in ran.said


def test_the_cached_tokens_in_a_file_of_answers_have_their_own_price():
    write("cases.csv", "id,text,label\n1,hi,a\n")
    write("old.csv", "id,predicted,input_tokens,cache_read_tokens,output_tokens\n1,a,1000,900,10\n")
    arm = {"answers": "old.csv", "price": {"input": 10, "cache_read": 1, "output": 20}}
    result = noworse.check(write("noworse.yaml", {"cases": "cases.csv", "baseline": arm}))
    assert result.arms[0].usage.cost == pytest.approx((100 * 10 + 900 * 1 + 10 * 20) / 1e6)


def test_a_new_price_needs_no_call(server):
    noworse.check(suite(server))
    server.take()
    assert noworse.check(suite(server, baseline=CENT_A_CALL)).arms[1].usage.cost == pytest.approx(
        0.08
    )
    assert server.seen == []


def test_max_cost_is_kept_with_calls_in_flight_and_the_run_resumes(cli, server):
    suite(server, tickets(20), baseline=CENT_A_CALL, concurrency=16)
    ran = cli("check", "--max-cost", "0.255", "--missing", "wrong")
    assert (ran.code, len(server.take())) == (4, 25)
    assert "It has spent $0.25" in ran.said
    assert "$0.25" in ran.err
    assert (cli("check", "--max-cost", "$1").code, len(server.seen)) == (3, 15)


@pytest.mark.parametrize("flags", [["--max-cost", "1"], ["--budget", "cost_per_1k=1"]])
def test_a_cap_on_an_unknown_price_is_refused_before_any_call(cli, server, flags):
    suite(server)
    assert "price" in cli.refuses("check", *flags)
    assert server.seen == []


def test_a_program_that_names_no_cost_cannot_pass_a_cap(cli, server):
    server.script = lambda seen: {"answer": "billing"}
    suite(server, baseline={"model": server.url})
    assert "--max-cost cannot be kept" in cli("check", "--max-cost", "1").said
    assert len(server.seen) == 1
    assert "unknown for arm" in cli.refuses("check", "--budget", "cost_per_1k=1")


def test_a_candidate_over_its_cost_budget_is_blocked(cli, server):
    def wordy(seen):
        tokens = 300 if seen.system == "new" else 100
        return completion(seen.label, usage={"prompt_tokens": tokens, "completion_tokens": 1})

    server.script = wordy
    suite(server, tickets(80), baseline=CENT_A_CALL, budget={"cost_per_1k": 20})
    ran = cli("check")
    assert ran.code == 1
    assert "new is over the budget for cost_per_1k ($30.00, at most $20.00)" in ran.said
    assert cli("check", "--budget", "cost_per_1k=30").code == 0


def test_a_slow_arm_misses_its_latency_budget(server):
    async def slowly(seen):
        await asyncio.sleep(0.03)
        return seen.label

    server.script = slowly
    path = suite(server, candidates={})
    verdicts = [
        noworse.check(path, budget={"latency_p95_ms": cap}).verdict for cap in (20, 600_000)
    ]
    assert verdicts == ["block", "ship"]


@pytest.mark.slow
def test_calls_that_time_out_count_against_a_latency_budget(cli):
    source = "import asyncio\nasync def answer(text):\n"
    source += "    await asyncio.sleep(60 * (text == 'slow'))\n    return 'billing'\n"
    write("app.py", source)
    write("cases.jsonl", [{"text": text, "label": "billing"} for text in [*"abcdefghi", "slow"]])
    config = {"cases": "cases.jsonl", "baseline": {"model": "python:app.py:answer"}}
    write("noworse.yaml", config | {"missing": "wrong", "timeout": "1s", "retries": 0})
    ran = cli("check", "--budget", "latency_p95_ms=990")
    assert (ran.code, "over the budget for latency_p95_ms" in ran.said) == (1, True)
    assert "Make it longer" in cli.refuses("check", "--budget", "latency_p95_ms=5000")


@pytest.mark.slow
def test_a_time_out_still_counts_when_the_next_try_is_answered(server):
    tried = set()

    async def hangs_at_first(seen):
        if len(tried) < 8 and seen.text not in tried:
            tried.add(seen.text)
            await asyncio.sleep(1.5)
        return seen.label

    server.script = hangs_at_first
    path = suite(server, tickets(40), candidates={}, timeout="1s", budget={"latency_p95_ms": 990})
    for run in (noworse.check(path), noworse.check(path)):  # the second is from the cache
        assert run.verdict == "block"
        assert run.arms[0].usage.latency_p95_ms >= 1000


@pytest.mark.parametrize(("failed_after", "p95"), [(900, 900), (1, 100)])
def test_a_failure_can_only_raise_the_latency(failed_after, p95):
    waits = [*[10] * 9, 100, *[failed_after] * 30]
    frame = {"order": 0, "status": ["answered"] * 10 + ["failed"] * 30, "latency_ms": waits}
    assert usage_of(Answers(pl.DataFrame(frame), 1)).latency_p95_ms == p95


@pytest.mark.parametrize("is_cached", [True, False])
@pytest.mark.parametrize(("before", "after", "code"), [(1, 100, 1), (1, 2, 0), (100, 100, 0)])
def test_a_new_price_alone_may_break_the_budget(cli, server, is_cached, before, after, code):
    def priced(dollars):
        price = {"input": dollars, "output": 0}
        suite(server, baseline={"price": price}, candidates={}, budget={"cost_per_1k": 1})

    priced(before)
    begin()
    if is_cached:
        cli("check")
    priced(after)
    ran = cli("check", "--against", "main", "--stop-early")
    assert ran.code == code
    assert ("working-tree is over the budget for cost_per_1k" in ran.said) == bool(code)


def test_a_new_price_that_is_not_measured_does_not_ship(cli, server):
    config = {"candidates": {}, "budget": {"cost_per_1k": 20}}
    suite(server, baseline=CENT_A_CALL, **config)
    begin()
    suite(server, baseline={"price": {"input": 101, "output": 0}}, **config)
    assert cli("check", "--against", "main", "--max-cost", "0.02").code == 4
    suite(server, **config)
    assert "unknown for arm" in cli.refuses("check", "--against", "main")


def test_an_answer_file_may_give_cost_and_latency():
    rows = [
        row | {"latency_ms": i + 1, "cost": "$0.002"} for i, row in enumerate(scored([1] * 100))
    ]
    usage = noworse.compare(write("a.csv", rows)).arms[0].usage
    assert (usage.latency_p50_ms, usage.latency_p95_ms, usage.cost_per_1k) == (50, 95, 2)
