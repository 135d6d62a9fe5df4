"""The situations that noworse exists for, as far as they concern the gate."""

import pytest
from support.data import arms, by_slice, read_csv, write

import noworse

REST = ({"gold": "other_ticket", "channel": "email"}, (352, 10, 12, 17))


def interval(check):
    return round(check.low, 4), round(check.high, 4)


def compare_files(cli, groups, *flags):
    before, after = arms(*groups)
    return cli("compare", write("old.csv", before), write("new.csv", after), *flags)


def test_deleting_examples_leaves_the_average_and_makes_a_rare_class_suspect(cli):
    groups = [REST, ({"gold": "chargeback", "channel": "email"}, (3, 4, 0, 2))]
    result = noworse.compare(*arms(*groups))
    checks = by_slice(result)
    assert (checks["overall"].status, interval(checks["overall"])) == ("safe", (-0.0318, 0.0213))
    rare = checks["gold=chargeback"]
    assert (rare.status, interval(rare)) == ("suspect", (-0.7333, -0.0123))
    assert result.candidates[0].pooled[0].mcnemar_p == pytest.approx(0.845, abs=5e-4)

    ran = compare_files(cli, groups, "--allow-thin", "--details", "--out", "run")
    assert ran.code == 3
    assert "The average hides this: overall held" in ran.said
    assert "An interval can lie below zero while its check is not worse" in ran.said
    broken = read_csv("run/regressions.csv")
    assert [row["gold"] for row in broken] == ["chargeback"] * 4 + ["other_ticket"] * 10
    assert all(row["text"].startswith("text ") for row in broken)


def test_sixty_more_cases_settle_it_and_traffic_weighs_the_drop():
    result = noworse.compare(
        *arms(
            REST,
            ({"gold": "chargeback", "channel": "email"}, (8, 25, 0, 8)),
            ({"gold": "chargeback", "channel": "web"}, (15, 6, 0, 7)),
        ),
        slices=["gold"],
        watch=[["gold", "channel"]],
        traffic={"shares": {"channel": {"web": "90%"}}},
    )
    checks = by_slice(result)
    assert (result.verdict, result.exit_code) == ("block", 1)
    assert checks["gold=chargeback"].status == "worse"
    assert interval(checks["gold=chargeback"]) == (-0.5662, -0.3377)
    assert interval(checks["gold=chargeback,channel=email"]) == (-0.7434, -0.4573)
    assert interval(checks["gold=chargeback,channel=web"]) == (-0.3954, -0.0678)
    assert round(checks["gold=chargeback"].change, 3) == -0.449
    assert round(checks["gold=chargeback"].traffic_change, 3) == -0.254
    assert "-25.4 on gold=chargeback" in " ".join(str(result).split())


def leads():
    counts = {"segment": (80, 0, 15, 5), "intent": (69, 19, 2, 10), "next_action": (90, 0, 0, 10)}
    gold, large, cheap = ([{"id": f"c{i:04}"} for i in range(100)] for _ in range(3))
    for field, own in counts.items():
        for index, (before, after) in enumerate(zip(*arms(({}, own)), strict=True)):
            gold[index][field] = "a"
            large[index][field], cheap[index][field] = before["predicted"], after["predicted"]
    return gold, large, cheap


FIELDS = ["segment", "intent", "next_action"]


def test_a_cheaper_model_is_blocked_by_one_field_though_another_improved(cli):
    gold, large, cheap = (
        write(f"{name}.jsonl", rows) for name, rows in zip("glc", leads(), strict=True)
    )
    ran = cli(
        "compare",
        large,
        cheap,
        "--cases",
        gold,
        *(f"--field={field}" for field in FIELDS),
        "--json",
    )
    overall = {c["metric"]: c for c in ran.json["candidates"][0]["checks"] if c["slice"] == {}}
    assert ran.code == 1
    assert [overall[field]["status"] for field in FIELDS] == ["safe", "worse", "safe"]
    assert [overall[field]["improved"] for field in FIELDS] == [True, False, False]
    assert (round(overall["intent"]["low"], 4), round(overall["intent"]["high"], 4)) == (
        -0.2618,
        -0.0901,
    )


def test_99_right_answers_of_100_are_incomplete():
    gold, large, _ = leads()
    result = noworse.compare(large, gold[:99], cases=gold, fields=FIELDS)
    assert (result.verdict, result.exit_code, result.candidates[0].missing) == ("incomplete", 4, 1)


def test_a_field_below_its_minimum_blocks():
    gold, large, _ = leads()
    result = noworse.compare(large, large, cases=gold, fields=FIELDS, minimums={"intent": 0.9})
    assert result.verdict == "block"
    assert "misses the minimum for intent (88.0%, needs 90.0%)" in str(result)


@pytest.mark.parametrize(
    ("contested", "status", "verdict"),
    [((10, 1, 0, 4), "thin", "inconclusive"), ((620, 80, 20, 280), "worse", "block")],
)
def test_shortening_a_tool_description(contested, status, verdict):
    counts = {
        "name": (407, 0, 0, 13),
        "two": (46, 0, 0, 4),
        "pair": contested,
        "none": (9, 0, 0, 6),
    }
    result = noworse.compare(
        *arms(*(({"kind": kind}, own) for kind, own in counts.items())), slices="kind"
    )
    checks = by_slice(result)
    assert [checks[f"kind={kind}"].status for kind in counts] == ["safe", "safe", status, "thin"]
    assert result.verdict == verdict
    assert status == "thin" or interval(checks["kind=pair"]) == (-0.0803, -0.0413)
