"""A function of the user's, kept ready for calls in a process that is restarted if it ends."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, closing
from functools import partial

from noworse.programs.process import Exited
from noworse.programs.python_name import PythonName

Caller = Callable[[bytes], Awaitable[Exited]]


class Served:
    def __init__(
        self, name: PythonName, *, serial: bool, say: Callable[[str], None], secrets: Sequence[str]
    ) -> None:
        self._name = name
        self._start = partial(name.start, serial=serial, say=say, secrets=secrets)
        self._process = self._start()
        self._awaited = 0

    async def loaded(self) -> bytes:
        """Its description. Raises InputError if it cannot be imported."""
        await asyncio.wrap_future(self._process.greeting)
        return bytes(self._name.greeting(self._process))

    async def call(self, request: bytes) -> Exited:
        if not self._process.is_alive:
            self._process.close()
            self._process = self._start()
        self._awaited += 1
        try:
            return await asyncio.wrap_future(self._process.call(request))
        except asyncio.CancelledError:
            if self._awaited == 1:  # only this frees the thread of a call that hangs
                self._process.close()
            raise
        finally:
            self._awaited -= 1

    def close(self) -> None:
        self._process.close()


@asynccontextmanager
async def serving(
    name: PythonName, *, serial: bool, say: Callable[[str], None], secrets: Sequence[str]
) -> AsyncIterator[Caller]:
    with closing(Served(name, serial=serial, say=say, secrets=secrets)) as served:
        await served.loaded()
        yield served.call
