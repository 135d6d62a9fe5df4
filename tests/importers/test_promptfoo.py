from copy import deepcopy

import pytest
from support.logs import compare, load, saved, tallies, warned


@pytest.fixture
def log():
    return load("promptfoo")


@pytest.fixture
def rows(log):
    return log["results"]["results"]


def row_of(rows, arm, test):
    return next(row for row in rows if (row["promptIdx"], row["testIdx"]) == (arm, test))


def test_one_file_compares_its_arms_and_says_which_is_the_baseline(cli, log, rows):
    rows.reverse()
    result = compare(log)
    assert (result.baseline, tallies(result)) == ("with_block", {"pass": (3, 1, 0)})
    assert result.regressions()["reason"][0] == 'Expected output "refund" to equal "chargeback"'
    assert "with_block is the baseline" in cli("compare", "old.json").said


def test_arms_are_chosen_and_ordered(cli, log):
    [file] = saved(log)
    ran = cli("compare", file, "--arm", "without_block", "--arm", "with_block", "--json")
    assert ran.json["baseline"] == "without_block"
    assert 'Did you mean "with_block"' in cli.refuses("compare", file, "--arm", "with-block")
    assert "Choose with `--arm with_block`" in cli.refuses("compare", *saved(log, log))
    assert [arm.name for arm in compare(log, log, arms="with_block").arms] == ["old", "new"]


def test_arms_are_named_by_provider_when_the_prompt_is_the_same(log, rows):
    for row in rows:
        row["prompt"]["label"] = "Classify {{text}}"
        row["provider"]["label"] = "small" * row["promptIdx"]
    assert [arm.name for arm in compare(log).arms] == ["openai:chat:gpt-4o-mini", "small"]


def test_a_failed_call_gets_its_target_from_the_variables(log, rows):
    del row_of(rows, 1, 3)["response"]
    assert (
        compare(log, arms="without_block", minimums={"*": 0})
        .outcomes()
        .filter(id="t0014")["gold"][0]
        == "shipping"
    )


def test_the_providers_data_is_no_column(cli, log):
    assert 'no column "http"' in cli.refuses("compare", *saved(log), "--slice", "http")


def test_graded_and_named_scores_are_metrics_where_they_apply(log, rows):
    row_of(rows, 1, 1)["score"] = 0.5
    for arm in (0, 1):
        row_of(rows, arm, 2)["namedScores"] = {"tone": 1 - arm}
    result = compare(log)
    assert tallies(result) == {"pass": (3, 1, 0), "score": (3, 1.5, 0), "tone": (1, 1, 0)}
    assert result.candidates[0].missing == 1
    assert list(tallies(compare(log, score="tone"))) == ["tone"]


def test_no_assertion_and_a_broken_grader_are_missing(cli, log, rows):
    row_of(rows, 1, 0)["gradingResult"]["componentResults"][0]["metadata"]["graderError"] = True
    assert tallies(compare(log)) == {"pass": (2, 0, 0)}
    for row in rows:
        row |= {"success": True, "score": 1, "gradingResult": None, "failureReason": 0}
        row["testCase"]["assert"] = []
    assert "has no scores" in cli.refuses("compare", *saved(log))


@pytest.mark.parametrize("marked", [True, False])
def test_repeats_count_once(log, rows, marked):
    rows += [row | {"testIdx": row["testIdx"] + 4} for row in deepcopy(rows)]
    for row in rows:
        del row["testCase"]["description"], row["testCase"]["metadata"]["id"]
        if marked:
            row["repeatIndex"], row["repeatGroupId"] = divmod(row["testIdx"], 4)
    assert tallies(compare(log)) == {"pass": (3, 1, 0)}


def test_two_runs_in_one_file_are_refused(cli, rows):
    assert "more than one run" in cli.refuses("compare", *saved(rows + rows))


def test_an_interrupted_run_is_incomplete(cli, log, rows):
    gapped = [row for row in rows if row["testIdx"] in (0, 2)]
    assert compare(gapped).verdict == "incomplete"
    rows[:] = [row for row in rows if row["testIdx"] < 2]
    assert compare(log).candidates[0].missing == 2
    assert "does not tell whether promptfoo finished" in warned(compare(rows))
    rows[:] = [row for row in rows if row["promptIdx"] == 1]
    assert "no result for its arm number 1" in cli.refuses("compare", *saved(log))


def test_a_replay_has_no_latency_and_a_zero_is_no_price(log, rows):
    for row in rows:
        row["response"]["cached"], row["cost"] = True, 0
    usage = compare(log).arms[0].usage
    assert (usage.latency_p50_ms, usage.cost) == (None, None)


def test_an_output_may_be_tool_calls(log, rows):
    row_of(rows, 1, 0)["response"]["output"] = [{"name": "refund"}]
    assert compare(log).regressions()["candidate_answer"][0] == '[{"name":"refund"}]'


def test_half_an_emoji_is_replaced(log, rows):
    row_of(rows, 1, 0)["response"]["output"] = "😀\ud83d"
    assert compare(log).regressions()["candidate_answer"][0] == "😀\ufffd"


def test_another_grader_is_named_without_its_key(cli, log, rows):
    for row in rows:
        config = {"apiKey": f"sk-{row['promptIdx']}"}
        row["testCase"]["options"]["provider"] = {"config": config, "id": f"j{row['promptIdx']}"}
    said = cli.refuses("compare", *saved(log))
    assert "j1" in said
    assert "sk-" not in said


def test_another_threshold_is_refused(cli, log, rows):
    for row in rows:
        row["testCase"]["threshold"] = 0 if row["promptIdx"] else None
    assert "--predicted output" in cli.refuses("compare", *saved(log))
    assert list(tallies(compare(log, predicted="output")).values()) == [(3, 1, 0)]


def test_one_arm_alone_is_no_pass(cli, log):
    assert "--arm BASELINE --arm without_block" in cli.refuses(
        "compare", *saved(log), "--arm", "without_block"
    )


def test_when_every_call_failed_the_cause_is_shown(cli, log, rows):
    for row in rows:
        row |= {"failureReason": 2, "error": "401 bad key", "success": False, "gradingResult": None}
    ran = cli("compare", *saved(log))
    assert (ran.code, "401 bad key" in ran.said) == (4, True)
