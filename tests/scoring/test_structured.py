"""The scorers `choice`, `set`, `json` and `value`, in a suite and under `compare`."""

import json

import pytest
from support.scoring import checked, marked, suite_of, write_rows

import noworse
from noworse.scoring.picks import picked_letter

GASES = ["Oxygen", "Helium", "Argon", "Nitrogen"]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("answer", "letter"),
    [
        ("b", "B"),
        ("(C) Argon", "C"),
        ("nitrogen.", "D"),
        ("The answer is Argon.", "C"),
        ("The answer is A because it burns.", "A"),
        ("A is wrong, and so is B.\n\nThe answer is (D).", "D"),
        (r"So it is $\boxed{\text{B}}$.", "B"),
        ("Answer: A\nWait, that burns. Final answer: B", "B"),
        ("A. Oxygen burns.\nB. Helium does not.\nB is correct.", "B"),
        ("It is light.\n\nB", "B"),
        ("A noble gas.", ""),
        ("The answer is A noble gas.", ""),
        ("The answer is not B.", ""),
        ("I don't think the answer is B.", ""),
        ("Answer: B or C", ""),
        ("Answer: B, C", ""),
        ("Answer: (B) Helium or (C) Argon", ""),
        ("Answer: B. Argon", ""),
        ("Answer: B\nAnswer: C", ""),
        ("Answer: B. Wait, no.", ""),
        ("If it is light, the answer is B.", ""),
        ("A. Oxygen\nB. Helium", ""),
        ("B) is wrong", ""),
    ],
)
def test_the_option_that_a_reply_settles_on(answer, letter):
    assert picked_letter(answer, dict(zip("ABCD", GASES, strict=True))) == (letter or None)


@pytest.mark.parametrize(
    ("golds", "options"),
    [
        (["a", "(D)"], GASES),
        ([0, 3], GASES),
        ([1, 4], GASES),
        (["oxygen", "Nitrogen"], {"label": list("ABCD"), "text": GASES}),
        (["A", "D"], dict(zip("ABCD", GASES, strict=True))),
        ([3, 0], ["3", "2", "1", "0"]),
        ([0, 3], None),
    ],
)
def test_a_gold_is_a_letter_an_index_or_a_text(golds, options):
    cases = [{"m": gold, "choices": options} for gold in golds]
    result = checked({"m": "choice"}, cases, "AD", "BC")
    assert [arm["metrics"][0]["rate"] for arm in result["arms"]] == [1, 0]


@pytest.mark.parametrize(
    ("scorer", "gold", "words"),
    [
        ("choice", 2, "Add `index_from: 0` or `index_from: 1`"),
        ("choice", "Neon", 'line 1: the m "Neon" is not one of its 4 options'),
        ("set", '["a"', "is not a list"),
        ("json", "plain", "is not JSON"),
        ({"scorer": "json", "match_by": "skew"}, [{"sku": 1}], 'no gold has the key "skew"'),
        ({"scorer": "value", "range": [9, 0]}, 1, "[LOWEST, HIGHEST]"),
    ],
)
def test_a_bad_gold_is_refused(cli, scorer, gold, words):
    suite = suite_of({"m": scorer}, [{"m": gold, "options": GASES}], "A", "B")
    assert words in cli.refuses("check", suite)


ITEMS = {"items": [{"sku": "A", "qty": 1}, {"sku": "B", "qty": 2}], "total": 5}
SWAPPED = {"total": 5.0, "items": [{"qty": 2, "sku": "B"}, {"sku": "A", "qty": 1}]}
BY_SKU = {"scorer": "json", "match_by": "sku", "credit": "leaves"}
NO_LIST = "It is not a list. For one within an object, name its key as `path`"
STEPS = {"scorer": "value", "path": "steps", "better": "lower", "range": [0, 30]}


@pytest.mark.parametrize(
    ("scorer", "answer", "gold", "value", "reason"),
    [
        ("choice", {"reason": "not A", "answer": "C"}, "C", 1, None),
        ("set", '["B", "a", "a"]', "a, b", 1, None),
        ("set", "- a, x\n- b", ["b", "a, x"], 1, None),
        ("set", {"m": ["a"], "why": "x"}, ["a"], 1, None),
        ("set", "None.", [], 1, None),
        ("set", "", [], 0, NO_LIST),
        ("set", {"error": "a"}, ["a"], 0, NO_LIST),
        ("set", {"errors": []}, [], 0, NO_LIST),
        ({"scorer": "set", "path": "tags"}, {"tags": ["a"]}, ["a"], 1, None),
        ("label", {"error": "a"}, "a", 0, None),
        ("label", {"error_type": "a"}, "a", 1, None),
        ("set", "a, c", ["a", "b"], 0, 'It lacks "b", and adds "c"'),
        ({"scorer": "set", "credit": "f1"}, "a", ["a", "b", "c"], 0.5, 'It lacks "b" and "c"'),
        ("json", '```json\n{"b": 5.0, "a": [1e2]}\n```', {"a": [100], "b": 5}, 1, None),
        ("json", 'Here: {"a": null}', "{'a': None}", 1, None),
        ("json", '{"a": true}', {"a": 1}, 0, "It gives a as true for 1"),
        ("json", '{"a": "1", "b": {}}', {"a": 1}, 0, 'It gives a as "1" for 1 and an extra b'),
        ("json", '{"a": 2, "a": 1}', {"a": 1}, 0, "It is not one JSON value"),
        ("json", "[9007199254740993]", [2**53], 0, f"It gives [0] as {2**53 + 1} for {2**53}"),
        ("json", "[" * 5000, [], 0, "It is not one JSON value"),
        ("json", "[2, 1]", [1, 2], 0, "It gives [0] as 2 for 1 and [1] as 1 for 2"),
        (BY_SKU, SWAPPED, ITEMS, 1, None),
        (BY_SKU, {"m": SWAPPED, "tags": []}, ITEMS, 1, None),
        ("json", {"m": 7, "n": 1}, {"m": 7, "n": 2}, 0, "It gives n as 1 for 2"),
        ("json", {"m": {"m": 7}}, {"m": 7}, 0, "It gives no m and an extra m.m"),
        ("json", {"n": [7]}, [7], 0, "It gives no [0] and an extra n[0]"),
        (
            BY_SKU,
            SWAPPED | {"items": ITEMS["items"][1:]},
            ITEMS,
            0.6,
            'It gives no items[sku="A"].qty and no items[sku="A"].sku',
        ),
        ("label", '{"b": "X", "a": 1.0}', {"a": 1, "b": "x"}, 1, None),
        ("label", '{"a": 2}', {"a": 1}, 0, "It gives a as 2 for 1"),
        (STEPS, {"steps": 6}, None, 0.8, None),
        (STEPS, {"steps": "nan"}, None, 0, "It gives no one clear number"),
        (STEPS, {"steps": 31}, None, None, "31 is outside 0 to 30. Widen `range`"),
    ],
)
def test_an_answer_as_a_value(scorer, answer, gold, value, reason):
    mark = marked(scorer, answer, gold)
    assert (mark["value"], mark["reason"]) == (value, reason)


def test_other_key_order_ships_and_makes_no_slices():
    golds = [{"kind": "ab"[i % 2], "n": 1} for i in range(100)]
    new = [json.dumps(gold, sort_keys=True, indent=1) for gold in golds]
    old = [json.dumps({"n": 1} | gold) for gold in golds]
    result = checked("gold", [{"gold": gold} for gold in golds], old, new)
    assert [arm["metrics"][0]["rate"] for arm in result["arms"]] == [1, 1]
    assert [check["slice_name"] for check in result["candidates"][0]["checks"]] == ["overall"]


@pytest.mark.parametrize("is_a_field", [False, True])
def test_the_paths_that_break_most_are_counted(is_a_field):
    fewer = ITEMS | {"items": [item | {"qty": 0} for item in ITEMS["items"]]}
    new = [fewer] * 3 + [fewer | {"total": 0}, SWAPPED]
    new = [{"m": own, "tags": []} for own in new] if is_a_field else new
    result = checked({"m": BY_SKU}, [{"m": ITEMS}] * 5, [ITEMS] * 5, new)
    assert "new breaks m most often at items[].qty (4), total (1)." in result["notes"]


@pytest.mark.parametrize(
    ("scorer", "right", "same", "other", "label"),
    [
        ("json", '{"a": 1, "b": #}', '{"b": #.0, "a": 1}', '{"a": 2}', '{"b": #, "a": 1}'),
        ("set", "a, #", '["#", "A"]', "a", "#; a"),
        ("choice", "B", "The answer is Helium #.", "C", "helium #"),
    ],
)
def test_unlabelled_cases_are_disputed_by_value(scorer, right, same, other, label):
    def each(text, rows=range(100)):
        return [text.replace("#", str(row)) for row in rows]

    cases = [{"options": [f"{gas} {row}" for gas in GASES]} for row in range(100)]
    new = each(other, range(20)) + each(same, range(20, 100))
    suite = suite_of({"m": scorer}, cases, each(right), new, unlabelled=True)
    result = noworse.check(suite)
    assert (result.verdict, result.candidates[0].labelling.disputed) == ("incomplete", 20)
    labels = [{"id": row, "label": text} for row, text in enumerate(each(label, range(20)))]
    assert noworse.check(suite, labels=labels).verdict == "block"


def test_compare_takes_scorers_and_shows_a_value_in_its_unit(cli):
    for name, steps, output in (("old", 4, ITEMS), ("new", 10, SWAPPED)):
        rows = ({"id": i, "gold": ITEMS, "output": output, "steps": steps} for i in range(80))
        write_rows(f"{name}.jsonl", rows)
    scorers = ["{scorer: json, match_by: sku}", "max_words:20", json.dumps(STEPS)]
    ran = cli("compare", "old.jsonl", "new.jsonl", *(f"--scorer={own}" for own in scorers))
    assert ran.code == 1
    assert "80 4.00 10.00 -20.0" in ran.said
    assert "a drop of 1 point is 0.3 more" in ran.said
    result = noworse.compare("old.jsonl", "new.jsonl", scorer=[BY_SKU, "is_json", STEPS])
    statuses = {check.metric: check.status for check in result.candidates[0].checks}
    assert statuses == {"gold": "safe", "is_json": "safe", "steps": "worse"}


def test_a_score_that_is_better_lower_has_a_way_on(cli):
    for name, toxicity in (("old", 0.1), ("new", 0.4)):
        write_rows(f"{name}.jsonl", ({"id": i, "toxicity": toxicity} for i in range(60)))
    files, scorer = ("old.jsonl", "new.jsonl"), "{scorer: value, better: lower, range: [0, 1]}"
    said = cli.refuses("compare", *files, "--score", "toxicity")
    assert f"--predicted toxicity --scorer '{scorer}'" in said
    assert cli("compare", *files, "--predicted", "toxicity", "--scorer", scorer).code == 1


@pytest.mark.parametrize(
    ("scorer", "words"),
    [
        ("{scorer: json", "is not valid YAML"),
        ("{scorer: json, by: sku}", "--scorer, by: the scorer `json` has no key"),
        ("max_words", "`--scorer max_words:VALUE`"),
        ("judge", "needs a suite"),
    ],
)
def test_a_bad_scorer_flag_is_refused(cli, scorer, words):
    write_rows("a.jsonl", [{"id": 1, "output": "a"}])
    assert words in cli.refuses("compare", "a.jsonl", "--scorer", scorer)


def test_a_number_out_of_range_is_never_counted_as_the_worst(cli):
    old, new = ([json.dumps({"steps": steps})] * 60 + ['{"steps": 5}'] * 140 for steps in (30, 300))
    suite_of({"steps": STEPS}, [{}] * 200, old, new, missing="wrong")
    ran = cli("check")
    assert ran.code == 4
    assert "Widen `range` and run again." in ran.said
    assert "--missing wrong" not in ran.said


@pytest.mark.parametrize("answer", [".", ",", "``"])
def test_marks_alone_are_not_the_empty_set(answer):
    assert marked("set", answer, "none")["kind"] == "unparsable"


@pytest.mark.parametrize("gap", ["", "NaN", "n/a", "#DIV/0!"])
def test_a_gap_in_the_baselines_numbers_hides_no_drop(gap):
    old = [{"id": i, "output": "x", "steps": gap if i < 90 else 2} for i in range(300)]
    new = [row | {"steps": 8} for row in old]
    result = noworse.compare(old, new, scorer=[STEPS])
    assert result.verdict in ("block", "incomplete")
    assert result.candidates[0].checks[0].change == pytest.approx(-0.2)


def test_accents_that_were_saved_apart_are_the_same_text():
    assert marked("json", {"é": ["\né"]}, {"e\u0301": ["\ne\u0301"]})["value"] == 1
    gold = [{"name": "pay", "arguments": {"to": "cafe\u0301"}}]
    arm = [{"id": 1, "gold": gold, "tool_calls": [{"name": "pay", "arguments": {"to": "café"}}]}]
    assert noworse.compare(arm, arm, scorer="actions").arms[0].metrics[0].rate == 1
