"""The guides run as written.

Each `sh` block runs, and each command must exit 0, or as its `# exits N` says. The lines of a
`text` block must appear, in order, in what the `sh` block before it printed.
"""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
GUIDES = sorted((ROOT / "docs/guides").glob("*.md"))
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)
COMMAND = re.compile(r"^.*<<'EOF'\n(?s:.*?)^EOF$|^(?:.*\\\n)*.+$", re.M)


@pytest.fixture(autouse=True)
def _plain_git(monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "reader")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "reader@example.com")


def run(command, cli):
    """What it printed. noworse runs in this process, which spares its start-up."""
    if command.startswith("cd "):
        os.chdir(command.removeprefix("cd "))
        return ""
    if command.startswith("noworse "):
        ran = cli(*shlex.split(command.replace("\\\n", " "), comments=True)[1:])
        code, printed = ran.code, ran.out + ran.err
    else:
        done = subprocess.run(["sh", "-ec", command], capture_output=True, encoding="utf-8")
        code, printed = done.returncode, done.stdout + done.stderr
    stated = re.search(r"# exits (\d+)", command)
    assert code == (int(stated[1]) if stated else 0), f"{command}\n{printed}"
    return printed


def assert_shown(excerpt, printed):
    rest = " ".join(printed.split())
    for line in filter(str.strip, excerpt.splitlines()):
        _, found, rest = rest.partition(" ".join(line.split()))
        assert found, f"The guide shows\n{line}\nbut the screen is\n{printed}"


@pytest.mark.slow
@pytest.mark.parametrize("guide", GUIDES, ids=lambda guide: guide.stem)
def test_a_guide_runs_as_written(guide, cli):
    blocks = BLOCK.findall(guide.read_text(encoding="utf-8"))
    assert {kind for kind, _ in blocks} == {"sh", "text"}, "any other block would go unchecked"
    printed = ""
    for kind, body in blocks:
        if kind == "sh":
            printed = "".join(run(command, cli) for command in COMMAND.findall(body))
        else:
            assert_shown(body, printed)


def test_the_readmes_screen_is_from_a_guide():
    readme, guide = (
        (ROOT / name).read_text(encoding="utf-8")
        for name in ("README.md", "docs/guides/unlabelled-traffic.md")
    )
    [screen] = (body for kind, body in BLOCK.findall(readme) if kind == "text")
    assert "BLOCK" in screen
    assert_shown(screen.replace("…\n", ""), guide)
