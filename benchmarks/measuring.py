"""Measuring a whole process from outside."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

NOWORSE = (sys.executable, "-m", "noworse")


@dataclass(frozen=True, order=True)
class Measured:
    seconds: float
    cpu_seconds: float
    megabytes: float


def apart(work: Callable[..., None], *arguments: object) -> None:
    """In a process of its own, since a child's peak memory starts from its parent's."""
    process = get_context("spawn").Process(target=work, args=arguments)
    process.start()
    process.join()


def measure(
    command: Sequence[str],
    folder: Path,
    *,
    exits: Sequence[int] = (0,),
    env: Mapping[str, str] | None = None,
) -> Measured:
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, stdout=log, stderr=log, env={**os.environ, **(env or {})}
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in exits:
            log.seek(0)
            raise SystemExit(
                f"{command} exited {process.returncode}:\n{log.read().decode()[-3000:]}"
            )
    kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
    return Measured(seconds, usage.ru_utime + usage.ru_stime, kilobytes / 1024)
