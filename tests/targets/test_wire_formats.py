"""Our requests and the replies that we read, held to the vendors' own SDK types."""

import json

import pytest
from pydantic import TypeAdapter
from support.data import suite, tickets
from support.server import failure
from support.wire import FORMATS, chat, decision, item, message, response, spelled_out

import noworse

TURNS = [
    {"role": "system", "content": "The customer is on the gold plan."},
    {"role": "user", "content": "Hello"},
    {"role": "assistant", "content": "How can I help?"},
    {"role": "user", "content": "My bill"},
]
CONTENT = {
    "options": {"billing": "Money.", "shipping": None},
    "examples": [{"text": "late", "label": "shipping"}],
}


def ask(server, provider, reply, cases=None, *, keys=None, **arm):
    server.script = lambda seen: reply
    path = suite(
        server,
        cases or tickets(1),
        baseline={"model": f"{provider}:m"} | arm,
        candidates={},
        **{"retries": 0} | (keys or {}),
    )
    return noworse.check(path)


@pytest.mark.parametrize("provider", FORMATS)
@pytest.mark.parametrize("structured", [False, True])
def test_requests_and_replies_fit_the_sdk(server, provider, structured):
    path, request_type, reply_type, reply = FORMATS[provider]
    reply_type.model_validate(reply)
    cases = [{"text": "a bill", "label": "billing"}, {"messages": TURNS, "label": "billing"}]
    result = ask(server, provider, reply, cases, structured=structured, **CONTENT)
    adapter = TypeAdapter(request_type)
    assert [seen.path for seen in server.seen] == [path, path]
    for seen in server.seen:
        known = adapter.validate_python(seen.body)
        known = (
            known.model_dump(exclude_unset=True) if provider == "systemone" else spelled_out(known)
        )
        assert known == seen.body  # a key that the SDK does not know would be dropped
    usage = result.arms[0].usage
    assert result.arms[0].metrics[0].rate == 1
    assert (usage.models, usage.input_tokens, usage.output_tokens) == (("m-1",), 2220, 10)
    assert usage.latency_p50_ms > 0


@pytest.mark.parametrize(
    ("provider", "keys"),
    [
        ("openai", ["model", "messages"]),
        ("openai-responses", ["model", "instructions", "input", "store"]),
        ("anthropic", ["model", "system", "messages", "max_tokens"]),
        ("systemone", ["model", "state", "questions"]),
    ],
)
def test_only_the_parameters_that_the_user_set_are_sent(server, provider, keys):
    ask(server, provider, FORMATS[provider][3], **CONTENT)
    ask(server, provider, FORMATS[provider][3], params={"seed": 7}, **CONTENT)
    assert [list(seen.body) for seen in server.seen] == [keys, [*keys, "seed"]]


@pytest.mark.parametrize(
    ("provider", "path"),
    [
        ("openai", ["response_format", "json_schema"]),
        ("openai-responses", ["text", "format"]),
        ("anthropic", ["output_config", "format"]),
    ],
)
def test_structured_output_holds_the_reply_to_the_options(server, provider, path):
    ask(server, provider, FORMATS[provider][3], structured=True, **CONTENT)
    assert server.seen[0].body[path[0]][path[1]]["schema"] == {
        "type": "object",
        "properties": {"label": {"type": "string", "enum": ["billing", "shipping"]}},
        "required": ["label"],
        "additionalProperties": False,
    }
    assert b'{\\"label\\": \\"shipping\\"}' in server.seen[0].raw


@pytest.mark.parametrize(
    ("provider", "reply", "kind"),
    [
        ("openai", chat(None, finish="length"), "cut_off"),
        ("openai", chat(None, refusal="No."), "refused"),
        ("openai", chat(None, finish="content_filter"), "refused"),
        ("openai", {"error": {"code": 502, "message": "down"}}, None),
        (
            "openai",
            {"choices": [{"finish_reason": "error", "message": {"content": "billing"}}]},
            None,
        ),
        ("openai", {"choices": []}, None),
        (
            "openai-responses",
            response(status="incomplete", incomplete_details={"reason": "max_output_tokens"}),
            "cut_off",
        ),
        (
            "openai-responses",
            response(status="incomplete", incomplete_details={"reason": "content_filter"}),
            "refused",
        ),
        ("openai-responses", response(item("No.", "refusal")), "refused"),
        ("openai-responses", response(item("billing"), status="failed"), None),
        ("anthropic", message(stop="max_tokens"), "cut_off"),
        ("anthropic", message(stop="refusal"), "refused"),
        ("anthropic", message(stop="schema_enforcement_failed"), None),
        (
            "anthropic",
            {"type": "error", "error": {"type": "overloaded_error", "message": "busy"}},
            None,
        ),
        ("systemone", decision(other="billing"), None),
    ],
)
def test_a_spoiled_answer_is_wrong_and_a_failure_is_missing(
    server, provider, reply, kind, no_waiting
):
    arm = ask(server, provider, reply, **CONTENT).arms[0]
    assert (arm.metrics[0].kinds, arm.missing) == (({kind: 1}, 0) if kind else ({}, 1))


def test_a_reply_spent_on_reasoning_names_the_token_cap_and_is_not_retried(server):
    result = ask(server, "openai", chat(None, finish="length"), keys={"retries": 5})
    assert (
        result.outcomes()["reason"][0]
        == "Cut off by the token cap after 5 tokens, 3 of them reasoning"
    )
    assert "cut off at the token cap, which reasoning counts against" in repr(result)
    assert len(server.seen) == 1


def test_a_filtered_prompt_is_that_cases_outcome(server):
    server.script = lambda seen: (
        failure(400, code="content_filter") if "0" in seen.text else seen.label
    )
    result = noworse.check(suite(server, tickets(3), baseline={"model": "azure:m"}, candidates={}))
    assert result.arms[0].metrics[0].kinds == {"refused": 1, "right": 2}


def test_anthropics_headers_system_turns_and_cache_mark(server, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-ant-123456")
    ask(
        server,
        "anthropic",
        message(),
        [{"messages": TURNS, "label": "a"}],
        params={"cache_control": {"type": "ephemeral"}},
    )
    ask(server, "anthropic", message(), params={"temperature": 0})
    first, second = server.seen
    assert first.headers["x-api-key"] == "sk-ant-123456"
    assert [seen.headers["anthropic-version"] for seen in (first, second)] == [
        "2026-10-21",
        "2023-06-01",
    ]
    assert first.body["system"] == [
        {"type": "text", "text": "old", "cache_control": {"type": "ephemeral"}},
        {"type": "text", "text": TURNS[0]["content"]},
    ]
    assert first.body["messages"] == TURNS[1:]


def test_system_one_keeps_the_order_of_options_and_asks_all_fields_at_once(server):
    options = {"team": {"z": "Last.", "a": None}, "mood": ["calm", "angry"]}
    cases = [{"text": "hi", "team": "z", "mood": "calm"}]
    result = ask(
        server,
        "systemone",
        decision(team="z", mood="angry"),
        cases,
        keys={"expect": ["team", "mood"]},
        options=options,
    )
    assert b'"criteria":{"z":"Last.","a":null}' in server.seen[0].raw
    assert [figures.rate for figures in result.arms[0].metrics] == [1, 0]


def test_anthropics_cached_tokens_are_extra_and_openais_are_not(server):
    price = {"input": 2, "cache_read": 0.2, "cache_write_1h": 4, "output": 10}
    extra = ask(server, "anthropic", message(), price=price).arms[0].usage
    within = ask(server, "openai", chat(), price=price).arms[0].usage
    assert (extra.input_tokens, extra.cost) == (1110, pytest.approx(0.00067))
    assert (within.input_tokens, within.cost) == (1110, pytest.approx(0.00047))


@pytest.mark.parametrize(
    ("model", "base_url", "address"),
    [
        ("ollama:llama3:8b", None, "http://127.0.0.1:11434/v1/chat/completions"),
        ("vllm:m", None, "http://127.0.0.1:8000/v1/chat/completions"),
        ("llamacpp:m", "http://127.0.0.1:8080", "http://127.0.0.1:8080/v1/chat/completions"),
        ("openrouter:a/b", None, "https://openrouter.ai/api/v1/chat/completions"),
        (
            "gemini:m",
            None,
            "https://generativelanguage.googleapis.com/v1beta/openai/chat/completions",
        ),
        ("azure:m", "https://x.example/", "https://x.example/openai/v1/chat/completions"),
        (
            "azure:m",
            "https://x.example?api-version=2024-10-21",
            "https://x.example/openai/deployments/m/chat/completions?api-version=2024-10-21",
        ),
        ("anthropic:m", None, "https://api.anthropic.com/v1/messages"),
        ("openai-responses:m", None, "https://api.openai.com/v1/responses"),
        ("systemone:m", None, "https://api.typesafe.ai/v1/systemone"),
    ],
)
def test_presets(cli, server, model, base_url, address):
    suite(
        server, tickets(1), baseline={"model": model, "base_url": base_url} | CONTENT, candidates={}
    )
    [request] = cli("check", "--dry-run", "--json").json["requests"]
    assert (request["to"], request["body"]["model"]) == (f"POST {address}", model.partition(":")[2])


def test_a_prompt_that_ollama_cut_is_pointed_out(server):
    assert (
        "may have cut the prompt"
        in ask(server, "ollama", chat(), prompt={"text": "word " * 9000}).warnings[0]
    )
    assert ask(server, "ollama", chat()).warnings == ()


@pytest.mark.parametrize(
    ("arm", "cause"),
    [
        ({"model": "ollama:m", "params": {"max_completion_tokens": 5}}, "Write `max_tokens`"),
        ({"model": "azure:m", "base_url": None}, "needs `base_url`"),
        ({"model": "antropic:m"}, 'Did you mean "anthropic"'),
        ({"model": "systemone:m"}, "nothing to pick from"),
        ({"structured": True, "params": {"response_format": {"type": "text"}}}, "Keep one"),
        ({"base_url": "${UNSET_ADDRESS}"}, "UNSET_ADDRESS is not set"),
        ({"headers": {"x-team": "a\r\nx-other: b"}}, "one line of ASCII"),
    ],
)
def test_an_unusable_arm_is_refused_before_any_call(cli, server, arm, cause):
    suite(server, candidates={"new": arm | {"prompt": {"text": "new"}}})
    assert cause in cli.refuses("check")
    assert server.seen == []


def test_a_key_meant_for_a_gateway_does_not_go_to_the_vendor(cli, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    suite(server, baseline={"base_url": None})
    assert "base_url: ${OPENAI_BASE_URL}" in cli.refuses("check", "--dry-run")
    suite(server, baseline={"base_url": "${OPENAI_BASE_URL}"})
    assert cli("check", "--allow-thin").code == 0


@pytest.mark.parametrize(
    ("turns", "cause"),
    [
        (TURNS[:3], "must end with the user's turn"),
        ([{"role": "customer", "content": "x"}], "no known role"),
        ("[{'role': 'user', 'content': 'x'}]", "is not a conversation"),
    ],
)
def test_a_bad_conversation_names_its_case(cli, server, turns, cause):
    suite(server, [{"id": "c7", "messages": turns, "label": "a"}])
    said = cli.refuses("check")
    assert cause in said
    assert "case c7" in said


def test_text_follows_the_earlier_turns(server):
    case = {"history": json.dumps(TURNS[1:3]), "text": "My bill", "label": "a"}
    ask(server, "openai", chat(), [case], conversation="history")
    assert server.seen[0].body["messages"][1:] == TURNS[1:]


class TestThroughAnyLLM:
    @pytest.fixture(autouse=True)
    def _key(self, monkeypatch):
        monkeypatch.setenv("DEEPINFRA_API_KEY", "key-123456789")

    def test_an_answer_is_read_and_cached(self, server):
        for _ in range(2):
            arm = ask(server, "deepinfra", chat(), params={"temperature": 0.5}).arms[0]
            assert (arm.metrics[0].rate, arm.usage.input_tokens) == (1, 1110)
        [seen] = server.seen
        assert (seen.system, seen.body["temperature"]) == ("old", 0.5)

    def test_a_bad_key_stops_the_run(self, server):
        server.script = lambda seen: failure(401, "key-123456789 is wrong")
        result = noworse.check(suite(server, baseline={"model": "deepinfra:m"}, concurrency=1))
        assert (result.verdict, len(server.seen)) == ("incomplete", 1)
        assert "[secret hidden] is wrong" in result.warnings[0]
