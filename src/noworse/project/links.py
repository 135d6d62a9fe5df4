"""Making an exported commit whole, with no link in it that leads back to today's source."""

import os
import shutil
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

from noworse.errors import InputError
from noworse.files.text import display
from noworse.project.git import listed_files
from noworse.records.places import Side

_BUILT = (
    *("dist", "build", "target", "out", "bin", ".next", "*.egg-info", "*.so", "*.pyd", "*.pyc"),
    *("__pycache__", ".*_cache", ".tox", ".nox", ".hypothesis", ".idea", ".vscode", ".DS_Store"),
    ".noworse",
)


def share_ignored(repository: Path, folder: Path) -> list[str]:
    """Link the ignored files that a program may read, such as its index, into an export.

    Without them the old side could quietly do worse, and hide a drop. What was built from today's
    source is left out.
    """
    listing = listed_files(repository, "--others", "--ignored", "--exclude-standard", "--directory")
    names = [name for name in sorted(listing) if not _is_built(name)]
    linker = _Linker(Side(repository, folder), {repository / name for name in names})
    for link in list(_links_in(folder)):
        linker.mend(link)
    shared: list[str] = []
    for name in names:
        real, link = repository / name, folder / name
        is_ours = (
            folder.is_relative_to(real)
            or (real / "pyvenv.cfg").exists()
            or (real / "cache.sqlite").exists()
        )
        is_inside_a_link = not link.parent.resolve().is_relative_to(folder)
        # The commit may have a file where this needs a folder.
        is_taken = os.path.lexists(link) or any(above.is_file() for above in link.parents)
        if not (is_ours or is_inside_a_link or is_taken or _holds_only_built(real)):
            try:
                link.parent.mkdir(parents=True, exist_ok=True)
                linker.share(real)
            except OSError as error:
                raise InputError(
                    f"--against: the old side cannot be given {display(real)}, which git ignores: "
                    f"{error.strerror or error}. Make it readable, or move it away."
                ) from None
            if not linker.leads_to_source(real):
                shared.append(name)
    return shared


class _Linker:
    def __init__(self, side: Side, ignored: set[Path]) -> None:
        self._side, self._ignored = side, ignored

    def leads_to_source(self, link: Path) -> bool:
        target = Path(os.path.realpath(link))
        is_ignored = not self._ignored.isdisjoint([target, *target.parents])
        return self._side.moved(target) != target and not is_ignored

    def mend(self, link: Path) -> None:
        """A committed link may be absolute, or leave the repository."""
        todays = self._side.repository / link.relative_to(self._side.source)
        target = Path(os.path.normpath(todays.parent / link.readlink()))
        link.unlink()
        link.symlink_to(self._side.moved(target))

    def share(self, real: Path) -> None:
        """One link, unless links inside it lead to the source, as a workspace's packages do."""
        inward = set(filter(self.leads_to_source, [real] if real.is_symlink() else _links_in(real)))
        above = {folder for link in inward for folder in link.parents}
        waiting = [real]
        while waiting:
            path = waiting.pop()
            if path in above:
                self._side.moved(path).mkdir()
                waiting += path.iterdir()
            else:
                target = self._side.moved(path.resolve()) if path in inward else path
                _link(self._side.moved(path), target)


def _link(link: Path, target: Path) -> None:
    try:
        link.symlink_to(target, target_is_directory=target.is_dir())
    except OSError:  # Windows allows links only in Developer Mode
        shutil.copytree(target, link) if target.is_dir() else shutil.copy2(target, link)


def _links_in(folder: Path) -> Iterator[Path]:
    if folder.is_dir() and os.access(folder, os.R_OK | os.X_OK):
        for entry in list(os.scandir(folder)):
            if entry.is_symlink():
                yield Path(entry)
            elif entry.is_dir():
                yield from _links_in(Path(entry))


def _is_built(name: str) -> bool:
    return any(fnmatch(part, pattern) for part in Path(name).parts for pattern in _BUILT)


def _holds_only_built(path: Path) -> bool:
    return path.is_dir() and all(inner.name == "__pycache__" for inner in path.iterdir())
