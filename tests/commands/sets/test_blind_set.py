"""Scenario 4, on files of short answers: a blind set goes stale, and a label proves wrong."""

from pathlib import Path

import pytest
from support.data import suite, tickets, write
from support.repository import begin, commit, git

import noworse


def questions(topic, count, to_refuse=0):
    return [
        {
            "id": f"q{i}",
            "text": f"{topic}的第{i}个问题？",
            "type": "refuse" if i >= count - to_refuse else "answerable",
            "gold": f"答案{i}",
        }
        for i in range(count)
    ]


def answer(arm, cases, right, **others):
    rows = [
        {"id": c["id"], "output": others.get(c["id"], c["gold"] if i in right else "不知道")}
        for i, c in enumerate(cases)
    ]
    write(f"{arm}.csv", rows)


def blind_suite(file, **keys):
    arms = {
        "baseline": {"name": "retrieval", "answers": "retrieval.csv"},
        "candidates": {"agent": {"answers": "agent.csv"}},
    }
    return write("noworse.yaml", {"cases": file, "blind": True, "slices": ["type"]} | arms | keys)


@pytest.fixture
def first_version(cli):
    cases = questions("合同", 14)
    write("questions.csv", cases), blind_suite("questions.csv")
    answer("retrieval", cases, range(7)), answer("agent", cases, range(12))
    assert cli("set", "freeze").code == 0
    return cases


def states(cli):
    return {
        v["version"]: (v["state"], v["decisions"])
        for v in cli("set", "status", "--json").json["versions"]
    }


@pytest.mark.slow
def test_the_whole_history(cli, first_version):
    assert states(cli) == {"1": ("fresh", 0)}
    assert "Fresh: this is the first look at version 1" in cli("check").said
    for choice in ("larger chunks", "a second search", "agent"):
        assert (
            cli(
                "decide", choice, "--why", "it read better", *["--outside"] * (choice != "agent")
            ).code
            == 0
        )
    assert states(cli) == {"1": ("spent", 3)}
    answer("agent", first_version, range(13))
    assert "Pass --spend" in cli.refuses("check")
    assert (
        "Not a fresh look: its cases were seen before, in 1 look and 3 decisions"
        in cli("check", "--spend").said
    )

    cases = questions("发票", 16, to_refuse=4)
    write("questions-2.csv", [{k: v for k, v in case.items() if k != "gold"} for case in cases])
    blind_suite("questions-2.csv")
    assert "--new-version" in cli.refuses("set", "freeze", "--questions")
    assert (
        "Version 2: 16 cases, questions only"
        in cli("set", "freeze", "--questions", "--new-version").said
    )
    frozen = write("questions-2.csv", cases).read_bytes()
    cli("set", "freeze")
    assert (
        "The questions were frozen first, and the labels later, before any results"
        in cli("set", "status").said
    )
    answer("retrieval", cases, range(10)), answer("agent", cases, range(9), q12="第十二条")
    first, again = (cli("check", "--json").json["set"] for _ in range(2))
    assert [(one["version"], one["fresh"], one["repeat"]) for one in (first, again)] == [
        ("2", True, False),
        ("2", True, True),
    ]
    assert states(cli) == {"1": ("spent", 3), "2": ("seen", 0)}

    ruling = ["--why", "the documents do answer it", "--arbiter", "legal"]
    both = (
        "Version 2: agent 9 against retrieval 10, of 16: inconclusive. Version 2.1: agent 10 "
        "against retrieval 10, of 16: inconclusive."
    )
    assert both in cli("set", "relabel", "q12", "第十二条", "type=answerable", *ruling).said
    ran = cli("check")
    assert (ran.code, both in ran.said, "Fresh" in ran.said) == (3, True, False)
    assert Path("questions-2.csv").read_bytes() == frozen
    assert 'legal changed gold of q12 from "答案12" to "第十二条"' in cli("log").said
    stored = b"".join(path.read_bytes() for path in Path("noworse-ledger").rglob("*.*")).decode()
    assert "个问题" not in stored
    assert "答案11" not in stored


def test_saving_and_reordering_change_nothing(cli, first_version):
    write("other.jsonl", [dict(reversed(case.items())) for case in reversed(first_version)])
    blind_suite("other.jsonl")
    assert cli("check", "--json").json["set"]["version"] == "1"
    assert "as it was already" in cli("set", "freeze").said


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ({"gold": "别的"}, "1 case relabelled (q0)"),
        ({"text": "另一个"}, "1 case edited (q0)"),
        ({"type": "refuse"}, "1 case edited (q0)"),
    ],
)
def test_an_edited_case_is_refused_and_named(cli, first_version, edit, words):
    write("questions.csv", [first_version[0] | edit, *first_version[1:]])
    said = cli.refuses("check")
    assert words in said
    assert "noworse set relabel" in said
    assert words in cli("set", "status").said


@pytest.mark.parametrize("also", [{}, {"notes": "x"}])
def test_a_new_version_cannot_change_a_label(cli, first_version, also):
    write("questions.csv", [first_version[0] | {"gold": "别的"} | also, *first_version[1:]])
    assert "changed by hand" in cli.refuses("set", "freeze", "--new-version")


@pytest.mark.slow
def test_a_gate_changed_after_results_is_marked_for_good(cli, first_version):
    blind_suite("questions.csv", slice_margin=0.2)
    cli("set", "freeze")
    assert cli("check", "--json").json["set"]["changed_since_freeze"] == []
    blind_suite("questions.csv", slice_margin=0.3, slices=["type", "id=q1"])
    marked = (
        "Changed after results were seen: slice_margin went from 0.2 to 0.3; slices added: id=q1"
    )
    assert marked in cli("check").said
    cli("set", "freeze")
    assert marked in cli("check").said
    assert "margin went from 0.05 to 0.5" in cli("check", "--margin", "0.5").said


@pytest.fixture
def looked_at(cli, server):
    suite(server, tickets(40), blind=True)
    begin()
    cli("check")
    server.take()


@pytest.mark.usefixtures("looked_at")
class TestExposureBelongsToTheCase:
    def test_a_renamed_renumbered_and_relabelled_copy_is_seen(self, cli, server):
        copy = [
            {
                "case_id": i,
                "question": "‘" + c["text"].upper().replace(" ", "-") + "’?",
                "gold": "billing",
                "note": "x",
            }
            for i, c in enumerate(tickets(40))
        ]
        write("elsewhere/b.csv", copy)
        baseline = {"model": "openai:m", "base_url": server.url}
        write("elsewhere/noworse.yaml", {"cases": "b.csv", "blind": True, "baseline": baseline})
        assert "its cases were seen before, in 1 look" in cli.refuses("check", "elsewhere")
        assert server.seen == []
        write("elsewhere/noworse.yaml", {"cases": "b.csv", "baseline": baseline})
        assert "40 cases here also belong to a blind set" in cli("check", "elsewhere").said
        assert cli("set", "status", "--json").json["versions"][0]["looks"] == 2

    def test_new_cases_are_reported_apart(self, cli, server):
        server.script = lambda seen: (
            "x" if seen.system == "new" and "45" in seen.text else seen.label
        )
        record = noworse.check(suite(server, tickets(50), blind=True)).set
        assert (record.fresh, record.fresh_cases, record.looks_before) == (False, 10, 1)
        assert "On the 10 fresh cases alone: new 9 against baseline 10, of 10" in cli("check").said

    def test_a_renamed_arm_is_the_same_arm(self, server):
        assert noworse.check(
            suite(
                server, tickets(40), blind=True, candidates={"other": {"prompt": {"text": "new"}}}
            )
        ).set.repeat

    @pytest.mark.slow
    @pytest.mark.parametrize("command", [["ablate"], ["shrink", "--allow-thin"]])
    def test_ablate_and_shrink_are_looks(self, cli, server, command):
        assert "Pass --spend" in cli.refuses(*command)
        assert server.seen == []
        assert "Not a fresh look" in cli(*command, "--spend").said
        assert cli(*command).code == 0
        assert [event["command"] for event in cli("log", "--json").json["events"]] == [
            "check",
            command[0],
        ]

    def test_two_branches_merge(self, cli):
        commit()
        for branch in ("one", "two"):
            git("switch", "--create", branch, "change")
            cli("decide", branch, "--outside", "--why", "x")
            commit()
        git("merge", "--no-edit", "one")
        assert cli("set", "status", "--json").json["versions"][0]["decisions"] == 2


def test_an_early_stop_leaves_the_skipped_cases_fresh(cli, server):
    skipped = (
        noworse.check(suite(server, tickets(600), blind=True), stop_early=True)
        .candidates[0]
        .skipped
    )
    assert 600 - cli("set", "status", "--json").json["versions"][0]["seen_cases"] == skipped > 0


def test_who_freezes_nothing_meets_no_ledger(cli, server):
    suite(server)
    assert cli("check", "--json").json["set"] is None
    assert not Path("noworse-ledger").exists()


def test_swapped_ids_are_marked(cli, first_version):
    first, second, *rest = first_version
    write("questions.csv", [first | {"id": "q1"}, second | {"id": "q0"}, *rest])
    assert "ids that now name other cases" in cli("check").said


def test_another_column_does_not_refresh_a_set_with_no_text_column(server):
    cases = [{"q": case["text"], "label": case["label"], "lang": "en"} for case in tickets()]
    keys = {"blind": True, "baseline": {"input": "{{ q }}"}}
    assert noworse.check(suite(server, cases, **keys)).set.fresh
    noted = [case | {"notes": f"a long note {i}"} for i, case in enumerate(cases)]
    assert noworse.check(suite(server, noted, **keys)).set.repeat


@pytest.mark.parametrize(
    ("setting", "cause"), [("zone=eu", "as COLUMN=VALUE"), ("text=别的", "makes another case")]
)
def test_relabel_changes_only_labels_and_types(cli, first_version, setting, cause):
    assert cause in cli.refuses("set", "relabel", "q1", setting, "--why", "x", "--arbiter", "y")


def test_runs_from_before_the_set_was_blind_count(server, cli):
    suite(server)
    cli("check")
    suite(server, candidates={"other": {"prompt": {"text": "other"}}}, blind=True)
    assert "seen before, in 1 look" in cli.refuses("check")
    assert "Not a fresh look" in cli("check", "--spend").said
