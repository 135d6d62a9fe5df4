"""`cache`: what the answer cache holds, and clearing it."""

import time
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from noworse.errors import InputError
from noworse.files.text import display
from noworse.project.state import State
from noworse.records.settings import seconds
from noworse.records.wording import listed, quoted
from noworse.running.cache import Cache
from noworse.running.cache_file import DamagedCacheError
from noworse.running.turns import one_at_a_time


@dataclass(frozen=True, kw_only=True)
class Source:
    source: str
    answers: int
    oldest: datetime
    newest: datetime


@dataclass(frozen=True, kw_only=True)
class Contents:
    format: int = 1
    path: str
    bytes: int
    answers: int
    in_batches: int
    sources: tuple[Source, ...]
    removed: int | None = None


def cache_of(suite: Path) -> Path:
    if not suite.exists():
        raise InputError(f"There is no suite at {display(suite)}. Name its file or folder.")
    return State(suite if suite.is_dir() else suite.parent).cache


def contents(path: Path, removed: int | None = None) -> Contents:
    with Cache.open(path if path.exists() else None) as cache:
        holdings, jobs = cache.holdings(), cache.jobs()
    return Contents(
        path=display(path),
        bytes=path.stat().st_size if path.exists() else 0,
        answers=sum(holding.answers for holding in holdings),
        in_batches=sum(len(job.keys) for job in jobs),
        sources=tuple(
            Source(
                source=holding.source,
                answers=holding.answers,
                oldest=datetime.fromtimestamp(int(holding.oldest), UTC),
                newest=datetime.fromtimestamp(int(holding.newest), UTC),
            )
            for holding in holdings
        ),
        removed=removed,
    )


def clear(path: Path, *, everything: bool, model: str | None, older_than: str | None) -> Contents:
    if everything == bool(model or older_than):
        raise InputError(
            "These answers were paid for, so say which to delete: --older-than 30d, --model NAME, "
            "or else --all."
        )
    try:
        before = time.time() - seconds(older_than) if older_than else float("inf")
    except ValueError as error:
        raise InputError(f"--older-than: {error}.") from None
    try:
        with (
            Cache.open(path if path.exists() else None) as cache,
            one_at_a_time(path.parent, cache) if path.exists() else nullcontext(),
        ):
            sources = [holding.source for holding in cache.holdings()]
            sources += {job.source for job in cache.jobs() if job.keys} - set(sources)
            chosen = [s for s in sources if not model or _is_named(s, model)]
            if model and not chosen:
                held = listed(map(quoted, sources)) or "none"
                raise InputError(
                    f"The cache has no answer from {quoted(model)}. Its sources: {held}."
                )
            removed = cache.clear(sources=chosen, before=before)
    except DamagedCacheError:
        if not everything:
            raise
        for file in path.parent.glob(f"{path.name}*"):
            file.unlink()
        removed = 0
    return contents(path, removed)


def _is_named(source: str, model: str) -> bool:
    """By a whole name, so that gpt-4o leaves gpt-4o-mini alone."""
    name = source.partition(" ")[0]
    return model in (source, name, name.partition(":")[2])
