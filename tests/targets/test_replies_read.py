"""What vendors' replies say about tokens, endings and confidence."""

from math import exp

import pytest
from support.data import suite, tickets
from support.server import completion
from support.wire import item, response

import noworse
from noworse.targets.openai_chat import chat_reply

THOUGHT = {"prompt_tokens": 20, "completion_tokens": 5, "total_tokens": 625}


def answered(server, reply, **arm):
    server.script = lambda seen: reply
    return noworse.check(suite(server, tickets(1), baseline=arm, candidates={})).arms[0]


@pytest.mark.parametrize(
    ("usage", "output", "reasoning"),
    [
        (THOUGHT, 605, 600),
        (THOUGHT | {"completion_tokens_details": {"reasoning_tokens": 600}}, 605, 600),
        ({"prompt_tokens": 20, "total_tokens": 620}, 600, 0),
        (THOUGHT | {"total_tokens": 0}, 5, 0),
        (THOUGHT | {"total_tokens": 25}, 5, 0),
    ],
)
def test_thinking_that_only_the_total_counts_is_output(server, usage, output, reasoning):
    used = answered(server, completion("billing", usage=usage), model="gemini:m").usage
    assert (used.output_tokens, used.reasoning_tokens) == (output, reasoning)


def test_the_same_holds_for_responses(server):
    usage = {"input_tokens": 20, "output_tokens": 5, "total_tokens": 625}
    used = answered(
        server, response(item("billing"), usage=usage), model="openai-responses:m"
    ).usage
    assert (used.output_tokens, used.reasoning_tokens) == (605, 600)


def test_a_thinking_candidate_cannot_pass_a_cost_budget(cli, server):
    server.script = lambda seen: completion(
        seen.label, usage=THOUGHT | {"total_tokens": 25 if seen.system == "old" else 625}
    )
    suite(server, baseline={"price": {"input": 0, "output": 10}})
    assert cli("check", "--allow-thin", "--budget", "cost_per_1k=1").code == 1


@pytest.mark.parametrize("message", [{}, {"message": {"role": "assistant", "content": "billing"}}])
@pytest.mark.parametrize("reason", ["PROHIBITED_CONTENT", "RECITATION"])
def test_geminis_filter_is_a_refusal_that_is_asked_once(server, message, reason, no_waiting):
    reply = {"choices": [{"index": 0, "finish_reason": f"content_filter: {reason}"} | message]}
    for _ in range(2):
        assert answered(server, reply, model="gemini:m").metrics[0].kinds == {"refused": 1}
    assert len(server.seen) == 1


def confidence(reply, tokens):
    reply["choices"][0]["logprobs"] = {"content": [{"token": t, "logprob": p} for t, p in tokens]}
    return chat_reply(reply, ["label"]).confidence


ANALYSIS = ["<|channel|>", "analysis", "<|message|>", "billing", "?", "<|end|>"]
FINAL = ["<|start|>", "assistant", "<|channel|>", "final", "<|message|>"]


@pytest.mark.parametrize(
    ("before", "answer", "after"),
    [
        ([], "billing", ["<|im_end|>"]),
        ([], "s", ["</s>"]),
        ([], "billing", ["\n", "<end_of_turn>"]),
        ([*ANALYSIS, *FINAL], "billing", ["<|return|>"]),
        (["[THINK]", "billing", "[/THINK]"], " billing\n", []),
    ],
)
def test_confidence_is_that_of_the_replys_own_text(before, answer, after):
    reply = completion(answer.strip())
    tokens = [*((t, -3) for t in before), (answer, -0.1), *((t, -0.7) for t in after)]
    assert confidence(reply, tokens) == pytest.approx(exp(-0.1))


def test_channels_that_are_left_in_the_reply_do_not_count():
    tokens = [*((t, -3) for t in ANALYSIS + FINAL), ("billing", -0.1), ("<|return|>", -0.7)]
    reply = completion("".join(token for token, _ in tokens))
    assert confidence(reply, tokens) == pytest.approx(exp(-0.1))
