import os
from math import exp

import pytest
from support.data import suite, tickets, write
from support.server import completion

PRICE = {"input": 1, "cache_read": 0.1, "output": 0}
WORDS = {
    "version": "1.0",
    "added_tokens": [],
    "pre_tokenizer": {"type": "WhitespaceSplit"},
    "model": {"type": "WordLevel", "vocab": {"?": 0}, "unk_token": "?"},
}
CASE_TOKENS = 4 + 4  # its words, and the message around them


def words(first, count):
    return " ".join([first, *["x"] * (count - 1)])


@pytest.fixture
def cost(cli, server):
    """A prefix of 1,100 tokens, of which the block `extra` holds 200."""

    def run(*flags, candidates=None, traffic=None, **arm):
        prompt = f"# main\n{words('a', 894)}\n\n# extra\n{words('b', 198)}"
        baseline = {
            "prompt": {"text": prompt},
            "price": PRICE,
            "tokenizer": str(write("words.json", WORDS)),
        } | arm
        suite(
            server,
            baseline=baseline,
            candidates=candidates or {"short": {"drop": "extra"}},
            traffic=traffic,
        )
        return cli("cost", "--json", *flags).json

    return run


def billed_tokens(arm):
    return pytest.approx(arm["per_request"] * 1e6 - CASE_TOKENS)


def test_cutting_a_warm_prefix_below_the_minimum_raises_the_bill(cost, cli, server):
    result = cost(traffic={"requests_per_day": 100_000})
    long, short = result["arms"]
    assert (long["cached_tokens"], short["input_tokens"] - CASE_TOKENS) == (1100, 900)
    assert (billed_tokens(long), billed_tokens(short)) == (110, 900)
    assert result["blocks"][1]["per_year"] == pytest.approx(-790e-6 * 100_000 * 365)
    assert "short is shorter than baseline, but costs more, by $28,835 a year" in cli("cost").said
    assert "or prompt/extra would raise the bill" in result["warnings"][1]
    assert server.seen == []


def test_a_block_in_a_cached_prefix_is_billed_far_below_its_tokens(cost):
    extra = cost("--cache-minimum", "500")["blocks"][1]
    assert (extra["tokens"], extra["cached"], extra["per_request"]) == (
        200,
        True,
        pytest.approx(20e-6),
    )


def test_rare_requests_find_the_cache_cold_and_pay_to_write_it(cost):
    flags = ["--requests-per-day", "288", "--price", "cache_write=1.25"]  # one in five minutes
    warm = 1 - exp(-1)
    assert billed_tokens(cost(*flags)["arms"][0]) == 1100 * (warm * 0.1 + (1 - warm) * 1.25)
    warm = 1 - exp(-12)
    hour = cost(*flags, "--cache-lifetime", "1h", "--price", "cache_write_1h=2")
    assert billed_tokens(hour["arms"][0]) == 1100 * (warm * 0.1 + (1 - warm) * 2)


@pytest.mark.parametrize(
    ("flags", "billed"),
    [
        (["--hit-rate", "0"], 1100),
        (["--hit-rate", "50%"], 605),
        (["--variable-from", "main"], 1100),
        (["--output-tokens", "10", "--price", "output=3"], 140),
    ],
)
def test_each_assumption_can_be_overridden(cost, flags, billed):
    assert billed_tokens(cost(*flags)["arms"][0]) == billed


def test_text_after_a_placeholder_is_not_cached_and_moving_it_saves(cost):
    prompt = {"text": f"Today is {{{{ date }}}}\n\n{words('a', 2000)}"}
    result = cost(prompt=prompt, candidates={"same": {}})
    assert result["arms"][0]["cached_tokens"] == 0
    assert "Moving prompt/today-is-date, which varies" in result["warnings"][0]
    assert "save $1.80 per 1,000 requests" in result["warnings"][0]
    assert (
        cost("--variable-from", "none", prompt=prompt, candidates={"same": {}})["arms"][0][
            "cached_tokens"
        ]
        == 2009
    )


def test_fixed_text_after_the_case_is_better_in_the_prompt(cost):
    result = cost(input="{{ text }}\n\n" + words("rules", 1000))
    assert (result["blocks"][-1]["cached"], result["blocks"][-1]["per_request"]) == (
        False,
        pytest.approx(1e-3),
    )
    assert "into the prompt would save $0.90 per 1,000 requests" in result["warnings"][-1]


def test_anthropic_caches_only_when_asked_and_has_its_own_minimum(cost):
    marked = {"params": {"cache_control": {"type": "ephemeral"}}}
    cached = [
        cost(model=f"anthropic:claude-{model}", price=None, **arm)["arms"][0]["cached_tokens"]
        for model, arm in (("sonnet-4-5", {}), ("sonnet-4-5", marked), ("haiku-4-5", marked))
    ]
    assert cached == [0, 1100, 0]


def test_an_unknown_price_is_not_zero(cost, cli):
    assert cost(price=None)["arms"][0]["per_request"] is None
    assert "The price of baseline is unknown" in cli("cost").said


def test_the_providers_usage_replaces_the_estimate(cost, cli, server):
    server.script = lambda seen: completion(
        seen.label, usage={"prompt_tokens": 3 * len(seen.system.split()), "completion_tokens": 7}
    )
    assert cost(tokenizer=None)["arms"][0]["is_estimate"]
    cli("check")
    result = cli("cost", "--json").json
    arm, (main, extra) = result["arms"][0], result["blocks"]
    assert (arm["input_tokens"], arm["output_tokens"], arm["counted_by"]) == (
        3288,
        7,
        "the provider's usage",
    )
    assert (extra["tokens"], extra["is_estimate"]) == (600, False)
    assert (main["tokens"], main["is_estimate"]) == (pytest.approx(2688, rel=0.02), True)


def test_the_count_endpoint_is_asked_once_for_each_variant(cost, server):
    server.script = lambda seen: {"input_tokens": 2 * len(seen.body["system"][0]["text"].split())}
    for _ in range(2):
        result = cost("--tokenizer", "provider", model="anthropic:m")
        assert [block["tokens"] for block in result["blocks"]] == [1792, 400]
    assert [(seen.path, "max_tokens" in seen.body) for seen in server.seen] == [
        ("/v1/messages/count_tokens", False)
    ] * 3


@pytest.mark.skipif(
    not os.environ.get("NOWORSE_TEST_LLAMA"), reason="NOWORSE_TEST_LLAMA names no llama.cpp server"
)
@pytest.mark.parametrize("provider", ["llamacpp", "anthropic"])
def test_a_real_count_equals_the_real_usage(cli, server, provider):
    arm = {
        "model": f"{provider}:smol",
        "base_url": os.environ["NOWORSE_TEST_LLAMA"],
        "params": {"max_tokens": 1},
    }
    suite(server, tickets(1), baseline=arm, candidates={})
    counted = cli("cost", "--tokenizer", "provider", "--json").json["arms"][0]["input_tokens"]
    assert counted == cli("check", "--json").json["arms"][0]["usage"]["input_tokens"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--tokenizer", "o200k"], "no tokenizer"),
        (["--price", "inpt=1"], "--price"),
        (["--hit-rate", "90"], "write 0.9"),
        (["--variable-from", "nope"], "no block is named"),
    ],
)
def test_a_bad_assumption_is_named(cli, server, flags, cause):
    suite(server)
    assert cause in cli.refuses("cost", *flags)


@pytest.mark.slow
def test_rare_long_cases_and_a_routers_share_of_them_are_counted(cli, server):
    cases = [case | {"tier": "std"} for case in tickets(1000)]
    cases[7] |= {"text": words("long", 50_000), "tier": "pro"}
    server.script = lambda seen: completion(
        "x", usage={"prompt_tokens": len(seen.text.split()), "completion_tokens": 0}
    )
    candidates = {
        "cheap": {"model": "openai:small", "price": {"input": 0.1, "output": 0}},
        "mixed": {"route": {"cases": [{"where": {"tier": "std"}, "arm": "cheap"}]}},
    }
    suite(server, cases, baseline={"price": PRICE}, candidates=candidates)
    measured = [arm["usage"]["cost_per_1k"] / 1000 for arm in cli("check", "--json").json["arms"]]
    assert [arm["per_request"] for arm in cli("cost", "--json").json["arms"]] == pytest.approx(
        measured
    )


MARKED = {"prompt_cache_breakpoint": {"mode": "explicit"}}
WRITE = {"input": 1, "cache_read": 0.1, "cache_write": 1.25, "output": 0}


@pytest.mark.parametrize(
    ("arm", "long", "short"),
    [
        ({}, 1108 * 1.25, 908),
        ({"params": {"prompt_cache_options": {"mode": "explicit"}}}, 1108, 908),
        ({"caching": {"hit_rate": 0}}, 1108, 908),
        ({"params": MARKED}, 110 + 8, 908),
        ({"caching": {"lifetime": "30m"}}, 110 + 8, 908),
        ({"params": MARKED | {"prompt_cache_options": {"mode": "implicit"}}}, 110 + 8 * 1.25, 908),
        ({"caching": {"lifetime": "12h", "hit_rate": 0.5}}, 55 + 550 * 2.5 + 8, 908),
    ],
)
def test_recent_gpt_models_cache_a_prefix_only_when_asked(cost, arm, long, short):
    arms = cost(model="openai:gpt-6-luna", price=WRITE, **arm)["arms"]
    assert [one["per_request"] * 1e6 for one in arms] == pytest.approx([long, short])


def test_the_screen_says_that_an_unmarked_prompt_is_written_each_time(cost, cli):
    cost(model="openai:gpt-6-luna", price=None)
    assert "is billed as written to the cache" in cli("cost").said
