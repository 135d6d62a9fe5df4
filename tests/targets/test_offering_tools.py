"""Tool definitions on their way to a model, and its calls on their way back."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import TypeAdapter
from support.data import suite, write
from support.repository import begin
from support.server import calling, completion, failure
from support.wire import FORMATS, decision, message, response, spelled_out

import noworse

SCHEMA = {
    "type": "object",
    "properties": {
        "city": {"type": "string", "description": "A city."},
        "days": {"type": "integer", "maximum": 1.5},
    },
}
PLAIN = {"name": "weather.get", "description": "Gets the weather."}
MCP = PLAIN | {"inputSchema": SCHEMA, "title": "Weather", "annotations": {"readOnlyHint": True}}
SENT = [
    {
        "type": "function",
        "function": {
            "name": "weather_get",
            "description": "Gets the weather.",
            "parameters": SCHEMA,
        },
    }
]
CASES = [{"text": "Rain in Oslo?", "tool": "weather.get"}, {"text": "Thanks", "tool": None}]


def tools_suite(server, tools, cases=CASES, candidates=None, **arm):
    return suite(
        server,
        cases,
        baseline={"tools": tools} | arm,
        candidates=candidates or {},
        expect="tool",
        retries=0,
    )


def sent_tools(cli):
    return cli("check", "--dry-run", "--json").json["requests"][0]["body"]["tools"]


@pytest.mark.parametrize("ending", ["json", "yaml"])
@pytest.mark.parametrize(
    "content",
    [
        [{"type": "function", "function": PLAIN | {"parameters": SCHEMA}}],
        [{"type": "function", "parameters": SCHEMA} | PLAIN],
        [PLAIN | {"input_schema": SCHEMA}],
        {"tools": [MCP]},
        {"jsonrpc": "2.0", "id": 1, "result": {"tools": [MCP]}},
        {"weather.get": {"description": PLAIN["description"], "parameters": SCHEMA}},
    ],
)
def test_every_shape_gives_the_same_request(cli, server, content, ending):
    tools_suite(server, str(write(f"tools.{ending}", content)))
    assert sent_tools(cli) == SENT


@pytest.mark.parametrize("source", [[MCP], "python:app.py:TOOLS", "tools.jsonl"])
def test_tools_inline_in_code_or_by_line(cli, server, source):
    write("app.py", f"TOOLS = {[MCP]!r}"), write("tools.jsonl", [MCP])
    tools_suite(server, source)
    assert sent_tools(cli) == SENT


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ([MCP, MCP | {"name": "weather_get"}], "would both be"),
        ([MCP, MCP], "2 tools named"),
        ({"mcpServers": {"a": {"command": "x"}}}, "names MCP servers"),
        ({"toolConfig": {"tools": []}}, "holds no tools"),
        ({"tools": [MCP], "nextCursor": "2"}, "one page of a longer list"),
        ([MCP, {"type": "web_search"}], "the provider would run"),
        ([{"name": "weather.get", "descripton": "x"}], 'Did you mean "description"'),
        ([{"description": "x"}], 'no usable "name"'),
        ([PLAIN | {"parameters": {"type": "dict"}}], "must be a JSON Schema"),
        (
            [MCP | {"name": "weather.got"}],
            'line 1: the tool "weather.get" names a tool that no arm offers',
        ),
    ],
)
def test_a_bad_list_is_refused_before_any_call(cli, server, content, cause):
    tools_suite(server, str(write("tools.json", content)))
    assert cause in cli.refuses("check")
    assert server.seen == []


CALLS = {
    "openai": calling("weather_get", {"city": "Oslo"}),
    "openai-responses": response(
        {
            "type": "function_call",
            "call_id": "c",
            "name": "weather_get",
            "arguments": '{"city": "Oslo"}',
        }
    ),
    "anthropic": message(stop="tool_use")
    | {
        "content": [
            {"type": "tool_use", "id": "c", "name": "weather_get", "input": {"city": "Oslo"}}
        ]
    },
}


@pytest.mark.parametrize("provider", CALLS)
def test_tools_examples_and_calls_fit_the_sdk(server, provider):
    _, request_type, reply_type, says_billing = FORMATS[provider]
    reply_type.model_validate(CALLS[provider])
    server.script = lambda seen: CALLS[provider] if b"Rain" in seen.raw else says_billing
    gold = {"name": "weather.get", "arguments": {"city": "oslo"}}
    examples = [{"text": "Sun?", "tool": gold}, {"text": "Hi", "tool": None, "reply": "Hello."}]
    path = tools_suite(
        server,
        [MCP],
        [CASES[0] | {"tool": gold}, CASES[1]],
        model=f"{provider}:m",
        examples=examples,
    )
    assert noworse.check(path).outcomes().select("answer", "outcome").rows() == [
        ("weather.get", "right"),
        ("(none)", "right"),
    ]
    adapter = TypeAdapter(request_type)
    for seen in server.seen:
        assert spelled_out(adapter.validate_python(seen.body)) == seen.body
        assert seen.raw.count(b"weather_get") == 2


def test_a_long_name_is_cut_and_comes_back_whole(server):
    names = [f"{'a' * 70}.{end}" for end in "xy"]
    server.script = lambda seen: calling(seen.body["tools"][1]["function"]["name"])
    result = noworse.check(
        tools_suite(server, [{"name": name} for name in names], [{"text": "q", "tool": names[1]}])
    )
    assert result.arms[0].metrics[0].rate == 1
    assert [len(tool["function"]["name"]) for tool in server.seen[0].body["tools"]] == [64, 64]


def test_system_one_picks_a_tool_or_none(server):
    server.script = lambda seen: decision(tool="weather.get" if b"Rain" in seen.raw else "(none)")
    assert (
        noworse.check(tools_suite(server, [MCP], model="systemone:m")).arms[0].metrics[0].rate == 1
    )
    assert list(server.seen[0].body["questions"]["tool"]["criteria"]) == ["weather.get", "(none)"]


def test_one_word_or_the_order_of_tools_is_another_request(server):
    other = {"name": "other"}
    candidates = {
        "word": {"tools": [MCP | {"description": "Gets a weather."}, other]},
        "order": {"tools": [other, MCP]},
    }
    result = noworse.check(tools_suite(server, [MCP, other], CASES[:1], candidates))
    assert (len(server.seen), [c.differs_in for c in result.candidates]) == (
        3,
        [("tools",), ("tools.order",)],
    )


@pytest.mark.parametrize(
    ("gold", "reply", "kind"),
    [
        (None, completion("search"), "right"),
        (None, calling("search"), "needless_call"),
        (None, 500, "missing"),
        ("search", completion("I would search."), "missed_call"),
        ("search", calling("fetch"), "wrong_tool"),
        ("search", calling("invented"), "wrong_tool"),
        (["search", "fetch"], calling("fetch"), "right"),
        ("search | fetch", calling("fetch"), "right"),
        (["search", None], completion("Hi"), "right"),
        ("search", calling("search", also="fetch"), "wrong_tool"),
        ("search", calling("search", "{broken"), "right"),
        (None, completion('<tool_call>{"name": "search"}</tool_call>'), "unparsable"),
        (
            None,
            completion(None, function_call={"name": "search", "arguments": "{}"}),
            "needless_call",
        ),
        (
            {"name": "search", "parameters": {"n": 2}},
            calling("search", {"n": 3}),
            "wrong_arguments",
        ),
        (
            [{"name": "search", "arguments": {"n": 2}}, "fetch"],
            calling("search", {"n": 3}, also="fetch"),
            "wrong_arguments",
        ),
        (
            {"name": "search", "arguments": {"n": 2}},
            calling("search", {"n": 2.0, "q": "x"}),
            "right",
        ),
        ({"name": "search", "arguments": {"n": 2}}, calling("search", {"n": 3}), "wrong_arguments"),
        (
            {"name": "search", "arguments": {"n": 2}},
            calling("search", "{broken"),
            "wrong_arguments",
        ),
        (
            [{"name": "search", "arguments": {"n": n}} for n in (1, 2)],
            calling("search", {"n": 2}),
            "right",
        ),
    ],
)
def test_the_tool_scorer(server, gold, reply, kind):
    server.script = lambda seen: failure(500) if reply == 500 else reply
    result = noworse.check(
        tools_suite(server, [{"name": "search"}, {"name": "fetch"}], [{"text": "q", "tool": gold}])
    )
    assert next(iter(result.arms[0].metrics[0].kinds), "missing") == kind


@pytest.mark.parametrize(
    ("returned", "answer"),
    [
        ("'search'", "search"),
        ("None", "(none)"),
        ("'`search`, fetch'", "search + fetch"),
        ("'search(n=2) | delete(all=True)'", "search + delete"),
        ("{'tool': 'search', 'output': 'I found it.'}", "search"),
        ("{'tool_calls': None, 'function_call': {'name': 'search'}}", "search"),
        ("'I can answer that myself.'", "(none)"),
        ("{'answer': 'Hello', 'tool_calls': []}", "(none)"),
        ("{'tool_calls': [{'function': {'name': tools[0]['name'], 'arguments': '{}'}}]}", "search"),
        ("{'name': 'search', 'args': {}}", "search"),
    ],
)
def test_a_program_gives_its_call_as_it_likes(server, returned, answer):
    write("app.py", f"def agent(text, tools): return {returned}")
    path = tools_suite(
        server, [{"name": "search"}], [{"text": "q", "tool": "search"}], model="python:app.py:agent"
    )
    assert noworse.check(path).outcomes()["answer"].to_list() == [answer]


def test_no_tool_is_always_a_slice_or_its_lack_is_said(server):
    cases = [case | {"lang": "en"} for case in CASES]
    keys = {"baseline": {"tools": [MCP]}, "expect": "tool", "slices": ["lang"]}
    result = noworse.check(suite(server, cases, **keys))
    assert ([c.slice_name for c in result.candidates[0].checks], result.warnings) == (
        ["overall", "tool=(none)", "lang=en"],
        (),
    )
    assert (
        "cannot see a model that calls tools needlessly"
        in noworse.check(suite(server, cases[:1], **keys)).warnings[0]
    )


SERVER = """
import sys, anyio, uvicorn
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server
TOOLS = {tools!r}

async def list_tools(context, params):
    page = int(params.cursor) if params and params.cursor else 0
    more = str(page + 1) if page + 1 < len(TOOLS) else None
    return types.ListToolsResult(tools=[types.Tool.model_validate(TOOLS[page])], next_cursor=more)

async def call_tool(context, params):
    open("called", "w")

server = Server("test", on_list_tools=list_tools, on_call_tool=call_tool)

async def main():
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())

if len(sys.argv) > 1:
    uvicorn.run(server.streamable_http_app(), fd=int(sys.argv[1]), log_level="error")
else:
    anyio.run(main)
"""
LISTED = [MCP, *({"name": name, "inputSchema": {"type": "object"}} for name in "bc")]


@pytest.mark.slow
def test_a_real_mcp_server_is_listed_page_by_page_and_never_called(server):
    write("mcp_app.py", SERVER.format(tools=LISTED))
    server.script = lambda seen: calling("weather_get")
    noworse.check(tools_suite(server, "mcp:python mcp_app.py"))
    tools = server.seen[0].body["tools"]
    assert (tools[:1], len(tools), Path("called").exists()) == (SENT, 3, False)


@pytest.mark.slow
def test_an_mcp_server_over_http(cli):
    write("mcp_app.py", SERVER.format(tools=LISTED))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, "mcp_app.py", str(listener.fileno())]
        with subprocess.Popen(command, pass_fds=[listener.fileno()]) as process:
            try:
                listed = cli(
                    "tools", f"mcp:http://127.0.0.1:{listener.getsockname()[1]}/mcp", "--json"
                ).json
            finally:
                process.kill()
    assert [tool["name"] for tool in listed["tools"]] == ["weather.get", "b", "c"]


@pytest.mark.slow
def test_each_side_of_a_pull_request_lists_its_own_server(server):
    tools_suite(server, "mcp:python mcp_app.py")
    begin({"mcp_app.py": SERVER.format(tools=LISTED)})
    write("mcp_app.py", SERVER.format(tools=LISTED[:2]))
    assert [len(arm.tool_tokens) for arm in noworse.check(against="main").arms] == [3, 2]


@pytest.mark.slow
def test_a_server_that_fails_gives_its_reason(cli):
    write("mcp_app.py", "import not_installed")
    assert "No module named 'not_installed'" in cli.refuses("tools", "mcp:python mcp_app.py")


@pytest.mark.skipif(
    not os.environ.get("NOWORSE_TEST_LLAMA"), reason="NOWORSE_TEST_LLAMA names no llama.cpp server"
)
@pytest.mark.parametrize("provider", ["llamacpp", "anthropic"])
def test_a_real_call_and_a_real_no_call(server, provider):
    def asking(text, city=None):
        return {"text": text, "tool": city and {"name": "weather.get", "arguments": {"city": city}}}

    hello = {"reply": "Hello! How can I help?"}
    examples = [
        asking("Hello!") | hello,
        asking("What is the weather in Paris?", "Paris"),
        asking("Hi!") | hello,
        asking("What is the weather in Rome?", "Rome"),
    ]
    tool = PLAIN | {
        "parameters": {
            "type": "object",
            "properties": {"city": {"type": "string"}},
            "required": ["city"],
        }
    }
    arm = {
        "model": f"{provider}:smol",
        "base_url": os.environ["NOWORSE_TEST_LLAMA"],
        "params": {"temperature": 0, "max_tokens": 48},
    }
    cases = [asking("What is the weather in Oslo?", "Oslo"), asking("Hello!")]
    result = noworse.check(tools_suite(server, [tool], cases, examples=examples, **arm))
    assert result.outcomes()["answer"].to_list() == ["weather.get", "(none)"]
