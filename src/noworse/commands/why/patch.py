"""The repair as a patch to the user's own files, which are never written."""

import ast
import io
import json
import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.util import load_yaml_guess_indent

from noworse.commands.why.changes import Change
from noworse.commands.why.harm import Harm
from noworse.errors import InputError
from noworse.files.text import display, read_text, saved_like
from noworse.files.tool_file import as_written, read_tool_file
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
from noworse.suite.arms import read_arms
from noworse.suite.config import ArmConfig
from noworse.suite.content import is_mcp, read_examples, read_options
from noworse.suite.inheritance import inherit
from noworse.suite.tool_texts import descriptions

_NEW_FILES = {
    "prompt": "prompt.md",
    "options": "options.yaml",
    "examples": "examples.jsonl",
    "tools": "tools.json",
}


@dataclass(frozen=True, kw_only=True)
class Patch:
    file: str
    command: str
    """What applies it."""
    by_hand: tuple[str, ...]
    """What it cannot undo, since that lies in a program."""


def write_patch(harm: Harm, repaired: Arm, undone: Sequence[Change]) -> Patch | None:
    """None if all of the repair lies in a program."""
    patcher = _Patcher(harm, repaired)
    patcher.undo(undone)
    if not patcher.files:
        return None
    home = harm.workspace.suite.place.home.resolve()
    files = {path.resolve(): content for path, content in patcher.files.items()}
    root = Path(os.path.commonpath([home, *(path.parent for path in files)]))
    # Latin-1 keeps every byte, so the patch fits any encoding and any line ends.
    diff = "".join(
        unified_diff(
            os.fsencode(path.relative_to(root).as_posix()).decode("latin-1"),
            path.read_bytes().decode("latin-1") if path.exists() else None,
            content.decode("latin-1"),
        )
        for path, content in files.items()
    )
    target = _free(home / "repair.patch", diff.encode("latin-1"))
    if not target.exists():
        write_new(target, diff, "latin-1")
    git = ["git"] if root == Path.cwd().resolve() else ["git", "-C", display(root)]
    return Patch(
        file=display(target),
        command=shlex.join([*git, "apply", str(target.relative_to(root))]),
        by_hand=tuple(patcher.by_hand),
    )


class _Patcher:
    def __init__(self, harm: Harm, repaired: Arm) -> None:
        self.files: dict[Path, bytes] = {}
        self.by_hand: list[str] = []
        self._harm, self._repaired, self._cases = harm, repaired, harm.workspace.cases
        self._suite = suite = harm.workspace.suite
        self._old_suite = harm.sides.old if harm.sides else suite
        self._own = (suite.config.candidates or {}).get(harm.group.arm)
        """None for the working tree's baseline."""
        baseline = suite.config.baseline
        self._config = inherit(baseline, self._own) if self._own else baseline
        self._keys: dict[str, Any] = {}
        self._params: dict[str, Any] = {}

    def undo(self, changes: Sequence[Change]) -> None:
        was = self._old_suite.config.baseline.model_dump(mode="json", exclude_none=True)
        now = self._config.model_dump(mode="json", exclude_none=True)
        for change in changes:
            if change.keys[:1] == ("params",):
                self._params[change.keys[1]] = self._repaired.params.get(change.keys[1])
            else:
                self._keys |= {k: was.get(k) for k in change.keys if was.get(k) != now.get(k)}
            if change.kind == "program" and (self._harm.sides or not change.keys):
                self.by_hand.append("the program's own files")
        if any(change.kind in (*_NEW_FILES, "input") for change in changes):
            self._undo_content()
        if self._keys or self._params:
            self.files[self._suite.path] = saved_like(self._suite.path, self._suite_text())

    def _undo_content(self) -> None:
        arm, edits = self._harm.candidate, (self._config, self._own or self._config)
        if any(config.drop or config.replace for config in edits):
            # They name blocks by their place, which the repair moves. So they are built in.
            self._keys |= {"drop": None, "replace": None}
            arm = self._without_edits()
        if arm.input != self._repaired.input:
            self._keys["input"] = self._repaired.input
        for key in _NEW_FILES:
            if _is_alike(getattr(arm, key), getattr(self._repaired, key)):
                continue
            source = _source(self._config, key)
            is_own = not self._own or self._is_named_once(key, source)
            if is_own and self._rewrites(key, source, arm):
                continue
            if not self._own and (is_mcp(source) or str(source).startswith(PYTHON)):
                # Pointing the suite elsewhere would pass the check and leave the program as it is.
                self.by_hand.append(f"the {key} in {source}")
            elif getattr(self._repaired, key):
                name = Path(_NEW_FILES[key])
                path = _free(self._suite.place.home / name.with_stem(f"{name.stem}.repaired"))
                self.files[path], self._keys[key] = self._whole(key, path).encode(), path.name
            else:
                self._keys[key] = None

    def _without_edits(self) -> Arm:
        config, nothing = self._suite.config, {"drop": None, "replace": None}
        bare = config.baseline.model_copy(update=dict(self._config) | nothing)
        config = config.model_copy(update={"baseline": bare, "candidates": None})
        return read_arms(replace(self._suite, config=config), self._cases)[0]

    def _is_named_once(self, key: str, source: object) -> bool:
        """Patching a file that another arm reads would change that arm too."""
        config = self._suite.config
        others = [own for own in (config.candidates or {}).values() if own and own is not self._own]
        return all(_source(other, key) != source for other in (config.baseline, *others))

    def _rewrites(self, key: str, source: object, arm: Arm) -> bool:
        """Patch the file that holds it, if a version of that reads back as the repair."""
        if not isinstance(source, str) or is_mcp(source) or not getattr(self._repaired, key):
            return False
        is_code = source.startswith(PYTHON)
        name = source.removeprefix(PYTHON).rpartition(":")[0] if is_code else source
        if not (path := self._suite.place.path(name)).is_file() or path in self.files:
            return False
        for text in self._versions(key, path, arm, is_code=is_code):
            with suppress(InputError, SyntaxError):
                if self._reads_as_repaired(key, path.name, text, is_code=is_code):
                    self.files[path] = saved_like(path, text)
                    return True
        return False

    def _versions(self, key: str, path: Path, arm: Arm, *, is_code: bool) -> Iterator[str]:
        """The one that keeps most of the user's layout first."""
        before, after = _texts(arm, key), _texts(self._repaired, key)
        if before.keys() == after.keys():
            for spell in (str, _in_json):
                text = read_text(path)
                edits = [
                    (spell(before[k]), spell(after[k])) for k in after if before[k] != after[k]
                ]
                if edits and all(text.count(old) == 1 for old, _ in edits):
                    for old, new in edits:
                        text = text.replace(old, new)
                    yield text
        if key == "examples" and not is_code:
            with suppress(KeyError, ValueError, InputError):
                yield self._own_rows(path, arm)
        if not is_code:
            yield self._whole(key, path)

    def _own_rows(self, path: Path, arm: Arm) -> str:
        """Each example as its file has it, with the columns that no model reads."""
        head, own = example_rows(path, self._cases)
        rows = dict(zip(map(str, arm.examples), own, strict=True))
        if isinstance(old := _source(self._old_suite.config.baseline, "examples"), str):
            _, theirs = example_rows(self._old_suite.place.path(old), self._cases)
            examples = self._harm.lineup.baseline.examples
            rows = dict(zip(map(str, examples), theirs, strict=True)) | rows
        return head + "".join(rows[str(example)] for example in self._repaired.examples)

    def _whole(self, key: str, path: Path) -> str:
        arm = self._repaired
        if key == "options":
            return options_document(arm, self._cases, path)
        if key == "tools":
            tools = [as_written(tool) for tool in arm.tools]
            if path.suffix.lower() in (".jsonl", ".ndjson"):
                return "".join(json.dumps(tool, ensure_ascii=False) + "\n" for tool in tools)
            return document(tools, path)
        return example_lines(arm) if key == "examples" else arm.prompt or ""

    def _reads_as_repaired(self, key: str, name: str, text: str, *, is_code: bool) -> bool:
        wanted = getattr(self._repaired, key)
        if is_code:
            nodes = ast.walk(ast.parse(text))
            constants = [node.value for node in nodes if isinstance(node, ast.Constant)]
            return all(own in constants for own in _texts(self._repaired, key).values() if own)
        if key == "prompt":
            return bool(text == wanted)
        with TemporaryDirectory(prefix="noworse-") as scratch:
            (path := Path(scratch, name)).write_text(text, encoding="utf-8")
            if key == "tools":
                return _is_alike(read_tool_file(path), wanted)
            read = read_options if key == "options" else read_examples
            return _is_alike(read(path, self._cases, name), wanted)

    def _suite_text(self) -> str:
        text = read_text(self._suite.path)
        yaml = YAML()
        yaml.preserve_quotes, yaml.width = True, 1_000_000
        yaml.representer.add_representer(type(None), _null)
        _, indent, offset = load_yaml_guess_indent(text)
        if offset:
            yaml.indent(sequence=indent, offset=offset)
        content = yaml.load(text)
        if self._own:
            own = content["candidates"]
            node = next(own[name] for name in own if str(name) == self._harm.group.arm)
        else:
            node = content["baseline"]
        inherited = self._suite.config.baseline if self._own else ArmConfig()
        for key, value in self._keys.items():
            if value is None and not getattr(inherited, key):
                node.pop(key, None)
            else:
                node[key] = value
        if self._params:
            node["params"] = {**(node.get("params") or {}), **self._params}
        if self._suite.path.suffix.lower() == ".json":
            return document(content, self._suite.path)
        yaml.dump(content, written := io.StringIO())
        return written.getvalue()


def _null(representer: Any, _: None) -> Any:
    return representer.represent_scalar("tag:yaml.org,2002:null", "null")


def _in_json(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]


def _source(config: ArmConfig, key: str) -> object:
    return config.prompt and config.prompt.file if key == "prompt" else getattr(config, key)


def _texts(arm: Arm, key: str) -> dict[object, str]:
    if key == "options":
        return {(f, label): text for f, own in arm.options.items() for label, text in own.items()}
    if key == "tools":
        return {(t.name, steps): text for t in arm.tools for steps, text in descriptions(t)}
    return {key: arm.prompt or ""} if key == "prompt" else {}


def _is_alike(one: object, other: object) -> bool:
    """In the order of the options too."""
    return one == other and (not isinstance(one, dict) or repr(one) == repr(other))


def _free(path: Path, content: bytes | None = None) -> Path:
    """That name or a numbered one, which holds nothing, or this very content."""
    numbered = (path.with_stem(f"{path.stem}-{n}") if n > 1 else path for n in count(1))
    return next(
        own
        for own in numbered
        if not os.path.lexists(own) or (own.is_file() and own.read_bytes() == content)
    )
