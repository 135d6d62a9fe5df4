"""The project's files that some Python files can import, found without running them."""

import ast
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path
from warnings import catch_warnings

from noworse.files.text import file_digest


def source_digests(files: Iterable[Path], folders: Sequence[Path], root: Path) -> dict[str, str]:
    """Of these files and all that they import, also inside functions, by their path from `root`."""
    found: set[Path] = set()
    waiting = list(files)
    while waiting:
        if (file := waiting.pop().resolve()) not in found and file.is_relative_to(root):
            found.add(file)
            waiting += _imported(file, folders)
    return {file.relative_to(root).as_posix(): file_digest(file) for file in sorted(found)}


def is_literal_in(files: Iterable[Path], value: object) -> bool:
    """Whether one of these files assigns this very value, written out."""
    for node in (node for file in files for node in _nodes(file)):
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            with suppress(ValueError, TypeError):
                if ast.literal_eval(node.value) == value:
                    return True
    return False


def _nodes(file: Path) -> Iterator[ast.AST]:
    try:
        with catch_warnings(action="ignore"):
            tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError, RecursionError):  # not Python, or a newer one than ours
        return
    yield from ast.walk(tree)


def _imported(file: Path, folders: Sequence[Path]) -> Iterator[Path]:
    for node in _nodes(file):
        bases: Sequence[Path] = folders
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names = [f"{node.module or ''}.{alias.name}" for alias in node.names]
            bases = file.parents[node.level - 1 : node.level] if node.level else folders
        else:
            continue
        for base, name in product(bases, names):
            path = base
            for step in filter(None, name.split(".")):
                path /= step
                yield from filter(
                    Path.is_file, [path / "__init__.py", path.with_name(f"{step}.py")]
                )
