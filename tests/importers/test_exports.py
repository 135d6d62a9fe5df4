"""Files that the tools themselves wrote, against what those tools reported."""

import json

import pytest

import noworse


@pytest.fixture
def exports(public_data):
    return public_data / "exports"


@pytest.fixture
def expected(exports):
    return json.loads((exports / "expected.json").read_text())


def counts(result):
    [figures] = result.arms[0].metrics
    kinds = result.outcomes()["outcome"].to_list()
    return figures.cases, kinds.count("right"), kinds.count("missing")


def test_every_inspect_log(exports, expected):
    assert {path.name for path in (exports / "inspect").iterdir()} == set(expected["inspect"])
    for name, own in expected["inspect"].items():
        result = noworse.compare(exports / "inspect" / name)
        counted, epochs = own["counted_from_samples"], own["epochs"]
        assert result.baseline == own["arm"]
        assert [n * epochs for n in counts(result)] == [
            own["n"],
            counted["correct"],
            counted["errors"],
        ]
        assert (
            result.outcomes().filter(outcome="missing")["id"].sort().to_list()
            == counted["error_ids"]
        )
        assert result.arms[0].usage.answers == own["completed_samples"]
        assert result.arms[0].metrics[0].rate == pytest.approx(own["metrics"]["mean"])


@pytest.mark.parametrize("name", ["results.json", "results.jsonl"])
def test_promptfoo(exports, expected, name):
    for arm, own in expected["promptfoo"].items():
        result = noworse.compare(exports / "promptfoo" / name, arms=arm, minimums={"*": 0})
        assert result.baseline == own["label"]
        assert counts(result) == (own["n"], own["correct"], own["errors"])


def test_pydantic_evals(exports, expected):
    for arm, own in expected["pydantic"].items():
        result = noworse.compare(exports / "pydantic" / f"{arm}.json")
        assert counts(result) == (own["n"], own["counted_from_cases"]["correct"], own["errors"])
        assert result.arms[0].metrics[0].rate == pytest.approx(own["reported_assertion_average"])


def test_lm_eval(exports):
    result = noworse.compare(*sorted((exports / "lm_eval").glob("*.jsonl")))
    [check] = result.candidates[0].checks
    assert (check.metric, check.n, check.broke, check.fixed) == (
        "exact_match,strict-match",
        3,
        0,
        1,
    )


@pytest.mark.parametrize(
    "patterns",
    [
        ["inspect/*14-13*_with-*", "inspect/*14-13*_without-*"],
        ["inspect/*_with-*.json", "inspect/*_without-*.json"],
        ["inspect/*_with-*.json", "inspect/*14-31*"],
        ["promptfoo/results.json"],
        ["promptfoo/results.jsonl"],
        ["pydantic/with_block.json", "pydantic/without_block.json"],
        ["pydantic/with_block.json", "inspect/*14-13*_without-*"],
    ],
)
def test_every_tool_gives_the_same_result(exports, patterns):
    def essence(*names):
        result = noworse.compare(*(next(exports.glob(name)) for name in names), slices="channel")
        [candidate] = result.to_dict()["candidates"]
        checks = [check | {"metric": None} for check in candidate["checks"]]
        broken = result.regressions().select("id", "text", "gold", "candidate_answer").rows()
        return result.verdict, result.baseline, candidate["name"], checks, broken

    found = essence(*patterns)
    assert found == essence("promptfoo/results.json")
    assert found[:3] == ("incomplete", "with_block", "without_block")


def test_tokens_agree_although_the_tools_count_cached_ones_differently(exports):
    inspect = noworse.compare(next(exports.glob("inspect/*_with-*.eval"))).arms[0].usage
    promptfoo = noworse.compare(exports / "promptfoo/results.json").arms[0].usage
    for usage in (inspect, promptfoo):
        assert (usage.input_tokens, usage.cache_read_tokens, usage.output_tokens) == (1113, 608, 38)
    assert (inspect.cost, promptfoo.cost) == (None, pytest.approx(0.00014415))
