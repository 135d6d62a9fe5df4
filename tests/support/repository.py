"""A scratch git repository in the current folder."""

import subprocess

from support.data import write


def git(*arguments):
    identity = [
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.com",
        "-c",
        "commit.gpgsign=false",
    ]
    done = subprocess.run(
        ["git", *identity, *map(str, arguments)], capture_output=True, text=True, check=True
    )
    return done.stdout.strip()


def commit(files=None):
    for name, content in (files or {}).items():
        write(name, content)
    git("add", "--all")
    git("commit", "--allow-empty", "-m", "change")


def begin(files=None):
    """Commit to main, and go on to a branch."""
    git("init", "--initial-branch", "main")
    commit(files)
    git("switch", "--create", "change")
