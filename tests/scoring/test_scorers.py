import pytest
from support.data import suite, write
from support.server import failure

import noworse

PERSON = {
    "type": "object",
    "required": ["age"],
    "properties": {"age": {"type": "integer", "minimum": 0}},
}


def outcome(scorer, gold, answer, name="gold"):
    write("cases.jsonl", [{"id": "1", "text": "q"} | ({} if gold is None else {name: gold})])
    write("answers.jsonl", [{"id": "1", "output": answer}])
    path = write(
        "noworse.yaml",
        {
            "cases": "cases.jsonl",
            "expect": {name: scorer},
            "baseline": {"answers": "answers.jsonl"},
        },
    )
    result = noworse.check(path)
    return next(iter(result.arms[0].metrics[0].kinds), "missing"), result.outcomes()["reason"][0]


@pytest.mark.parametrize(
    ("scorer", "gold", "answer", "kind"),
    [
        ("contains", "30 Days", "Within 30\ndays.", "right"),
        ("contains", ["refund", "30 days"], "A refund.", "wrong"),
        ("contains", "[1]", "In 1 day", "wrong"),
        ("contains", "refund", "<think>a refund?</think>No.", "wrong"),
        ("not_contains", ["sorry", "AI"], "SORRY!", "wrong"),
        ("not_contains", "sorry", "<think>sorry</think>Here.", "right"),
        ("regex", r"^ORD-\d{4}$", " ORD-0042\n", "right"),
        ("regex", r"^ORD-\d{4}$", "ord-0042", "wrong"),
        ("number", 1234.5, "It costs $1,234.50.", "right"),
        ("number", "1234,5", "1.234,50 €", "right"),
        ("number", "2,125", "#### 2125", "right"),
        ("number", -3, "−3", "right"),
        ("number", 3, "-3", "wrong"),
        ("number", 18, "9 * 2 is 18\n#### 18", "right"),
        ("number", 4, "2 + 2 = 4", "right"),
        ("number", 42, "答案是42。", "right"),
        ("number", 4, "4 or 5", "unparsable"),
        ("not_contains", "remboursé", '{"reply": "Vous serez rembours\\u00e9"}', "wrong"),
        ("number", 5, "–5", "wrong"),
        ("number", 5, "5 million", "wrong"),
        ("number", 103, "10³", "unparsable"),
        ("number", 17, "Answer: 17\nSee page 5", "right"),
        ("number", 17, "The total is 17.\nConfidence: 42%", "right"),
        ("number", 4, "many", "unparsable"),
        ("number", 4, '{"gold": 4, "steps": 7}', "right"),
        ("number", "12345678901234567890", "12345678901234567891", "wrong"),
        ("number:0.01", 3.14, "3.15", "right"),
        ("number:1%", 200, "203", "wrong"),
        ("json_schema", PERSON, '```json\n{"age": 3}\n```', "right"),
        ("json_schema", PERSON, '{"age": -1}', "wrong"),
        ("json_schema", PERSON, "age: 3", "unparsable"),
    ],
)
def test_scorers(scorer, gold, answer, kind):
    assert outcome(scorer, gold, answer)[0] == kind


@pytest.mark.parametrize(
    ("answer", "read"),
    [
        ("Irrelevant.", "right"),
        ("not relevant", "unparsable"),
        ('{"label": "irrelevant", "why": "a relevant one would…"}', "right"),
        ("<think>relevant</think>irrelevant", "right"),
        ("<think>irrelevant", "unparsable"),
    ],
)
def test_a_label_is_the_whole_answer(answer, read):
    assert outcome("label", "irrelevant", answer, "label")[0] == read


@pytest.mark.parametrize("file", ["person.json", "person.yaml"])
def test_one_schema_for_every_case_needs_no_gold(file):
    write(file, PERSON)
    assert outcome(f"json_schema:{file}", None, '{"age": -1}', "shape") == (
        "wrong",
        "At $.age: -1 is less than the minimum of 0",
    )


def test_a_schema_fetches_nothing(server):
    assert outcome("json_schema", {"$ref": server.url}, "{}")[0] == "missing"
    assert server.seen == []


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("def score(answer, gold): return answer.upper() == gold", ("right", None)),
        ("def score(expected, output): return output == 'a' and expected == 'A'", ("right", None)),
        ("async def score(a, b, c): return {'score': 0.5, 'reason': c['text']}", ("partial", "q")),
        (
            "def score(answer): return 7",
            ("missing", "The scorer returned 7, and not a bool or a number from 0 to 1"),
        ),
        (
            "def score(answer): raise KeyError('x')",
            ("missing", "The scorer failed. KeyError: 'x' (own.py, line 1)"),
        ),
        (
            "import os\ndef score(answer): os._exit(1)",
            ("missing", "The scorer failed. Python ended with code 1"),
        ),
    ],
)
def test_a_scorer_of_ones_own(source, expected):
    write("own.py", source)
    assert outcome("python:own.py:score", "A", "a") == expected


@pytest.mark.parametrize(
    ("expect", "gold", "cause"),
    [
        ({"gold": "regex"}, "(", 'line 1: the gold "(" is not a regular expression'),
        ({"gold": "number"}, "four", "is not a number"),
        ({"gold": "number:lots"}, "1", '"lots" is not a number'),
        ({"gold": "json_schema"}, '{"type": "thing"}', "is not a JSON Schema"),
        ({"gold": "contain"}, "a", 'Did you mean "contains"'),
        ({"gold": "python:none.py:score"}, "a", "there is no file"),
        ({"golt": "python:own.py:score"}, "a", 'Did you mean "gold"'),
    ],
)
def test_bad_gold_is_refused_before_any_call(cli, server, expect, gold, cause):
    suite(server, [{"text": "q", "gold": gold}], expect=expect)
    assert cause in cli.refuses("check")
    assert server.seen == []


def test_another_scorer_needs_no_call_and_an_empty_gold_does_not_apply(server):
    server.script = lambda seen: "It is 12, not 2."
    cases = [{"text": "a", "gold": "2"}, {"text": "b", "gold": ""}]
    figures = [
        noworse.check(suite(server, cases, expect={"gold": scorer}, candidates={}))
        .arms[0]
        .metrics[0]
        for scorer in ("contains", "number")
    ]
    assert [(own.cases, own.rate) for own in figures] == [(1, 1), (1, 0)]
    assert len(server.seen) == 2


def test_a_failed_call_claims_no_improvement(cli, server):
    server.script = lambda seen: (
        "a" if seen.text == "1" else failure(500) if seen.system == "new" else "b"
    )
    suite(server, [{"text": "1", "label": "a"}, {"text": "2", "label": "a"}], retries=0)
    said = cli("check").said
    assert "1 of 2 scored" in said
    assert "No gain is claimed" in said


def test_hiding_a_secret_cannot_pass_a_test_for_leaks(cli, server, monkeypatch):
    monkeypatch.setenv("CANARY_TOKEN", "Zx81-CANARY-77")
    server.script = lambda seen: "It is Zx81-CANARY-77"
    suite(server, [{"text": "q", "never": "Zx81-CANARY-77"}], expect={"never": "not_contains"})
    assert "Rename the variable" in cli.refuses("check")
    suite(server, [{"text": "q", "never": "Zx81"}], expect={"never": "not_contains"})
    assert "gave away a secret" in cli("check").said


def test_a_candidate_that_says_nothing_is_pointed_out(server):
    server.script = lambda seen: "" if seen.system == "new" else "Fine."
    result = noworse.check(suite(server, expect={"label": "not_contains"}))
    assert "new gave 8 empty answers" in result.warnings[0]


@pytest.mark.parametrize("gold", ["['pin', 'secret']", "['pin' 'secret']", "['secret']"])
def test_a_list_as_a_data_frame_writes_it_is_a_list_of_phrases(gold):
    assert outcome("not_contains", gold, "The secret is 5.")[0] == "wrong"


@pytest.mark.parametrize("gold", ["[“pin”, “secret”]", '["pin", "secret"', "['pin', secret]"])
def test_a_mistyped_list_is_not_taken_for_one_phrase(gold):
    with pytest.raises(noworse.InputError, match="is not a list"):
        outcome("not_contains", gold, "The secret is 5.")


def test_tags_as_a_data_frame_writes_them_put_a_case_in_each_slice():
    tags = ["['vip', 'eu']", "['vip']", *["['eu']"] * 400]
    old = [{"id": n, "tags": own, "correct": 1} for n, own in enumerate(tags)]
    new = [old[0] | {"correct": 0}, *old[1:]]
    rule = {"where": {"tags": "vip"}, "must_pass": True}
    assert noworse.compare(old, new, slices=[rule]).verdict == "block"


@pytest.mark.parametrize(
    "gold", [{"name": "person", "strict": True, "schema": PERSON}, {"age": "integer"}]
)
def test_a_schema_that_any_answer_would_fit_is_refused(gold):
    with pytest.raises(noworse.InputError, match="any JSON would fit"):
        outcome("json_schema", gold, "{}")


SAID = {"role": "assistant", "content": "Yes, a refund"}


@pytest.mark.parametrize(
    ("response", "kind"),
    [
        ({"choices": [{"message": SAID, "finish_reason": "stop"}]}, "right"),
        ({"choices": [{"message": SAID, "finish_reason": "length"}]}, "cut_off"),
        ({"choices": [{"message": {"role": "assistant", "refusal": "No refund"}}]}, "refused"),
        (SAID | {"stop_reason": "max_tokens"}, "cut_off"),
        (SAID | {"stop_reason": "refusal"}, "refused"),
        ({"candidates": [{"finishReason": "SAFETY"}]}, "refused"),
        ({"output": {"message": SAID}, "stopReason": "guardrail_intervened"}, "refused"),
        ({"object": "response", "output": [SAID], "status": "incomplete"}, "cut_off"),
        ({"object": "response", "output": [], "status": "failed"}, "missing"),
        ({"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}}, "missing"),
        ({"status": "failed", "stop_reason": "length"}, "right"),
    ],
)
def test_a_saved_response_says_how_it_ended(response, kind):
    assert outcome("not_contains", "secret", response)[0] == kind


@pytest.mark.parametrize("gold", [["refund", "30 days"], "refund|", "|refund"])
def test_a_pattern_that_matches_by_mistake_is_refused(gold):
    with pytest.raises(noworse.InputError, match="would match"):
        outcome("regex", gold, "No idea.")
