"""The steps of action.yml, on a checkout like the one that actions/checkout makes."""

import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML
from support.action import ACTION, ROOT, TOKEN, Comments, Runner
from support.batches import Vendor
from support.data import suite, tickets, write
from support.markdown import Rendered
from support.repository import begin, commit, git
from support.server import ScriptedServer, failure


@pytest.fixture
def comments():
    return Comments()


@pytest.fixture
def runner(tmp_path, comments):
    with ScriptedServer() as api:
        api.script = comments
        yield Runner(tmp_path, api.origin)


@pytest.fixture
def push(tmp_path, monkeypatch, server, runner):
    """Commits to the pull request, and runs the Action on a shallow checkout of its merge."""
    server.script = lambda seen: "billing" if "merge" in seen.system else seen.label
    (origin := tmp_path / "origin").mkdir()
    monkeypatch.chdir(origin)
    suite(server, tickets(160), baseline={"prompt": "prompt.md"}, candidates={})
    begin({"prompt.md": "Sort it.", "other.yaml": Path("noworse.yaml").read_text()})

    def pushed(files=None, github=None, *, merged=True, **inputs):
        commit(files)
        git("switch", "main")
        commit()
        git("switch", "--detach")
        git("merge", "--no-ff", "--no-edit", "change")
        git("update-ref", "refs/pull/7/merge", "HEAD")
        git("switch", "change")
        shutil.rmtree(workspace := tmp_path / "workspace", ignore_errors=True)
        git("init", workspace)
        git("-C", workspace, "remote", "add", "origin", origin.as_uri())
        ref = "refs/pull/7/merge" if merged else "change"
        git("-C", workspace, "fetch", "--depth=1", "origin", ref)
        git(
            "-C", workspace, "checkout", *(["--detach"] if merged else ["-B", "main"]), "FETCH_HEAD"
        )
        return runner.run(workspace, github, **inputs)

    return pushed


@pytest.mark.slow
def test_one_comment_follows_the_pull_request(push, comments, server):
    job = push({"prompt.md": "Sort it, and merge the teams."})
    assert (job.code, job.output("verdict")) == (1, "block"), job.log
    [comment] = comments.all
    assert "Block: working-tree is worse than" in job.summary
    assert comment["body"].endswith(job.summary)
    assert "/artifacts/1" in job.summary
    assert {"junit.xml", "regressions.csv"} <= set(job.uploaded)
    assert Path(job.output("folder"), "result.json").exists()
    server.take()

    job = push({"prompt.md": "Sort it, please."})
    assert (job.code, len(comments.all)) == (0, 1), job.log
    assert "Ship" in comment["body"]
    assert {seen.system for seen in server.take()} == {"Sort it, please."}  # the cache was kept

    job = push({"noworse.yaml": Path("noworse.yaml").read_text().replace("cases", "@someone", 1)})
    assert (job.code, job.output("verdict"), len(comments.all)) == (2, "", 1)
    rendered = Rendered(comment["body"])
    assert "Ship" not in rendered.text
    assert "@someone" in rendered.text
    assert "@someone" not in rendered.outside_code


@pytest.mark.slow
def test_each_suite_edits_only_its_own_comment_on_any_page(push, comments):
    push()
    ours = comments.all.pop()["body"]
    comments.add(ours, author="someone")
    comments.add(f"Another workflow quotes it: {ours}")
    for _ in range(198):
        comments.add("Looks good.", author="someone")
    own = comments.add(ours + "stale")
    others = [comment["body"] for comment in comments.all[:-1]]
    push(suite="./")
    assert (len(comments.all), "stale" in own["body"]) == (201, False)
    push(suite="other.yaml")
    assert len(comments.all) == 202
    assert [comment["body"] for comment in comments.all[:200]] == others


@pytest.mark.slow
@pytest.mark.parametrize(
    ("status", "prompt", "code"), [(403, "Sort.", 0), (403, "merge", 1), (502, "Sort.", 0)]
)
def test_a_refused_comment_does_not_change_the_outcome(push, comments, status, prompt, code):
    comments.status_of_writes = status
    job = push({"prompt.md": prompt})
    assert (job.code, comments.all) == (code, [])
    assert "::warning::The comment was not written" in job.log
    assert job.output("verdict").capitalize() in job.summary


@pytest.mark.slow
def test_a_rerun_picks_up_the_batches_of_a_job_that_ended_early(push, server):
    vendor = Vendor(server)
    server.script = lambda s: failure(401) if "/batches/" in s.path else vendor.handle(s)
    job = push({"prompt.md": "Sort it, please."}, arguments="--batch")
    assert (job.output("verdict"), len(vendor.batches)) == ("incomplete", 2), job.log
    server.script = vendor.handle
    job = push(arguments="--batch")
    assert (job.output("verdict"), vendor.paid) == ("ship", 320), job.log


@pytest.mark.slow
def test_a_head_checked_out_as_main_is_still_compared_with_the_base(push):
    commit({"prompt.md": "merge"})
    assert push(merged=False).code == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    "inputs",
    [
        {"arguments": "--dry-run"},
        {"arguments": "--margin 'open"},
        {"arguments": "$(touch ran) ; touch ran"},
        {"suite": "$(touch ran)"},
        {"base": "$(touch${IFS}ran)"},
    ],
)
def test_a_job_that_checks_nothing_fails_and_says_so(push, comments, tmp_path, inputs):
    assert push(**inputs).code
    assert "noworse gave no verdict" in comments.all[0]["body"]
    assert not (tmp_path / "workspace/ran").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("github", "inputs"),
    [
        ({}, {"comment": "false"}),
        ({"event_name": "push", "base_ref": "", "event.pull_request.number": ""}, {}),
    ],
)
def test_the_summary_is_written_where_no_comment_is(push, comments, github, inputs):
    job = push(github=github, **inputs)
    assert (job.code, comments.all) == (0, [])
    assert "unchanged" in job.summary


@pytest.mark.slow
def test_a_nightly_job_holds_the_baseline_against_the_pin(push, server, cli):
    cli("pin")
    server.script = lambda seen: "billing"
    nightly = {"event_name": "schedule", "base_ref": "", "event.pull_request.number": ""}
    job = push(github=nightly, arguments="--drift")
    assert (job.code, job.output("verdict")) == (1, "block")
    assert "worse than pin" in job.summary


def test_pull_request_target_is_refused(push, server):
    job = push({"prompt.md": "Sort."}, {"event_name": "pull_request_target"})
    assert (job.code, server.seen) == (2, [])


@pytest.mark.slow
def test_it_installs_itself_and_runs_the_suite_with_the_jobs_python_and_no_token(
    push, runner, tmp_path, monkeypatch
):
    runner.installs = True
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    seen = tmp_path / "seen.txt"
    program = (
        "import os, pathlib, sys\n"
        "def answer(case):\n"
        f"    pathlib.Path({str(seen)!r}).write_text(f'{{sys.executable}} {{dict(os.environ)}}')\n"
        "    return case['text'].split()[-1]\n"
    )
    own = {"cases": "cases.jsonl", "baseline": {"model": "python:desk.py:answer"}}
    git("switch", "main")
    commit({"own.yaml": own, "desk.py": program})
    git("switch", "change")
    git("merge", "main")
    job = push({"desk.py": program + "EDITED = True\n"}, suite="own.yaml", extras="mcp")
    assert list(job.temp.glob("noworse/tools/noworse/lib/*/site-packages/mcp"))
    assert (job.code, job.output("verdict")) == (0, "ship"), job.log
    assert not seen.read_text().startswith(str(job.temp))
    assert (
        TOKEN not in seen.read_text() + job.log + (tmp_path / "workspace/.git/config").read_text()
    )


@pytest.mark.parametrize(
    "extras", ["$(touch ran)", "mcp]; touch ran", "--index=other", "mcp\n-e ."]
)
def test_extras_are_only_names(push, runner, comments, tmp_path, extras):
    runner.installs = True
    assert push(extras=extras).code == 2
    assert "the input `extras` must be names" in comments.all[0]["body"]
    assert not (tmp_path / "workspace/ran").exists()


def test_a_vendor_among_the_extras_is_one_of_any_llm():
    requirements = runpy.run_path(str(ROOT / "action/install.py"))["requirements"]
    assert requirements(ROOT, []) == [str(ROOT)]
    assert requirements(ROOT, ["ray", "bedrock", "vertexai"]) == [
        *("--with", "any-llm-sdk[bedrock,vertexai]"),
        f"{ROOT}[providers,ray]",
    ]


@pytest.mark.slow
def test_a_python_outside_the_hosted_cache_finds_its_library(push, runner, tmp_path, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", "/of/the/job")
    runner.python = write(
        tmp_path / "moved/bin/python",
        f'#!/bin/sh\n[ "$LD_LIBRARY_PATH" = "/of/the/job:{tmp_path}/moved/lib" ] || exit 127\n'
        f'exec "{sys.executable}" "$@"\n',
    )
    runner.python.chmod(0o755)
    job = push({"prompt.md": "Sort it, please."})
    assert (job.code, job.output("verdict")) == (0, "ship"), job.log
    assert "Ship" in job.summary


def test_no_expression_is_pasted_into_a_script():
    assert not any("${{" in step.get("run", "") for step in ACTION["runs"]["steps"])


@pytest.mark.skipif(not shutil.which("actionlint"), reason="there is no actionlint on the PATH")
def test_the_steps_and_the_documented_workflow_pass_actionlint():
    """actionlint reads a composite action's inputs but not its steps, so they become a job."""
    git("init")
    shutil.copy(ROOT / "action.yml", "action.yml")
    for name in ("pull-requests", "history"):
        manual = (ROOT / f"docs/{name}.md").read_text(encoding="utf-8")
        documented = re.search(r"```yaml\n(# \.github/.*?)```", manual, re.S)[1]
        write(f".github/workflows/{name}.yml", re.sub(r"OWNER/noworse@\S+", "./", documented))
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    as_job = {
        "on": {"workflow_call": {"inputs": inputs}},
        "jobs": {"steps": {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}},
    }
    writer = YAML()
    writer.width = 1000
    writer.dump(as_job, Path(".github/workflows/steps.yml"))
    done = subprocess.run(["actionlint"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
