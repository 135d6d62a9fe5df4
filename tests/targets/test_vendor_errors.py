"""Errors in the vendors' own words: which are refusals, which ask for a wait, and which stop."""

import pytest
from aiohttp import web
from any_llm import AnyLLM
from support.data import suite, tickets
from support.server import failure
from support.wire import FORMATS

import noworse

FLAGGED = {"code": "invalid_prompt", "message": "Invalid prompt: your prompt was flagged as ..."}
XAI = {"code": "permission-denied", "error": "Content violates usage guidelines."}


@pytest.fixture(autouse=True)
def _key(monkeypatch):
    monkeypatch.setenv("DEEPINFRA_API_KEY", "key-123456789")


def alone(server, provider, cases=1, **keys):
    return suite(server, tickets(cases), baseline={"model": f"{provider}:m"}, candidates={}, **keys)


def quota(quota_id, delay):
    details = [
        {
            "@type": "type.googleapis.com/google.rpc.QuotaFailure",
            "violations": [{"quotaId": quota_id}],
        },
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay},
    ]
    error = {"code": 429, "message": "You exceeded your current quota. " * 20, "details": details}
    return web.json_response([{"error": error}], status=429)


@pytest.mark.parametrize(
    ("provider", "status", "body"),
    [
        *[(p, 400, {"error": FLAGGED}) for p in ("openai", "openai-responses", "deepinfra")],
        *[(p, 403, XAI) for p in ("openai", "openai-responses", "deepinfra")],
        ("openai", 200, {"error": FLAGGED}),
        ("openai-responses", 200, {"status": "failed", "error": FLAGGED}),
        ("deepinfra", 400, {"error": {"code": "content_filter", "message": "Filtered"}}),
    ],
)
def test_a_refusal_is_cached_and_the_run_goes_on(server, provider, status, body):
    answer = FORMATS.get(provider, FORMATS["openai"])[3]
    server.script = lambda seen: (
        web.json_response(body, status=status) if len(server.seen) == 1 else answer
    )
    for _ in range(2):
        [arm] = noworse.check(alone(server, provider, 3, concurrency=1)).arms
        assert (arm.metrics[0].kinds.get("refused"), arm.missing, len(server.seen)) == (1, 0, 3)


@pytest.mark.parametrize("provider", ["openai", "deepinfra"])
@pytest.mark.parametrize(
    ("status", "body"),
    [
        (400, {"error": {"code": "invalid_prompt", "message": "Invalid prompt: it is empty"}}),
        (403, {"code": "permission-denied", "error": "The API key is disabled."}),
        (403, {"error": {"message": "Your account was closed: see our usage guidelines."}}),
    ],
)
def test_the_same_codes_have_other_uses(server, provider, status, body):
    server.script = lambda seen: web.json_response(body, status=status)
    assert noworse.check(alone(server, provider)).arms[0].missing == 1


def test_tools_that_need_another_api_stop_the_run_at_once(cli, server):
    said = "Function tools with reasoning_effort are not supported for m in /v1/chat/completions."
    server.script = lambda seen: failure(400, said, param="reasoning_effort", code=None)
    alone(server, "openai", 30, concurrency=1)
    ran = cli("check")
    assert (ran.code, len(server.seen)) == (4, 1)
    assert "`model: openai-responses:NAME`" in ran.said
    assert "reasoning_effort: none" in ran.said


@pytest.mark.slow
def test_geminis_wait_is_obeyed(server):
    server.script = lambda seen: (
        quota("GenerateRequestsPerMinute", "0.6s") if len(server.seen) == 1 else seen.label
    )
    assert noworse.check(alone(server, "gemini")).arms[0].missing == 0
    assert server.seen[1].time - server.seen[0].time >= 0.6


@pytest.mark.slow
@pytest.mark.parametrize("provider", ["gemini", "deepinfra"])
def test_a_daily_quota_stops_the_run(server, no_waiting, provider):
    server.script = lambda seen: quota("GenerateRequestsPerDayPerProjectPerModel", "0.01s")
    result = noworse.check(alone(server, provider, 5, concurrency=1))
    assert "daily quota" in result.warnings[0]
    assert len({seen.raw for seen in server.seen}) == 1


def test_bedrocks_throttling_is_waited_out(server, no_waiting, monkeypatch):
    """With no retries, only a call that is known to be throttled is made again."""

    class ThrottlingException(Exception):
        def __init__(self):
            super().__init__("Too many tokens, please wait before trying again.")
            self.response = {"ResponseMetadata": {"HTTPStatusCode": 429, "HTTPHeaders": {}}}

    errors, complete = [ThrottlingException()], AnyLLM.acompletion

    async def throttled(client, **request):
        if errors:
            raise errors.pop()
        return await complete(client, **request)

    monkeypatch.setattr(AnyLLM, "acompletion", throttled)
    assert noworse.check(alone(server, "deepinfra", retries=0)).arms[0].missing == 0
