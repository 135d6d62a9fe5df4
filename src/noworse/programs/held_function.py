"""A function that was passed from Python, and runs in the caller's process."""

import asyncio
import inspect
import json
import threading
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import Future
from contextvars import copy_context
from dataclasses import dataclass
from functools import cache, partial
from typing import Any
from uuid import uuid4

import msgspec

from noworse.errors import InputError
from noworse.programs.guest.worker import failure, parameters_of, plain
from noworse.programs.process import Exited
from noworse.programs.signature import Function, Parameter
from noworse.records.places import Place

_MAKING_THE_LOOP = threading.Lock()


@dataclass(frozen=True, kw_only=True)
class HeldFunction:
    """It is described and called as a `PythonName` is."""

    written: str
    where: str
    place: Place

    @property
    def _callable(self) -> Callable[..., Any]:
        return self.place.functions[self.written]

    def function(self) -> Function:
        try:
            parameters = msgspec.convert(parameters_of(self._callable), list[Parameter])
        except (TypeError, ValueError):
            raise InputError(
                f"{self.where}: the parameters of {self.written} cannot be read. "
                "Wrap it in a lambda."
            ) from None
        # A column of the same name must not undo what a partial has set.
        bound = self._callable.keywords if isinstance(self._callable, partial) else {}
        return Function([p for p in parameters if p.name not in bound], files=[], folders=[])

    def digests(self, function: Function) -> dict[str, str]:
        """Nothing shows what it depends on, so it is another function in every run."""
        return {self.written: self.place.inspected.setdefault(self.written, uuid4().hex)}

    def call_each(self, requests: Sequence[bytes], timeout: float) -> Iterator[Exited]:
        """One after another, in this thread, where only an async function can be timed out."""
        for request in requests:
            started = self._start(request)
            yield started if isinstance(started, Exited) else _result(started, timeout)

    async def call(self, request: bytes, *, serial: bool) -> Exited:
        """If `serial`, in this thread, which suits code that is bound to it."""
        if serial:
            await asyncio.sleep(0)  # lets Ctrl-C through
            started = self._start(request)
        else:
            started = await asyncio.wrap_future(_in_a_thread(partial(self._start, request)))
        return started if isinstance(started, Exited) else await asyncio.wrap_future(started)

    def _start(self, request: bytes) -> Exited | Future[Exited]:
        call = json.loads(request)
        try:
            value = self._callable(*call["args"], **call["kwargs"])
            if inspect.isawaitable(value):
                return asyncio.run_coroutine_threadsafe(self._awaited(value), _loop())
            return _returned(value)
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            return self._failed(error)

    async def _awaited(self, value: Awaitable[Any]) -> Exited:
        try:
            return _returned(await value)
        except BaseException as error:  # it would end the loop, and every other call with it
            return self._failed(error)

    def _failed(self, error: BaseException) -> Exited:
        found = failure(error, self.place.home)
        return Exited(error=found["error"], status=found["status"])


def _returned(value: Any) -> Exited:
    return Exited(value=msgspec.Raw(json.dumps(value, default=plain, allow_nan=False).encode()))


def _result(started: Future[Exited], timeout: float) -> Exited:
    try:
        return started.result(timeout)
    except TimeoutError:
        return Exited(error=f"No result within {timeout:g} seconds")
    finally:
        started.cancel()


def _in_a_thread(work: Callable[[], Any]) -> Future[Any]:
    """A daemon, and not a pool's thread, so that a call that hangs cannot keep Python open."""
    future: Future[Any] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)

    threading.Thread(target=copy_context().run, args=(run,), daemon=True).start()
    return future


def _loop() -> asyncio.AbstractEventLoop:
    with _MAKING_THE_LOOP:
        return _lasting_loop()


@cache
def _lasting_loop() -> asyncio.AbstractEventLoop:
    """One for all runs, since async clients are bound to the loop that they first met."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
