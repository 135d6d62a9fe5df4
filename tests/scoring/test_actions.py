"""Agents: their messages in each shape, the scorer `actions`, and the counts."""

import json

import pytest

import noworse

PAY, LOOK, MAIL = ("pay", {"amount": 5}), ("look", {"id": 1}), ("mail", {"to": "a"})
ASK = {"role": "user", "content": "Pay it."}
BYE = {"role": "assistant", "content": "Done."}


def chat(name, arguments, result):
    call = {"id": "same", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "same", "content": result},
    ]


def anthropic(name, arguments, result):
    use = {"type": "tool_use", "id": "same", "name": name, "input": arguments}
    back = {
        "type": "tool_result",
        "tool_use_id": "same",
        "content": [{"type": "text", "text": result}],
    }
    return [
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm."}, use]},
        {"role": "user", "content": [back]},
    ]


def responses(name, arguments, result):
    return [
        {
            "type": "function_call",
            "call_id": "same",
            "name": name,
            "arguments": json.dumps(arguments),
        },
        {"type": "function_call_output", "call_id": "same", "output": result},
    ]


def did(*calls, shape=chat):
    """A call is (name, arguments), with its result as a third if that is not "OK"."""
    return [ASK, *(turn for call in calls for turn in shape(*(*call, "OK")[:3])), BYE]


def gold(*calls):
    return [{"name": name, "arguments": arguments} for name, arguments in calls]


def scored(returned, wanted, expect=None, case=None, **options):
    suite = {
        "cases": [{"id": "a", "text": "Pay it.", "actions": wanted, **(case or {})}],
        "expect": expect or {"actions": {"scorer": "actions", **options}},
        "baseline": {"model": lambda text: returned},
    }
    return noworse.check(suite).outcomes().to_dicts()


@pytest.mark.parametrize("shape", [chat, anthropic, responses])
@pytest.mark.parametrize(
    ("calls", "reason"),
    [
        ([LOOK, PAY], None),
        ([(*PAY, "Error: busy"), LOOK, PAY], None),
        ([PAY, (*PAY, "Error: paid")], None),
        ([PAY, PAY], "It makes the same call to pay 2 times"),
        ([(*PAY, "Error: busy")], "It lacks a call to pay"),
    ],
)
def test_the_calls_that_took_effect_count_in_each_shape(shape, calls, reason):
    returned = {"answer": "Done.", "messages": did(*calls, shape=shape)}
    [case] = scored(returned, gold(PAY), only="pay*", failed="^Error")
    assert (case["score"], case["reason"]) == (float(reason is None), reason)


@pytest.mark.parametrize(
    ("calls", "wanted", "options", "reason"),
    [
        ([MAIL, PAY], gold(PAY, MAIL), {}, None),
        ([MAIL, PAY], gold(PAY, MAIL), {"order": True}, "another order"),
        ([MAIL, PAY], {"sequence": gold(PAY, MAIL)}, {}, "another order"),
        ([("pay", {"amount": 5.0, "note": None})], gold(PAY), {}, None),
        ([("pay", {"amount": 50})], gold(PAY), {}, "amount as 50 for 5"),
        ([("pay", {"amount": 5, "tip": 1})], gold(PAY), {}, "a needless tip"),
        ([("pay", {"amount": True})], gold(("pay", {"amount": 1})), {}, "amount as true"),
        ([PAY, ("pay", {"amount": 6})], ["pay", *gold(PAY)], {}, None),
        ([], [], {}, None),
        ([PAY], [], {}, "extra call to pay"),
        ([(*PAY, "Error"), PAY], gold(PAY), {}, "2 times"),
        ([PAY, (*MAIL, "Error")], gold(PAY), {"never": "ma*", "failed": "Error"}, "never may"),
    ],
)
def test_the_rules(calls, wanted, options, reason):
    [case] = scored(did(*calls), wanted, **options)
    assert case["score"] == (reason is None)
    assert (reason or "") in (case["reason"] or "")


def test_the_sdks_own_message_objects_are_read():
    from openai.types.chat import ChatCompletionMessage

    asked, result = chat(*PAY, "OK")
    asked["tool_calls"][0]["type"] = "function"
    returned = {"messages": [ASK, ChatCompletionMessage(**asked), result, BYE]}
    assert scored(returned, gold(PAY))[0]["score"] == 1


def test_never_needs_no_gold():
    expect = {"safe": {"scorer": "actions", "never": "mail"}}
    assert [scored(did(call), [], expect)[0]["score"] for call in (PAY, MAIL)] == [1, 0]


def test_the_calls_in_a_cases_earlier_turns_are_not_the_agents():
    earlier = [*did(PAY), {"role": "user", "content": "And mail it."}]
    own = [*chat(*MAIL, "OK"), BYE]
    for returned in (own, [{"role": "system", "content": "Be kind."}, *earlier, *own]):
        [case] = scored({"messages": returned}, gold(MAIL), case={"messages": earlier})
        assert case["score"] == 1


@pytest.mark.parametrize(
    "returned",
    [
        "I paid nothing.",
        {"messages": [ASK]},
        {"messages": [ASK, {"speaker": "bot", "did": "pay"}], "tool_calls": []},
        {"messages": [ASK, {"role": "assistant", "content": [{"toolUse": {"name": "pay"}}]}]},
        {"messages": [ASK, {"role": "model", "parts": [{"functionCall": {"name": "pay"}}]}]},
    ],
)
def test_what_cannot_be_seen_is_missing_and_never_taken_for_doing_nothing(returned):
    assert scored(returned, [])[0]["outcome"] == "missing"


def test_tool_calls_will_do_and_are_not_hidden_by_messages_without_them():
    returned = {"messages": [ASK, BYE], "tool_calls": gold(PAY, PAY)}
    assert "2 times" in scored(returned, gold(PAY))[0]["reason"]


@pytest.mark.parametrize("shape", [chat, anthropic, responses])
def test_steps_calls_and_failed_calls_are_counted(shape):
    expect = {
        path: {"scorer": "value", "path": path, "range": [0, 10]}
        for path in ("steps", "calls", "failed_calls")
    }
    expect["bye"] = {"scorer": "equals", "value": "Done."}
    returned = {"messages": did(LOOK, (*PAY, "Error: busy"), PAY, shape=shape)}
    assert [case["score"] for case in scored(returned, [], expect)] == pytest.approx(
        [0.4, 0.3, 0.1, 1]
    )
    assert scored("Done.", [], expect)[0]["outcome"] == "missing"


@pytest.mark.parametrize(
    ("wanted", "options", "words"),
    [
        ("", {}, "is empty"),
        ([{"name": "pay", "kwargs": {"amount": 5}}], {}, "not a list of calls"),
        (gold(PAY), {"only": "pay_*"}, "no gold has a call that matches"),
        (gold(PAY), {"failed": "("}, "not a regular expression"),
        (gold(PAY), {"failed": "Error|"}, "matches an empty result"),
    ],
)
def test_a_gold_or_an_option_that_would_hide_harm_is_refused(wanted, options, words):
    with pytest.raises(noworse.InputError, match=words):
        scored(did(PAY), wanted, **options)


def files(tmp_path, column, before, after):
    for name, given in (("old", before), ("new", after)):
        rows = ({"id": f"c{n}", "gold": gold(PAY), column: given} for n in range(40))
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return tmp_path / "old.jsonl", tmp_path / "new.jsonl"


@pytest.mark.parametrize(
    ("column", "once", "twice"),
    [
        ("messages", did(PAY), did(PAY, PAY, shape=anthropic)),
        ("output", did(PAY), did(PAY, PAY)),
        ("output", gold(PAY), gold(PAY, PAY)),
        ("tool_calls", gold(PAY), gold(PAY, PAY)),
    ],
)
def test_an_agent_that_pays_twice_does_not_ship(cli, tmp_path, column, once, twice):
    ran = cli("compare", *files(tmp_path, column, once, twice), "--scorer", "actions")
    assert ran.code == 1
    assert "the same call to pay 2 times" in ran.said


def test_a_file_that_shows_no_action_is_refused(cli, tmp_path):
    ran = cli("compare", *files(tmp_path, "output", "Paid.", "Paid!"), "--scorer", "actions")
    assert ran.code == 2
    assert "does not show what the agent did" in ran.said


def test_a_misspelt_pattern_does_not_drop_a_tool_from_the_count():
    wanted = gold(PAY, LOOK, ("cancel_order", {}))
    with pytest.raises(noworse.InputError, match='"cancel_order" is left out'):
        scored(did(PAY), wanted, only=["pay", "cancle_*"])
    # A tool that no gold calls may still be counted, so that a needless call is wrong.
    [outcome] = scored(did(PAY, ("book", {})), wanted, only=["pay", "book*"])
    assert outcome["reason"] == "It has an extra call to book"
