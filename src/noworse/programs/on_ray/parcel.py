"""An arm's function, with the files that it needs on another machine."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from noworse.errors import InputError
from noworse.programs.environment import project_root, source_root
from noworse.programs.imports import source_digests
from noworse.programs.python_name import PythonName
from noworse.programs.signature import Function
from noworse.records.places import Place, Side
from noworse.records.wording import listed, quoted

Contents = Mapping[str, tuple[bytes, int]]
"""Each file's bytes and mode."""

_MOST_BYTES = 2**30
_NOT_THE_PROJECT = ("node_modules", "site-packages", "__pycache__")
_MARKS_OF_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")


@dataclass(frozen=True, kw_only=True)
class Parcel:
    name: PythonName
    serial: bool
    secrets: Sequence[str]
    files: Mapping[str, Path] | None = None
    """By their path from the project's top. None if the workers are on this machine."""
    folders: Sequence[Path] = ()
    """Where it finds the project's modules, also from the top."""
    digests: Mapping[str, str] = field(default_factory=dict)
    """Of the code that its answers are cached under."""

    def read(self) -> Contents:
        files = self.files or {}
        return {name: (file.read_bytes(), file.stat().st_mode) for name, file in files.items()}

    def unpacked(self, contents: Contents, folder: Path) -> PythonName:
        """Write the files, and name the function there."""
        for name, (content, mode) in contents.items():
            (file := folder / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
            file.chmod(mode)
        # As a side of its own, the copy wins over a checkout that the node may have too.
        side = self.name.place.side
        assert side
        place = Place(self.name.place.home, Side(side.repository, folder))
        place.folder.mkdir(parents=True, exist_ok=True)
        return replace(self.name, place=place, folders=[folder / entry for entry in self.folders])

    def refuse_other_code(self, loaded: Function, folder: Path) -> None:
        """The node must have imported what was sent, and no installed version of it."""
        found = source_digests(map(Path, loaded.files), [*map(Path, loaded.folders)], folder)
        if other := [name for name, digest in self.digests.items() if found.get(name) != digest]:
            raise InputError(
                f"{self.name.where}: {self.name.written} does not import the same "
                f"{listed(other, 3)} as it does here. Uninstall the project from that node, or "
                "run with `--ray true`."
            )


def for_a_cluster(parcel: Parcel, depends_on: Mapping[str, str] | None) -> Parcel:
    """With this side's Python files and those that the arm declares."""
    name, root = parcel.name, source_root(parcel.name.place)
    place = Place(name.place.home.resolve(), Side(project_root(name.place).resolve(), root))
    if depends_on is None:
        # Without its data a function may do worse and not fail, which could hide a drop.
        raise InputError(
            f"{name.where} has no `depends_on`, so noworse cannot tell which files to send to the "
            "cluster. List all that it reads, or its own file if it reads none"
            + (", and merge that first." if place.is_old else ".")
        )
    function = name.function()
    digests = name.digests(function)
    files = {
        path.relative_to(root).as_posix(): place.path(str(path))
        for path in (*_python_files(root), *(root / file for file in digests))
    }
    for written in [*depends_on, *([name.source] if name.source.endswith(".py") else [])]:
        path = Path(os.path.normpath(place.folder / written))
        if Path(written).is_absolute() or not path.is_relative_to(root):
            raise InputError(
                f"{name.where}: {quoted(written)} cannot be sent to the cluster. Only files inside "
                "the project can, named by their path from the suite."
            )
        files[path.relative_to(root).as_posix()] = place.path(written)
    if sum(file.stat().st_size for file in files.values()) > _MOST_BYTES:
        raise InputError(
            f"{name.where}: its code and `depends_on` are over the limit of 1 GB for a cluster. "
            "Put the large files on each node, and list a file that names their version."
        )
    return replace(
        parcel,
        name=replace(name, place=place, log=None),
        files=files,
        folders=[Path(entry).relative_to(root) for entry in function.folders],
        digests=digests,
    )


def _python_files(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """All of them, since code may import by a computed name."""
    if (real := folder.resolve()) in above or not os.access(folder, os.R_OK | os.X_OK):
        return
    for path in folder.iterdir():
        if path.suffix == ".py" and path.is_file():
            yield path
        elif path.is_dir() and not (
            path.name.startswith(".")
            or path.name in _NOT_THE_PROJECT
            or any(os.path.lexists(path / mark) for mark in _MARKS_OF_AN_ENVIRONMENT)
        ):
            yield from _python_files(path, (*above, real))
