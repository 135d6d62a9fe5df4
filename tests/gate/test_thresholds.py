import json
from math import log
from pathlib import Path

import numpy as np
import pytest
from support.data import suite, tickets, write
from support.server import completion
from typesafe_sdk._schemas.models import SystemOneRequest

import noworse
from benchmarks.thresholds import over_splits, rated_banking77, simulated_shortfalls
from noworse.stats.thresholds import certified, counts_above, exact_lower_bound

TEAMS = ["billing", "shipping", "technical"]


def decision_model(seen):
    """Ticket 0 is wrong, and ticket 1 follows the order. It is unsure of both."""
    _, number, gold = seen.body["state"].split()
    options = list(seen.body["questions"]["label"]["criteria"])
    choice = {"0": "technical", "1": options[1]}.get(number, gold)
    best = 0.5 if number in "01" else 0.9
    chances = {option: best if option == choice else (1 - best) / 2 for option in options}
    answer = {
        "type": "choice",
        "choice": choice,
        "probabilities": chances,
        "confidence": (best - 1 / 3) * 1.5,
    }
    return {"model": "m", "answers": {"label": answer}}


def test_scenario_5(server, cli):
    cases = [
        {"id": f"t{i:02}", "text": f"ticket {i:d} {TEAMS[i % 3]}", "label": TEAMS[i % 3]}
        for i in range(16)
    ]
    suite(
        server,
        cases,
        baseline={"model": "systemone:m", "options": TEAMS},
        candidates={},
        orders=3,
        threshold=0.5,
        required_accuracy="95%",
    )
    server.script = decision_model
    result = noworse.check(out="out")
    [arm] = result.arms
    assert (arm.metrics[0].rate, [case.id for case in arm.orders[0].cases]) == (15 / 16, ["t01"])
    policies = {
        p.name: (p.slices[0].handled, p.slices[0].right, p.slices[0].to_person, p.calls_per_case)
        for p in arm.acting.policies
    }
    assert policies == {
        "everything": (16, 15, 0, 1),
        "threshold": (14, 14, 2, 1),
        "orders_agree": (15, 14, 1, 2),
        "both": (14, 14, 2, 1 + 14 / 16),
    }
    assert arm.acting.policies[1].slices[0].lower == pytest.approx(0.807, abs=5e-4)
    assert [(doubt.kind, doubt.cases, doubt.below_threshold) for doubt in arm.acting.doubts] == [
        ("errors", 1, 1),
        ("flips", 1, 1),
    ]
    proof = arm.acting.certificate
    assert (proof.threshold, proof.in_a_row, (16 + proof.cases_needed) * 14 // 16) == (None, 59, 59)
    assert [(b.n, b.stated, b.accuracy) for b in arm.acting.calibration.bins] == [
        (2, 0.5, 0.5),
        (14, pytest.approx(0.9), 1),
    ]
    assert "at least 59 right in a row" in cli("check").said
    assert (
        json.loads(Path("out/policy.json").read_text())["arms"]["baseline"]["certified_accuracy"]
        is None
    )
    suite(server, tickets(2), candidates={})
    assert cli("set", "add", "out", "--json").json["added"] == 2


def test_the_exact_bound_has_its_published_values():
    """The lower ends of Clopper and Pearson's 95% intervals in Newcombe 1998, table I."""
    found = [exact_lower_bound(right, n, 0.025) for right, n in ((81, 263), (15, 148), (1, 29))]
    assert found == pytest.approx([0.2527, 0.0578, 0.0009], abs=5e-5)


@pytest.mark.parametrize(("n", "is_proved"), [(58, False), (59, True)])
def test_59_in_a_row_prove_95_percent(n, is_proved):
    assert (
        certified(*counts_above(np.full(n, 0.8), np.ones(n, bool)), 0.95) is not None
    ) == is_proved


@pytest.mark.slow
def test_a_certified_threshold_rarely_falls_short():
    runs = 1500  # one setting lies at the very limit, so allow for the simulation's own error
    assert max(simulated_shortfalls(runs).values()) <= 0.05 + 3 * (0.05 * 0.95 / runs) ** 0.5


def test_banking77_thresholds_hold_and_handle_enough(public_data):
    shortfalls, coverage = over_splits(*rated_banking77(public_data / "banking77"))
    assert shortfalls <= 0.05
    assert min(coverage) >= 0.5


def test_a_column_of_confidence_and_the_policy_file(cli):
    rows = [
        {
            "id": i,
            "gold": "a",
            "predicted": "b" if i < 40 else "a",
            "Confidence": f"{20 if i < 40 else 90}%",
        }
        for i in range(200)
    ]
    rows[-1]["Confidence"] = ""
    ran = cli("compare", write("a.csv", rows), "--required-accuracy", "95%", "--out", "out")
    policy = json.loads(Path("out/policy.json").read_text())["arms"]["a"]
    assert (policy["handled"], policy["right"], policy["certified_accuracy"]) == (159, 159, 0.95)
    assert 0.2 < policy["threshold"] <= 0.9
    assert "1 answer without a confidence" in ran.said
    rows[0]["Confidence"] = "87"
    assert 'line 2: the confidence is "87"' in cli.refuses(
        "compare", write("a.csv", rows), "--threshold", 0.5
    )
    assert cli("compare", "a.csv", "--out", "out").code == 0
    assert not Path("out/policy.json").exists()


@pytest.mark.parametrize(
    ("tokens", "confidence"),
    [
        ({"bill": 0.8, "ing": 0.5, ".": 0.1}, 0.4),
        ({"<think>": 0.1, "hm": 0.1, "</think>": 0.1, "\nbilling": 0.7}, 0.7),
        ({'{"why": "x", "label"': 0.1, ': "': 0.2, "billing": 0.6, '"}': 0.3}, 0.6),
    ],
)
def test_logprobs_of_the_answers_own_tokens(server, tokens, confidence):
    suite(server, tickets(1), baseline={"params": {"logprobs": True}}, candidates={}, threshold=0.5)
    reply = completion("".join(tokens))
    reply["choices"][0]["logprobs"] = {
        "content": [
            {"token": t, "logprob": log(p), "bytes": list(t.encode())} for t, p in tokens.items()
        ]
    }
    server.script = lambda seen: reply
    [only] = noworse.check().arms[0].acting.calibration.bins
    assert (only.stated, only.accuracy) == (pytest.approx(confidence), 1)


def test_yes_or_no_and_a_score_go_in_one_request(server):
    """The example of the protocol, but for a score whose mean is not its likeliest level."""
    cases = [{"text": "Parcel is late", "team": "ship", "rush": "high", "mad": "No"}]
    arm = {
        "model": "systemone:m",
        "prompt": None,
        "options": {"team": ["ship", "bill"], "rush": ["low", "mid", "high"]},
        "questions": {"rush": {"type": "score"}, "mad": {"type": "noul", "instructions": "Angry?"}},
    }
    suite(
        server,
        cases,
        baseline=arm,
        candidates={},
        expect=["team", "rush", "mad"],
        threshold=0.5,
        orders=2,
    )
    answers = {
        "team": {
            "type": "choice",
            "choice": "ship",
            "probabilities": {"ship": 0.95, "bill": 0.05},
            "confidence": 0.9,
        },
        "rush": {
            "type": "score",
            "score": 1.3,
            "probabilities": {"0": 0.3, "1": 0.1, "2": 0.6},
            "confidence": 0.7,
        },
        "mad": {"type": "noul", "noul": 0.2},
    }
    server.script = lambda seen: {"model": "m", "answers": answers}
    [figures] = noworse.check().arms
    assert [metric.rate for metric in figures.metrics] == [1, 1, 1]
    assert figures.acting.curve[0].threshold == 0.6
    assert [own.stated for own in figures.acting.calibration.bins] == [0.6, 0.8, 0.95]
    for seen in server.seen:
        SystemOneRequest.model_validate(seen.body)
        assert seen.body["questions"]["rush"]["criteria"] == ["low", "mid", "high"]
        assert seen.body["questions"]["mad"] == {"type": "noul", "instructions": "Angry?"}


def test_a_route_sends_unsure_cases_on_and_pays_for_both(cli):
    cases = tickets(10)
    write("cases.jsonl", cases)
    write(
        "large.jsonl",
        [
            {"id": c["id"], "predicted": c["label"], "cost": 0.01, "latency_ms": 900}
            for c in cases[:9]
        ],
    )
    small = [
        {
            "id": c["id"],
            "predicted": cases[i + 1]["label"] if i < 3 else c["label"],
            "confidence": i / 10,
            "cost": 0.001,
            "latency_ms": 100,
        }
        for i, c in enumerate(cases)
    ]
    write("small.jsonl", small)
    route = {"default": "small", "below": {"confidence": 0.2, "arm": "baseline"}}
    candidates = {"small": {"answers": "small.jsonl"}, "both": {"route": route}}
    write(
        "noworse.yaml",
        {"cases": "cases.jsonl", "baseline": {"answers": "large.jsonl"}, "candidates": candidates},
    )
    arm = noworse.check(arms="both").arms[1]
    assert (arm.metrics[0].rate, arm.sent_on, arm.usage.cost_per_1k, arm.usage.latency_p95_ms) == (
        0.9,
        0.2,
        3,
        1000,
    )
    assert cli("cost", "--json").json["arms"][2]["per_request"] == pytest.approx(0.003)
    write("small.jsonl", [*small[:9], small[9] | {"predicted": "unreadable"}])
    assert noworse.check(arms="both").arms[1].missing == 1


@pytest.mark.slow
def test_the_options_template_runs_on_local(cli):
    cli("init", "options")
    ran = cli("check")
    assert "0 of 180 cases flip over 3 orders" in ran.said
    assert "no order bias" in ran.said
    assert "Wrong answers sit at low confidence" in ran.said


def test_no_certificate_from_a_part_of_the_traffic():
    rows = [
        {
            "id": i,
            "user": min(i, 200),
            "gold": "ab"[i % 2],
            "predicted": "ab"[(i + (i >= 200)) % 2],
            "confidence": 0.9,
        }
        for i in range(400)
    ]
    [clustered] = noworse.compare(rows, cluster="user", required_accuracy=0.95).arms
    assert clustered.acting.certificate.threshold is None
    failed = [row | {"error": "timeout" * (row["id"] >= 200)} for row in rows]
    assert noworse.compare(failed, required_accuracy=0.95).arms[0].acting.certificate is None
    proof = (
        noworse.compare(failed, required_accuracy=0.95, missing="wrong").arms[0].acting.certificate
    )
    assert (proof.cases, proof.handled) == (400, 200)
