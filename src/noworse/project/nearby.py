"""The files around a suite, which its programs may read without listing them."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from noworse.programs.environment import source_root
from noworse.programs.reads import Nearby
from noworse.project.git import GitError, listed_files
from noworse.suite.suite_file import Suite

_OURS = {
    ".noworse",
    "cache.sqlite",
    "noworse-ledger",
    "__pycache__",
    "node_modules",
    "site-packages",
}
_MARK_OF_A_RUN = "run-data/run.json"
_MOST_UNTRACKED = 5_000


def files_near(suite: Suite, differing: Sequence[str]) -> Nearby:
    root = source_root(suite.place)
    named = (suite.place.home / text for text in _texts(suite.document.value))
    own = {suite.path.resolve(), *(path.resolve() for path in named)}

    # A prompt's or a scorer's file may be the program's too.
    seldom_the_programs = {suite.path.resolve(), (suite.place.home / suite.config.cases).resolve()}

    def others(names: Sequence[str], left_out: set[Path] = own) -> list[str]:
        return [n for n in names if root / n not in left_out and not _OURS & set(n.split("/"))]

    try:
        tracked = listed_files(root, "--cached", "--recurse-submodules")
        untracked = listed_files(root, "--others", "--exclude-standard")
    except GitError:
        found = islice(suite.place.home.resolve().rglob("*"), _MOST_UNTRACKED)
        tracked, untracked = [], [path.relative_to(root).as_posix() for path in found]
    reports = tuple(n.removesuffix(_MARK_OF_A_RUN) for n in untracked if n.endswith(_MARK_OF_A_RUN))
    untracked = [n for n in untracked if not n.startswith(tuple(filter(None, reports)))]
    # An untracked file is on today's side alone.
    differing = [*differing, *untracked] if suite.place.side else []
    return Nearby(
        tracked=others(sorted({*tracked, *differing} - {*untracked})),
        untracked=others(untracked[:_MOST_UNTRACKED]),
        differing=others(differing, seldom_the_programs),
        differing_suite=[name for name in differing if root / name in seldom_the_programs],
    )


def _texts(value: Any) -> Iterator[str]:
    """What may name a file that noworse itself reads, such as the cases or a scorer."""
    if isinstance(value, dict):
        value = [inner for key, inner in value.items() if key not in ("params", "depends_on")]
    if isinstance(value, list):
        for inner in value:
            yield from _texts(inner)
    elif isinstance(value, str) and value.isprintable() and len(value) < 250:
        yield re.sub(r"^python:(.*):.*", r"\1", value)
