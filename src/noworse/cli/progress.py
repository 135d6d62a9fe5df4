"""Progress on standard error: a bar on a terminal, and plain lines anywhere else."""

import time
from datetime import timedelta
from types import TracebackType
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, TaskID, TextColumn
from rich.progress import Progress as Bar

from noworse.cli.output import say
from noworse.records.progress import Progress, Watcher
from noworse.records.wording import counted, duration, money

_SECONDS_BETWEEN_LINES = 10.0
_SECONDS_BETWEEN_FRAMES = 0.1
_MOST_SECONDS = 1000


class ProgressDisplay(Watcher):
    def __init__(self) -> None:
        console = Console(stderr=True)
        columns = (BarColumn(bar_width=16), TextColumn("{task.description}", markup=False))
        self._bar = Bar(*columns, console=console, transient=True, redirect_stdout=False)
        self._task: TaskID | None = None
        self._on_terminal = console.is_interactive
        self._progress: Progress | None = None
        self._began = self._next_showing = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        self.finish()

    def finish(self) -> None:
        if self._task is not None:
            self._bar.stop()
        if self._progress and (self._progress.calls or self._progress.cached):
            seconds = time.monotonic() - self._began
            took = f" in {seconds:.1f} s" if seconds < _MOST_SECONDS else f" in {duration(seconds)}"
            say(_counts(self._progress) + took * bool(self._progress.calls), stderr=True)
        self._task = self._progress = None

    def say(self, message: str) -> None:
        say(message, stderr=True)

    warn = say

    def update(self, progress: Progress) -> None:
        now = time.monotonic()
        if self._progress is None:
            self._progress, self._began = progress, now
        if now < self._next_showing or (
            progress.done == progress.calls and not progress.open_ended
        ):
            return
        line = _counts(progress)
        if progress.done and not progress.open_ended:
            left = (now - self._began) / progress.done * (progress.calls - progress.done)
            line += f", {timedelta(seconds=round(left))} left"
        if self._on_terminal:
            if self._task is None:
                self._bar.start()
                self._task = self._bar.add_task(line, total=None)
            self._bar.update(
                self._task,
                description=line,
                completed=progress.done,
                total=None if progress.open_ended else progress.calls,
            )
        else:
            say(line, stderr=True)
        self._next_showing = now + (
            _SECONDS_BETWEEN_FRAMES if self._on_terminal else _SECONDS_BETWEEN_LINES
        )


def _counts(progress: Progress) -> str:
    parts = [
        counted(progress.done, "call")
        if progress.open_ended
        else f"{progress.done:,}/{progress.calls:,} calls",
        *[f"{progress.in_batches:,} in batches"] * bool(progress.in_batches),
        f"{progress.cached:,} cached",
        counted(progress.errors, "error"),
    ]
    return ", ".join([*parts, money(progress.cost)] if progress.cost else parts)
