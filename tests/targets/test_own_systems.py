import json
import signal
import sys
from pathlib import Path

import polars as pl
import pytest
from aiohttp import web
from support.command import start, wait_until
from support.data import tickets, write

import noworse

LOGGED = "open('calls.log', 'a').write('x')"
FUNCTION = f"def answer(case):\n    {LOGGED}\n    return case['text'].split()[-1]\n"
SCRIPT = f"import json, sys\n{LOGGED}\nprint(json.load(sys.stdin)['text'].split()[-1])\n"
PROGRAMS = [("python:app.py:answer", FUNCTION), ("command:python app.py", SCRIPT)]


def suite(source, cases=None, *, model="python:app.py:answer", arm=None, **keys):
    write("app.py", source)
    write("cases.jsonl", cases or tickets(4))
    return write(
        "noworse.yaml",
        {"cases": "cases.jsonl", "baseline": {"model": model} | (arm or {}), "retries": 0} | keys,
    )


def answers(result):
    return result.outcomes()["answer"].to_list()


def calls():
    log = Path("calls.log")
    return len(log.read_text()) if log.exists() else 0


@pytest.mark.parametrize(
    "source",
    [
        "def answer(case): print('thinking'); return case['text'].split()[-1]",
        "def answer(text): return text.split()[-1]",
        "def answer(ticket: str, /, verbose=False): return ticket.split()[-1]",
        "def answer(row): return {'answer': row['text'].split()[-1], 'sources': []}",
        "def answer(case): return {'label': case['text'].split()[-1], 'confidence': 1}",
        "import asyncio\nasync def answer(text):\n    await asyncio.sleep(0)\n    return "
        "text.split()[-1]",
        "import enum\nL = enum.Enum('L', {'billing': 'billing', 'shipping': 'shipping'})\ndef "
        "answer(text): return L[text.split()[-1]]",
        "from dataclasses import dataclass\n@dataclass\nclass Out: label: str\ndef answer(text): "
        "return Out(text.split()[-1])",
    ],
)
def test_functions_as_people_write_them(source):
    assert noworse.check(suite(source)).arms[0].metrics[0].rate == 1


def test_a_function_in_a_package_may_import_its_neighbours():
    write("src/shop/__init__.py", "")
    write("src/shop/words.py", "def last(text): return text.split()[-1]")
    write(
        "src/shop/bot.py",
        "from .words import last\nclass Bot:\n    def run(self, text): return last(text)\nbot = "
        "Bot()",
    )
    for model in ("python:src/shop/bot.py:bot.run", "python:shop.bot:bot.run"):
        assert noworse.check(suite("", model=model)).arms[0].metrics[0].rate == 1


CASE = {"id": "1", "text": "$(touch hacked); `x` '\"", "tags": ["a"], "label": "secret"}
SEEN = {key: value for key, value in CASE.items() if key != "label"}


@pytest.mark.parametrize(
    ("model", "source"),
    [
        (
            "python:app.py:answer",
            "import json\ndef answer(case, **more): json.dump(case | more, open('seen.json', 'w'))",
        ),
        ("command:python app.py", "open('seen.json', 'w').write(input())"),
    ],
)
def test_a_program_gets_the_case_as_data_and_never_the_gold(model, source):
    noworse.check(suite(source, [CASE], model=model))
    assert json.loads(Path("seen.json").read_text()) == SEEN
    assert not Path("hacked").exists()


def test_a_service_gets_the_case_and_may_return_more_than_its_answer(server, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "tok-12345678")
    extras = {
        "context": ["a doc"],
        "confidence": 0.75,
        "cost": 0.002,
        "tool_calls": [{"name": "search", "arguments": {"q": 1}}],
    }
    server.script = lambda seen: {"answer": "secret"} | extras
    arm = {"api_key_env": "MY_TOKEN", "params": {"k": 3}}
    result = noworse.check(suite("", [CASE], model=f"{server.origin}/ask", arm=arm), out="run")
    [seen] = server.seen
    assert (seen.path, seen.headers["authorization"]) == ("/ask", "Bearer tok-12345678")
    assert seen.body == SEEN | {"_arm": {"params": {"k": 3}}}
    assert (result.arms[0].metrics[0].rate, result.arms[0].usage.cost_per_1k) == (1, 2)
    stored = pl.read_parquet("run/run-data/answers.parquet").row(0, named=True)
    assert (stored["context"], stored["confidence"]) == ('["a doc"]', 0.75)
    assert json.loads(stored["tool_calls"]) == [{"name": "search", "arguments": '{"q":1}'}]


@pytest.mark.parametrize("reply", [{"error": "no index"}, "<!DOCTYPE html><title>Log in</title>"])
def test_a_services_failure_inside_a_200_is_missing(server, reply):
    server.script = lambda seen: web.Response(text=reply) if isinstance(reply, str) else reply
    assert noworse.check(suite("", model=server.origin)).arms[0].missing == 4


def test_a_function_takes_the_parts_of_its_arm_by_name():
    source = (
        "def answer(text, prompt, options, top_k=1): return f'{prompt} {list(options)} {top_k + 1}'"
    )
    arm = {"prompt": {"text": "p"}, "options": ["b", "a"], "params": {"top_k": 4}}
    assert answers(noworse.check(suite(source, tickets(1), arm=arm))) == ["p ['b', 'a'] 5"]


@pytest.mark.parametrize(
    ("source", "keys", "cause"),
    [
        ("import not_installed", {}, "No module named 'not_installed' (app.py, line 1)"),
        ("def answer(:", {}, "SyntaxError"),
        ("def other(case): ...", {}, "no attribute 'answer'"),
        ("answer = 3", {}, "not a function"),
        ("import os; os._exit(9)", {}, "ended with code 9"),
        ("def answer(text, label): ...", {}, "is the gold answer"),
        ("def answer(): ...", {}, "takes nothing of the case"),
        (FUNCTION, {"model": "python:ap.py:answer"}, 'Did you mean "app.py"'),
        (FUNCTION, {"model": "python:app.py"}, "as python:FILE:NAME"),
        (FUNCTION, {"model": "command:no-such-program"}, "is no program"),
        (FUNCTION, {"model": "command:cat | wc"}, "No shell runs it"),
        (FUNCTION, {"arm": {"depends_on": ["promts/*"]}}, "no file matches"),
        (FUNCTION, {"candidates": {"new": {"prompt": {"text": "x"}}}}, "changes `prompt`"),
        (FUNCTION, {"candidates": {"new": {"params": {"k": 1}}}}, "changes `params.k`"),
    ],
)
def test_a_program_that_cannot_work_is_refused_before_any_call(cli, source, keys, cause):
    suite(source, **keys)
    assert cause in cli.refuses("check")
    assert calls() == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("1 / 0", "ZeroDivisionError: division by zero (app.py, line 3)"),
        ("sys.exit(3)", "SystemExit: 3"),
        ("os._exit(7)", "Python ended with code 7"),
        ("time.sleep(600)", "No answer within 2 seconds"),
        ("return object()", "object is not text"),
    ],
)
def test_a_functions_fault_leaves_only_that_case_missing(fault, reason):
    source = (
        f"import os, sys, time\ndef answer(text):\n    if ' 1 ' in text: {fault}\n"
        f"    return text.split()[-1]"
    )
    result = noworse.check(suite(source, concurrency=1, timeout=2 if "sleep" in fault else 60))
    assert result.outcomes()["outcome"].to_list() == ["right", "missing", "right", "right"]
    assert reason in result.outcomes()["reason"][1]


@pytest.mark.parametrize(
    ("fault", "reason"),
    [("sys.exit('no index')", "code 1: no index"), ("time.sleep(600)", "No answer within")],
)
def test_a_commands_fault_is_missing_whatever_it_printed(fault, reason):
    source = f"import sys, time\nprint('billing', flush=True)\n{fault}"
    result = noworse.check(
        suite(
            source, tickets(1), model="command:python app.py", timeout=1 if "sleep" in fault else 60
        )
    )
    assert reason in result.outcomes()["reason"][0]


def test_with_a_concurrency_of_one_a_function_stays_on_its_thread():
    source = (
        "import sqlite3\ndb = sqlite3.connect(':memory:')\n"
        "def answer(text): return db.execute('select 1').fetchone()[0]"
    )
    assert answers(noworse.check(suite(source, concurrency=1))) == ["1"] * 4


def test_calls_to_a_function_overlap():
    source = (
        "import threading\nall_in = threading.Barrier(4)\ndef answer(text): all_in.wait(30); "
        "return 'billing'"
    )
    assert noworse.check(suite(source, concurrency=4)).arms[0].missing == 0


@pytest.mark.slow
@pytest.mark.parametrize(("model", "source"), PROGRAMS)
def test_an_opaque_arm_is_never_unchanged_and_never_reused(model, source):
    for run in (1, 2):
        result = noworse.check(suite(source, model=model, candidates={"same": {}}))
        assert (calls(), result.candidates[0].unchanged) == (8 * run, False)
    assert "`depends_on`" in repr(result)


@pytest.mark.slow
@pytest.mark.parametrize(("model", "source"), PROGRAMS)
def test_depends_on_lets_answers_be_reused_until_a_file_changes(model, source):
    write("prompts/a.md", "one")
    made = []
    for edit in ({}, {"README.md": "x"}, {"prompts/b.md": "two"}, {"app.py": source + "# edited"}):
        suite(source, model=model, arm={"depends_on": ["prompts"]})
        for name, text in edit.items():
            write(name, text)
        noworse.check()
        made.append(calls())
    assert made == [4, 4, 8, 12]


@pytest.mark.slow
def test_a_module_that_depends_on_leaves_out_still_counts():
    path = suite(
        "from helper import LABEL\ndef answer(text): return LABEL", arm={"depends_on": "app.py"}
    )
    for label in ("billing", "shipping"):
        write("helper.py", f"LABEL = {label!r}")
        assert set(answers(noworse.check(path))) == {label}


@pytest.mark.slow
@pytest.mark.parametrize(("edit", "asked_again"), [("", 0), ("# edited", 5)])
def test_an_interrupted_opaque_run_resumes_unless_its_code_changed(edit, asked_again):
    source = (
        "import os, time\ndef answer(text):\n    if ' 5 ' in text and not os.path.exists('go'):\n"
        f"        open('stuck', 'w'); time.sleep(600)\n    {LOGGED}\n    return text.split()[-1]\n"
    )
    suite(source, tickets(8), concurrency=1)
    with start("check") as process:
        wait_until(Path("stuck").exists)
        process.send_signal(signal.SIGKILL)
    write("go", ""), write("app.py", source + edit)
    result = noworse.check()
    assert (result.arms[0].metrics[0].rate, calls()) == (1, 8 + asked_again)
    assert ("with 5 answers from it" in "".join(result.warnings)) == (not edit)


@pytest.mark.slow
def test_content_in_python_gives_the_same_requests_as_files(cli, server):
    write("prompt.md", "Sort it.\n")
    source = (
        "PROMPT = 'Sort it.\\n'\nTEAMS = {'billing': 'Money.'}\n"
        "def examples(): return [{'text': 'x', 'label': 'billing'}]"
    )
    in_files = {
        "base_url": server.url,
        "prompt": "prompt.md",
        "options": {"billing": "Money."},
        "examples": [{"text": "x", "label": "billing"}],
    }
    in_code = {
        "prompt": "python:app.py:PROMPT",
        "options": "python:app.py:TEAMS",
        "examples": "python:app.py:examples",
    }
    suite(source, model="openai:m", arm=in_files, candidates={"code": in_code})
    assert noworse.check().candidates[0].unchanged
    suite(source, model="openai:m", arm={"prompt": "python:app.py:TEAMS"})
    assert "It must be text" in cli.refuses("check")


def test_the_projects_own_interpreter_is_used():
    import venv

    venv.create(".venv", symlinks=True)
    version = f"python{sys.version_info.major}.{sys.version_info.minor}"
    write(f".venv/lib/{version}/site-packages/only_there.py", "LABEL = 'billing'")
    assert set(
        answers(
            noworse.check(suite("import only_there\ndef answer(text): return only_there.LABEL"))
        )
    ) == {"billing"}
