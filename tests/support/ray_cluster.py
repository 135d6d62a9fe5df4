"""A Ray cluster on loopback, with one CPU on each node."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from support.command import wait_until

# `ray start`, without the API server, which would ask the clouds' metadata addresses. It allows
# a second node, and takes loopback for its address in place of looking for a route outside.
_RAY = """\
from ray._private import ray_constants, services
from ray._private.node import Node
from ray.scripts.scripts import main
assert Node.start_api_server
Node.start_api_server = lambda *arguments, **options: None
ray_constants.ENABLE_RAY_CLUSTER = True
services.node_ip_address_from_perspective = lambda address=None: "127.0.0.1"
main()
"""
NODE_KEY = "sk-only-on-the-node-123"


def descendants(pid):
    listed = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, check=False)
    children = [int(child) for child in listed.stdout.split()]
    return [*children, *(below for child in children for below in descendants(child))]


class Cluster:
    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        self.address = f"127.0.0.1:{self._port}"
        self._scratch = TemporaryDirectory(prefix="ray-", dir="/tmp", ignore_cleanup_errors=True)
        self._nodes = {}

    def start(self):
        head = ["--head", f"--port={self._port}", "--include-dashboard=false"]
        self._add("head", *head, f"--temp-dir={self._scratch.name}")
        self._add("second", f"--address={self.address}")

    def _add(self, name, *options):
        log = Path(self._scratch.name, f"{name}.log")
        small = ["--num-cpus=1", "--object-store-memory=80000000", '--resources={"TPU": 0}']
        any_ports = ["--min-worker-port=0", "--max-worker-port=0"]
        with log.open("w") as output:
            self._nodes[name] = node = subprocess.Popen(
                [
                    sys.executable,
                    "-u",
                    "-c",
                    _RAY,
                    "start",
                    "--block",
                    *small,
                    *any_ports,
                    *options,
                ],
                cwd=self._scratch.name,
                env={
                    **os.environ,
                    "RAY_USAGE_STATS_ENABLED": "0",
                    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
                    "TMPDIR": self._scratch.name,
                    "NODE": name,
                    "NODE_KEY": NODE_KEY,
                },
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        wait_until(lambda: "runtime started" in log.read_text() or node.poll() is not None)
        assert node.poll() is None, log.read_text()

    def kill(self, name):
        """All its processes at once, as when a machine is lost."""
        node = self._nodes.pop(name)
        for pid in [node.pid, *descendants(node.pid)]:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        node.wait()

    def close(self):
        for name in list(self._nodes):
            self.kill(name)
        self._scratch.cleanup()
