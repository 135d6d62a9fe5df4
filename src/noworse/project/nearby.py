"""The files around a suite, which its programs may read without listing them."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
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
_MOST_UNTRACKED = 5_000


def files_near(suite: Suite, differing: Sequence[str]) -> Nearby:
    root = source_root(suite.place)
    named = (suite.place.home / text for text in _texts(suite.document.value))
    own = {suite.path.resolve(), *(path.resolve() for path in named)}

    def others(names: Sequence[str]) -> list[str]:
        return [n for n in names if root / n not in own and not _OURS & set(n.split("/"))]

    try:
        tracked = listed_files(root, "--cached", "--recurse-submodules")
        untracked = listed_files(root, "--others", "--exclude-standard")
    except GitError:
        found = islice(suite.place.home.resolve().rglob("*"), _MOST_UNTRACKED)
        tracked, untracked = [], [path.relative_to(root).as_posix() for path in found]
    # An untracked file is on today's side alone.
    differing = [*differing, *untracked] if suite.place.side else []
    return Nearby(
        tracked=others(sorted({*tracked, *differing} - {*untracked})),
        untracked=others(untracked[:_MOST_UNTRACKED]),
        differing=others(differing),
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
