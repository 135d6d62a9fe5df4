"""`[SUITE|RUN]` means the same to every command that reads a run."""

import shutil
from pathlib import Path

import pytest
from support.data import suite

import noworse
from noworse.project.finding_runs import find_run


@pytest.fixture
def project(server, monkeypatch, tmp_path):
    def make(name):
        (tmp_path / name).mkdir()
        with monkeypatch.context() as inside:
            inside.chdir(tmp_path / name)
            suite(server)
        return tmp_path / name / "noworse.yaml"

    return make


@pytest.mark.parametrize("named", ["a", "a/noworse.yaml", "out", "out/result.json"])
def test_every_spelling_finds_a_run_that_was_written_elsewhere(cli, project, named):
    own = project("a")
    cli("check", "a")
    cli("check", "a", "--out", "out")
    found = find_run(Path(named))
    assert (found.folder.absolute(), found.suite) == (Path("out").absolute(), own)
    assert cli("view", named, "--no-browser").out.strip().endswith("/out/report.html")
    assert cli("review", named, "--results").code == 0


@pytest.mark.slow
def test_the_last_run_is_the_newest_wherever_it_went(cli, project):
    project("a")
    for out, last in (("x", "x"), (None, "0001"), ("y", "y"), ("x", "x"), (None, "0002")):
        cli("check", "a", *(["--out", out] if out else []))
        assert find_run(Path("a")).folder.name == last
    noworse.check("a", out="z")
    assert find_run(Path("a")).folder.name == "z"
    shutil.rmtree("z")
    assert find_run(Path("a")).folder.name == "0002"


def test_a_run_that_another_project_wrote_over_is_not_ours(cli, project):
    _, other = project("a"), project("b")
    cli("check", "a", "--out", "out")
    cli("check", "b", "--out", "out")
    assert "has no run" in cli.refuses("review", "a", "--results")
    assert find_run(Path("out")).suite == other


@pytest.mark.parametrize("flags", [[], ["--run", "out"], ["--run", "out/result.json"]])
def test_decide_reads_a_run_that_was_written_elsewhere(cli, project, flags):
    project("a")
    [candidate] = cli("check", "a", "--out", "out", "--json").json["candidates"]
    ran = cli("decide", candidate["name"], "--why", "fine", "--suite", "a", "--json", *flags)
    assert ran.json["chosen"] == candidate["name"]


def test_a_run_without_its_suite_can_be_viewed_but_not_graded(cli, project):
    project("a")
    cli("check", "a", "--out", "out")
    Path("a").rename("moved")
    assert cli("view", "out", "--no-browser").code == 0
    assert "is not here" in cli.refuses("review", "out", "--results")
    assert cli("review", "moved", "--run", "out", "--results").code == 0
