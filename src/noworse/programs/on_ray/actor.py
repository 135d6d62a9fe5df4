"""What runs on a Ray node: each arm's function, in a process of its own as it is without Ray."""

import asyncio
import socket
from collections import deque
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from noworse.errors import InputError
from noworse.programs.on_ray.parcel import Contents, Parcel
from noworse.programs.serving import Served
from noworse.programs.signature import Function


class Actor:
    def __init__(self) -> None:
        self._functions: dict[int, Served] = {}
        self._printed: deque[str] = deque()
        self._stack = ExitStack()

    async def version(self) -> str:
        return version("noworse")

    async def load(self, arm: int, parcel: Parcel, contents: Contents) -> str | None:
        """Why it cannot run here, if it cannot."""
        name, folder = parcel.name, None
        try:
            if parcel.files is not None:
                scratch = TemporaryDirectory(prefix="noworse-", ignore_cleanup_errors=True)
                folder = Path(self._stack.enter_context(scratch)).resolve()
                name = parcel.unpacked(contents, folder)
            self._functions[arm] = served = Served(
                name, serial=parcel.serial, say=self._printed.append, secrets=parcel.secrets
            )
            self._stack.callback(served.close)
            loaded = msgspec.json.decode(await served.loaded(), type=Function)
            if folder:
                parcel.refuse_other_code(loaded, folder)
        except (InputError, OSError) as error:
            return f"On the Ray node {socket.gethostname()}: {error}"
        return None

    async def call(self, arm: int, request: bytes) -> tuple[bytes, list[str]]:
        """The outcome, and what was printed since the last."""
        outcome = await self._functions[arm].call(request)
        outcome.variables = {}  # they have served to hide secrets, and must not leave the node
        printed = [self._printed.popleft() for _ in range(len(self._printed))]
        return msgspec.json.encode(outcome), printed

    async def live(self) -> None:
        """Never returns, so that it fails as soon as the worker dies."""
        await asyncio.Event().wait()

    async def close(self) -> None:
        self._stack.close()
