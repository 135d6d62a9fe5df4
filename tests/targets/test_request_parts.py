"""Content parts, cache breakpoints and tools' schemas, as each API takes them."""

import json

import pytest
from pydantic import TypeAdapter
from support.data import suite, tickets, write
from support.wire import FORMATS, spelled_out

import noworse

PNG, PDF = "data:image/png;base64,AAAA", "data:application/pdf;base64,BBBB"
WEB = "https://example.com/a.png"
PARTS = {
    "openai": [
        {"type": "text", "text": "What is it?"},
        {"type": "image_url", "image_url": {"url": PNG, "detail": "auto"}},
        {"type": "image_url", "image_url": {"url": WEB, "detail": "auto"}},
        {"type": "file", "file": {"filename": "file.pdf", "file_data": PDF}},
    ],
    "openai-responses": [
        {"type": "input_text", "text": "What is it?"},
        {"type": "input_image", "image_url": PNG, "detail": "auto"},
        {"type": "input_image", "image_url": WEB, "detail": "auto"},
        {"type": "input_file", "filename": "file.pdf", "file_data": PDF},
    ],
    "anthropic": [
        {"type": "text", "text": "What is it?"},
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}},
        {"type": "image", "source": {"type": "url", "url": WEB}},
        {
            "type": "document",
            "source": {"type": "base64", "media_type": "application/pdf", "data": "BBBB"},
        },
    ],
}
TEXT, IMAGE = PARTS["openai"][:2]
MARK = {"prompt_cache_breakpoint": {"mode": "explicit"}}


def case(*parts, earlier=()):
    turns = [*earlier, {"role": "user", "content": list(parts)}]
    return {"id": "c7", "messages": turns, "label": "billing"}


def sent(server, provider, cases, *, fits=True, **arm):
    kind = "openai" if provider == "azure" else provider
    _, request_type, _, reply = FORMATS[kind]
    server.script = lambda seen: reply
    noworse.check(suite(server, cases, baseline={"model": f"{provider}:m"} | arm, candidates={}))
    [seen] = server.take()
    if fits:
        adapter = TypeAdapter(request_type)
        assert spelled_out(adapter.validate_python(seen.body)) == seen.body
    return seen.body


def turns_of(body):
    return body.get("messages") or body["input"]


@pytest.mark.parametrize("written", PARTS)
@pytest.mark.parametrize("provider", PARTS)
def test_parts_in_any_vendors_shape_reach_any_api(server, written, provider):
    content = turns_of(sent(server, provider, [case(*PARTS[written])]))[-1]["content"]
    assert json.dumps(content) == json.dumps(PARTS[provider])


@pytest.mark.parametrize(
    "part",
    [
        {"text": "hi", "cache_control": {"type": "ephemeral"}, "type": "text"},
        {"type": "video_url", "video_url": {"url": WEB}},
        {"type": "a_servers_own", "value": None},
    ],
)
def test_an_apis_own_part_is_sent_byte_for_byte(server, part):
    content = turns_of(sent(server, "openai", [case(part)], fits=False))[-1]["content"]
    assert json.dumps(content) == json.dumps([part])


def test_parts_as_parquet_and_people_write_them(server):
    parts = ["What is it?", IMAGE | {"text": None}]
    assert turns_of(sent(server, "openai", [case(*parts)]))[-1]["content"] == [TEXT, IMAGE]


def test_an_earlier_reply_in_parts_is_text_for_responses(server):
    earlier = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": [TEXT]}]
    body = sent(server, "openai-responses", [case(TEXT, earlier=earlier)])
    assert body["input"][1]["content"] == "What is it?"


@pytest.mark.parametrize(
    ("provider", "part", "cause"),
    [
        ("anthropic", {"type": "input_audio", "input_audio": {}}, 'the type "input_audio"'),
        ("anthropic", {"type": "file", "file": {"file_id": "f"}}, "stored with another vendor"),
        ("anthropic", {"type": "image_url", "image_url": "data:image/bmp;base64,AA"}, "image/bmp"),
        ("anthropic", {"type": "image_url", "image_url": {"url": "a.png"}}, "data: address"),
        ("anthropic", {"type": "image_url", "image_url": 5}, "data: address"),
        ("openai", {"type": "input_file", "file_url": WEB}, "by its address"),
        ("openai", {"type": "tool_result", "content": "x"}, 'the type "tool_result"'),
        ("openai", 5, "no `type`"),
        ("openai-responses", {"type": "text"}, "no `text`"),
        ("systemone", IMAGE, "reads only text"),
    ],
)
def test_a_part_that_the_arm_cannot_take_is_refused_before_any_call(
    cli, server, provider, part, cause
):
    arm = {"model": f"{provider}:m", "options": ["billing", "shipping"]}
    suite(server, [case(TEXT) | {"id": "c1"}, case(TEXT, part)], baseline=arm)
    said = cli.refuses("check")
    assert cause in said
    assert "case c7, turn 1, part 2" in said
    assert server.seen == []


def test_an_image_is_not_counted_as_text(cli, server):
    large = {"type": "image_url", "image_url": {"url": PNG + "Ab1/" * 50_000}}
    suite(server, [case(TEXT, large)])
    assert cli("cost", "--json").json["arms"][0]["input_tokens"] < 100


def test_a_judge_reads_the_text_and_not_the_bytes(server):
    server.script = lambda seen: "billing" if seen.system == "old" else "no verdict"
    rubrics = {"polite": {"text": "Say please."}}
    judge = {"model": "openai:j", "base_url": server.url, "metrics": [], "rubrics": rubrics}
    noworse.check(suite(server, [case(TEXT, IMAGE)], candidates={}, judge=judge))
    assert json.loads(server.seen[-1].text)["question"] == "What is it?\n[image]"
    assert b"AAAA" not in server.seen[-1].raw


@pytest.mark.parametrize(
    ("provider", "examples", "marked"),
    [
        ("openai", None, ("system", "old")),
        ("openai", [{"text": "late", "label": "shipping"}], ("assistant", "shipping")),
        ("openai-responses", None, ("developer", "old")),
        ("openai-responses", [{"text": "late", "label": "shipping"}], ("user", "late")),
    ],
)
def test_a_breakpoint_ends_what_all_cases_share(server, provider, examples, marked):
    body = sent(server, provider, tickets(1), params=MARK, examples=examples)
    [turn] = [turn for turn in turns_of(body) if isinstance(turn["content"], list)]
    assert turn["role"] == marked[0]
    assert turn["content"] == [PARTS[provider][0] | {"text": marked[1]} | MARK]
    assert body["prompt_cache_options"] == {"mode": "explicit"}
    assert json.dumps(body).count('"old"') == 1


def test_a_breakpoint_needs_something_to_end(cli, server):
    suite(server, baseline={"prompt": None, "params": MARK})
    assert "no prompt or examples" in cli.refuses("check")


def with_tool(schema):
    return {"tools": str(write("tools.json", [{"name": "billing", "inputSchema": schema}]))}


@pytest.mark.parametrize(
    ("model", "added"),
    [
        ("azure:m", True),
        ("openai:gpt-6-luna", True),
        ("openai-responses:gpt-6-luna", True),
        ("vllm:gpt-oss-20b", False),
        ("anthropic:claude-haiku-5-5", False),
    ],
)
def test_only_openai_is_sent_empty_properties(cli, server, model, added):
    suite(
        server, tickets(1), baseline={"model": model} | with_tool({"type": "object"}), candidates={}
    )
    [tool] = cli("check", "--dry-run", "--json").json["requests"][0]["body"]["tools"]
    schema = tool.get("input_schema") or tool.get("function", tool)["parameters"]
    assert schema == {"type": "object"} | ({"properties": {}} if added else {})


EITHER = {"type": "object", "anyOf": [{"required": ["id"]}, {"required": ["name"]}]}


def test_a_schema_that_the_vendor_refuses_is_named_before_any_call(cli, server):
    suite(server, baseline={"model": "azure:m"}, candidates={"new": with_tool(EITHER)})
    assert 'the tool "billing" has `anyOf`' in cli.refuses("check")
    assert server.seen == []
    assert cli("cost").code == 0


@pytest.mark.parametrize(
    ("provider", "schema", "cause"),
    [
        ("openai", {"not": {"required": ["id"]}}, "has `not`"),
        ("openai-responses", EITHER, "has `anyOf`"),
        ("anthropic", EITHER, "has `anyOf`"),
        ("anthropic", {"not": {"required": ["id"]}}, "needs a key"),
    ],
)
def test_each_vendor_has_its_own_rule(cli, server, monkeypatch, provider, schema, cause):
    """With no key, nothing can be sent."""
    for variable in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.delenv(variable, raising=False)
    arm = {"model": f"{provider}:m", "base_url": None} | with_tool(schema)
    suite(server, tickets(1), baseline=arm, candidates={})
    assert cause in cli.refuses("check")


def test_another_server_gets_the_schema_as_it_is(server):
    body = sent(server, "openai", tickets(1), **with_tool(EITHER))
    assert body["tools"][0]["function"]["parameters"] == EITHER
