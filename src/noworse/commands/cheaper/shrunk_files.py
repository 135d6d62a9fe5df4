"""A shrunk arm's files, written beside the originals and never over them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

from noworse.files.text import display, encoding_of, line_end_of
from noworse.files.tool_file import as_written
from noworse.programs.mcp_server import MCP
from noworse.programs.python_name import PYTHON
from noworse.project.arm_files import (
    document,
    example_lines,
    example_rows,
    options_document,
    unified_diff,
    write_new,
)
from noworse.records.arms import Arm
from noworse.records.cases import CaseSet
from noworse.suite.blocks import Block
from noworse.suite.suite_file import Suite


@dataclass(frozen=True)
class Rewrite:
    key: str
    original: Path
    """If the content is not in a file, a name for it beside the suite."""
    before: str
    after: str


@dataclass(frozen=True, kw_only=True)
class Written:
    candidate: Mapping[str, str | None]
    """The keys that make the shrunk arm from the baseline."""
    files: tuple[str, ...]
    diff: str


def write_shrunk(
    suite: Suite, cases: CaseSet, baseline: Arm, shrunk: Arm, dropped: Sequence[Block]
) -> Written:
    rewrites = list(map(_with_its_line_ends, _rewrites(suite, cases, baseline, shrunk, dropped)))
    folder = _in_working_tree(suite, suite.place.folder)
    originals = [_in_working_tree(suite, rewrite.original) for rewrite in rewrites]
    for number in count(1):
        mark = "shrunk" if number == 1 else f"shrunk-{number}"
        paths = [path.with_stem(f"{path.stem}.{mark}") for path in originals]
        diff = folder / f"{mark}.diff"
        if not any(path.exists() or path.is_symlink() for path in (*paths, diff)):
            break
    contents = {path: rewrite.after for path, rewrite in zip(paths, rewrites, strict=True)}
    contents[diff] = "".join(
        unified_diff(_from(suite.place.folder, r.original), r.before, r.after) for r in rewrites
    )
    encodings = {
        path: encoding_of(rewrite.original)
        for path, rewrite in zip(paths, rewrites, strict=True)
        if rewrite.original.is_file()
    }
    for path, text in contents.items():
        write_new(path, text, encodings.get(path, "utf-8"))
    candidate: dict[str, Any] = {
        r.key: _from(folder, path) for r, path in zip(rewrites, paths, strict=True)
    }
    if "input" in candidate:
        candidate["input"] = shrunk.input
    if "examples" in candidate and not shrunk.examples:
        candidate["examples"] = None
    if suite.config.baseline.drop or suite.config.baseline.replace:
        candidate |= {"drop": None, "replace": None}
    return Written(candidate=candidate, files=tuple(map(display, paths)), diff=display(diff))


def _in_working_tree(suite: Suite, path: Path) -> Path:
    """With --against, the originals are in a copy that is soon deleted."""
    side = suite.place.side
    if side and path.is_relative_to(side.source):
        return side.repository / path.relative_to(side.source)
    return path


def _rewrites(
    suite: Suite, cases: CaseSet, baseline: Arm, shrunk: Arm, dropped: Sequence[Block]
) -> Iterator[Rewrite]:
    config, arms = suite.config.baseline, (baseline, shrunk)
    has_edits = bool(config.drop or config.replace)

    def original(written: object, fallback: str, *other_suffixes: str) -> Path:
        """With the fallback's suffix, unless it has one of the others."""
        is_file = isinstance(written, str) and not written.startswith((PYTHON, MCP))
        path = suite.place.path(str(written) if is_file else fallback)
        if other_suffixes and path.suffix.lower() not in other_suffixes:
            return path.with_suffix(Path(fallback).suffix)
        return path

    # The baseline's own edits are built in, so that the new files stand by themselves.
    kinds = {"tools" if block.kind == "parameters" else block.kind for block in dropped}
    for key in ("prompt", "input", "tools", "options", "examples"):
        if not getattr(baseline, key) or not (key in kinds or has_edits):
            continue
        if key == "prompt":
            path = original(config.prompt and config.prompt.file, "prompt.md")
            yield Rewrite(key, path, baseline.prompt or "", shrunk.prompt or "")
        elif key == "input":
            path = original(None, "input.txt")
            yield Rewrite(key, path, baseline.input or "", shrunk.input or "")
        elif key == "tools":
            path = original(config.tools, "tools.json", ".yaml", ".yml")
            yield Rewrite(key, path, *(document([*map(as_written, a.tools)], path) for a in arms))
        elif key == "options":
            path = original(config.options, "options.yaml", ".yaml", ".yml", ".json")
            yield Rewrite(key, path, *(options_document(arm, cases, path) for arm in arms))
        else:
            path = original(config.examples, "examples.jsonl")
            gone = {block.start for block in dropped if block.kind == "examples"}
            is_source = (
                isinstance(config.examples, str)
                and path.exists()
                and not has_edits
                and not config.examples.startswith(PYTHON)
            )
            if is_source and path.suffix.lower() in (".jsonl", ".ndjson", ".csv", ".tsv"):
                head, rows = example_rows(path, cases)
                kept = (row for index, row in enumerate(rows) if index not in gone)
                yield Rewrite(key, path, head + "".join(rows), head + "".join(kept))
            else:
                yield Rewrite(key, path.with_suffix(".jsonl"), *map(example_lines, arms))


def _with_its_line_ends(rewrite: Rewrite) -> Rewrite:
    is_windows = rewrite.original.is_file() and line_end_of(rewrite.original) == "\r\n"
    has_cells = rewrite.original.suffix.lower() in (".csv", ".tsv")  # a cell keeps its own
    if not is_windows or has_cells:
        return rewrite
    return replace(
        rewrite,
        before=rewrite.before.replace("\n", "\r\n"),
        after=rewrite.after.replace("\n", "\r\n"),
    )


def _from(folder: Path, path: Path) -> str:
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()
