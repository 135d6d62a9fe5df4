import json
import random
import shlex
import subprocess
from pathlib import Path

import pytest
from support import repository
from support.data import read_csv, write
from support.server import calling, failure

RULES = [f"Rule {word} holds for desk {n}." for n, word in enumerate("abcdefghijkl")]
EDITED = [rule.replace("holds", "stands") for rule in RULES]
SUITE = """\
cases: cases.jsonl # the tickets
expect: label
slices: [label]
baseline:
  model: openai:m
  base_url: {url}
  price: {{request: 0.01}}
  prompt: old.md
candidates:
  edit:
{candidate}
"""


def prompt(rules):
    return " ".join(rules[:6]) + "\n\n" + "\n".join(rules[6:]) + "\n"


def project(server, harms, candidate="    prompt: new.md", *, noise=0.0, seed=0, size=80):
    labels = ["refund", "other"] * size
    cases = [{"id": i, "text": f"t{i} {labels[i]}", "label": labels[i]} for i in range(size)]
    write("cases.jsonl", cases)
    write("old.md", prompt(RULES))
    write("new.md", prompt(EDITED))
    write("noworse.yaml", SUITE.format(url=server.url, candidate=candidate))
    asked = {}

    def script(seen):
        asked[seen.raw] = asked.get(seen.raw, 0) + 1
        flips = random.Random(f"{seed} {seen.raw} {asked[seen.raw]}").random() < noise
        is_wrong = (seen.label == "refund" and bool(harms(seen))) != flips
        return {"refund": "other", "other": "refund"}[seen.label] if is_wrong else seen.label

    server.script = script


def has_edit(seen):
    return EDITED[7] in seen.system


def apply(result):
    subprocess.run(shlex.split(result["patch"]["command"]), check=True)


def assert_repairs(cli, server, result, *flags):
    """The patched suite sends the very requests that were gated."""
    apply(result)
    server.take()
    assert (cli("check", *flags).code, server.take()) == (0, [])


@pytest.mark.slow
@pytest.mark.parametrize(("guilty", "noise"), [([7], 0), ([2, 9], 0), ([4], 0.06), ([0, 11], 0.06)])
def test_it_names_the_edits_among_twelve_in_fewer_calls_than_the_check(cli, server, guilty, noise):
    project(
        server, lambda seen: all(EDITED[n] in seen.system for n in guilty), noise=noise, size=200
    )
    assert "Find the edit that did it: noworse why .noworse/runs/0001" in cli("check").said
    assert "`noworse why`" in Path(".noworse/runs/0001/summary.md").read_text()
    paid = len(server.take())
    ran = cli("why", "--json")
    result = ran.json
    assert (ran.code, result["changes"], result["slice_name"]) == (1, 12, "label=refund")
    assert sorted(cause["text"] for cause in result["causes"]) == [RULES[n] for n in guilty]
    assert result["calls"] == len(server.take()) <= paid
    assert all(cause["restored"] >= 17 and cause["of"] == 20 for cause in result["causes"])
    assert ("harm only together" in cli("why").said) == (len(guilty) == 2)
    assert server.take() == []
    assert Path("new.md").read_text() == prompt(EDITED)
    if not noise:
        assert result["repair"]["verdict"] == "ship"
        assert_repairs(cli, server, result)
        assert Path("new.md").read_text().count("holds") == 1


@pytest.mark.slow
def test_a_repair_that_ships_leaves_no_group_to_explain(cli, server):
    project(server, has_edit)
    assert "on label=refund and overall" in cli("check").said
    said = cli("why").said
    assert ("would be ship" in said, "For the next" in said) == (True, False)


@pytest.mark.slow
def test_a_drop_that_does_not_recur_has_no_cause(cli, server):
    project(server, has_edit, noise=0.06)
    cli("check")
    project(server, lambda seen: False, noise=0.06, seed=1)
    ran = cli("why", "--json")
    assert (ran.code, ran.json["causes"], ran.json["repair"]) == (1, [], None)
    assert "looks like noise" in cli("why").said


@pytest.mark.slow
@pytest.mark.parametrize(
    ("candidate", "harms", "change"),
    [
        ("    prompt: new.md\n    model: openai:n", lambda s: s.body["model"] == "n", "the model"),
        (
            "    prompt: new.md\n    params: {temperature: 2, seed: 1}",
            lambda s: "temperature" in s.body,
            "`params.temperature`",
        ),
        (f"    prompt:\n      text: {json.dumps(prompt(EDITED))}", has_edit, "the prompt"),
        ("    drop: ['prompt/rule-a*']", lambda s: RULES[3] not in s.system, "the prompt"),
    ],
    ids=["model", "setting", "inline", "drop"],
)
def test_the_patch_edits_the_suite_where_the_change_is_there(cli, server, candidate, harms, change):
    project(server, harms, candidate)
    cli("check")
    result = cli("why", "--json").json
    [cause] = result["causes"]
    assert cause["change"].endswith(change)
    assert ("The cause is the model" in cli("why").said) == (change == "the model")
    assert_repairs(cli, server, result)
    assert "# the tickets" in Path("noworse.yaml").read_text()
    assert Path("old.md").read_text() == prompt(RULES)


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_patch_fits_a_file_from_windows(cli, server, encoding):
    project(server, has_edit, "    prompt: my néw.md")
    write("my néw.md", prompt(EDITED).rstrip().replace("\n", "\r\n").encode(encoding))
    cli("check")
    assert_repairs(cli, server, cli("why", "--json").json)
    assert f"\r\n{RULES[7]}\r\n" in Path("my néw.md").read_bytes().decode(encoding)


@pytest.mark.slow
def test_against_a_ref_it_patches_the_constant_in_the_code(cli, server):
    project(server, has_edit)
    baseline = {"model": "openai:m", "base_url": server.url, "prompt": "python:../app.py:PROMPT"}
    write(
        "evals/noworse.yaml", {"cases": "../cases.jsonl", "expect": "label", "baseline": baseline}
    )
    repository.begin({"app.py": f'PROMPT = """{prompt(RULES)}"""\n'})
    write("app.py", f'PROMPT = """{prompt(EDITED)}"""\n')
    assert cli("check", "evals", "--against", "main").code == 1
    result = cli("why", "evals", "--against", "main", "--json").json
    assert [cause["text"] for cause in result["causes"]] == [RULES[7]]
    assert cli("why", "evals", "--json").json["causes"] == result["causes"]
    assert_repairs(cli, server, result, "evals", "--against", "main")


@pytest.mark.slow
def test_a_cause_inside_a_program_is_called_so(cli, server):
    project(server, has_edit)
    baseline = {"model": "python:app.py:sort", "depends_on": ["app.py"]}
    write("noworse.yaml", {"cases": "cases.jsonl", "expect": "label", "baseline": baseline})
    repository.begin({"app.py": "def sort(text):\n    return text.split()[-1]\n"})
    write("app.py", "def sort(text):\n    return 'other'\n")
    cli("check", "--against", "main")
    ran = cli("why")
    assert (ran.code, list(Path().glob("*.patch"))) == (1, [])
    assert "The cause lies inside your program" in ran.said


@pytest.mark.slow
def test_it_keeps_to_max_cost_and_goes_on_from_there(cli, server):
    project(server, has_edit)
    cli("check")
    server.take()
    ran = cli("why", "--max-cost", "0.5", "--json")
    spent = len(server.take())
    assert (ran.code, ran.json["outcome"], ran.json["patch"]) == (4, "incomplete", None)
    assert 40 < spent <= 50
    assert cli("why", "--json").json["repair"]["verdict"] == "ship"
    assert len(server.take()) < 220 - spent


def test_failed_calls_are_not_taken_for_answers(cli, server):
    project(server, has_edit)
    cli("check")
    script = server.script
    server.script = lambda seen: script(seen) if has_edit(seen) else failure(400)
    ran = cli("why", "--json")
    assert (ran.code, ran.json["outcome"]) == (4, "incomplete")


@pytest.mark.slow
def test_it_is_a_look_at_a_blind_set(cli, server):
    project(server, has_edit)
    write("noworse.yaml", Path("noworse.yaml").read_text() + "blind: true\n")
    cli("check")
    server.take()
    assert "--spend" in cli.refuses("why")
    assert server.take() == []
    assert "Not a fresh look" in cli("why", "--spend").said
    write("new.md", "Another.")
    assert "in 2 looks" in cli.refuses("check")


def unlabelled_project(server):
    project(server, has_edit)
    cases = [json.loads(line) for line in Path("cases.jsonl").read_text().splitlines()]
    write("cases.jsonl", [case | {"label": ""} for case in cases])
    suite = Path("noworse.yaml").read_text().replace("slices: [label]", "unlabelled: true")
    write("noworse.yaml", suite.replace("old.md", "old.md\n  options: [refund, other]"))


@pytest.mark.slow
def test_after_unlabelled_cases_it_uses_those_that_have_labels(cli, server):
    unlabelled_project(server)
    assert "noworse why" not in cli("check").said
    sheet = read_csv(".noworse/runs/0001/to-label.csv")
    write("labels.csv", [{"id": row["id"], "label": "refund"} for row in sheet[:30]])
    assert cli("check", "--labels", "labels.csv").code == 1
    result = cli("why", "--json").json
    assert [(cause["text"], cause["restored"]) for cause in result["causes"]] == [(RULES[7], 20)]
    assert result["repair"]["verdict"] == "ship"


@pytest.mark.slow
def test_a_models_labels_serve_too(cli, server):
    unlabelled_project(server)
    labeller = f"labeller: {{model: 'openai:big', base_url: '{server.url}'}}\n"
    write("noworse.yaml", Path("noworse.yaml").read_text() + labeller)
    script = server.script

    def label(seen):
        answers = json.loads(seen.text[seen.text.index("{") : seen.text.rindex("}") + 1])["answers"]
        return json.dumps({"reason": "r", "verdict": "1" if answers["1"] == "refund" else "2"})

    server.script = lambda seen: label(seen) if seen.body["model"] == "big" else script(seen)
    assert cli("check").code == 1
    assert [cause["text"] for cause in cli("why", "--json").json["causes"]] == [RULES[7]]


@pytest.mark.slow
def test_the_patch_keeps_the_users_columns_and_comments(cli, server):
    def harms(seen):
        return b"Money back" not in seen.raw or b"sample 2" not in seen.raw

    project(server, harms, "    options: new.yaml\n    examples: new.csv")
    suite = Path("noworse.yaml").read_text()
    write(
        "noworse.yaml", suite.replace("old.md", "old.md\n  options: old.yaml\n  examples: old.csv")
    )
    write("old.yaml", "refund: Money back. Any sum.\nother: The rest.\n")
    write("new.yaml", "# teams\nrefund: Small sums.\nother: All else.\n")
    rows = [{"text": f"sample {n}", "label": "refund", "by": f"desk {n}"} for n in range(4)]
    write("old.csv", rows)
    write("new.csv", [rows[0], rows[3]])
    cli("check")
    result = cli("why", "--json").json
    assert [cause["text"] for cause in result["causes"]] == ["Money back.", "sample 2"]
    assert_repairs(cli, server, result)
    assert read_csv("new.csv") == [rows[0], rows[2], rows[3]]
    assert Path("new.yaml").read_text().startswith("# teams\nrefund: Money back. Small sums.\n")


@pytest.mark.slow
def test_a_group_that_no_slice_names(cli, server):
    project(server, lambda seen: has_edit(seen) and int(seen.text.split()[0][1:]) < 24, size=400)
    cases = [json.loads(line) for line in Path("cases.jsonl").read_text().splitlines()]
    write("cases.jsonl", [case | {"desk": "de" if case["id"] < 24 else "en"} for case in cases])
    suite = Path("noworse.yaml").read_text()
    write("noworse.yaml", suite.replace("slices: [label]", "slices: []\ntolerance: 0.04"))
    assert "noworse why" in cli("check").said
    result = cli("why", "--json").json
    assert (result["exit_code"], result["status"]) == (3, "found")
    assert [(cause["text"], cause["of"]) for cause in result["causes"]] == [(RULES[7], 12)]


@pytest.mark.slow
def test_a_group_of_unlabelled_cases_where_the_disputes_gather(cli, server):
    unlabelled_project(server)
    cases = [json.loads(line) for line in Path("cases.jsonl").read_text().splitlines()]
    write("cases.jsonl", [case | {"desk": "en" if case["id"] % 2 else "de"} for case in cases])
    write("labels.csv", [{"id": n, "label": "refund"} for n in range(0, 80, 2)])
    checks = cli("check", "--labels", "labels.csv", "--json").json["candidates"][0]["checks"]
    [name] = [check["slice_name"] for check in checks if "desk" in check["slice_name"]]
    assert cli("why", "--slice", name, "--json").json["causes"][0]["text"] == RULES[7]


@pytest.mark.slow
def test_the_repair_is_confirmed_as_the_check_was(cli, server):
    project(server, has_edit, noise=0.06)
    cli("check", "--confirm", "3")
    result = cli("why", "--json").json
    apply(result)
    server.take()
    checked = cli("check", "--confirm", "3", "--json").json
    assert server.take() == []
    assert result["repair"]["candidates"][0]["checks"] == checked["candidates"][0]["checks"]


def test_what_it_refuses_before_any_call(cli, server):
    project(server, has_edit)
    assert "has no run" in cli.refuses("why")
    cli("check")
    server.take()
    assert 'Choose "label=refund" or "overall"' in cli.refuses("why", "--slice", "label=other")
    assert 'Did you mean "edit"' in cli.refuses("why", "--arm", "edits")
    assert "without --against" in cli.refuses("why", "--against", "main")
    write("new.md", prompt(EDITED) + "More.")
    assert "edit has changed since that run" in cli.refuses("why")
    write("cases.jsonl", Path("cases.jsonl").read_text().replace("t1 ", "u1 "))
    assert "The cases have changed" in cli.refuses("why")
    for name, answer in (("a.csv", "x"), ("b.csv", "y")):
        write(name, [{"id": i, "gold": "x", "predicted": answer} for i in range(40)])
    assert "noworse why" not in cli("compare", "a.csv", "b.csv").said
    assert "after `compare`" in cli.refuses("why", ".noworse/runs/0002")
    Path("noworse.yaml").unlink()
    assert "after `compare`" in cli.refuses("why")
    assert server.take() == []


@pytest.mark.slow
def test_the_hand_off_sentence_of_a_shortened_tool(cli, server):
    hand_off = "For a file that someone sent as an attachment, use search_email instead."
    cli("init", "tools", ".")
    suite = Path("noworse.yaml").read_text()
    write(
        "noworse.yaml", suite.replace("model: local", f"base_url: {server.url}\n  model: openai:m")
    )
    [cases] = [line.split()[1] for line in suite.splitlines() if line.startswith("cases:")]
    rows = map(json.loads, Path(cases).read_text().splitlines())
    golds = {row["text"]: row["tool"] for row in rows}

    def script(seen):
        gold = golds[seen.text]
        if gold == "search_email" and hand_off.encode() not in seen.raw:
            return calling("search_documents")
        return calling(gold) if gold else "No tool."

    server.script = script
    assert cli("check").code == 1
    result = cli("why", "--json").json
    assert [cause["text"] for cause in result["causes"]] == [hand_off]
    assert_repairs(cli, server, result)


@pytest.mark.slow
def test_what_holds_the_verdict_comes_before_a_watched_slice(cli, server):
    project(server, lambda seen: has_edit(seen) and int(seen.text.split()[0][1:]) < 26, size=200)
    cases = [json.loads(line) for line in Path("cases.jsonl").read_text().splitlines()]
    desks = [case | {"desk": "small" if case["id"] < 6 else "large"} for case in cases]
    write("cases.jsonl", desks)
    flags = ("--watch", "desk=small", "--tolerance", 0.9, "--margin", 0.3, "--discover", "off")
    checks = cli("check", *flags, "--json").json["candidates"][0]["checks"]
    suspect = [check["slice_name"] for check in checks if check["status"] == "suspect"]
    assert sorted(suspect) == ["desk=small", "label=refund"]
    assert cli("why", "--json").json["slice_name"] == "label=refund"


@pytest.mark.slow
def test_the_repair_is_held_to_the_margin_that_a_flag_tightened(cli, server):
    project(server, has_edit, size=40)
    suite = Path("noworse.yaml")
    own = "expect: {label: {scorer: label, margin: 0.3}}"
    suite.write_text(suite.read_text().replace("expect: label", own))
    cli("check", "--margin", 0.02)
    [candidate] = cli("why", "--json").json["repair"]["candidates"]
    assert candidate["checks"][0]["margin"] == 0.02
