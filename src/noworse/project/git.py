"""Reading a git repository, without changing its working tree or its index."""

import filecmp
import hashlib
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from noworse.errors import InputError
from noworse.files.text import display
from noworse.records.wording import quoted, shortened, suggestion

# Set while a hook runs, they would point every command at the wrong place.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")
_FULL_HISTORY = (
    "Run `git fetch --unshallow`; in GitHub Actions, give actions/checkout `fetch-depth: 0`."
)


class GitError(InputError):
    pass


def git(folder: Path, *arguments: str, env: Mapping[str, str] | None = None) -> str:
    inherited = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    try:
        done = subprocess.run(
            ["git", *arguments],
            cwd=folder,
            env={**inherited, "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C", **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
    except OSError as error:
        raise GitError(f"git cannot be started: {error.strerror}. Install it.") from None
    if done.returncode:
        raise GitError(
            f"git {arguments[0]} failed: {shortened(done.stderr.decode(errors='replace'), 400)}"
        )
    return done.stdout.decode(errors="surrogateescape").removesuffix("\n")


def _asked(folder: Path, *arguments: str) -> str | None:
    try:
        return git(folder, *arguments)
    except GitError:
        return None


def repository_of(folder: Path) -> Path:
    try:
        return Path(git(folder, "rev-parse", "--show-toplevel")).resolve()
    except GitError as error:
        if "not a git repository" not in str(error):
            raise
        raise InputError(
            f"--against needs git, and {display(folder)} is not in a repository. Commit the suite "
            "to one, or write the other version under `candidates`."
        ) from None


def head_commit(folder: Path) -> str | None:
    return _asked(folder, "rev-parse", "HEAD")


def has_edits(folder: Path) -> bool:
    """Whether a tracked file differs from the last commit."""
    return bool(_asked(folder, "status", "--porcelain", "--untracked-files=no"))


def tree_state(folder: Path) -> str:
    """A hash that changes with any tracked file. Empty outside a repository."""
    head = head_commit(folder)
    edits = head and _asked(folder, "diff-index", "--patch", "--binary", "HEAD")
    return hashlib.sha256(os.fsencode(f"{head} {edits}")).hexdigest() if head else ""


def merge_base(repository: Path, ref: str) -> str:
    """Where the current branch left `ref`. A CI checkout often has only `origin/REF`."""
    is_shallow = _asked(repository, "rev-parse", "--is-shallow-repository") == "true"
    tips = (
        _asked(repository, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
        for name in (ref, f"origin/{ref}")
    )
    if not (tip := next(filter(None, tips), None)):
        known = git(repository, "for-each-ref", "--format=%(refname:short)").splitlines()
        advice = (
            f" This is a shallow clone, which may lack it: fetch that branch too. {_FULL_HISTORY}"
            if is_shallow
            else suggestion(ref, known) or " Fetch it, or name a branch, a tag or a commit."
        )
        raise InputError(f"--against: git knows no {quoted(ref)}.{advice}")
    if base := _asked(repository, "merge-base", tip, "HEAD"):
        return base
    if is_shallow:
        raise InputError(
            "--against: this is a shallow clone, and its history stops before this branch left "
            f"{ref}. {_FULL_HISTORY}"
        )
    raise InputError(
        f"--against: this branch and {ref} share no commit. Name the branch that it came from."
    )


def has_file(repository: Path, commit: str, path: Path) -> bool:
    name = path.relative_to(repository).as_posix()
    return _asked(repository, "cat-file", "-e", f"{commit}:{name}") is not None


def export(repository: Path, commit: str, folder: Path) -> None:
    """Write the commit's files. Unlike `git archive`, this leaves none out."""
    folder.mkdir(exist_ok=True)
    with TemporaryDirectory() as scratch:
        index = {"GIT_INDEX_FILE": str(Path(scratch, "index"))}
        git(repository, "read-tree", commit, env=index)
        git(repository, "checkout-index", "--all", f"--prefix={folder}/", env=index)
    for entry in git(repository, "ls-tree", "-r", "-d", "-z", commit).split("\0"):
        details, _, name = entry.partition("\t")
        if details.startswith("160000") and (repository / name / ".git").exists():
            export(repository / name, details.split()[2], folder / name)


def listed_files(folder: Path, *kinds: str) -> list[str]:
    return [name for name in git(folder, "ls-files", "-z", *kinds).split("\0") if name]


def changed_files(repository: Path, commit: str, folder: Path) -> list[str]:
    """The tracked files that differ from the commit, whose export is in `folder`."""
    names = set(git(repository, "diff-index", "--name-only", "-z", commit).split("\0")) - {""}
    # git does not look at a file that is marked assume-unchanged or skip-worktree.
    for line in listed_files(repository, "-v"):
        if line.startswith(("h", "s", "S")) and (repository / line[2:]).exists():
            names.add(line[2:])
    files = [file for name in names for file in _files_of(name, repository, folder)]
    _, differing, only_in_one = filecmp.cmpfiles(repository, folder, files, shallow=False)
    return sorted([*differing, *only_in_one])


def _files_of(name: str, repository: Path, folder: Path) -> set[str]:
    """git names a changed submodule, and not its files."""
    if not (repository / name / ".git").exists():
        return {name}
    todays = listed_files(repository / name, "--cached", "--recurse-submodules")
    earlier = (file.relative_to(folder) for file in (folder / name).rglob("*") if file.is_file())
    return {*(f"{name}/{file}" for file in todays), *(file.as_posix() for file in earlier)}
