"""Unlabelled cases from a suite to a verdict, with labels from a sheet and from the ledger."""

import json
from pathlib import Path

import pytest
from junitparser import JUnitXml
from support.data import read_csv, suite, write
from support.repository import begin, commit, git
from support.unlabelled import traffic, with_labels

import noworse

RUNS = Path(".noworse/runs")


def answer_files(old, new, cases=None, **keys):
    cases = cases or [{"id": row["id"], "text": row["text"]} for row in old]
    write("cases.jsonl", cases)
    write("old.jsonl", old), write("new.jsonl", new)
    arms = {"baseline": {"answers": "old.jsonl"}, "candidates": {"new": {"answers": "new.jsonl"}}}
    write("noworse.yaml", {"cases": "cases.jsonl", "unlabelled": True} | arms | keys)


def disputes(cli, *pairs, **keys):
    """How many of these pairs of answers differ."""
    old, new = (
        [{"id": i, "text": f"q{i}", "predicted": pair[side]} for i, pair in enumerate(pairs)]
        for side in (0, 1)
    )
    answer_files(old, new, **keys)
    return cli("check", "--json").json["candidates"][0]["labelling"]["disputed"]


def call(name, **arguments):
    return {
        "type": "function",
        "id": str(id(arguments)),
        "function": {"name": name, "arguments": json.dumps(arguments)},
    }


@pytest.mark.parametrize(
    ("expect", "alike", "different"),
    [
        ("label", ("Billing", " **billing**."), ("billing", "not billing")),
        ("label", ("<think>refund?</think>billing", "billing"), ("", "billing")),
        (
            "label",
            ('{"a": 5, "b": [1]}', '```json\n{"b":[1],"a":5.0}\n```'),
            ('{"a": [1, 2]}', '{"a": [2, 1]}'),
        ),
        (
            ["team", "urgent"],
            ('{"team": "A", "urgent": true, "why": "x"}', '{"urgent": true, "team": "a"}'),
            ('{"team": "a", "urgent": true}', '{"team": "a", "urgent": false}'),
        ),
        (
            {"tool": "tool"},
            ([call("pay", to="Bo", sum=5)], [call("pay", sum=5.0, to="bo")]),
            ([call("pay", sum=5)], [call("pay", sum=6)]),
        ),
        ({"tool": "tool"}, ("none", []), ([call("pay")], [call("pay"), call("pay")])),
    ],
)
def test_answers_differ_as_the_scorer_would_tell_them_apart(cli, expect, alike, different):
    assert disputes(cli, alike, alike, different, expect=expect) == 1


@pytest.mark.slow
def test_from_the_sheet_to_a_verdict_and_on_to_the_next_candidate(cli):
    old, new, truth = traffic(({}, (1700, 120, 120, 60)))
    answer_files(old, new, slices=[])
    first = cli("check")
    assert first.code == 4
    assert "differ on 300 of 2,000 cases. Label about" in first.said
    assert "noworse label" in (RUNS / "0001/summary.md").read_text()
    [tests] = JUnitXml.fromfile(str(RUNS / "0001/junit.xml"))
    passed = {test.name: test.is_passed for test in tests}
    assert (passed["no missing answers"], passed["enough labels"]) == (True, False)
    sheet = read_csv(RUNS / "0001/to-label.csv")
    assert list(sheet[0]) == ["id", "text", "answer #1", "answer #2", "label"]
    firsts = [row["answer #1"] == old[int(row["id"][1:])]["predicted"] for row in sheet]
    assert 0.3 < sum(firsts) / len(firsts) < 0.7
    for row in sheet[:250]:
        numbers = {row[f"answer #{n}"]: f"#{n}" for n in (1, 2)}
        row["label"] = numbers.get(truth[row["id"]], "(Neither)")
    assert cli("check", "--labels", write("filled.csv", sheet)).code == 0
    assert cli("check", "--labels", "filled.csv").code == cli("check").code == 0
    assert len(list(Path("noworse-ledger/labels").iterdir())) == 1

    # The labels follow the cases' content, under other ids and with another candidate.
    for row in (*old, *new):
        row["id"] = "x" + row["id"]
    answer_files(old, [old[-1], *new[:-1]], slices=[])
    assert cli("check", "--json").json["candidates"][0]["labelling"]["labelled"] >= 249


@pytest.mark.slow
def test_a_block_cannot_be_accepted_while_other_checks_wait_for_labels(cli):
    old, new, truth = traffic(({"lang": "en"}, (100, 10, 10, 0)), ({"lang": "fr"}, (40, 30, 0, 0)))
    cases = [{key: row[key] for key in ("id", "text", "lang")} for row in old]
    answer_files(old, new, cases, slices=["lang"])
    labels = [{"id": name, "label": own} for name, own in truth.items()]
    accept = ("decide", "new", "--accept", "--why", "cheaper")
    assert cli("check", "--labels", write("some.csv", labels[120:])).code == 1
    assert "still wait" in cli.refuses(*accept)
    assert cli("check", "--labels", write("all.csv", labels)).code == 1
    assert cli(*accept).code == cli("check").code == 0


def test_no_more_labels_are_asked_for_than_there_are_disputes(cli):
    answer_files(*traffic(({}, (0, 9, 9, 0)))[:2])
    assert "differ on 18 of 18 cases. Label about 18" in cli("check").said


def test_a_notebook_says_how_to_label():
    result = noworse.compare(*traffic(({}, (30, 9, 9, 0)))[:2], unlabelled=True)
    assert "<code>noworse label</code>" in result._repr_html_()


def test_a_frozen_set_is_not_said_to_have_labels(cli):
    answer_files(*traffic(({}, (30, 3, 3, 0)))[:2])
    for said in (cli("set", "freeze").said, cli("log").said):
        assert ("36 cases" in said, "labels" in said) == (True, False)


@pytest.mark.parametrize(("latency", "code"), [(9, 4), (900, 1)])
def test_a_budget_needs_no_label(cli, latency, code):
    old, new, _ = traffic(({}, (300, 30, 30, 0)))
    new = [row | {"latency_ms": latency} for row in new]
    answer_files(old, new, budget={"latency_p95_ms": 100})
    ran = cli("check")
    assert (ran.code, "noworse label" in ran.said) == (code, code == 4)


@pytest.mark.slow
def test_a_pull_request_waits_for_labels_and_finds_them_once_committed(cli, server):
    server.script = lambda seen: "x" if seen.system == "new" and seen.text < "q3" else seen.text[-1]
    cases = [{"id": i, "text": f"q{i}"} for i in range(40)]
    suite(server, cases, baseline={"prompt": "prompt.md"}, candidates={}, unlabelled=True)
    begin({"prompt.md": "old", ".gitignore": "labels.csv"})
    check = ("check", "--against", "main", "--out", ".noworse/run")
    assert cli(*check).code == 0
    commit({"prompt.md": "new"})
    assert cli(*check).code == 4
    summary = Path(".noworse/run/summary.md").read_text()
    assert ("differ on 23 of 40 cases" in summary, "noworse label" in summary) == (True, True)
    labels = write("labels.csv", [{"id": i, "label": i % 10} for i in range(40)])
    assert cli(*check, "--labels", labels).code == 1
    assert "noworse why" in cli("label").said
    commit()
    git("clean", "-dfx")
    assert cli(*check).code == 1


def test_a_plan_does_not_take_unlabelled_disputes_for_calm(cli):
    answer_files(*traffic(({}, (300, 30, 30, 0)))[:2])
    cli("check", "--out", "run")
    assert "assumed" in cli("plan", "--size", 100, "--run", "run", "--json").json["flip_rates"]


def test_gold_in_the_set_counts_as_a_label(cli):
    old, new, truth = traffic(({}, (300, 60, 0, 0)))
    cases = [
        {"id": r["id"], "text": r["text"], "gold": truth[r["id"]] if i >= 300 else ""}
        for i, r in enumerate(old)
    ]
    answer_files(old, new, cases)
    assert cli("check").code == 1


def test_labels_from_before_a_renaming_are_not_used(cli):
    old, new, truth = traffic(({}, (300, 60, 0, 0)))
    answer_files(old, new)
    labels = write("labels.csv", [{"id": name, "label": own} for name, own in truth.items()])
    assert cli("check", "--labels", labels).code == 1
    answer_files(
        *([r | {"predicted": f"team_{r['predicted']}"} for r in rows] for rows in (old, new))
    )
    assert cli("check").code == 4


def test_several_fields_are_labelled_apart(cli):
    def rows(urgent):
        replies = ({"team": "ab"[i % 2], "urgent": urgent(i)} for i in range(200))
        return [{"id": i, "text": f"q{i}", "predicted": own} for i, own in enumerate(replies)]

    answer_files(rows(lambda i: i < 50), rows(lambda i: False), expect=["team", "urgent"])
    cli("check")
    sheet = read_csv(RUNS / "0001/to-label.csv")
    assert list(sheet[0]) == ["id", "text", "team", "urgent #1", "urgent #2", "urgent"]
    ran = cli("check", "--labels", write("l.csv", [row | {"urgent": "TRUE"} for row in sheet]))
    assert (ran.code, "urgent: said=true" in ran.said) == (1, True)
    assert "either arm answered X" in ran.said


def test_a_sheet_that_someone_began_is_not_overwritten(cli):
    answer_files(*traffic(({}, (300, 30, 30, 0)))[:2])
    cli("check", "--out", "run")
    write("run/to-label.csv", "begun")
    cli("check", "--out", "run")
    assert Path("run/to-label-1.csv").read_text() == "begun"


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([("c00300", "biling")], 'no arm gave the answer "biling"'),
        ([("c00300", "A"), ("c00301", "B")], 'no arm gave the answer "A"'),
        ([("c00300", "neither")], "(neither)"),
        ([("c0300", "billing")], 'no case has the id "c0300"'),
        ([("c00300", "billing"), ("c00300", "login")], "two different labels"),
        ([("c00300", "")], "has no label yet"),
    ],
)
def test_a_slip_in_the_labels_is_refused(cli, rows, words):
    answer_files(*traffic(({}, (300, 30, 30, 0)))[:2])
    labels = write("labels.csv", [{"id": name, "label": label} for name, label in rows])
    assert words in cli.refuses("check", "--labels", labels)
    assert not Path("noworse-ledger").exists()


def test_a_pick_of_an_answer_that_a_spreadsheet_rewrote_is_refused(cli):
    disputes(cli, ("1-2", "other"), ("other", "other"))
    row = {"id": 0, "answer #1": "02-Jan", "answer #2": "other", "label": "#1"}
    assert '#1 is "02-Jan"' in cli.refuses("check", "--labels", write("filled.csv", [row]))
    assert not Path("noworse-ledger").exists()


@pytest.mark.parametrize(
    ("keys", "command"),
    [
        ({"minimums": {"label": 0.9}}, ["check"]),
        ({"repeats": 2}, ["check"]),
        ({"missing": "wrong"}, ["check"]),
        ({"threshold": 0.5}, ["check"]),
        ({"orders": 2}, ["check"]),
        ({"expect": {"ban": "not_contains"}}, ["check"]),
        ({"slices": [{"where": {"label": "a"}}]}, ["check"]),
        ({"candidates": {}}, ["check"]),
        ({}, ["check", "--stop-early"]),
        ({}, ["check", "--noise"]),
        ({}, ["check", "--labels", "absent.csv"]),
        ({}, ["plan"]),
        ({}, ["ablate"]),
        ({}, ["shrink"]),
    ],
)
def test_what_needs_every_label_is_refused_before_any_call(cli, server, keys, command):
    cases = [{"id": i, "text": f"q{i}", "ban": "x" * (i % 2)} for i in range(8)]
    suite(server, cases, unlabelled=True, **keys)
    assert "label" in cli.refuses(*command).lower() or "absent.csv" in command
    assert not server.seen


def test_an_absent_gold_column_names_the_key(cli, server):
    suite(server, [{"id": 1, "text": "q"}])
    assert "unlabelled: true" in cli.refuses("check")


def test_a_model_is_asked_and_its_disputes_are_counted(cli, server):
    server.script = lambda seen: "x" if seen.system == "new" and seen.text < "q2" else seen.text[-1]
    suite(server, [{"id": i, "text": f"q{i}"} for i in range(100)], unlabelled=True)
    ran = cli("check", "--json")
    assert (ran.code, ran.json["candidates"][0]["labelling"]["disputed"]) == (4, 12)


@pytest.mark.parametrize("mark", ["NaN", "inf", "n/a", "#N/A", "#REF!", "-"])
def test_a_mark_for_no_value_does_not_pass_for_a_label(mark):
    old, new, truth = traffic(({}, (0, 8, 0, 0)))
    with pytest.raises(noworse.InputError, match="no arm gave the answer"):
        with_labels((old, new), truth | {"c00000": mark})


def test_ids_that_a_data_frame_wrote_with_a_point_find_their_cases():
    old, new = ([{"id": n, "predicted": said} for n in range(9)] for said in ("yes", "no"))
    assert with_labels((old, new), {f"{n}.0": "yes" for n in range(9)}).verdict == "block"


def test_a_rare_label_that_is_on_no_list_does_not_hide_a_break(cli):
    old, new, truth = traffic(({}, (20, 8, 0, 0)))
    with pytest.raises(noworse.InputError, match=r'"money back" to any case.*\(neither\)'):
        with_labels((old, new), truth | {"c00020": "money back"})
    for harmless in ({"c00020": "(neither)"}, {"c00000": "money back"}):
        assert with_labels((old, new), truth | harmless).verdict == "block"
    cases = [{"id": row["id"], "text": row["text"], "label": ""} for row in old]
    cases[0]["label"] = "money back"
    answer_files(old, new, cases)
    rows = [{"id": name, "label": label} for name, label in truth.items() if name > "c00020"]
    rows.append({"id": "c00020", "label": "money back"})
    assert cli("check", "--labels", write("labels.csv", rows)).code == 1


def test_an_extracted_value_needs_no_list():
    old, new = ([{"id": n, "predicted": f"{side}{n}"} for n in range(9)] for side in "ab")
    labels = {n: f"a{n}" for n in range(9)} | {0: "INV-77"}
    assert with_labels((old, new), labels).candidates[0].checks[0].broke == 8
