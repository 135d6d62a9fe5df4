"""A model's labels: how they are asked for, what they can settle, and who checks them."""

import json
from pathlib import Path

import pytest
from support.data import read_csv, suite, write
from support.server import completion
from support.unlabelled import traffic

from noworse.commands.unlabelled.desk import Desk
from noworse.commands.unlabelled.stored_verdict import StoredVerdict
from noworse.project.loosening import loosenings
from noworse.project.workspace import Workspace

HARMLESS, HARMFUL = (740, 24, 24, 12), (100, 90, 5, 5)


def labelled_by(server, *groups, labeller=None, **keys):
    """A suite of two files of answers, whose labeller knows the truth."""
    old, new, truth = traffic(*groups)
    write("cases.jsonl", [{k: v for k, v in row.items() if k != "predicted"} for row in old])
    write("old.jsonl", old), write("new.jsonl", new)
    model = {"model": "openai:m", "base_url": server.url} | (labeller or {})
    arms = {"baseline": {"answers": "old.jsonl"}, "candidates": {"new": {"answers": "new.jsonl"}}}
    usual = {"cases": "cases.jsonl", "unlabelled": True, "slices": [], "label_slices": False}
    write("noworse.yaml", usual | {"labeller": model} | arms | keys)

    def script(seen):
        asked = json.loads(seen.text)
        right = truth[f"c{int(asked['input'].split()[-1]):05}"]
        pick = next((n for n, answer in asked["answers"].items() if answer == right), "none")
        return json.dumps({"verdict": pick})

    server.script = script
    return truth


def holds(ran):
    return {(c["status"], c["held_by"]) for c in ran.json["candidates"][0]["checks"]}


def label_file(labels):
    return write("labels.csv", [{"id": name, "label": own} for name, own in labels.items()])


@pytest.mark.slow
def test_a_models_labels_cannot_ship_until_they_are_trusted_or_people_give_theirs(cli, server):
    truth = labelled_by(server, ({}, HARMLESS))
    assert cli("check", "--dry-run", "--json").json["labeller_calls"] == 60
    ran = cli("check", "--json")
    calls = len(server.seen)
    assert (ran.json["verdict"], holds(ran)) == ("inconclusive", {("thin", "model_labels")})
    assert ran.json["labeller"]["usage"]["calls"] == calls < 40
    stored = json.loads(Path(".noworse/runs/0001/run-data/run.json").read_text())
    assert stored["labeller"] == {"fingerprint": ran.json["labeller"]["fingerprint"]}
    first = ran.json["candidates"][0]["labelling"]["next"][:8]
    asked = {json.loads(seen.text)["input"] for seen in server.seen[:8]}
    assert asked == {f"request {int(name[1:])}" for name in first}

    assert cli("check", "--allow-thin").code == 0
    trusted = cli("check", "--trust-labeller")
    assert (trusted.code, "guarantees do not hold" in trusted.said) == (0, True)
    assert cli("check", "--labels", label_file(truth)).code == 0
    assert len(server.seen) == calls


@pytest.mark.slow
def test_a_models_labels_block_and_peoples_overrule_them(cli, server):
    truth = labelled_by(server, ({}, HARMFUL), trust_labeller=True)
    assert cli("check").code == 1
    assert len(server.seen) < 50
    assert cli("check", "--labels", label_file(dict.fromkeys(truth, "(skip)"))).code == 3
    assert cli("check", "--labels", label_file(dict.fromkeys(truth, "(both)"))).code == 0


def test_a_watched_slice_does_not_ship_on_a_models_labels(cli, server):
    groups = ({"lang": "en"}, (600, 0, 0, 0)), ({"lang": "fr"}, (10, 10, 10, 0))
    labelled_by(server, *groups, watch=["lang"])
    ran = cli("check", "--json")
    assert (ran.code, holds(ran)) == (3, {("safe", None), ("thin", "model_labels")})


def test_an_acceptance_does_not_cover_what_only_a_model_labelled(cli, server):
    labelled_by(server, ({}, HARMLESS))
    cli("check")
    assert "still wait" in cli.refuses("decide", "new", "--accept", "--why", "cheaper")


@pytest.mark.slow
def test_another_labeller_does_not_inherit_the_labels(cli, server):
    labelled_by(server, ({}, HARMFUL))
    cli("check")
    labelled_by(server, ({}, HARMFUL), labeller={"criteria": "Money comes first."})
    assert cli("check", "--json").json["labeller"]["usage"]["calls"] > 0
    assert "Money comes first." in server.seen[-1].system


def test_an_unreadable_reply_is_no_label_and_ends_the_loop(cli, server):
    labelled_by(server, ({}, HARMLESS), trust_labeller=True)
    server.script = lambda seen: '{"verdict": "3"}'
    ran = cli("check")
    assert (ran.code, len(server.seen)) == (4, 16)
    assert "The labeller's verdict cannot be read" in ran.said
    assert not Path("noworse-ledger/labels").exists()


@pytest.mark.slow
def test_the_arms_and_the_labeller_share_one_cap_and_the_run_resumes(cli, server):
    def script(seen):
        if "verdict" in seen.system:
            return completion('{"verdict": "all"}')
        return "x" if "NEW" in seen.system else seen.text[-1]

    server.script, price = script, {"price": {"request": 1}}
    options = {"x": "same", "0": "told by OLD"} | {str(n): "" for n in range(1, 10)}
    suite(
        server,
        [{"id": i, "text": f"q{i}"} for i in range(20)],
        baseline=price | {"prompt": {"text": "Sort it.\nOLD"}, "options": options},
        candidates={
            "new": {"prompt": {"text": "Sort it.\nNEW"}, "options": options | {"0": "NEW"}}
        },
        unlabelled=True,
        labeller={"model": "openai:m", "base_url": server.url} | price,
    )
    ran = cli("check", "--max-cost", 43, "--json")
    assert (ran.code, len(server.seen), ran.json["labeller"]["usage"]["cost"]) == (4, 43, 3)
    told = server.seen[-1].raw.decode()
    assert ("Sort it." in told, "same" in told, "OLD" in told, "NEW" in told) == (1, 1, 0, 0)
    assert cli("check").code == 3
    assert len({seen.raw for seen in server.seen}) == len(server.seen)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"labeller": "local"}, "cannot be the labeller"),
        ({"labeller": "openai:unheard-of", "max_cost": 1}, "needs the price"),
        ({"labeller": "anthropic:claude-haiku-4-5"}, "ANTHROPIC_API_KEY"),
    ],
)
def test_a_labeller_that_cannot_work_is_refused_before_any_call(cli, server, keys, words):
    cases = [{"id": i, "text": f"q{i}"} for i in range(8)]
    suite(server, cases, baseline={"price": {"request": 1}}, unlabelled=True, **keys)
    assert words in cli.refuses("check")
    assert not server.seen


@pytest.mark.slow
def test_review_holds_the_model_against_people(cli, server):
    truth = labelled_by(server, ({}, HARMLESS))
    first = cli("check", "--json").json["candidates"][0]["labelling"]["next"][:10]
    assert "noworse label" in cli("review").said
    labels = {name: truth[name] for name in first} | dict.fromkeys(first[:2], "(both)")
    cli("check", "--labels", label_file(labels))
    found = cli("review", "--results", "--json").json
    assert (found["agreed"], found["compared"]) == (8, 10)
    assert found["interval"] == pytest.approx([0.490, 0.943], abs=0.001)  # Wilson's, for 8 of 10


@pytest.mark.slow
def test_the_page_asks_people_unless_the_model_is_trusted(cli, server):
    labelled_by(server, ({}, HARMLESS))
    cli("check")
    assert not Desk(StoredVerdict(Path()), by=None, again=False).is_settled
    trusted = cli("check", "--trust-labeller", "--json")
    assert (trusted.code, cli("label", "--json").json) == (0, trusted.json)


@pytest.mark.slow
def test_set_add_makes_a_golden_set_of_the_labels(cli, server):
    truth = labelled_by(server, ({}, (100, 90, 10, 0)))
    cli("check", "--out", "run")
    write("gold.csv", [{"id": "g", "text": "hello", "label": "login"}])
    write("gold.yaml", {"cases": "gold.csv", "baseline": {"answers": "old.jsonl"}})
    add = ("set", "add", "run", "--suite", "gold.yaml")
    assert "--model-labels" in cli.refuses(*add)
    cli("check", "--labels", label_file({"c00100": truth["c00100"], "c00101": "(neither)"}))
    assert "hard cases" in cli(*add).said
    assert [row["id"] for row in read_csv("gold.csv")] == ["g", "c00100"]
    assert cli(*add, "--model-labels").code == 0
    added = read_csv("gold.csv")[1:]
    assert len(added) > 8
    assert all(row["label"] == truth[row["id"]] for row in added)


@pytest.mark.parametrize("is_trusted", [True, False])
def test_another_labeller_loosens_the_gate_if_it_is_trusted(server, is_trusted):
    sides = []
    for criteria in ("Be strict.", "Anything goes."):
        keys = {"labeller": {"criteria": criteria}, "trust_labeller": is_trusted}
        labelled_by(server, ({}, (5, 1, 1, 0)), **keys)
        sides.append(Workspace.at(Path(), {}))
    found = list(loosenings(sides[0].suite, sides[1].suite, sides[1].cases))
    assert found == ["the trusted labeller changed"] * is_trusted
