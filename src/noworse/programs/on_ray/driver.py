"""The process that talks to Ray, which the guest worker runs as it would a user's function.

Ray takes over the signals and the output of its driver, and may exit it with code 1 when the
cluster is lost. In noworse's own process that would read as `block`.
"""

import asyncio
import pickle
from typing import Any
from unittest.mock import patch

import ray
from ray._private.node import Node
from ray._private.services import find_node_ids

from noworse.errors import InputError
from noworse.programs.on_ray.pool import Pool


class Driver:
    def __init__(self) -> None:
        self._calls: dict[int, asyncio.Task[Any]] = {}
        self._pool: Pool | None = None

    async def __call__(self, step: str, *arguments: Any) -> Any:
        try:
            return await getattr(self, step)(*arguments)
        except InputError as error:
            return {"refusal": str(error)}

    async def start(self, address: str | None, size: int, scratch: str) -> dict[str, Any]:
        if address is None:
            # Even with the dashboard and usage statistics off, the API server asks the clouds'
            # metadata addresses where it is. So does the search for TPUs.
            with patch.object(Node, "start_api_server"):
                ray.init(
                    "local",
                    include_dashboard=False,
                    resources={"TPU": 0},
                    log_to_driver=False,
                    _temp_dir=scratch,
                )
        elif find_node_ids():
            ray.init(address, log_to_driver=False)
        else:
            raise InputError(
                "noworse must run on a node of the Ray cluster. To join it and take no work: "
                f"ray start --address {address} --num-cpus 0"
            )
        self._pool = Pool(size)
        return {}

    async def load(self, arm: int, parcel: str) -> dict[str, Any]:
        assert self._pool
        return {"workers": await self._pool.load(arm, pickle.loads(bytes.fromhex(parcel)))}

    async def call(self, number: int, arm: int, request: str) -> dict[str, Any]:
        assert self._pool
        self._calls[number] = task = asyncio.create_task(self._pool.call(arm, request.encode()))
        try:
            return await task
        finally:
            del self._calls[number]

    async def abandon(self, number: int) -> None:
        if number in self._calls:
            self._calls[number].cancel()

    async def stop(self) -> None:
        if self._pool:
            await self._pool.close()
        ray.shutdown(wait_for_processes=True)


serve = Driver()
