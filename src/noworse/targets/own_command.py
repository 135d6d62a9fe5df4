"""The user's own command: one process for each case, with the case on its standard input."""

import asyncio
import os
import shlex
import shutil
import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from noworse.errors import InputError
from noworse.files.text import MOST_RECORD_BYTES, file_digest
from noworse.programs.environment import dotenv_secrets, source_root, variables
from noworse.programs.imports import source_digests
from noworse.records.arms import Arm
from noworse.records.cases import CaseSet, content_hash
from noworse.records.progress import Watcher
from noworse.records.secrets import Redactor, command_secrets, named_secrets
from noworse.records.wording import quoted, shortened
from noworse.targets.own_system import OwnSystem
from noworse.targets.protocol import CallError, Failure, Send

_SHELL_WORDS = {"|", "||", "&&", ";", "<", ">", ">>", "2>", "2>&1"}
_ERROR_BYTES_KEPT = 20_000


class OwnCommand(OwnSystem):
    def __init__(self, arm: Arm, cases: CaseSet) -> None:
        super().__init__(arm, cases)
        words = _words(arm)
        self.secrets = (
            *command_secrets(words),
            *dotenv_secrets(arm.place),
            *named_secrets(arm.params),
        )
        self._redactor = Redactor(self.secrets)
        self._variables = variables(arm.place)
        self._command = [self._program(words[0]), *map(self._on_this_side, words[1:])]
        self.server = self.label = shortened(self._redactor.text(f"command:{arm.model_name}"), 120)
        self.address = f"to the standard input of {self.label}"
        files = (arm.place.path(word) for word in words if len(word) < 250)
        # Only the script: a later file may be one that it writes.
        script = next((file for file in files if file.is_file() and not _is_installed(file)), None)
        if script and arm.place.is_ignored(str(script)):
            raise InputError(
                f"Arm {quoted(arm.name)}: git ignores {script.name}, so it has no earlier version. "
                "Run a committed script that builds it."
            )
        root = source_root(arm.place)
        sources = script and [
            file_digest(script),
            source_digests([script], [script.parent, root / "src", root], root),
        ]
        self.identity = f"command {content_hash([words, sources, arm.depends_on])}"

    def _on_this_side(self, word: str) -> str:
        side = self.arm.place.side
        if side is None or not side.is_old:
            return word
        return word.replace(f"{side.repository}{os.sep}", f"{side.source}{os.sep}")

    def _program(self, word: str) -> str:
        place = self.arm.place
        if os.sep in word or "/" in word:
            todays = place.home / word
            word = str(todays if _is_installed(todays) else place.path(word))
        if found := shutil.which(word, path=self._variables["PATH"]):
            return found
        raise InputError(
            f"Arm {quoted(self.arm.name)}: {quoted(self._redactor.text(Path(word).name))} is no "
            f"program "
            "that can be run. Check its name and that it is executable, or put its interpreter "
            "before it, as in `command:python app.py`."
        )

    @asynccontextmanager
    async def connect(self, watcher: Watcher) -> AsyncIterator[Send]:
        yield self._run

    async def _run(self, request: bytes) -> bytes:
        try:
            process = await asyncio.create_subprocess_exec(
                *self._command,
                cwd=self.arm.place.folder,
                env=self._variables,
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.PIPE,
                start_new_session=True,
            )
        except OSError as error:
            raise CallError(
                f"It cannot be started: {error.strerror}.", Failure.UNREACHABLE
            ) from None
        assert process.stdin
        try:
            process.stdin.write(request + b"\n")
            process.stdin.close()
            reply, errors = await asyncio.gather(_whole(process.stdout), _tail(process.stderr))
            code = await process.wait()
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL) if os.name == "posix" else process.kill()
            await _tail(process.stdout)
            await process.wait()
            raise
        if code:
            lines = self._redactor.data(errors).decode(errors="replace").strip().splitlines()
            said = f": {shortened(lines[-1], 300)}" if lines else ""
            raise CallError(f"It exited with code {code}{said}", Failure.THIS_CASE)
        return self._redactor.data(reply)


def _words(arm: Arm) -> list[str]:
    try:
        words = shlex.split(arm.model_name)
    except ValueError:
        words = []
    if not words or _SHELL_WORDS & set(words) or "{{" in arm.model_name or "=" in words[0]:
        raise InputError(
            f"Arm {quoted(arm.name)}: a command is a program and its arguments, as in "
            "`command:python app.py`, and reads the case as JSON on standard input. No shell runs "
            "it: close every quote, and put pipes and variables in a script."
        )
    return words


def _is_installed(path: Path) -> bool:
    """In a virtual environment, which both sides of a git ref share."""
    return (path.parent.parent / "pyvenv.cfg").exists()


async def _whole(stream: asyncio.StreamReader | None) -> bytes:
    data = bytearray()
    while stream and (chunk := await stream.read(1 << 16)):
        data += chunk
        if len(data) > MOST_RECORD_BYTES:
            raise CallError("The reply is over the limit of 64 MB", Failure.THIS_CASE)
    return bytes(data)


async def _tail(stream: asyncio.StreamReader | None) -> bytes:
    data = b""
    while stream and (chunk := await stream.read(1 << 16)):
        data = (data + chunk)[-_ERROR_BYTES_KEPT:]
    return data
