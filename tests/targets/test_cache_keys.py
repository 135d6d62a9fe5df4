"""What of an arm's address, headers and key decides whether an answer is reused."""

import pytest
from support.data import suite, tickets

import noworse
from noworse.records.secrets import without_credentials
from noworse.running.calls import Calls

LONG_KEY = "AIzaSy0123456789abcdefghijklmnopqrstuvw"


def picks_the_model(server):
    server.script = lambda seen: (
        "other" if "bad-one" in f"{seen.headers}{seen.path}" else seen.label
    )


@pytest.mark.parametrize(
    "arm",
    [
        {"headers": {"x-portkey-config": "${B}"}},
        {"headers": {"x-portkey-virtual-key": "${B}"}},
        {"headers": {"authorization": "Bearer ${B}"}},
        {"query": "routing_key=${B}"},
        {"query": "code=${B}"},
        {"api_key_env": "B"},
    ],
    ids=str,
)
def test_a_candidate_is_asked_again_when_what_sets_it_apart_changes(server, monkeypatch, arm):
    picks_the_model(server)
    arm = {"base_url": f"{server.url}?{arm['query']}"} if "query" in arm else arm
    suite(server, candidates={"new": arm})
    for value, rate in [("good-one", 1), ("bad-one", 0)]:
        monkeypatch.setenv("B", value)
        result = noworse.check()
        assert not result.candidates[0].unchanged
        assert [own.metrics[0].rate for own in result.arms] == [1, rate]
    assert len(server.seen) == 24


@pytest.mark.parametrize("model", ["openai:m", "deepinfra:m"])
def test_what_only_looks_like_a_key_counts_when_every_arm_has_it(server, monkeypatch, model):
    monkeypatch.setenv("DEEPINFRA_API_KEY", "key-123456789")
    picks_the_model(server)
    own = (
        {"headers": {"x-portkey-config": "${B}"}}
        if model == "openai:m"
        else {"base_url": server.url + "?routing_key=${B}"}
    )
    suite(server, tickets(1), baseline={"model": model} | own, candidates={})
    for value, rate in [("good-one", 1), ("bad-one", 0), ("good-one", 1)]:
        monkeypatch.setenv("B", value)
        assert noworse.check().arms[0].metrics[0].rate == rate
    assert len(server.seen) == 2


def test_arms_with_two_unset_keys_are_not_unchanged(cli, server):
    suite(server, baseline={"api_key_env": "ONE"}, candidates={"new": {"api_key_env": "TWO"}})
    assert "ONE is not set" in cli.refuses("check")


def test_a_new_credential_costs_no_call_beside_a_lookalike(server, monkeypatch):
    headers = {"x-portkey-config": "pc-1", "x-portkey-api-key": "${K}"}
    suite(server, baseline={"headers": headers, "base_url": server.url + "?key=${K}"})
    for key in (LONG_KEY, LONG_KEY[::-1]):
        monkeypatch.setenv("K", key)
        noworse.check()
    assert len(server.seen) == 16


def test_a_new_key_costs_no_call_when_more_sets_the_arm_apart(server, monkeypatch):
    suite(server, candidates={"new": {"model": "openai:other", "api_key_env": "K"}})
    for key in (LONG_KEY, LONG_KEY[::-1]):
        monkeypatch.setenv("K", key)
        noworse.check()
    assert len(server.seen) == 16


def test_only_a_credential_is_left_out_of_the_hash_of_params():
    params = {"routing_key": "Route-0001", "sources": [{"api_key": LONG_KEY}]}
    assert without_credentials(params) == params | {"sources": [{"api_key": "[secret hidden]"}]}


@pytest.mark.parametrize(
    ("baseline", "candidate", "keys"),
    [
        ({}, {}, "998f3b436dde 76613cc95753"),
        ({"model": "anthropic:m", "api_key_env": "K"}, {}, "d9d2bc5e9472 da6a3a937cc8"),
        (
            {"model": "openai-responses:m", "headers": {"x-team": "a", "api-key": "${K}"}},
            {},
            "444e2116cf07 e80bf077b481",
        ),
        (
            {"base_url": "http://me:pw@127.0.0.1:9/v1?key=${K}&api-version=1"},
            {},
            "a2ceb05f1fda e9b9d4f68972",
        ),
        ({"model": "deepinfra:m", "api_key_env": "K"}, {}, "b616f3187754 bc8fe573bf2e"),
        (
            {"headers": {"x-api-key": "one"}},
            {"headers": {"x-api-key": "two"}},
            "58e22263c22a 49eac2397a2d",
        ),
        (
            {"headers": {"x-portkey-config": "one", "x-portkey-api-key": "${K}"}},
            {"headers": {"x-portkey-config": "two", "x-portkey-api-key": "${K}"}},
            "41c736f3be2c 32ec6963cc19",
        ),
        ({}, {"headers": {"x-portkey-config": "two"}}, "569247acd32b b47dca651dfc"),
        ({}, {"api_key_env": "K"}, "998f3b436dde 76613cc95753"),
        ({}, {"headers": {"authorization": "Bearer ${K}"}}, "569247acd32b 1112ef395ce2"),
    ],
)
def test_caches_of_the_first_release_stay_valid(
    cli, server, monkeypatch, baseline, candidate, keys
):
    """The keys are those that release 0.1.0 made. A dry run contacts nothing."""
    monkeypatch.setenv("K", LONG_KEY)
    made, make = [], Calls.__init__

    def noting(calls, *arguments, **named):
        make(calls, *arguments, **named)
        made.extend(call.key.hex()[:12] for call in calls.all)

    monkeypatch.setattr(Calls, "__init__", noting)
    suite(
        server,
        tickets(1),
        baseline={"base_url": "http://127.0.0.1:9/v1"} | baseline,
        candidates={"new": {"prompt": {"text": "new"}} | candidate},
    )
    assert cli("check", "--dry-run").code == 0
    assert " ".join(made) == keys
