"""One run's connection to Ray, which its Python arms share."""

import asyncio
import os
import pickle
import secrets
import socket
import sys
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from importlib.util import find_spec
from ipaddress import ip_address
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Any

import msgspec

from noworse.errors import InputError
from noworse.programs.environment import dotenv_secrets, interpreter, variables
from noworse.programs.on_ray.parcel import Parcel, for_a_cluster
from noworse.programs.process import Exited, Process
from noworse.programs.serving import Caller
from noworse.records.places import Place
from noworse.records.wording import counted, shortened

_SECONDS_TO_REACH = 5
_SECONDS_TO_START = 60
_SECONDS_TO_STOP = 10
_LONGEST_SCRATCH_PARENT = 20  # Ray puts sockets deep inside, and their paths hold 103 bytes
_NO_BYTECODE = "PYTHONDONTWRITEBYTECODE"
_QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # under `uv run`, Ray would upload the current folder
}
_LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # on Linux too, despite its name


class RayLostError(Exception):
    """No further call can work."""


class _Reply(msgspec.Struct):
    refusal: str | None = None
    workers: int = 0
    outcome: Exited = msgspec.field(default_factory=Exited)
    printed: list[str] = []


class RaySession:
    def __init__(self, address: str | None, concurrency: int) -> None:
        """Without an address, it starts a local instance. Nothing starts until an arm is served."""
        self._address = address
        self._concurrency = concurrency
        self._driver: Process | None = None
        self._numbers = count()

    @asynccontextmanager
    async def serving(
        self, parcel: Parcel, depends_on: Mapping[str, str] | None, say: Callable[[str], None]
    ) -> AsyncIterator[Caller]:
        """The first arm to be served starts Ray, and must be the last to leave."""
        arm = next(self._numbers)

        async def call(request: bytes) -> Exited:
            number = next(self._numbers)
            try:
                reply = await self._ask("call", number, arm, request.decode())
            except asyncio.CancelledError:
                self._send("abandon", number)
                raise
            for line in reply.printed:
                say(line)
            return reply.outcome

        if self._address:
            parcel = for_a_cluster(parcel, depends_on)
        with ExitStack() as stack:
            try:
                if is_first := self._driver is None:
                    await self._start(stack, Place(parcel.name.place.home), say)
                workers = (await self._ask("load", arm, pickle.dumps(parcel).hex())).workers
            except RayLostError as error:
                raise InputError(str(error)) from None
            if is_first:
                say(f"Python arms run on {counted(workers, 'Ray worker')}.")
            yield call

    async def _start(self, stack: ExitStack, place: Place, say: Callable[[str], None]) -> None:
        if find_spec("ray") is None:
            raise InputError(
                "`ray` needs noworse's extra `ray`. Install it, or run with `--ray false`."
            )
        settings = _joining(self._address) if self._address else _on_this_machine(place)
        say(f"Joining Ray at {self._address}." if self._address else "Starting Ray.")
        scratch = stack.enter_context(self._driving(place, settings))
        try:
            async with asyncio.timeout(_SECONDS_TO_START):
                assert self._driver
                if error := (await asyncio.wrap_future(self._driver.greeting)).error:
                    raise InputError(f"Ray cannot be imported. {shortened(error, 400)}")
                await self._ask("start", self._address, self._concurrency, scratch)
        except TimeoutError:
            raise InputError(
                f"Ray was not ready within {_SECONDS_TO_START} seconds."
                + (f" Is {self._address} the address of its head node?" if self._address else "")
            ) from None
        stack.callback(self._stop)

    @contextmanager
    def _driving(self, place: Place, settings: Mapping[str, str]) -> Iterator[str]:
        """Yields a folder for Ray's own files."""
        is_deep = os.name == "posix" and len(gettempdir()) > _LONGEST_SCRATCH_PARENT
        with TemporaryDirectory(
            prefix="noworse-", dir="/tmp" if is_deep else None, ignore_cleanup_errors=True
        ) as scratch:
            task: dict[str, Any] = {
                "file": None,
                "module": "noworse.programs.on_ray.driver",
                "name": "serve",
                "root": scratch,
                "paths": [],
                "wants_value": False,
                "serial": False,
            }
            # `variables` turns bytecode off, which would slow the start of every Ray process.
            bytecode = {_NO_BYTECODE: os.environ.get(_NO_BYTECODE, "")}
            self._driver = driver = Process(
                Place(Path(scratch)),
                task,
                None,
                dotenv_secrets(place),
                python=sys.executable,
                environment={**variables(place), **bytecode, **_QUIET, **settings},
            )
            try:
                yield scratch
            finally:
                driver.close_with_children()
                self._driver = None

    def _stop(self) -> None:
        """Lets the workers remove their files before the driver is killed."""
        with suppress(TimeoutError):
            self._send("stop").result(_SECONDS_TO_STOP)

    def _send(self, step: str, *arguments: Any) -> Future[Exited]:
        assert self._driver
        return self._driver.call(msgspec.json.encode({"args": [step, *arguments], "kwargs": {}}))

    async def _ask(self, step: str, *arguments: Any) -> _Reply:
        outcome = await asyncio.wrap_future(self._send(step, *arguments))
        if outcome.died:
            raise RayLostError("The connection to Ray was lost.")
        if outcome.error:
            raise RayLostError(f"Ray failed. {shortened(outcome.error, 600)}")
        reply = msgspec.json.decode(outcome.value, type=_Reply)
        if reply.refusal:
            raise RayLostError(reply.refusal)
        return reply


def _on_this_machine(place: Place) -> dict[str, str]:
    return _LOOPBACK_ONLY | {
        "NOWORSE_PYTHON": interpreter(place),
        # Any user of this machine could otherwise run code through Ray's ports.
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
    }


def _joining(address: str) -> dict[str, str]:
    """Ray itself would go on trying an address that does not answer for many minutes."""
    host, _, port = address.rpartition(":")
    try:
        with socket.create_connection((host.strip("[]"), int(port)), _SECONDS_TO_REACH) as probe:
            is_loopback = ip_address(probe.getpeername()[0]).is_loopback
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"No Ray cluster answers at {address}: {getattr(error, 'strerror', None) or error}. "
            "Start it, or run with `--ray true` for a local instance."
        ) from None
    return _LOOPBACK_ONLY if is_loopback else {}
