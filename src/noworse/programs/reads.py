"""What a program read while it answered, so that an answer is reused only while that holds.

A Python process logs its own reads. Any other program may have read any file near it.
"""

import hashlib
import os
import re
import time
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from uuid import uuid4

from noworse.errors import InputError
from noworse.programs.environment import source_root, without_keys
from noworse.programs.read_log import ReadLog, read_log
from noworse.records.arms import Arm
from noworse.records.cases import content_hash
from noworse.records.secrets import is_credential, secret_variables

_ITS_OWN_OUTPUT = "written"
_LISTING = "tracked:the list of tracked files"
_MOST_SOURCE_BYTES = 2**20
_ABSENT = "absent"
_SETTINGS_FILES = (".json", ".yaml", ".yml", ".toml", ".ini")
# As in PROMPT_KEY=triage_v2.
_A_NAME = re.compile(r"[a-z]{1,12}\d{0,2}([_.-][a-z]{0,12}\d{0,2}){0,3}")
# These differ between two shells or two jobs, and say nothing of the program.
_OF_THE_MACHINE = re.compile(
    r"(?!.*(MODEL|PROMPT))"
    r"(NOWORSE|PYTHON|PYTEST|UV_|CONDA|RUNNER_|CI_|XDG_|SSH_|RAY_|LC_|TERM_|_).*"
    r"|GITHUB_(ACTION|ACTOR|EVENT|REF|REPOSITORY|RUN|WORKFLOW)(S|_.*)?|GITHUB_(BASE|HEAD)_REF"
    r"|GITHUB_(ENV|JOB|OUTPUT|PATH|RETENTION_DAYS|SHA|STATE|STEP_SUMMARY|TOKEN|TRIGGERING_ACTOR)"
    r"|GITHUB_(API|GRAPHQL|SERVER)_URL|GITHUB_WORKSPACE|(HTTPS?|WSS?|FTP|ALL|NO)_PROXY"
    r"|PATH|HOME|PWD|OLDPWD|USER|LOGNAME|HOSTNAME|SHELL|SHLVL|TMPDIR|TE?MP|CI|LANG|VIRTUAL_ENV"
    r"|COLUMNS|LINES|(COLOR)?TERM|(NO|FORCE)_COLOR",
    re.IGNORECASE,
)
_ABOUT_THE_PROJECT = re.compile(
    r"(.*/)?(README|CHANGELOG|CONTRIBUTING|LICEN[CS]E|\.git)[^/]*|(docs?|tests?|\.github)/.*"
)


@dataclass(frozen=True, kw_only=True)
class Nearby:
    """The project's files, by their path from its top, apart from the suite's own."""

    tracked: Sequence[str] = ()
    untracked: Sequence[str] = ()
    differing: Sequence[str] = ()
    """Between the two sides of a git ref."""
    differing_suite: Sequence[str] = ()
    """Of the suite and its cases, which few programs read."""


class Reads:
    """Each thing read is named `file:PATH`, `folder:PATH` or `variable:NAME`, and has a digest."""

    def __init__(self, arm: Arm, sources: Iterable[str], *, is_python: bool) -> None:
        self.id = uuid4().bytes
        """What the answers of this run are recorded under."""
        self.nearby = Nearby()
        self._place, self._root = arm.place, source_root(arm.place)
        self._is_python, self._has_started = is_python, False
        self._began = time.time()
        self._outlast_the_run = arm.depends_on is not None
        self._listed = [arm.place.path(name) for name in arm.depends_on or ()]
        self._sources = [self._root / name for name in sources]
        self._log: ReadLog | None = None
        self._digests: dict[str, str] = {}
        self._told: dict[str, str] = {}
        self._words: set[str] = set()
        self._swept: set[str] = set()
        self._guessed_from: tuple[bool, int] | None = None
        self._learn_words(repr([*(arm.model or "").split(), arm.params]))
        for path in self._sources:
            self._learn_words(_text(path))

    def look_around(self, nearby: Nearby) -> None:
        """A listed file, or a file of settings, may be what names a folder such as `docs`."""
        mentioned = [n for n in nearby.differing_suite if Path(n).name.lower() in self._words]
        self.nearby = replace(nearby, differing=[*nearby.differing, *mentioned])
        named = (self._root / name for name in nearby.tracked if self._is_named(name))
        for path in [*self._listed, *(p for p in named if p.suffix in _SETTINGS_FILES)]:
            self._words.update(_folders_in(_text(path)) & {"doc/", "docs/"})
        for path in self._sources:
            self._refuse_todays_paths(path)

    def _refuse_todays_paths(self, script: Path) -> None:
        """Nobody sees where a script in another language reads, so its text has to tell."""
        side = self._place.side
        if self._is_python or not (side and side.is_old):
            return
        for rest in re.findall(
            rf"{re.escape(str(side.repository))}(?![\w.-])/?([\w./-]*)", _text(script)
        ):
            for name in self.nearby.differing:
                if PurePosixPath(name).is_relative_to(rest) and self._may_read(name):
                    raise _todays_file(name)

    @asynccontextmanager
    async def watching(self) -> AsyncIterator[Path]:
        """Yields the file in which the program is to log its reads."""
        with read_log() as self._log:
            yield self._log.path

    def known_files(self) -> list[Path]:
        """Those whose digests are taken, and will not be taken again."""
        names = {read.partition(":")[2] for read in self._digests if read.startswith("file:")}
        logs = {name for name in self.nearby.untracked if not self._is_named(name)}
        return [*self._sources, *self._listed, *(self._root / n for n in sorted(names - logs))]

    def changed(self, recorded: Mapping[str, str]) -> list[str]:
        if _LISTING in recorded:  # nobody saw its reads, so any file that differs may be one
            recorded = dict.fromkeys(self._unseen_doubts(), _ABSENT) | dict(recorded)
        return [
            read.partition(":")[2]
            for read, digest in recorded.items()
            if digest not in (_ITS_OWN_OUTPUT, self._digest(read))
        ]

    def own_files(self, recorded: Mapping[str, str]) -> dict[str, str]:
        """Of what it read, the part that another checkout of this change would also have."""
        if self._place.side:
            return _among(recorded, self.nearby.differing)
        return self.project_files(recorded)

    def project_files(self, recorded: Mapping[str, str]) -> dict[str, str]:
        """Also those that are alike on both sides of a git ref."""
        near = self.nearby
        return _among(recorded, [*near.tracked, *near.untracked, *near.differing])

    def doubts(self) -> dict[str, str]:
        """The files that differ on the other side of a git ref, and that it may read."""
        return self._of_files(filter(self._may_read, self.nearby.differing))

    def presumed(self) -> dict[str, str]:
        """For answers whose reads nobody saw."""
        named = (name for name in os.environ if name.lower() in self._words)
        reads = [f"variable:{name}" for name in named if _is_a_setting(name)]
        variables = {read: self._digest(read) for read in reads}
        listing = {_LISTING: self._digest(_LISTING)}
        settings = (f"{top.relative_to(self._root) / '.env'}" for top in self._tops())
        files = self._of_files([*settings, *filter(self._may_read, self.nearby.tracked)])
        return variables | listing | files | self._unseen_doubts()

    def _tops(self) -> list[Path]:
        return [top for top in (self._place.folder, self._root) if top.is_relative_to(self._root)]

    def _unseen_doubts(self) -> dict[str, str]:
        """An empty file that git does not track is where this very run's output goes."""
        empty = {n for n in self.nearby.untracked if not _size(self._root / n)}
        return self._of_files(
            n for n in self.nearby.differing if self._may_read(n) and n not in empty
        )

    def news(self) -> dict[str, str]:
        """What it has read since this was last asked."""
        found: dict[str, str] = {}
        for kind, name in self._log.news() if self._log else ():
            if kind == "started":
                self._has_started = True
            elif kind == "unseen":
                self._is_python = False
            elif kind == "swept":
                self._swept.add(name)
            elif kind == "variable":
                if _is_a_setting(name):
                    found[f"variable:{name}"] = self._digest(f"variable:{name}")
            elif kind == "wrote":
                found[f"file:{self._from_the_top(name)}"] = _ITS_OWN_OUTPUT
            else:
                read = f"{kind}:{self._from_the_top(name)}"
                if read not in self._told and read not in found:
                    found[read] = self._seen(read, Path(name))
        found = {read: d for read, d in self._guesses().items() if read not in self._told} | found
        self._told |= found
        return found

    def _seen(self, read: str, path: Path) -> str:
        kind, _, name = read.partition(":")
        is_todays = kind == "file" and not path.is_relative_to(self._root)
        if is_todays and name in self.nearby.differing:
            raise _todays_file(name)
        if path.suffix == ".py":
            self._learn_words(_text(self._root / name))
        return self._digest(read)

    def _guesses(self) -> dict[str, str]:
        """A compiled library opens files unseen, and a settings class takes all the variables."""
        is_seen = self._is_python and self._has_started
        if self._guessed_from == (basis := (is_seen, len(self._words) + len(self._swept))):
            return {}
        self._guessed_from = basis
        if not is_seen:
            # A file that changes while the program runs is its output.
            still = [n for n in self.nearby.untracked if _modified(self._root / n) < self._began]
            # Between runs, untracked files come and go: logs, notes and reports.
            counts = self._is_named if self._outlast_the_run else self._may_read
            return self.presumed() | self._of_files(filter(counts, still))
        named = (n for n in self.nearby.tracked if PurePosixPath(n).name.lower() in self._words)
        swept = self._swept and {
            f"variable:{name}"
            for name in (*self._swept, *(word.upper() for word in self._words if "_" in word))
            if name.lower() in self._words and _is_a_setting(name)
        }
        return self._of_files(named) | {read: self._digest(read) for read in swept}

    def _is_named(self, name: str) -> bool:
        path = PurePosixPath(name)
        return path.name.lower() in self._words or f"{path.parts[0]}/" in self._words

    def _may_read(self, name: str) -> bool:
        path = PurePosixPath(name)
        is_beside_the_suite = self._place.folder.is_relative_to(self._root / path.parts[0])
        is_in_a_folder = is_beside_the_suite and not _ABOUT_THE_PROJECT.fullmatch(path.name)
        is_hinted = self._is_named(name) or path.suffix.lower() in self._words  # as in "*.md"
        return is_hinted or is_in_a_folder or not _ABOUT_THE_PROJECT.fullmatch(name)

    def _learn_words(self, text: str) -> None:
        """The names of files, folders and variables that it may mention."""
        text = text.lower()
        self._words.update(re.findall(r"[\w.-]+", text), re.findall(r"\w+", text))
        self._words.update(_folders_in(text))

    def _from_the_top(self, logged: str) -> str:
        side = self._place.side
        path = side.moved(Path(logged)) if side else Path(logged)
        return path.relative_to(self._root).as_posix()

    def _of_files(self, names: Iterable[str]) -> dict[str, str]:
        return {f"file:{name}": self._digest(f"file:{name}") for name in names}

    def _digest(self, read: str) -> str:
        if read == _LISTING and read not in self._digests:
            names = (n for n in self.nearby.tracked if not _ABOUT_THE_PROJECT.fullmatch(n))
            self._digests[read] = content_hash([n for n in names if (self._root / n).exists()])
        if read not in self._digests:
            kind, _, name = read.partition(":")
            try:
                self._digests[read] = _digest(kind, name, self._root / name)
            except (OSError, KeyError):
                self._digests[read] = _ABSENT
        return self._digests[read]


def _among(recorded: Mapping[str, str], names: Iterable[str]) -> dict[str, str]:
    files = (f"file:{name}" for name in names)
    return {f: recorded[f] for f in files if recorded.get(f) not in (None, _ITS_OWN_OUTPUT)}


def _text(path: Path) -> str:
    is_small = path.is_file() and path.stat().st_size < _MOST_SOURCE_BYTES
    return path.read_text("utf-8", "replace") if is_small else ""


def _folders_in(text: str) -> set[str]:
    folders = re.findall(r"""(?<=["'/= ])\w+(?=/)|(?<=["'/=])\w+(?=["'])""", text)
    return {f"{folder.lower()}/" for folder in folders}


def _todays_file(name: str) -> InputError:
    return InputError(
        f"The old side read today's {name}, by a path that leads to the working tree. "
        "Make that path relative to the program's own file."
    )


def _digest(kind: str, name: str, path: Path) -> str:
    if kind == "variable":
        if _is_a_key(name, text := os.environ[name]):
            return _ABSENT
    elif kind == "folder":
        names = (inner.name for inner in path.iterdir())
        text = "/".join(sorted(n for n in names if not n.startswith((".", "__pycache__"))))
    elif not path.is_file():
        raise FileNotFoundError(path)
    elif path.name.startswith(".env"):
        text = without_keys(path.read_text("utf-8", "replace"))
    else:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    return hashlib.sha256(os.fsencode(text)).hexdigest()


def _is_a_setting(variable: str) -> bool:
    return not _OF_THE_MACHINE.fullmatch(variable)


def _is_a_key(variable: str, value: str) -> bool:
    """A new key must cost no call, nor one that is taken away."""
    if is_credential(variable, value):
        return True
    return bool(secret_variables({variable: value})) and not _A_NAME.fullmatch(value)


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _modified(path: Path) -> float:
    return path.stat().st_mtime if path.exists() else 0
