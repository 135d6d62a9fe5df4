"""What is refused before Ray starts, so that these need no Ray."""

import socket

import pytest
from support.data import write

import noworse


@pytest.fixture
def nobody():
    """An address that is ours, and where nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


def suite(depends_on="app.py"):
    write("outside.txt", "")
    write("project/app.py", "def answer(text): return 'a'")
    write("project/cases.jsonl", [{"text": "one", "label": "a"}])
    write(
        "project/noworse.yaml",
        "cases: cases.jsonl\nray: true\n"
        f"baseline: {{model: 'python:app.py:answer', depends_on: {depends_on}}}",
    )
    return "project"


def test_a_missing_extra_matters_only_when_there_are_calls(cli, monkeypatch):
    monkeypatch.setattr("noworse.programs.on_ray.session.find_spec", lambda name: None)
    assert "needs noworse's extra `ray`" in cli.refuses("check", suite())
    assert noworse.check(suite(), ray=False).verdict == "measured"
    assert cli("check", suite()).code == 0


def test_a_cluster_that_does_not_answer(cli, monkeypatch, nobody):
    monkeypatch.setattr("noworse.programs.on_ray.session.find_spec", lambda name: True)
    assert f"No Ray cluster answers at {nobody}" in cli.refuses("check", suite(), "--ray", nobody)


@pytest.mark.parametrize(
    ("depends_on", "said"), [("null", "has no `depends_on`"), ("../outside.txt", "cannot be sent")]
)
def test_files_that_would_not_reach_a_cluster(cli, nobody, depends_on, said):
    assert said in cli.refuses("check", suite(depends_on), "--ray", nobody)


@pytest.mark.parametrize("address", ["auto", "ray://127.0.0.1:10001", "127.0.0.1:99999"])
def test_what_is_no_address(cli, address):
    assert "--ray: write true for a local" in cli.refuses("check", suite(), "--ray", address)
