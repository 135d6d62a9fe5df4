"""One worker process, and the calls that are out to it."""

import os
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from itertools import count
from typing import IO, Any

import msgspec

from noworse.errors import InputError
from noworse.files.text import MOST_RECORD_BYTES
from noworse.programs.environment import GUEST, dotenv_secrets, interpreter, variables
from noworse.records.places import Place
from noworse.records.secrets import Redactor, secret_variables
from noworse.records.wording import shortened


class Exited(msgspec.Struct):
    value: msgspec.Raw = msgspec.Raw(b"null")
    error: str | None = None
    status: int | None = None
    """The HTTP status that the exception carried."""
    variables: dict[str, str] = {}
    """With an error, those that the user's code has set."""
    died: bool = False


class Process:
    def __init__(
        self,
        place: Place,
        task: dict[str, Any],
        say: Callable[[str], None] | None,
        secrets: Sequence[str],
        *,
        python: str | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        """`say` is given each line printed. `python` and `environment` replace the project's."""
        python = python or interpreter(place)
        try:
            self._child = subprocess.Popen(
                [python, "-u", str(GUEST / "worker.py"), msgspec.json.encode(task).decode()],
                cwd=place.folder,
                env=environment or variables(place),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,  # Ctrl-C must not end calls that are paid for
            )
        except OSError as error:
            raise InputError(
                f"{python} cannot be started: {error.strerror}. "
                "Set NOWORSE_PYTHON to the project's interpreter."
            ) from None
        self.greeting: Future[Exited] = Future()
        self._out = {0: self.greeting}
        self._numbers = count(1)
        self._ending: Exited | None = None
        self._lock = threading.Lock()
        self._redactor = Redactor([*secrets, *dotenv_secrets(place)])
        self._last_printed: deque[str] = deque(maxlen=3)
        self._printing = threading.Thread(
            target=self._relay, args=(self._child.stderr, say), daemon=True
        )
        self._printing.start()
        threading.Thread(target=self._listen, args=(self._child.stdout,), daemon=True).start()

    @property
    def is_alive(self) -> bool:
        return self._ending is None and self._child.poll() is None

    def call(self, request: bytes) -> Future[Exited]:
        """`request` is a JSON object with `args` and `kwargs`."""
        outcome: Future[Exited] = Future()
        with self._lock:
            if self._ending:
                outcome.set_result(self._ending)
                return outcome
            self._out[number := next(self._numbers)] = outcome
        # If the process has ended, the listener fails this call.
        with suppress(OSError, ValueError):
            assert self._child.stdin
            self._child.stdin.write(b"%d %s\n" % (number, request))
            self._child.stdin.flush()
        return outcome

    def close(self) -> None:
        self._child.kill()
        self._child.wait()
        with suppress(OSError):
            assert self._child.stdin
            self._child.stdin.close()
        self._printing.join(1)

    def close_with_children(self) -> None:
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(self._child.pid, signal.SIGKILL)
        self.close()

    def _listen(self, replies: IO[bytes]) -> None:
        with replies:
            while line := replies.readline(MOST_RECORD_BYTES):
                number, _, text = line.partition(b" ")
                while line and not line.endswith(b"\n"):
                    line = replies.readline(MOST_RECORD_BYTES)
                if not line:
                    break
                with self._lock:
                    waiting = self._out.pop(int(number))
                _settle(waiting, self._read(text))
        code = self._child.wait()
        self._printing.join(1)
        said = shortened(" ".join(self._last_printed), 300)
        with self._lock:
            self._ending = Exited(
                error=f"Python ended with code {code}{f': {said}' if said else ''}", died=True
            )
        for waiting in self._out.values():
            _settle(waiting, self._ending)

    def _read(self, text: bytes) -> Exited:
        if not text.endswith(b"\n"):
            return Exited(error="The reply is over the limit of 64 MB")
        try:
            outcome = msgspec.json.decode(self._redactor.data(text), type=Exited)
        except (msgspec.DecodeError, RecursionError) as error:
            return Exited(error=f"The reply cannot be read: {error}")
        if outcome.error:
            outcome.error = Redactor(secret_variables(outcome.variables)).text(outcome.error)
        return outcome

    def _relay(self, printed: IO[bytes], say: Callable[[str], None] | None) -> None:
        with printed:
            while line := printed.readline(MOST_RECORD_BYTES):
                text = self._redactor.data(line).decode(errors="replace").rstrip()
                self._last_printed.append(text)
                if say:
                    say(text)


def _settle(waiting: Future[Exited], outcome: Exited) -> None:
    with suppress(InvalidStateError):  # it timed out
        waiting.set_result(outcome)
