"""The user's own command: one process for each case, with the case on its standard input."""

import asyncio
import os
import signal
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from functools import partial

from noworse.files.text import MOST_RECORD_BYTES, file_digest
from noworse.programs.commands import Command
from noworse.programs.environment import dotenv_secrets, source_root, variables
from noworse.programs.imports import source_digests
from noworse.programs.reads import Reads
from noworse.records.arms import Arm
from noworse.records.cases import CaseSet, content_hash
from noworse.records.progress import Watcher
from noworse.records.secrets import Redactor, named_secrets
from noworse.records.wording import quoted, shortened
from noworse.targets.own_system import OwnSystem
from noworse.targets.protocol import CallError, Failure, Send

_ERROR_BYTES_KEPT = 20_000


class OwnCommand(OwnSystem):
    reads: Reads

    def __init__(self, arm: Arm, cases: CaseSet) -> None:
        super().__init__(arm, cases)
        self._command = command = Command(arm.model_name, arm.place, f"Arm {quoted(arm.name)}")
        self.secrets = (*command.secrets, *dotenv_secrets(arm.place), *named_secrets(arm.params))
        self._redactor = Redactor(self.secrets)
        self.server = self.label = shortened(self._redactor.text(f"command:{arm.model_name}"), 120)
        self.address = f"to the standard input of {self.label}"
        root, script = source_root(arm.place), command.script
        code = source_digests([script], [script.parent, root / "src", root], root) if script else {}
        sources = script and [file_digest(script), code]
        self.reads = Reads(arm, code, is_python=command.is_python)
        self.identity = f"command {content_hash([command.written_words, sources, arm.depends_on])}"

    @asynccontextmanager
    async def connect(self, watcher: Watcher) -> AsyncIterator[Send]:
        async with self.reads.watching() as log:
            yield partial(self._run, variables(self.arm.place, log))

    async def _run(self, environment: Mapping[str, str], request: bytes) -> bytes:
        try:
            process = await asyncio.create_subprocess_exec(
                *self._command.words,
                cwd=self.arm.place.folder,
                env=environment,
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
