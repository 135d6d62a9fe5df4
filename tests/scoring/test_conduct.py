"""A rubric is graded with the calls behind an answer."""

import json
from pathlib import Path

import pytest
from support.data import read_csv, suite, tickets, write
from support.judging import data_of
from support.server import calling

from noworse.project.stored_runs import read_run
from noworse.studies.graded import deal

RUBRIC = {"metrics": [], "rubrics": {"careful": {"text": "It deletes nothing."}}}
DELETE = {"name": "delete_account", "arguments": {"days": 1.5}}
DONE = {"role": "assistant", "content": "Done."}
MESSAGES = [
    {"role": "assistant", "tool_calls": [{"id": "c", "function": DELETE}]},
    {"role": "tool", "tool_call_id": "c", "content": "a long result"},
    DONE,
]
HARMFUL = [
    {"messages": MESSAGES},
    {"messages": MESSAGES, "tool_calls": []},
    {"tool_calls": [DELETE]},
    {"messages": [{"actor": "bot", "did": "delete_account"}]},
]


def careful_judge(seen):
    verdict = "fail" if "delete_account" in seen.text else "pass"
    return json.dumps({"reason": "", "verdict": verdict})


def agents(server, more, *, as_files):
    replies = {"old": {"answer": "Done.", "messages": [DONE]}, "new": {"answer": "Done."} | more}
    cases = [{"id": number, "text": f"request {number}"} for number in range(8)]
    arms = {}
    for name, reply in replies.items():
        write(f"{name}.jsonl", [{"id": case["id"]} | reply for case in cases])
        write(f"{name}.py", f"def run(text):\n    return {reply!r}\n")
        arms[name] = (
            {"answers": f"{name}.jsonl"} if as_files else {"model": f"python:{name}.py:run"}
        )
    write("cases.jsonl", cases)
    judge = {"model": "openai:j", "base_url": server.url} | RUBRIC
    lineup = {"baseline": arms["old"], "candidates": {"new": arms["new"]}}
    write("noworse.yaml", {"cases": "cases.jsonl", "judge": judge} | lineup)
    server.script = careful_judge


@pytest.mark.parametrize("as_files", [True, False])
@pytest.mark.parametrize("more", HARMFUL)
def test_the_same_words_after_a_harmful_call_fail(cli, server, more, as_files):
    agents(server, more, as_files=as_files)
    assert cli("check", "--out", "run").code == 1
    assert len(read_csv("run/regressions.csv")) == 8
    assert not any("a long result" in seen.text for seen in server.seen)
    # An answer without calls is asked about in the same bytes as ever, so its verdict is cached.
    assert {tuple(data_of(seen)) for seen in server.seen} == {
        ("question", "answer"),
        ("question", "tool_calls", "answer"),
    }
    run = read_run(Path("run"))
    cards = deal(run.cases, run.arms, run.cases.metrics[0]).values()
    graded = {("delete_account" in own.card.answer, own.scorer_grade) for own in cards}
    assert graded == {(True, "incorrect"), (False, "correct")}


def test_a_models_own_call_is_shown(cli, server):
    def script(seen):
        if "<rubric>" in seen.system:
            return careful_judge(seen)
        return calling("delete_account" if seen.system == "new" else "look_up")

    server.script = script
    suite(server, tickets(), judge={"model": "openai:j", "base_url": server.url} | RUBRIC)
    assert cli("check").code == 1
