"""Logs beside each other, beside tables, and in a suite."""

from pathlib import Path

import pytest
from support.logs import both, compare, load, save, saved, tallies, warned

import noworse
from noworse.project.stored_runs import read_run


def tickets():
    return [
        {"id": case["name"], "text": case["inputs"], "label": case["expected_output"]}
        for case in load("pydantic-with")["cases"]
    ]


def numbered(log, numbers):
    for sample, number in zip(log["samples"], numbers, strict=True):
        sample["id"] = number
    return log


def test_positions_in_another_order_are_matched_by_input():
    old, new = both("inspect")
    result = compare(numbered(old, [1, 2, 3, 4]), numbered(new, [4, 3, 2, 1]))
    assert tallies(result) == {"exact": (3, 1, 0)}
    assert "joined by input" in " ".join(result.notes)


def test_positions_with_no_input_in_common_need_a_word_from_the_user(cli):
    old, new = (numbered(log, [1, 2, 3, 4]) for log in both("inspect"))
    for sample in new["samples"]:
        sample["input"] = "Ticket: " + sample["input"]
    assert "--id id" in cli.refuses("compare", *saved(old, new))
    assert tallies(compare(old, new, id="id")) == {"exact": (3, 1, 0)}


def test_two_tools_meet_by_input_and_are_warned_of():
    old = load("pydantic-with")
    for number, case in enumerate(reversed(old["cases"]), 1):
        case["name"] = f"Case {number}"
    result = compare(old, load("promptfoo"), arms="without_block")
    assert tallies(result) == {"score": (3, 1, 0)}
    assert "a difference may be the scorer's" in warned(result)


def test_another_target_is_refused(cli):
    old, new = both("inspect")
    new["samples"][1]["target"] = "invoice"
    assert "Make the files agree" in cli.refuses("compare", *saved(old, new))


def test_metadata_cannot_pass_for_a_part_of_the_answer():
    old, new = both("inspect")
    for sample in (*old["samples"], *new["samples"]):
        names = ("error", "exact", "score", "id", "epoch", "cost", "Output", "gold", "*", "")
        sample["metadata"] |= dict.fromkeys(names, 1)
    result = compare(old, new, slices=["metadata.error", "gold"])
    assert tallies(result) == {"exact": (3, 1, 0)}
    assert result.arms[0].usage.cost is None


def test_a_log_beside_a_table_and_a_file_of_cases():
    table = save("mine.jsonl", [case | {"predicted": "refund"} for case in tickets()])
    [log] = saved(load("inspect-with"))
    assert tallies(noworse.compare(log, table)) == {"target": (4, 3, 0)}
    cases = [*tickets(), {"id": "t9", "text": "More.", "label": "refund"}]
    assert compare(*both("pydantic"), cases=cases).candidates[0].missing == 2


def test_answers_can_be_scored_afresh():
    old, new = both("inspect")
    for sample in new["samples"]:
        sample["scores"] = {}
    assert tallies(compare(old, new, predicted="output")) == {"target": (3, 1, 0)}


def test_the_run_folder_keeps_where_a_scorer_applies():
    log = load("pydantic-with")
    log["cases"][0]["scores"]["tone"] = {"value": 1}
    compare(log, log, out="run")
    cases = read_run(Path("run")).cases
    assert [cases.applies(metric).sum() for metric in cases.metrics] == [4, 1]


def test_an_ordinary_table_with_like_names_stays_a_table():
    rows = [{"id": "1", "inputs": "x", "doc": "y", "score": 1, "success": True}]
    assert noworse.compare(save("a.json", {"cases": rows}), save("b.jsonl", rows)).baseline == "a"


def suite(baseline, candidate):
    save("tickets.jsonl", tickets())
    save("results.json", load("promptfoo"))
    Path("noworse.yaml").write_text(
        f"cases: tickets.jsonl\nbaseline: {{answers: {baseline}}}\n"
        f"candidates: {{new: {{answers: {candidate}}}}}\n"
    )


@pytest.mark.parametrize("more", ["", ", score: pass"])
def test_a_suite_takes_arms_from_one_file(more):
    suite(*(f"{{file: results.json, arm: {arm}{more}}}" for arm in ("with_block", "without_block")))
    result = noworse.check()
    assert not result.candidates[0].unchanged
    assert (result.verdict, tallies(result)) == ("incomplete", {"label": (3, 1, 0)})


def test_a_suite_matches_positions_by_input_and_warns_of_other_scorers():
    saved(numbered(load("inspect-with"), [4, 3, 2, 1]), load("pydantic-without"))
    suite("{file: old.json, score: exact}", "{file: new.json, score: EqualsExpected}")
    result = noworse.check()
    assert tallies(result) == {"label": (3, 1, 0)}
    assert "the scorer's" in warned(result)


def test_a_suite_must_choose_among_several_arms(cli):
    suite("results.json", "results.json")
    assert "answers: {file: results.json, arm: with_block}" in cli.refuses("check")
