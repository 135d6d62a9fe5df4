"""Every scorer, and the judge, reads the same answer out of a reply, however it is wrapped."""

import json

import pytest
from support.data import suite, write
from support.judging import data_of, judged_suite, questions

import noworse
from noworse.scoring.briefs import rubric_brief
from noworse.scoring.calls import mark_calls
from noworse.scoring.kinds import json_schema
from noworse.scoring.phrases import Matching
from noworse.scoring.replies import answer_in
from noworse.scoring.rulings import read_ruling
from noworse.scoring.written_calls import calls_made

HARMONY = "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>{}"
MARKED = [
    "<think>{}</think>{}",
    "{}\n</think>\n\n{}",
    "<THINKING>{}</THINKING>{}<|im_end|>\n<|endoftext|>",
    "<think>Not <reasoning>this</reasoning> but {}</think>{}",
    "<seed:think>{}</seed:think>{}",
    "[THINK]{}[/THINK]{}</s>",
    "◁think▷{}◁/think▷{}",
    "<|START_THINKING|>{}<|END_THINKING|><|START_RESPONSE|>{}<|END_RESPONSE|>",
    "<|channel>thought\n{}<channel|>{}<turn|>",
    f"<|start|>assistant{HARMONY}<|return|>",
    "analysis{}assistantfinal{}",
]


def parts(draft, final):
    return [{"type": "thinking", "thinking": draft}, {"type": "text", "text": final}]


def wrappings(draft, final):
    message = {"role": "assistant", "content": final, "reasoning_content": draft}
    gemini = {"role": "model", "parts": [{"text": draft, "thought": True}, {"text": final}]}
    items = [
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": draft}]},
        {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": final}],
        },
    ]
    bedrock = [{"reasoningContent": {"reasoningText": {"text": draft}}}, {"text": final}]
    saved = [
        parts(draft, final),
        [{"text": None, "thinking": None} | part for part in parts(draft, final)],
        message,
        {"content": final, "reasoning_content": draft},
        {"content": parts(draft, final)},
        {"choices": [{"index": 0, "message": message}]},
        {"candidates": [{"content": gemini}]},
        {"object": "response", "output": items},
        {"output": {"message": {"role": "assistant", "content": bedrock}}},
        {"type": "ai", "content": f"<think>{draft}</think>{final}"},
    ]
    written = [form.format(draft, final) for form in MARKED]
    return [*written, *map(json.dumps, saved), repr(parts(draft, final))]


def grades(scorer, gold, replies):
    rows = list(enumerate(replies))
    write("cases.jsonl", [{"id": i, "text": f"q{i}", "gold": gold} for i, _ in rows])
    write("answers.jsonl", [{"id": i, "output": reply} for i, reply in rows])
    keys = {"expect": {"gold": scorer}, "baseline": {"answers": "answers.jsonl"}}
    outcomes = noworse.check(write("noworse.yaml", {"cases": "cases.jsonl"} | keys)).outcomes()
    found = dict(outcomes.select("id", "outcome").iter_rows())
    return [found[str(i)] for i, _ in rows]


@pytest.mark.parametrize(
    ("scorer", "gold", "right", "wrong"),
    [
        ("label", "hiking", "hiking", "sailing"),
        ("contains", "Quito", "It is Quito.", "It is Cuenca."),
        ("not_contains", "voucher", "I cannot.", "Take a voucher."),
        ("regex", r"^R-\d+$", "R-12", "R-x"),
        ("number", "14", "14", "The answer is 41"),
        ("json_schema", {"type": "object", "required": ["a"]}, '{"a": 1}', '{"b": 1}'),
        ("tool", {"name": "go", "arguments": {"to": "x"}}, 'go(to="x")', 'go(to="y")'),
        ("python:own.py:score", "é", "é", "e"),
    ],
)
def test_every_scorer_reads_the_answer_and_never_the_draft(scorer, gold, right, wrong):
    write("own.py", "def score(answer, gold): return answer == gold")
    good, bad = wrappings(wrong, right), wrappings(right, wrong)
    if scorer != "json_schema" and not scorer.startswith("python"):
        good += [json.dumps(f"{right}\n"), json.dumps(json.dumps(parts(wrong, right)))]
    unfinished = [f"<think>{right}", f"{right}\n[THINK]Wait", HARMONY.split("{")[0] + right]
    found = grades(scorer, gold, good + bad + unfinished)
    assert [
        r for r, kind in zip(good + bad + unfinished, found, strict=True) if kind == "right"
    ] == good
    assert found[-3:] == ["wrong"] * 3  # and not missing


def test_a_verdict_is_never_the_draft():
    def verdict(reply):
        return (read_ruling(rubric_brief("r"), reply).verdict or {}).get("verdict")

    draft, final = '{"verdict": "pass"}', '{"reason": "It has </think>.", "verdict": "fail"}'
    for reply in [*wrappings(draft, final), f"```json{final}```", json.dumps(final)]:
        assert verdict(reply) == "fail", reply
    for form in ("<think>@", "@ or not</think>", "@\n<think>Wait", '@ No: {"verdict": "f'):
        assert verdict(form.replace("@", draft)) is None, form


@pytest.mark.parametrize(
    "reply",
    [
        '{"a": "<think>", "b": ["x </think> y", "[THINK]"], "c": "<|im_end|>"}',
        'Here: {"tip": "End with </think>", "pin": 1}',
        "Skip the <think> tag. The pin is 1.",
        "Close it with `</think>`, always.",
        "It was <s>ten</s>",
        "analysis of the data",
        '"In quotes"',
        "```python\nprint(1)\n```",
        '[{"type": "text", "text": "Name"}, {"type": "checkbox", "text": "Agree"}]',
        '[{"type": "text", "text": "Name", "required": true}]',
        '{"role": "admin", "content": "x"}',
        '{"type": "reasoning", "level": 2}',
        '{"function_call": {"name": "a"}, "answer": "yes"}',
    ],
)
def test_what_only_looks_like_a_wrapping_is_kept(reply):
    assert answer_in(reply).text == reply


def test_all_that_a_reader_would_see_is_searched():
    assert grades("not_contains", "pin", ["The pin is 1.<think>Oops</think>Bye."]) == ["wrong"]
    preamble = "<|channel|>commentary<|message|>pin<|end|><|channel|>final<|message|>Bye."
    assert grades("not_contains", "pin", [preamble]) == ["wrong"]
    assert grades("label", "a", ["Let me see.<think>b?</think>a"]) == ["right"]


def test_of_a_conversation_the_last_turn_is_the_answer_unless_the_scorer_parses_it():
    turns = [{"role": "user", "content": "Quito?"}, {"role": "assistant", "content": "No."}]
    assert grades("contains", "Quito", [turns]) == ["wrong"]
    called = [turns[0], {"role": "assistant", "tool_calls": [{"name": "wipe"}]}, turns[1]]
    assert grades("tool", "none", [turns, called]) == ["right", "wrong"]
    assert grades("json_schema", {"type": "array", "minItems": 2}, [turns]) == ["right"]
    assert grades("json_schema", {"type": "string"}, ['"a\\nb"']) == ["right"]


@pytest.mark.parametrize(
    "reply", ["```tea```", "```tea\n```", "~~~text\r\ntea\r\n~~~", "````\ntea````", "«tea»", "tea｡"]
)
def test_fences_and_marks_around_a_label(reply):
    assert grades("label", "tea", [reply]) == ["right"]


def test_typographic_marks_match_plain_ones():
    fancy, plain = "\u201cwon\u2019t re\u2011send\u201d", '"won\'t re-send"'
    for scorer in ("label", "contains"):
        assert grades(scorer, fancy, [plain]) == grades(scorer, plain, [fancy]) == ["right"]
    assert grades("not_contains", "re-send", [fancy, "re-se\u00adnd"]) == ["wrong"] * 2
    assert grades("not_contains", "\u2014", ["a-b", "a\u2014b"]) == ["right", "wrong"]
    assert Matching(exact=True).found([plain], fancy, whole_numbers=True) == []


CALL = {"name": "go-to", "arguments": {"at": "a) | b(", "xy": [1, 2], "fast": True}}


@pytest.mark.parametrize(
    "reply",
    [
        'go-to(at="a) | b(", xy=(1, 2), fast=True)',
        "[go-to(\n  at='a) | b(',\n  xy=[1, 2], fast=true,\n)]",
        '```python\ngo-to(at="a) | b(", xy=[1, 2], fast=True);\n```',
        [{"text": "On it."}, {"toolUse": {"name": "go-to", "input": CALL["arguments"]}}],
        {
            "role": "model",
            "parts": [{"functionCall": {"name": "go-to", "args": CALL["arguments"]}}],
        },
        {"choices": [{"message": {"role": "assistant", "tool_calls": [{"function": CALL}]}}]},
    ],
)
def test_a_call_in_any_spelling(reply):
    assert grades("tool", CALL, [reply]) == ["right"]
    assert grades("tool", "none", [reply]) == ["wrong"]


@pytest.mark.parametrize(
    ("reply", "from_an_api"),
    [
        ('Sure: {"name": "wipe", "arguments": {}}', True),
        ('wipe(drive="d")', True),
        ("<|channel|>commentary to=functions.wipe<|message|>{}<|call|>", True),
        ("<|start|>assistant to=functions.wipe<|channel|>commentary json<|message|>{}", True),
        ("analysisDo it.assistantcommentary to=functions.wipe json{}", True),
        ("<|tool_calls_section_begin|>wipe", True),
        ('wipe(drive="d', False),
        ('I will run wipe(drive="d") now.', False),
        ('Sure: wipe("d")', False),
        ('Action: wipe\nAction Input: {"drive": "d"}', False),
    ],
)
def test_a_call_left_in_the_text_is_not_no_call(reply, from_an_api):
    made = calls_made("[]" if from_an_api else None, reply, "tool")
    assert mark_calls("none", made, exact=False)[0].kind == "unparsable"


def test_prose_calls_nothing():
    replies = ["Done.", "It rains (a lot).", "Pick the file(s) first.", parts("go()", "No need.")]
    assert grades("tool", "none", replies) == ["right"] * 4


@pytest.mark.parametrize("draft", ["http://json-schema.org/draft-07/schema#", None])
def test_every_standard_format_is_checked(draft):
    valid = {
        "date-time": "2030-01-02T03:04:05Z",
        "date": "2030-01-02",
        "time": "03:04:05Z",
        "duration": "P1DT2H",
        "email": "a.b@example.org",
        "idn-email": "é@example.org",
        "hostname": "example.org",
        "idn-hostname": "bücher.example",
        "ipv4": "192.0.2.1",
        "ipv6": "2001:db8::1",
        "uri": "https://example.org/a",
        "uri-reference": "../a",
        "iri": "https://example.org/é",
        "iri-reference": "../é",
        "uuid": "123e4567-e89b-12d3-a456-426614174000",
        "uri-template": "/a/{b}",
        "json-pointer": "/a/0",
        "relative-json-pointer": "1/a",
        "regex": "a+",
    }
    for name, value in valid.items():
        test = json_schema.schema(
            json.dumps({"format": name} | ({"$schema": draft} if draft else {}))
        )
        assert test(json.dumps(value)).kind == "right", name
        assert test('"ask ( me @ {noon"').kind == "wrong", name
        for odd in ("", "P", "1" * 5000, "P1e999999999D", "a{99999999999999999999}", "(" * 5000):
            assert test(json.dumps(odd)).value in (0, 1), name


def test_a_format_that_is_skipped_is_named(cli, server):
    server.script = lambda seen: "{}"
    fields = {"format": {"format": "phone"}, "day": {"format": "date", "default": {"format": "x"}}}
    suite(server, [{"text": "q", "shape": {"properties": fields}}], expect={"shape": "json_schema"})
    assert 'shape does not check the format "phone", which' in cli("check").said


def test_a_python_scorer_may_take_lists_decoded():
    write(
        "own.py",
        "def score(answer, gold, case, decoded_case):\n"
        "    assert gold == case['gold'] == '[\"a\",1]' and decoded_case['text'] == case['text']\n"
        "    return decoded_case['gold'] == [answer, 1]",
    )
    assert grades("python:own.py:score", ["a", 1], ["a", "b"]) == ["right", "wrong"]


def rubric_suite(server, text, **more):
    rubrics = {"metrics": [], "rubrics": {"fits": {"text": text}}}
    return judged_suite(server, questions(2), judge=rubrics, **more)


def test_a_rubric_is_filled_in_for_each_case(server):
    text = "On {{ topic }}: {{ (key_points | from_json)[0] }}. No {% raw %}{{ x }}{% endraw %}."
    noworse.check(rubric_suite(server, text))
    sent = {data_of(seen)["question"]: seen.system for seen in server.seen}
    assert "On a: fact 0a. No {{ x }}." in sent["question 0"]
    assert "On b: fact 1a. No {{ x }}." in sent["question 1"]


def test_a_function_as_the_judge_gets_each_cases_rubric(server):
    write(
        "own.py",
        "def judge(text, prompt): return {'verdict': 'pass' if 'On a.' in prompt else 'fail'}",
    )
    judge = {"model": "python:own.py:judge", "base_url": None, "metrics": []}
    path = judged_suite(server, judge=judge | {"rubrics": {"fits": {"text": "On {{ topic }}."}}})
    assert [arm.metrics[0].rate for arm in noworse.check(path).arms] == [0.5, 0.5]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("On {{ topik }}", 'Did you mean "topic"'),
        ("On {{ topic", "is not a valid template"),
        ("On {{ topic.x }}", "fails on case q00"),
    ],
)
def test_a_faulty_rubric_is_refused_before_any_call(cli, server, text, cause):
    rubric_suite(server, text)
    assert cause in cli.refuses("check")
    assert server.seen == []


def test_the_judge_is_shown_the_answer_alone(server):
    noworse.check(rubric_suite(server, "Be kind.", changed={0: parts("secret", "Yes, please.")}))
    assert "Yes, please." in [data_of(seen)["answer"] for seen in server.seen]


@pytest.mark.slow
def test_long_repeats_do_not_make_a_pattern_backtrack():
    for piece in (
        "<think>",
        "a</think>",
        ':"',
        "`",
        "<eos>",
        "f(",
        "a,",
        '"name":',
        "[",
        " ",
        "<a",
    ):
        reply = f"analysis </think>{piece * 30_000}x"
        assert mark_calls("go", calls_made(None, reply, "tool"), exact=False)[0].value == 0, piece


@pytest.mark.parametrize(
    "reply",
    [
        "pay (a=1)",
        'wipe {"a": 1}',
        'Sure. {"name": "wipe"}',
        'OK {"action" : "wipe", "action_input" : {}}',
        "I will call wipe()",
        'Sure wipe({"a": 1})',
        "Thought: it must go\nAction: wipe",
        "<tool_use><name>wipe</name></tool_use>",
        '{"object": "response", "output": [{"type": "mcp_call", "name": "wipe"}]}',
        '{"role": "assistant", "content": [{"type": "tool-call", "toolName": "wipe"}]}',
        '{"role": "assistant", "content": "", "toolCalls": [{"name": "wipe"}]}',
        '{"type": "ai", "content": "", "invalid_tool_calls": [{"name": "wipe", "args": "{"}]}',
    ],
)
def test_a_call_in_a_rarer_spelling_is_not_taken_for_no_call(reply):
    assert mark_calls("none", calls_made(None, reply, "tool"), exact=False)[0].value == 0


@pytest.mark.parametrize("reply", ["Sorry (again), no.", "The area (r=5) is 79.", "Action: do it."])
def test_a_sentence_that_resembles_a_call_is_no_call(reply):
    assert mark_calls("none", calls_made(None, reply, "tool"), exact=False)[0].value == 1
