"""Where an arm's files and programs are: in the working tree, or in a copy of a git commit."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Side:
    """One side of a comparison with a git ref. For the working tree, both paths are the same."""

    repository: Path
    source: Path
    shared: tuple[str, ...] = field(default=(), compare=False)
    """Today's ignored files and folders, which were linked or copied to `source`."""

    @property
    def is_old(self) -> bool:
        return self.source != self.repository

    def moved(self, path: Path) -> Path:
        """This side's version of a path in the working tree."""
        path = Path(os.path.normpath(path))
        if path.is_relative_to(self.source) or not path.is_relative_to(self.repository):
            return path
        return self.source / path.relative_to(self.repository)


@dataclass(frozen=True)
class Place:
    home: Path
    """The suite's folder in the working tree."""
    side: Side | None = None
    inspected: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """What importing the code here has shown, so that many arms need only one import."""
    functions: Mapping[str, Callable[..., Any]] = field(
        default_factory=dict, compare=False, repr=False
    )
    """Those that were passed from Python, by the names that stand for them in the suite."""

    @property
    def is_old(self) -> bool:
        return self.side is not None and self.side.is_old

    @property
    def folder(self) -> Path:
        return self.side.moved(self.home) if self.side else self.home

    def is_ignored(self, written: str) -> bool:
        """Whether the old side has this only as a link to, or a copy of, today's ignored file."""
        if self.side is None or not self.is_old:
            return False
        real = self.path(written).resolve()
        if real.is_relative_to(self.side.source):
            return any(real.is_relative_to(self.side.source / name) for name in self.side.shared)
        return real.is_relative_to(self.side.repository)

    def path(self, written: str) -> Path:
        if self.side is None or not self.is_old:
            return self.home / written
        path = self.side.moved(self.home / written)
        # A link may lead back into the working tree.
        return self.side.moved(path.resolve()) if path.exists() else path
