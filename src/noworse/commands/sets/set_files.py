"""Writing a changed set, and pointing its suite at it."""

import io
import re
import shutil
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl
from ruamel.yaml import YAML

from noworse.errors import InputError
from noworse.files.text import display, read_text, saved_like, write_whole
from noworse.files.writing import changed_file, writable_ending
from noworse.project.workspace import Workspace


def set_path(workspace: Workspace, version: str | None) -> Path:
    """A new version gets a file of its own, so that the old one stays whole."""
    original = workspace.suite.place.path(workspace.suite.config.cases)
    stem = f"{re.sub(r'[.]v[0-9.]+$', '', original.stem)}.v{version}" if version else original.stem
    path = original.with_name(stem + writable_ending(original))
    if path != original and path.exists():
        raise InputError(f"{display(path)} exists already, and would be replaced. Move it away.")
    return path


def write_set(workspace: Workspace, frame: pl.DataFrame, path: Path) -> None:
    original = workspace.suite.place.path(workspace.suite.config.cases)
    try:
        if path == original:
            workspace.state.create()
            (backups := workspace.state.folder / "backups").mkdir(exist_ok=True)
            shutil.copy(original, backups / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{original.name}")
        write_whole(path, changed_file(original, workspace.cases.table, frame))
    except OSError as error:
        raise InputError(f"{display(path)} cannot be written: {error.strerror}.") from None


def update_suite(workspace: Workspace, path: Path, rule: Mapping[str, Any] | None = None) -> None:
    """Name the file of cases, and add a slice. Comments stay."""
    suite = workspace.suite
    written = Path(suite.config.cases).with_name(path.name).as_posix()
    text = read_text(suite.path)
    if rule is None and text.count(suite.config.cases) == 1:
        edited = text.replace(suite.config.cases, written)
    else:
        yaml, stream = YAML(), io.StringIO()
        yaml.preserve_quotes, yaml.width = True, 1_000_000
        yaml.indent(sequence=4, offset=2)
        document = yaml.load(text)
        document["cases"] = written
        if rule:
            slices = document.get("slices") or []
            document["slices"] = slices if isinstance(slices, list) else [slices]
            document["slices"].append(dict(rule))
            if suite.config.has_label_slices:
                document["label_slices"] = True
        yaml.dump(document, stream)
        edited = stream.getvalue()
    try:
        if edited != text:
            write_whole(suite.path, saved_like(suite.path, edited))
    except OSError as error:
        raise InputError(
            f"{display(suite.path)} cannot be written ({error.strerror}). Set `cases: {written}` "
            "in it."
        ) from None
