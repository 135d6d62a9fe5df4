"""`noworse label` gives no verdict on a suite that is no longer the run's."""

import json
import os
import shutil
from pathlib import Path

import pytest
from support.data import write
from support.repository import begin
from support.unlabelled import traffic

from noworse.commands.unlabelled.stored_verdict import StoredVerdict
from noworse.errors import InputError

CASES = [{"id": number, "text": f"ticket {number}"} for number in range(80)]
PROGRAM = "def pick(text, prompt):\n    return open('team.txt').read() + str(int(text[-1]) % 2)\n"
SUITE = {
    "cases": "cases.jsonl",
    "slices": [],
    "baseline": {"model": "python:app.py:pick", "prompt": {"text": "Sort it."}},
    "candidates": {"new": {"prompt": "new.md"}, "unasked": {"prompt": "unasked.md"}},
}


def shipping_suite():
    write("cases.jsonl", CASES)
    write("noworse.yaml", SUITE)
    write("app.py", PROGRAM)
    for name in ("team.txt", "new.md", "unasked.md"):
        write(name, "billing")


@pytest.mark.slow
def test_each_kind_of_change_is_refused_until_it_is_undone(cli):
    shipping_suite()
    assert cli("check", "--unlabelled", "--arm", "new", "--margin", 0.06).code == 0
    for name, content, named in (
        ("new.md", "Another prompt.", "arm new"),
        ("app.py", "def pick(text, prompt):\n    return 'refund'\n", "arm baseline"),
        ("team.txt", "refund", "team.txt"),
        ("cases.jsonl", CASES[1:], "the cases"),
        ("noworse.yaml", SUITE | {"slice_margin": 0.01}, "noworse.yaml"),
    ):
        before = Path(name).read_bytes()
        write(name, content)
        os.utime(name, (0, 0))
        assert f": {named}" in cli.refuses("label")
        Path(name).write_bytes(before)
    write("unasked.md", "It had no part in the run.")
    Path("noworse.yaml").write_text(f"# A comment\n{json.dumps(SUITE)}")
    assert cli("label").code == 0
    write("new.md", "Another prompt.")
    assert "arm new" in cli.refuses("label")


@pytest.mark.slow
def test_a_run_against_git_holds_the_working_tree(cli):
    shipping_suite()
    write("noworse.yaml", SUITE | {"baseline": SUITE["baseline"] | {"prompt": "new.md"}})
    begin()
    write("new.md", "The change.")
    assert cli("check", "--unlabelled", "--against", "HEAD").code == 0
    stored = StoredVerdict(Path())
    write("new.md", "An edit while labelling.")
    with pytest.raises(InputError, match="arm baseline"):
        stored.run()


@pytest.mark.slow
def test_a_run_from_another_checkout_is_no_change(cli, monkeypatch):
    Path("ci").mkdir()
    monkeypatch.chdir("ci")
    shipping_suite()
    begin()
    cli("check", "--unlabelled", "--arm", "new", "--out", "run")
    monkeypatch.chdir(shutil.copytree(".", "../mine"))
    shutil.rmtree("../ci")
    assert cli("label", "run").code == 0


def test_compared_files_are_held_too(cli):
    old, new, _ = traffic(({}, (80, 0, 0, 0)))
    assert cli("compare", write("old.csv", old), write("new.csv", new), "--unlabelled").code == 0
    assert cli("label").code == 0
    write("new.csv", [row | {"predicted": "refund"} for row in new])
    assert "new.csv. Its verdict would be on an earlier version" in cli.refuses("label")


@pytest.mark.slow
def test_against_git_a_file_that_both_sides_read_is_held_too(cli, monkeypatch):
    shipping_suite()
    write("noworse.yaml", SUITE | {"baseline": SUITE["baseline"] | {"prompt": "new.md"}})
    write("notes.txt", "Nothing reads this.")
    begin()
    write("new.md", "The change.")
    assert cli("check", "--unlabelled", "--against", "HEAD", "--out", "run").code == 0
    write("notes.txt", "Nor this.")
    Path("elsewhere").mkdir()
    assert cli("label").code == 0
    monkeypatch.chdir("elsewhere")
    assert cli("label", "../run").code == 0
    write("../team.txt", "refund")
    assert ": team.txt" in cli.refuses("label", "../run")


def test_compared_files_are_held_from_any_folder_of_the_project(cli, monkeypatch):
    old, new, _ = traffic(({}, (80, 0, 0, 0)))
    write("pyproject.toml", "")
    Path("evals").mkdir()
    monkeypatch.chdir("evals")
    cli("compare", write("old.csv", old), write("new.csv", new), "--unlabelled", "--out", "../run")
    monkeypatch.chdir("..")
    assert cli("label", "run").code == 0
    write("evals/new.csv", [row | {"predicted": "refund"} for row in new])
    assert ": evals/new.csv" in cli.refuses("label", "run")
