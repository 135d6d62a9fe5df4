from copy import deepcopy

import pytest
from support.logs import both, compare, load, members_of, save_archive, saved, tallies, warned

import noworse


def scored(log, *values):
    for sample, value in zip(log["samples"], values, strict=True):
        sample["scores"] = {"exact": {"value": value}}
    return log


def test_an_error_is_missing_and_shows_its_cause():
    result = compare(*both("inspect"))
    assert (result.verdict, tallies(result)) == ("incomplete", {"exact": (3, 1, 0)})
    [reason] = result.outcomes().filter(outcome="missing")["reason"]
    assert reason == "BadRequestError('Error code: 400 - mock: request rejected')"


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_an_archive_with_several_frames_and_a_sample_that_was_run_again():
    members = members_of(load("inspect-with"))
    name, again = deepcopy(members[1])
    again["scores"]["exact"]["value"] = "I"
    result = noworse.compare(save_archive("a.eval", [*members, (name, again)]))
    assert result.outcomes()["score"].to_list() == [0, 1, 1, 1]


@pytest.mark.parametrize(
    ("values", "scores"),
    [
        (["C", "I", "P", "N"], [1, 0, 0.5, 0]),
        ([True, 0.25, "no", float("nan")], [1, 0.25, 0, None]),
        ([{"a": "C", "b": 0}] * 3 + [float("nan")], [1, 1, 1, None, 0, 0, 0, None]),
        ([[1, "I"]] * 4, [1, 1, 1, 1, 0, 0, 0, 0]),
    ],
)
def test_kinds_of_score(values, scores):
    assert compare(scored(load("inspect-with"), *values)).outcomes()["score"].to_list() == scores


def test_a_score_on_another_scale_is_refused(cli):
    log = load("inspect-with")
    log["samples"][1]["scores"]["length"] = {"value": 120}
    said = cli.refuses("compare", *saved(log))
    assert 'sample 2: "length" is "120"' in said
    assert "--score exact" in said
    assert compare(log, score="exact").verdict == "measured"


def test_a_scorer_that_skips_a_sample_in_both_arms_leaves_it_missing():
    log = load("inspect-with")
    for sample in log["samples"][1:]:
        sample["scores"]["style"] = {"value": "C"}
    assert compare(log, log).verdict == "incomplete"


def test_an_invalidated_sample_is_missing():
    log = load("inspect-with")
    log["samples"][0]["invalidation"] = {"reason": "leaked"}
    assert compare(log).verdict == "incomplete"


def test_messages_lists_attachments_and_explanations():
    old, new = both("inspect")
    for log, system in ((old, "Be brief."), (new, "Be kind.")):
        sample = log["samples"][0]
        sample["attachments"] = {"a1": "My bank called.", "b2": "a refund"}
        sample["input"] = [
            {"role": "system", "content": system},
            {"role": "user", "content": [{"type": "text", "text": "attachment://a1"}]},
        ]
        sample["target"] = ["chargeback", "dispute"]
    sample["output"]["completion"] = "attachment://b2"
    sample["scores"]["exact"]["explanation"] = "Not the team."
    result = compare(old, new)
    assert result.regressions().select("text", "gold", "candidate_answer", "reason").rows() == [
        ("My bank called.", '["chargeback","dispute"]', "a refund", "Not the team.")
    ]
    assert "another input" not in warned(result)


def judged(log, judge):
    usage = {"input_tokens": 500, "output_tokens": 50, "total_cost": 0.5}
    for sample in log["samples"]:
        sample["events"].append({"event": "model", "model": judge, "output": {"usage": usage}})
        sample["model_usage"]["openai/gpt-4o-mini"]["total_cost"] = 0.25
        total = sample["model_usage"].setdefault(judge, {})
        total |= {key: total.get(key, 0) + amount for key, amount in usage.items()}
    return log


@pytest.mark.parametrize("judge", ["openai/gpt-4o-mini", "other/judge"])
def test_the_judges_share_is_taken_out(judge):
    plain = compare(load("inspect-with")).arms[0].usage
    usage = compare(judged(load("inspect-with"), judge)).arms[0].usage
    assert (usage.input_tokens, usage.output_tokens) == (plain.input_tokens, plain.output_tokens)
    assert usage.cost == 1
    times = [sample["output"]["time"] for sample in load("inspect-with")["samples"]]
    assert usage.latency_p95_ms == round(1000 * max(times), 1)


def test_another_grader_or_other_options_are_refused(cli):
    old, new = (judged(load("inspect-with"), judge) for judge in ("big/one", "small/one"))
    assert "small/one" in cli.refuses("compare", *saved(old, new))
    old, new = both("inspect")
    assert "grader" not in warned(compare(old, new))
    new["eval"]["scorers"][0]["options"] = {"ignore_case": True}
    assert "ignore_case" in cli.refuses("compare", *saved(old, new))


@pytest.mark.parametrize("positions", [False, True])
def test_two_logs_that_stopped_at_the_same_place_are_incomplete(positions):
    old, new = load("inspect-with"), load("inspect-with")
    for log, numbers in ((old, (1, 2)), (new, (2, 1))):
        del log["samples"][2:], log["status"], log["results"]
        for sample, number in zip(log["samples"], numbers if positions else (), strict=False):
            sample["id"] = number
    files = [
        save_archive(name, members_of(log, "_journal/start.json"))
        for name, log in (("a.eval", old), ("b.eval", new))
    ]
    result = noworse.compare(*files, allow_thin=True)
    assert (result.verdict, result.candidates[0].missing) == ("incomplete", 2)
    assert "2 of the 4 results" in warned(result)


def test_an_epoch_that_never_ran_is_missing():
    log = load("inspect-with")
    log["eval"]["config"]["epochs"] = 2
    assert compare(log, log).candidates[0].missing == 4


def test_an_unfinished_log_that_cannot_say_what_it_lacks_is_refused(cli):
    log = load("inspect-with") | {"status": "cancelled", "results": None}
    log["eval"]["dataset"] = {}
    assert "inspect eval-retry" in cli.refuses("compare", *saved(log))


def test_arms_are_named_by_what_differs():
    old, new = load("inspect-with"), load("inspect-with")
    assert compare(old, new).baseline == "old"
    new["eval"]["task_args"]["n"] = 5
    assert compare(old, new).candidates[0].name == "n=5"
    new["eval"] |= {"model": "other/model", "task_args": old["eval"]["task_args"]}
    assert compare(old, new).candidates[0].name == "other/model"


def test_limits(cli):
    log = load("inspect-with")
    members = members_of(log)
    assert "64 MB" in cli.refuses("compare", save_archive("a.eval", members, 2**26 + 1))
    assert "8 GB" in cli.refuses("compare", save_archive("a.eval", members, 2**31 - 1))
    assert "Upgrade noworse" in cli.refuses("compare", *saved(log | {"version": 3}))
    for _ in range(102):
        log["samples"][0]["metadata"] = {"in": log["samples"][0]["metadata"]}
    assert "100 levels" in cli.refuses("compare", *saved(log))
