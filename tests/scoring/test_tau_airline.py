"""`actions` and pass^k against tau-bench's published rewards."""

import json
from itertools import permutations

import pytest

import noworse

WRITES = ["book_*", "cancel_*", "send_*", "update_*"]


@pytest.fixture
def tau(public_data):
    folder = public_data / "tau_airline"
    runs = list(map(json.loads, (folder / "gpt-4o.jsonl").read_text().splitlines()))
    return folder / "cases.jsonl", runs


def checked(cases, tmp_path, arms, **options):
    for name, runs in arms.items():
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, runs)))
    first, *others = ({"answers": str(tmp_path / f"{name}.jsonl")} for name in arms)
    suite = {
        "cases": str(cases),
        "expect": {"gold_actions": {"scorer": "actions", "only": WRITES, **options}},
        "baseline": first,
        "candidates": dict(zip(["new"], others, strict=False)),
    }
    return noworse.check(suite)


def trial(runs, number):
    return [run for run in runs if run["trial"] == number]


@pytest.mark.parametrize(("options", "agreed"), [({"failed": "^Error"}, 195), ({}, 187)])
def test_actions_agrees_with_the_reward(tau, tmp_path, options, agreed):
    cases, runs = tau
    found = 0
    for number in range(4):
        own = trial(runs, number)
        scores = dict(
            checked(cases, tmp_path, {"old": own}, **options).outcomes()["id", "score"].rows()
        )
        found += sum(scores[run["id"]] == run["reward"] for run in own)
    print(f"{options}: agrees on {found} of {len(runs)}")
    assert found == agreed


def test_pass_k_is_as_published(tau):
    rewards = [{"id": run["id"], "repeat": run["trial"], "score": run["reward"]} for run in tau[1]]
    [figures] = noworse.compare(rewards, rewards).arms[0].metrics
    print([round(own, 3) for own in figures.pass_k])
    assert figures.pass_k == pytest.approx([0.420, 0.273, 0.220, 0.200], abs=0.0005)


@pytest.mark.slow
def test_one_trial_against_another_is_not_blocked(tau, tmp_path):
    cases, runs = tau
    for old, new in permutations(range(4), 2):
        arms = {"old": trial(runs, old), "new": trial(runs, new)}
        assert checked(cases, tmp_path, arms, failed="^Error").verdict == "inconclusive"
