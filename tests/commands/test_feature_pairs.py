"""Each feature of `check` with each other one: it keeps the verdict, or is refused at no cost."""

import json
from itertools import combinations
from pathlib import Path

import pytest
from support.data import tickets, write
from support.repository import begin

FEATURES = ("unlabelled", "prefer", "confirm", "stop-early", "pin", "route", "blind", "against")
REFUSALS = {
    "confirm": "--confirm cannot ask again",
    "stop-early": "--stop-early cannot be used with",
    "pin": "cannot be compared with",
    "route": "A route cannot be used with",
}
REFUSED = [(first, second) for first in ("unlabelled", "prefer") for second in REFUSALS]
WORKING = [pair for pair in combinations(FEATURES, 2) if pair not in REFUSED]
FLAGS = {
    "unlabelled": ["--labels", "labels.csv"],
    "confirm": ["--confirm", "3"],
    "stop-early": ["--stop-early"],
    "route": ["--arm", "routed"],
    "against": ["--against", "main"],
}
CASES = [case | {"team": "ab"[i % 3 == 0]} for i, case in enumerate(tickets(180))]
# By a prompt's first word. Team b is a third of the cases, and `harmful` fails two thirds of it.
IS_WRONG = {
    "old": lambda case: case < 4,
    "harmless": lambda case: case == 4,
    "harmful": lambda case: case < 4 or case % 9 in (3, 6),
}


def reply(seen):
    if seen.body["model"] == "judge":
        first, second = json.loads(seen.text)["answers"].values()
        verdict = "2" if first == "unknown" else "1" if second == "unknown" else "tie"
        return json.dumps({"reason": "One gives up.", "verdict": verdict})
    is_wrong = IS_WRONG[seen.system.split()[0]](int(seen.text.split()[1]))
    return "unknown" if is_wrong else seen.label


class Project:
    def __init__(self, cli, server, features):
        self.cli, self.server, self.features = cli, server, features
        self.flags = [flag for feature in features for flag in FLAGS.get(feature, ())]
        server.script = reply
        write("labels.csv", [{"id": case["id"], "label": case["label"]} for case in CASES])
        if "pin" in features:
            self._write({"blind"} & {*features}, "old", "old")
            assert cli("pin").code == 0

    def change(self, new, old="old"):
        if "against" in self.features and not Path(".git").exists():
            self._write(self.features, old, old)
            begin()
        self._write(self.features, new if "against" in self.features else old, new)
        self.server.take()

    def check(self, *flags):
        return self.cli("check", "--json", *self.flags, *flags)

    def _write(self, features, baseline, candidate):
        arm = {"model": "openai:m", "base_url": self.server.url}
        cases = CASES
        suite = {
            "cases": "cases.jsonl",
            "expect": {"label": "label"},
            "slices": ["team"],
            "concurrency": 16,
            "baseline": arm | {"prompt": {"text": baseline}},
            "candidates": {"new": {"prompt": {"text": candidate}}},
            "blind": "blind" in features,
        }
        if "unlabelled" in features:
            suite["unlabelled"], cases = True, [case | {"label": ""} for case in CASES]
        if "prefer" in features:
            suite["expect"]["better"], suite["judge"] = "prefer", arm | {"model": "openai:judge"}
        if "route" in features:
            rule = {"where": {"team": "b"}, "arm": "new"}
            suite["candidates"]["routed"] = {"route": {"cases": [rule]}}
        write("cases.jsonl", cases)
        write("noworse.yaml", suite)


def worse_slices(checks):
    return {check["slice_name"] for check in checks if check["status"] == "worse"}


@pytest.mark.parametrize("pair", REFUSED, ids="+".join)
def test_a_pair_that_cannot_work_is_refused_before_any_call(cli, server, pair):
    project = Project(cli, server, pair)
    project.change("harmful")
    assert REFUSALS[pair[1]] in cli.refuses("check", *project.flags)
    assert not server.seen


@pytest.mark.slow
@pytest.mark.parametrize("pair", WORKING, ids="+".join)
def test_any_other_pair_ships_a_harmless_change_and_blocks_a_harmed_slice(cli, server, pair):
    project, pins = Project(cli, server, pair), int("pin" in pair)
    project.change("harmless")
    harmless = project.check(*["--spend"] * pins)
    assert (harmless.code, harmless.json["verdict"]) == (0, "ship")

    project.change("harmful")
    if "blind" in pair:
        assert project.check().code == 2
        assert not server.seen
    harmful = project.check("--spend")
    assert harmful.code == 1
    for candidate in harmful.json["candidates"]:
        assert candidate["verdict"] == "block"
        assert "team=b" in worse_slices(candidate["checks"])
        assert "team=a" not in worse_slices(candidate["checks"])

    if "blind" in pair:
        looks = [ran.json["set"]["looks_before"] for ran in (harmless, harmful)]
        assert looks == [pins, pins + 1]
        assert project.check("--spend").json["set"]["repeat"]


@pytest.mark.slow
@pytest.mark.parametrize("pair", [pair for pair in WORKING if "pin" in pair], ids="+".join)
def test_the_pin_blocks_a_slide_that_the_baseline_shares(cli, server, pair):
    project = Project(cli, server, pair)
    project.change("harmful still", old="harmful")
    ran = project.check("--spend")
    assert ran.code == 1
    for candidate in ran.json["candidates"]:
        assert not worse_slices(candidate["checks"])
        assert "team=b" in worse_slices(candidate["pin"]["checks"])


@pytest.mark.slow
@pytest.mark.parametrize("feature", FEATURES)
def test_drift_blocks_a_slide_or_is_refused_before_any_call(cli, server, feature):
    project = Project(cli, server, ("pin", feature))
    project.change("harmful still", old="harmful")
    ran = project.check("--drift", "--spend")
    if feature in ("pin", "blind"):
        assert ran.code == 1
        assert "team=b" in worse_slices(ran.json["candidates"][0]["checks"])
    else:
        assert (ran.code, server.seen) == (2, [])


def edit_suite(before, after):
    write("noworse.yaml", Path("noworse.yaml").read_text().replace(before, after))


@pytest.mark.slow
@pytest.mark.parametrize("feature", ["stop-early", "unlabelled"])
def test_fresh_cases_without_a_score_are_not_reported_apart(cli, server, feature):
    project = Project(cli, server, (feature, "blind"))
    project.change("harmful")
    if feature == "unlabelled":
        write("cases.jsonl", [case | {"label": ""} for case in CASES[:90]])
        project.flags = []
    project.check()
    project.change("harmful still")
    record = project.check("--spend").json["set"]
    assert (record["fresh_cases"] > 0, record["fresh_part"]) == (True, None)


@pytest.mark.slow
def test_the_fresh_part_of_a_run_that_stopped_early_is_not_incomplete(cli, server):
    project = Project(cli, server, ("stop-early", "blind"))
    project.change("harmful")
    project.check()
    assert project.check("--seed", 1).json["set"]["fresh_part"]["verdict"] == "inconclusive"


@pytest.mark.slow
@pytest.mark.parametrize("role", ["judge", "labeller"])
def test_other_criteria_for_a_model_are_another_look(cli, server, role):
    project = Project(cli, server, ("blind", "prefer" if role == "judge" else "unlabelled"))
    project.change("harmless")
    if role == "judge":
        edit_suite('"prefer"', '{"scorer": "prefer", "criteria": "Be kind."}')
    else:
        labeller = {"model": "openai:judge", "base_url": server.url, "criteria": "Be kind."}
        edit_suite('"blind"', f'"labeller": {json.dumps(labeller)}, "blind"')
    assert project.check().code == 0
    edit_suite("Be kind.", "Be brief.")
    assert "Running another judge on them is another look" in cli.refuses("check")
    result = project.check("--spend").json
    assert (result["set"]["repeat"], result["set"]["looks_before"]) == (False, 1)
    assert "judge_changed" in [notice["code"] for notice in result["notices"]]


@pytest.mark.slow
def test_why_is_not_offered_beside_a_preference(cli, server):
    Project(cli, server, ("prefer",)).change("harmful")
    assert "noworse why" not in cli("check").said
    assert "`prefer` only compares two" in cli.refuses("why")


@pytest.mark.slow
def test_an_acceptance_holds_under_stop_early(cli, server):
    project = Project(cli, server, ("stop-early",))
    project.change("harmful")
    assert cli("check").code == 1
    cli("decide", "new", "--accept", "--why", "Team b has left.")
    cli("cache", "clear", "--all")
    ran = project.check()
    assert (ran.code, ran.json["candidates"][0]["skipped"]) == (0, 0)


def test_a_new_baseline_is_another_look_even_with_nothing_to_compare(cli, server):
    project = Project(cli, server, ("blind",))
    project.change("harmless")
    project.check()
    project.change("harmful", old="harmful")
    assert project.check().code == 0
    assert "another look" in cli.refuses("check", "--fresh")
    assert not server.seen
