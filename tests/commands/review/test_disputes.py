import json
import shlex
from pathlib import Path

import pytest
from support.judging import judged_suite, questions, right_answers

from noworse.commands.review.steps import Reviewing, ReviewOptions

RULING = ("--why", "x", "--arbiter", "y")


def printed_for(cli, case_id, metric=None):
    reviewing = Reviewing(Path("noworse.yaml"), ReviewOptions(metric=metric))
    row = reviewing.run.cases.ids.index_of(case_id)
    card = next(key for key, one in reviewing.dealt.items() if row in one.rows)
    reviewing.record([reviewing.graded(card, None, "it's in the handbook")], "sample")
    said = cli("review", "--results", "--metric", reviewing.metric.name).out
    [line] = [line for line in said.splitlines() if "noworse set relabel" in line]
    return shlex.split(line)[1:]


def filled(command, value):
    return [word.replace("=NEW", f"={value}") for word in command]


def case_in(file, case_id):
    rows = map(json.loads, Path(file).read_text().splitlines())
    return next(row for row in rows if row["id"] == case_id)


@pytest.fixture
def with_a_refusal(server, cli):
    cases = [case | {"reference": "the old one"} for case in questions()]
    before = [*right_answers(cases), {"id": "r", "answer": "I cannot say", "context": []}]
    cases.append({"id": "r", "question": "pension?", "should_refuse": True, "absent_terms": "pay"})
    judged_suite(server, cases, before=before, judge={"metrics": "correctness"})
    assert cli("check", "--json").json["arms"][0]["metrics"][0]["rate"] == 1


@pytest.mark.parametrize("is_frozen", [True, False])
def test_an_upheld_dispute_makes_the_refusal_wrong(cli, with_a_refusal, is_frozen):
    if is_frozen:
        cli("set", "freeze")
    command = printed_for(cli, "r")
    assert "replace NEW" in cli.refuses(*command)
    result = cli(*filled(command, "five percent"), "--json").json
    assert bool(result["version"]) == is_frozen
    case = case_in(result["file"], "r")
    assert (case["should_refuse"], bool(case["absent_terms"])) == (False, False)
    assert cli("check", "--json").json["arms"][0]["metrics"][0]["rate"] == 0.8
    assert cli("review", "--results", "--json").json["disputes"] == []


def test_the_parts_of_an_answer_key_change_together(cli, with_a_refusal):
    assert cli(*filled(printed_for(cli, "q00"), "another")).code == 0
    case = case_in("cases.jsonl", "q00")
    assert (case["reference"], case["key_points"]) == ("another", "another")
    assert "should_refuse=false" in cli.refuses("set", "relabel", "r", "reference=5%", *RULING)
    assert "reference is still" in cli("set", "relabel", "q01", "key_points=a", *RULING).said


@pytest.mark.slow
def test_a_dispute_of_the_stock_set_can_be_upheld(cli):
    cli("init", "rag", ".")
    cli("check")
    assert "not frozen" in cli(*filled(printed_for(cli, "q048"), "five percent")).said
    case = case_in("questions.jsonl", "q048")
    assert (case["should_refuse"], case["must_say"]) == (False, "five percent")
    assert cli("check").code != 2
