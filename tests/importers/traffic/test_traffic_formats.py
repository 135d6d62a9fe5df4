import gzip
import json
from pathlib import Path

import polars as pl
import pytest
from support import wire
from support.data import write
from support.server import calling
from support.traffic import PROMPT, imported, lines, request, sent, skipped

SAMPLES = Path(__file__).parent / "samples"
SCHEMA = {"type": "object", "properties": {"order": {"type": "string"}}}
FUNCTION = {"name": "track", "description": "Find an order.", "parameters": SCHEMA}
TOOLS = [{"type": "function", "function": FUNCTION}]
A17 = '{"order":"A17"}'
CALL = {"id": "c1", "type": "function", "function": {"name": "track", "arguments": A17}}
MESSAGES = [
    {"role": "system", "content": PROMPT},
    {"role": "user", "content": "Where is A17?"},
    {"role": "assistant", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c1", "content": "Friday"},
    {"role": "user", "content": " And B2? 📦\n"},
]
BODY = {"model": "m", "messages": MESSAGES, "tools": TOOLS, "temperature": 0.5}
REPLY = calling("track", {"order": "B2"})
B2 = '{"order": "B2"}'


def span(attributes, **keys):
    kinds = {str: "stringValue", float: "doubleValue"}
    pairs = [{"key": key, "value": {kinds[type(v)]: v}} for key, v in attributes.items()]
    one = {"traceId": "t", "spanId": "s", "attributes": pairs} | keys
    return {"resourceSpans": [{"scopeSpans": [{"spans": [one]}]}]}


def numbered(prefix, items):
    return {f"{prefix}.{n}.{k}": v for n, item in enumerate(items) for k, v in item.items()}


def parts(role, kind, **part):
    return {"role": role, "parts": [{"type": kind, **part}]}


def chained(kind, content="", **own):
    return {"lc": 1, "id": ["langchain", f"{kind}Message"], "kwargs": {"content": content, **own}}


ASKED = {"gen_ai.request.model": "m", "gen_ai.request.temperature": 0.5}
OPENLLMETRY = {
    **ASKED,
    **numbered("gen_ai.prompt", [{k: v for k, v in m.items() if v != [CALL]} for m in MESSAGES]),
    **numbered("gen_ai.prompt.2.tool_calls", [{"id": "c1", "name": "track", "arguments": A17}]),
    **numbered("llm.request.functions", [FUNCTION | {"parameters": json.dumps(SCHEMA)}]),
    **numbered("gen_ai.completion.0.tool_calls", [{"name": "track", "arguments": B2}]),
    "gen_ai.system": "OpenAI",
}
FLAT_MESSAGES = [{f"message.{k}": v for k, v in m.items() if v != [CALL]} for m in MESSAGES]
FLAT_CALL = {"tool_call.id": "c1", "tool_call.function.name": "track"}
ARGUMENTS = "tool_call.function.arguments"
LOGS = {
    "plain": [{"request": BODY | {"stream": True}, "response": REPLY}],
    "conversation": [BODY | {"messages": [*MESSAGES, REPLY["choices"][0]["message"]]}],
    "batch": [
        {"custom_id": "a", "response": {"status_code": 200, "body": REPLY}, "error": None},
        {"custom_id": "a", "method": "POST", "url": "/v1/chat/completions", "body": BODY},
    ],
    "litellm": [
        {
            "call_type": "acompletion",
            "model": "openai/m",
            "custom_llm_provider": "openai",
            "messages": MESSAGES,
            "model_parameters": {"tools": TOOLS, "temperature": 0.5, "extra_body": {}},
            "response": REPLY,
        }
    ],
    "langfuse": [
        {
            "type": "GENERATION",
            "trace_id": "t",
            "provided_model_name": "m",
            "model_parameters": '{"temperature": "0.5", "max_tokens": "Infinity"}',
            "input": json.dumps({"messages": MESSAGES, "tools": TOOLS}),
            "output": json.dumps(REPLY["choices"][0]["message"]),
        }
    ],
    "langsmith": [{"run_type": "llm", "inputs": json.dumps(BODY), "outputs": json.dumps(REPLY)}],
    "langchain": [
        {
            "run_type": "llm",
            "extra": {
                "metadata": {"ls_model_name": "m", "ls_provider": "openai"},
                "invocation_params": {"tools": TOOLS, "temperature": 0.5, "stop": None},
            },
            "inputs": {
                "messages": [
                    [
                        chained("System", PROMPT),
                        chained("Human", "Where is A17?"),
                        chained(
                            "AI",
                            None,
                            tool_calls=[{"id": "c1", "name": "track", "args": json.loads(A17)}],
                        ),
                        chained("Tool", "Friday", tool_call_id="c1"),
                        chained("Human", MESSAGES[-1]["content"]),
                    ]
                ]
            },
            "outputs": {
                "generations": [
                    [
                        {
                            "message": chained(
                                "AI", tool_calls=[{"name": "track", "args": json.loads(B2)}]
                            )
                        }
                    ]
                ]
            },
        }
    ],
    "openllmetry": [span(OPENLLMETRY)],
    "openinference": [
        span(
            {
                "openinference.span.kind": "LLM",
                "llm.invocation_parameters": '{"model": "m", "temperature": 0.5}',
                "llm.tools.0.tool.json_schema": json.dumps(TOOLS[0]),
                **numbered("llm.input_messages", FLAT_MESSAGES),
                **numbered(
                    "llm.input_messages.2.message.tool_calls", [FLAT_CALL | {ARGUMENTS: A17}]
                ),
                **numbered(
                    "llm.output_messages.0.message.tool_calls", [FLAT_CALL | {ARGUMENTS: B2}]
                ),
                "llm.output_messages.0.message.role": "assistant",
            }
        )
    ],
    "genai": [
        span(
            {
                **ASKED,
                "gen_ai.operation.name": "chat",
                "gen_ai.tool.definitions": json.dumps([FUNCTION | {"type": "function"}]),
                "gen_ai.system_instructions": json.dumps([{"type": "text", "content": PROMPT}]),
                "gen_ai.input.messages": json.dumps(
                    [
                        parts("user", "text", content="Where is A17?"),
                        parts("assistant", "tool_call", id="c1", name="track", arguments=A17),
                        parts("tool", "tool_call_response", id="c1", response="Friday"),
                        parts("user", "text", content=MESSAGES[-1]["content"]),
                    ]
                ),
                "gen_ai.output.messages": json.dumps(
                    [parts("assistant", "tool_call", name="track", arguments=B2)]
                ),
            }
        )
    ],
}


@pytest.mark.parametrize("name", LOGS)
def test_the_baseline_sends_the_logged_request(cli, server, name):
    assert skipped(imported(cli, LOGS[name])) == {}
    assert lines("logged")[0]["tool_calls"] == [{"name": "track", "arguments": {"order": "B2"}}]
    server.script = lambda seen: REPLY
    assert sent(cli, server) == [BODY]


def test_an_anthropic_batch_is_sent_as_it_was(cli, server):
    use = {"type": "tool_use", "id": "c1", "name": "track", "input": {"order": "A17"}}
    result = {"type": "tool_result", "tool_use_id": "c1", "content": "No", "is_error": True}
    body = {
        "model": "m",
        "system": [{"type": "text", "text": PROMPT}, {"type": "text", "text": "For Ann."}],
        "messages": [
            MESSAGES[1],
            {"role": "assistant", "content": [use]},
            {"role": "user", "content": [result]},
        ],
        "tools": [{"name": "track", "description": "Find an order.", "input_schema": SCHEMA}],
        "max_tokens": 9,
        "stop_sequences": ["."],
    }
    results = write("results.jsonl", [{"custom_id": "a", "result": {"message": wire.message()}}])
    imported(cli, [{"custom_id": "a", "params": body}], results)
    assert lines("logged")[0]["output"] == "billing"
    server.script = lambda seen: wire.message()
    assert sent(cli, server) == [body]


def test_a_responses_request_is_sent_as_it_was(cli, server):
    items = [
        MESSAGES[1] | {"type": "message"},
        {"type": "function_call", "call_id": "c1", "name": "track", "arguments": A17},
        {"type": "function_call_output", "call_id": "c1", "output": "Friday"},
    ]
    body = {"model": "m", "instructions": PROMPT, "input": items, "max_output_tokens": 99}
    reply = wire.response(wire.item("billing"))
    imported(cli, [{"request": body, "response": reply}])
    assert lines("logged")[0]["output"] == "billing"
    server.script = lambda seen: reply
    assert sent(cli, server) == [body | {"store": False}]


def test_both_real_exports_give_the_same_requests(cli, server):
    found = []
    for name in ("otel-genai", "openinference"):
        result = cli("import", SAMPLES / f"{name}.jsonl", "--out", name, "--json").json
        assert [one["calls"] for one in result["applications"]] == [8, 3]
        assert skipped(result)["The call failed"] == 1
        assert cli("check", name, "--dry-run").code == 0
        server.script = lambda seen: "billing"
        found.append(sorted(json.dumps(body) for body in sent(cli, server, name)))
    assert found[0] == found[1]
    assert len(found[0]) == 8
    assert "refusal" in [row["finish_reason"] for row in lines("logged", "openinference")]


def test_a_parent_span_on_a_later_line_gives_the_session(cli):
    log = SAMPLES / "otel-genai.jsonl"
    agent = cli("import", log, "--out", "first", "--json").json["applications"][1]["id"]
    cli("import", log, "--out", "suite", "--where", f"application={agent}")
    first, second, third = (row["session"] for row in lines())
    assert first == second != third
    assert "expect:\n  tool: tool\ncluster: session" in Path("suite/noworse.yaml").read_text()


def test_langfuse_joins_its_traces_and_skips_a_call_read_twice(cli):
    def call(n):
        return {"type": "GENERATION", "id": n, "traceId": n, "model": "m", "input": n}

    traces = [{"id": n, "timestamp": "", "tags": ["a"], "sessionId": "s"} for n in "xy"]
    result = imported(cli, [{"data": [call("x"), call("y")]}, call("y"), *traces])
    assert skipped(result)["The same call was read before"] == 1
    assert len({(row["session"], row["tags"], row["count"]) for row in lines()}) == 1


def test_a_langsmith_project_is_no_session(cli):
    runs = [
        {"run_type": "llm", "session_id": "project", "trace_id": n, "inputs": request(n)}
        for n in "xy"
    ]
    imported(cli, runs)
    assert "session" not in lines()[0]


def test_batches_that_share_ids_do_not_swap_replies(cli):
    asked = [{"custom_id": "1", "body": request(text)} for text in "ab"]
    result = imported(cli, [*asked, LOGS["batch"][0] | {"custom_id": "1"}])
    assert "logged.jsonl" not in result["files"]


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        (span({"gen_ai.operation.name": "chat"}), "CAPTURE_MESSAGE_CONTENT"),
        (span(OPENLLMETRY, droppedAttributesCount=3), "lost attributes"),
        (span({"gen_ai.prompt.4.role": "user"}), "lacks some"),
        (request("__REDACTED__"), "hides"),
        (request(""), "is empty"),
        (request("a", tools=[{"type": "web_search"}]), "provider runs"),
        ({"model": "m", "input": "a", "previous_response_id": "r"}, "stored with the vendor"),
        ({"model": "text-embedding-3", "input": "a"}, "not a chat"),
        ({"run_type": "llm", "inputs": {}}, "does not hold"),
        ({"call_type": "completion", "status": "failure"}, "failed"),
        ({"messages": [5]}, "shape of its format"),
        ({"resourceSpans": 5}, "shape of its format"),
        ({"gold": "a"}, "no known format"),
    ],
)
def test_a_record_that_gives_no_case_is_named(cli, record, reason):
    result = imported(cli, [request("a"), record])
    [one] = result["skipped"]
    assert reason in one["reason"]
    assert (one["places"], result["cases"]) == (["log.jsonl, line 2"], 1)


ROWS = [request("é"), request("b")]
TEXT = "".join(json.dumps(row, ensure_ascii=False) + "\r\n" for row in ROWS)


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(TEXT.encode()),
        TEXT.encode("utf-16"),
        TEXT.encode("utf-8-sig"),
        json.dumps(ROWS),
        json.dumps(ROWS, indent=2),
        "\n".join(json.dumps(row, indent=2) for row in ROWS),
    ],
    ids=["gzip", "utf-16", "mark", "list", "indented", "jq"],
)
def test_any_way_of_saving_gives_the_same_cases(cli, content):
    assert skipped(imported(cli, content)) == {}
    assert [row["text"] for row in lines()] == ["é", "b"]


def test_exports_as_tables(cli):
    pl.DataFrame(LOGS["langsmith"]).write_parquet("runs.parquet")
    result = imported(cli, LOGS["langfuse"], "runs.parquet", name="observations.csv")
    assert (result["cases"], result["calls"], len(result["sources"])) == (1, 2, 2)


def test_broken_lines_are_named_and_the_rest_is_read(cli):
    good = TEXT.encode()
    result = imported(cli, b'{"mess\n' + good + b'{"a": "\xff"}\n' + b"[" * 9999 + b"\n" + good)
    assert [one["places"] for one in result["skipped"]] == [
        ["log.jsonl, line 1", "log.jsonl, line 5"],
        ["log.jsonl, line 4"],
    ]
    assert result["calls"] == 4


def test_a_gzip_file_that_is_cut_off_gives_what_it_has(cli):
    whole = gzip.compress("".join(json.dumps(request(str(n))) + "\n" for n in range(999)).encode())
    result = imported(cli, whole[: len(whole) // 2])
    assert 200 < result["cases"] < 999
    assert skipped(result) == {"The rest of a gzip file is cut off or damaged": 1}


CELL = '"[{""role"": ""user"", ""content"": ""Hi""}]"'


@pytest.mark.parametrize(
    "content",
    [
        f"model,messages,response\nm,{CELL},ok\n",
        f"Model ,Messages ,Response \nm,{CELL},ok\n",
        f"model, messages, response\nm, {CELL}, ok\n",
        f"sep=;\nOur requests\n\nmodel;messages;response\n  \nm;{CELL};ok\n;;\n",
    ],
    ids=["clean", "capitals", "typed", "titled"],
)
def test_a_csv_as_people_save_it(cli, content):
    assert skipped(imported(cli, content, name="log.csv")) == {}
    assert (lines()[0]["text"], lines("logged")[0]["output"]) == ("Hi", "ok")
    assert lines("logged")[0]["source"].endswith("line 6" if "sep=" in content else "line 2")


def test_settings_in_a_csv_keep_their_types(cli, server):
    header = "model,messages,temperature,logprobs,stop,seed,top_p"
    result = imported(cli, f'{header}\nm,{CELL},0.5,False,5,,"0,9"\n', name="log.csv")
    assert 'Not copied from the requests: "top_p"' in str(result["notices"])
    server.script = lambda seen: "ok"
    [body] = sent(cli, server)
    del body["model"], body["messages"]
    assert body == {"temperature": 0.5, "logprobs": False, "stop": "5"}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [("log.csv", "a,b\n1,2\n", "no column such as"), ("log.xlsx", b"PK\x03\x04", "is a workbook")],
)
def test_a_table_that_is_no_log_is_named(cli, name, content, cause):
    assert cause in cli.refuses("import", write(name, content), "--out", "suite")
