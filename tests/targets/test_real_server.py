"""Against llama.cpp. Its model is too small to be right, so these assert on the protocol."""

import os
from pathlib import Path

import pytest
from support.data import tickets, write

import noworse

URL = os.environ.get("NOWORSE_TEST_LLAMA")
PROVIDERS = ["llamacpp", "openai-responses", "anthropic"]
pytestmark = pytest.mark.skipif(not URL, reason="NOWORSE_TEST_LLAMA names no llama.cpp server")


def check(provider, cases, cap, **arm):
    write("cases.jsonl", cases)
    params = {
        "temperature": 0,
        "max_output_tokens" if "responses" in provider else "max_tokens": cap,
    }
    baseline = {"model": f"{provider}:smol", "base_url": URL, "params": params} | arm
    return noworse.check(
        write("noworse.yaml", {"cases": "cases.jsonl", "baseline": baseline, "concurrency": 1})
    )


@pytest.mark.parametrize("provider", PROVIDERS)
def test_labels_come_back_with_usage_and_are_cached(provider):
    turns = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "billing"}]
    cases = [
        *tickets(2),
        {"id": "talk", "messages": turns, "text": "ticket 9 about billing", "label": "billing"},
    ]
    arm = {"options": ["billing", "shipping"], "examples": tickets(14)[10:]}
    first = check(provider, cases, 12, **arm).arms[0]
    assert (first.missing, first.usage.answers, first.usage.cached) == (0, 3, 0)
    assert first.metrics[0].empty_answers == 0
    assert first.usage.input_tokens > 3 * 50
    assert 3 <= first.usage.output_tokens <= 3 * 12
    assert len(first.usage.models) == 1
    assert check(provider, cases, 12, **arm).arms[0].usage.cached == 3


@pytest.mark.parametrize("provider", PROVIDERS)
def test_the_token_cap_is_seen(provider):
    result = check(provider, [{"text": "Tell me a long story.", "label": "a"}], 3)
    assert result.arms[0].metrics[0].kinds == {"cut_off": 1}


def test_structured_output_leaves_only_the_options():
    result = check("llamacpp", tickets(2), 30, options=["zq", "xv"], structured=True)
    assert set(result.outcomes()["answer"]) <= {"zq", "xv"}


@pytest.mark.parametrize("provider", PROVIDERS)
def test_an_overlong_case_is_missing_with_the_servers_reason(provider):
    result = check(provider, [{"text": "word " * 9000, "label": "a"}], 3)
    assert result.verdict == "incomplete"
    assert "context" in result.outcomes()["reason"][0]


@pytest.mark.parametrize("metric", ["correctness", "faithfulness", "brief"])
def test_the_judges_request_and_schema_give_a_readable_verdict(metric):
    write(
        "cases.jsonl", [{"id": 1, "question": "What colour is the sky?", "key_points": ["Blue."]}]
    )
    write("answers.jsonl", [{"id": 1, "answer": "Blue.", "context": ["The sky is blue."]}])
    judge = {
        "model": "llamacpp:smol",
        "base_url": URL,
        "params": {"temperature": 0, "max_tokens": 400},
    }
    judge |= (
        {"metrics": [], "rubrics": {metric: {"text": "It is short."}}}
        if metric == "brief"
        else {"metrics": metric}
    )
    result = noworse.check(
        write(
            "noworse.yaml",
            {"cases": "cases.jsonl", "baseline": {"answers": "answers.jsonl"}, "judge": judge},
        )
    )
    assert (result.verdict, result.judge.usage.calls) == ("measured", 1), result


def test_a_real_model_flips_with_the_order_and_gives_logprobs(cli):
    cli("init", "options")
    write("cases.jsonl", "".join(Path("tickets.jsonl").read_text().splitlines(keepends=True)[:16]))
    arm = {
        "model": "llamacpp:smol",
        "base_url": URL,
        "options": "teams.yaml",
        "structured": True,
        "params": {"temperature": 0, "max_tokens": 30, "logprobs": True},
    }
    config = {
        "cases": "cases.jsonl",
        "expect": "team",
        "baseline": arm,
        "orders": 3,
        "threshold": 0.5,
    }
    result = noworse.check(write("noworse.yaml", config), concurrency=1)
    print(result)
    [figures] = result.arms
    assert (figures.orders[0].missing, figures.acting.without_confidence) == (0, 0)
    assert figures.orders[0].rates[0].flips > 0
    assert figures.acting.calibration.source == "probabilities"
