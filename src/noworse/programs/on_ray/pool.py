"""The workers on Ray: hired as CPUs allow, given calls in turn, and replaced when they die."""

import asyncio
import json
import time
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import ray
from ray.exceptions import RayError

from noworse.errors import InputError
from noworse.programs.on_ray.actor import Actor
from noworse.programs.on_ray.parcel import Parcel
from noworse.records.wording import shortened

_SECONDS_WITHOUT_A_WORKER = 60
_SECONDS_TO_CLOSE = 3
_TRIES_TO_HIRE = 3


@dataclass(eq=False)
class _Worker:
    actor: Any
    is_placed: bool = False
    is_ready: bool = False
    calls: int = 0


class Pool:
    def __init__(self, size: int) -> None:
        """Workers that find no free CPU wait for one, and so take over when a node is lost."""
        self._size = size
        self._arms: dict[int, tuple[Parcel, Any]] = {}
        self._workers: list[_Worker] = []
        self._tasks: set[asyncio.Task[None]] = set()
        self._refusal: str | None = None
        self._notices: list[str] = []
        self._expected = max(1, min(size, int(ray.available_resources().get("CPU", 0))))
        self._remote = ray.remote(
            num_cpus=1, scheduling_strategy="SPREAD", max_concurrency=2 * size + 4
        )(Actor)
        for _ in range(size):
            self._hire()

    async def load(self, arm: int, parcel: Parcel) -> int:
        """Import it on every worker, and say how many there are."""
        self._arms[arm] = parcel, ray.put(parcel.read())
        ready = self._ready()
        loads = (self._load(worker, arm) for worker in ready)
        failures = await asyncio.gather(*loads, return_exceptions=True)
        for worker, failure in zip(ready, failures, strict=True):
            if isinstance(failure, RayError):
                self._replace(worker)
            elif failure:
                raise failure
        await self._wait_for(self._expected)
        if self._refusal:
            raise InputError(self._refusal)
        self._expected = len(self._ready())
        return self._expected

    async def call(self, arm: int, request: bytes) -> dict[str, Any]:
        await self._wait_for(1)
        worker = min(self._ready(), key=lambda worker: worker.calls)
        worker.calls += 1
        try:
            reference = worker.actor.call.remote(arm, request)
            text, printed = await reference
            outcome = json.loads(text)
        except asyncio.CancelledError:
            ray.cancel(reference)
            raise
        except RayError:
            self._replace(worker)
            outcome, printed = {"error": "Its Ray worker or node died", "died": True}, []
        finally:
            worker.calls -= 1
        notices, self._notices = self._notices, []
        return {"outcome": outcome, "printed": [*notices, *printed]}

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        closing = (worker.actor.close.remote() for worker in self._workers if worker.is_placed)
        with suppress(TimeoutError):
            await asyncio.wait_for(
                asyncio.gather(*closing, return_exceptions=True), _SECONDS_TO_CLOSE
            )

    def _ready(self) -> list[_Worker]:
        return [worker for worker in self._workers if worker.is_ready]

    async def _wait_for(self, number: int) -> None:
        """Fewer will do once Ray has had time to place them. An import may take any time."""
        deadline = time.monotonic() + _SECONDS_WITHOUT_A_WORKER
        while len(self._ready()) < number:
            is_loading = any(worker.is_placed and not worker.is_ready for worker in self._workers)
            if not is_loading and (self._refusal or time.monotonic() > deadline):
                if self._ready():
                    return
                raise InputError(
                    self._refusal
                    or f"Ray had no free CPU for {_SECONDS_WITHOUT_A_WORKER} seconds. See "
                    "`ray status`."
                )
            await asyncio.sleep(0.05)

    def _hire(self) -> None:
        self._tasks.add(task := asyncio.create_task(self._employ_one()))
        task.add_done_callback(self._tasks.discard)

    async def _employ_one(self) -> None:
        for _ in range(_TRIES_TO_HIRE):
            self._workers.append(worker := _Worker(self._remote.remote()))
            try:
                await self._prepare(worker)
                return await self._watch(worker)
            except RayError as error:
                self._dismiss(worker)
                cause = shortened(str(error).strip().splitlines()[-1], 300)
                refusal = f"A Ray worker cannot start. Is noworse installed on every node? {cause}"
            except InputError as error:
                with suppress(RayError):
                    await worker.actor.close.remote()
                self._dismiss(worker)
                refusal = str(error)
                break
        self._refusal = refusal
        self._notices.append(refusal)
        return None

    async def _prepare(self, worker: _Worker) -> None:
        theirs, ours = await worker.actor.version.remote(), version("noworse")
        worker.is_placed = True
        if theirs != ours:
            raise InputError(f"A Ray node has noworse {theirs}. Install {ours} on every node.")
        loaded: set[int] = set()
        while waiting := self._arms.keys() - loaded:
            await self._load(worker, arm := min(waiting))
            loaded.add(arm)
        worker.is_ready = True

    async def _watch(self, worker: _Worker) -> None:
        """Otherwise a call could spend all its retries on the idle workers of one dead node."""
        with suppress(RayError):
            await worker.actor.live.remote()
        self._replace(worker)

    async def _load(self, worker: _Worker, arm: int) -> None:
        if refusal := await worker.actor.load.remote(arm, *self._arms[arm]):
            raise InputError(refusal)

    def _replace(self, worker: _Worker) -> None:
        if worker in self._workers:
            self._dismiss(worker)
            self._notices.append("A Ray worker was lost. Its calls are asked again.")
            self._hire()

    def _dismiss(self, worker: _Worker) -> None:
        self._workers.remove(worker)
        ray.kill(worker.actor)
