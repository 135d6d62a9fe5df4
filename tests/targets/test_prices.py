"""The tier, the hour and the cache's lifetime in what a call costs. Rates are genai-prices'."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest
from genai_prices import Usage, calc_price
from openai.types.responses import Response
from support.data import suite, tickets
from support.server import completion
from support.wire import item, message, response

import noworse

SENT = {"prompt_tokens": 1000, "completion_tokens": 0}


def per_million(server, model, reply, **arm):
    server.script = lambda seen: reply
    path = suite(server, tickets(1), baseline={"model": model} | arm, candidates={})
    usage = noworse.check(path).arms[0].usage
    return usage.cost and pytest.approx(usage.cost / usage.input_tokens * 1e6)


@pytest.mark.parametrize(
    ("asked", "served", "price"),
    [
        (None, "priority", 0.2),
        ("flex", "flex", 0.05),
        ("flex", "default", 0.1),
        ("priority", None, 0.2),
        (None, "ultrafast", None),
    ],
)
def test_the_tier_that_served_sets_the_price(server, asked, served, price):
    reply = completion("billing", usage=SENT) | {"service_tier": served}
    assert per_million(server, "openai:gpt-6-luna", reply, params={"service_tier": asked}) == price


def test_anthropics_fast_mode_has_its_own_price(server):
    reply = message() | {"usage": {"input_tokens": 1000, "output_tokens": 0, "speed": "fast"}}
    fast, usual = (
        float(calc_price(Usage(input_tokens=1000), "claude-opus-5", price_context=c).total_price)
        for c in ({"speed": "fast"}, None)
    )
    assert per_million(server, "anthropic:claude-opus-5", reply) == fast * 1000 != usual * 1000


@pytest.mark.parametrize(
    ("tier", "price", "expected"),
    [
        ("default", None, 0.4 * 0.125 + 0.6 * 0.25),
        ("flex", None, 0.4 * 0.0625 + 0.6 * 0.125),
        ("flex", {"input": 1, "output": 0, "cache_write_12h": 2}, 0.4 * 1 + 0.6 * 2),
    ],
)
def test_a_write_for_twelve_hours_costs_more(server, tier, price, expected):
    reply = response(item("billing"), service_tier=tier)
    written = {"ttl_12h_tokens": 600, "ttl_30m_tokens": 400}
    reply["usage"] |= {"input_tokens": 1000, "output_tokens": 0, "total_tokens": 1000}
    reply["usage"]["input_tokens_details"] = {
        "cached_tokens": 0,
        "cache_write_tokens": 1000,
        "cache_write_tokens_details": written,
    }
    Response.model_validate(reply)
    assert per_million(server, "openai-responses:gpt-6-luna", reply, price=price) == expected


def test_a_cached_answer_costs_what_it_did_at_the_hour_of_its_call(server, monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", "key-123456789")
    arm = ("deepseek:deepseek-v4-flash", completion("billing", usage=SENT | {"total_tokens": 1000}))
    per_million(server, *arm)
    for hour, price in [(2, 0.3), (12, 0.15)]:
        with closing(sqlite3.connect(next(Path().rglob("cache.sqlite")))) as cache, cache:
            at = datetime(2026, 12, 1, hour, tzinfo=UTC).timestamp()
            cache.execute("UPDATE replies SET time = ?", [at])
        assert per_million(server, *arm) == price
    assert len(server.seen) == 1


def test_a_forecast_takes_the_mean_of_the_day_and_says_so(cli, server):
    suite(server)
    said = cli("cost", "--model", "deepseek:deepseek-v4-flash").said
    assert f"input ${(7 * 0.3 + 17 * 0.15) / 24:g}" in said
    assert "spread evenly over all 24 hours" in said


def test_a_forecast_takes_the_tier_that_the_arm_asks_for(cli, server):
    suite(server, baseline={"model": "openai:gpt-6-luna", "params": {"service_tier": "flex"}})
    assert "input $0.05," in cli("cost").said
