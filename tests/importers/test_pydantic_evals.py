from support.logs import both, compare, load, saved, tallies


def test_failures_are_missing_and_untraced_usage_is_unknown():
    old, new = both("pydantic")
    result = compare(old, new)
    assert (result.verdict, tallies(result)) == ("incomplete", {"EqualsExpected": (3, 1, 0)})
    usage = result.arms[0].usage
    assert (usage.cost, usage.input_tokens) == (None, None)
    assert usage.latency_p95_ms == round(1000 * max(c["task_duration"] for c in old["cases"]), 1)


def test_traced_usage_carries_over():
    log = load("pydantic-with")
    for case in log["cases"]:
        case["metrics"] = {"input_tokens": 10, "output_tokens": 2.0, "cost": 0.25}
    usage = compare(log).arms[0].usage
    assert (usage.input_tokens, usage.output_tokens, usage.cost) == (40, 8, 1)


def test_an_evaluator_that_failed_in_both_arms_leaves_its_score_missing():
    log = load("pydantic-with")
    source = {"name": "LLMJudge", "arguments": ["Is it polite?"]}
    for case in log["cases"][1:]:
        case["scores"]["polite"] = {"value": 0.9, "source": source}
    assert compare(log, log).candidates[0].missing == 0
    failure = {"name": "LLMJudge", "error_message": "Timeout", "source": source}
    log["cases"][0]["evaluator_failures"] = [failure]
    assert compare(log, log).outcomes().filter(outcome="missing").select(
        "metric", "reason"
    ).rows() == [("polite", "Timeout")]


def test_a_case_with_no_score_at_all_is_missing():
    log = load("pydantic-with")
    log["cases"][0]["assertions"] = {}
    assert compare(log, log).verdict == "incomplete"


def test_labels_are_metrics_only_when_asked_for():
    log = load("pydantic-with")
    for case in log["cases"]:
        case["labels"]["grade"] = {"value": "correct"}
    assert 'Not checked: "grade"' in " ".join(compare(log, log).notes)
    assert tallies(compare(log, log, score="grade")) == {"grade": (4, 0, 0)}


def test_repeats_and_nameless_reports():
    logs = both("pydantic")
    for log in logs:
        log["name"] = "<lambda>"
        for key in ("cases", "failures"):
            log[key] = [
                case | {"name": f"{case['name']} [{run}/2]", "source_case_name": case["name"]}
                for case in log[key]
                for run in (1, 2)
            ]
    result = compare(*logs)
    assert (result.baseline, tallies(result)) == ("old", {"EqualsExpected": (3, 1, 0)})


def test_a_score_that_one_arm_lacks_is_refused(cli):
    old, new = both("pydantic")
    old["cases"][0]["scores"]["tone"] = {"value": 1}
    assert "--score EqualsExpected" in cli.refuses("compare", *saved(old, new))


def test_another_evaluator_version_is_refused(cli):
    old, new = both("pydantic")
    new["cases"][0]["assertions"]["EqualsExpected"]["evaluator_version"] = "v2"
    assert "v2" in cli.refuses("compare", *saved(old, new))


def test_an_arm_whose_every_call_failed_is_incomplete():
    old, new = both("pydantic")
    new["failures"] += [case | {"error_message": "none"} for case in new["cases"]]
    new["cases"] = []
    assert compare(old, new).candidates[0].missing == 4


def test_one_tools_different_scorers_are_not_compared_unasked(cli):
    old, new = both("pydantic")
    for case in new["cases"]:
        case["assertions"] = {"IsShort": case["assertions"]["EqualsExpected"] | {"name": "IsShort"}}
    assert "--score EqualsExpected --score IsShort" in cli.refuses("compare", *saved(old, new))
