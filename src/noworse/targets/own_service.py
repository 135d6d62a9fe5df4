"""The user's own HTTP service: each case is POSTed to it as JSON."""

from contextlib import AbstractAsyncContextManager

from noworse.programs.reads import Reads
from noworse.records.arms import Arm
from noworse.records.cases import CaseSet
from noworse.records.progress import Watcher
from noworse.records.secrets import public_url
from noworse.targets.endpoint import Endpoint, address_in, key_variables
from noworse.targets.own_system import OwnSystem
from noworse.targets.protocol import CallError, Failure, Reply, Send


class OwnService(OwnSystem):
    ignores = OwnSystem.ignores - {"headers"}

    def __init__(self, arm: Arm, cases: CaseSet) -> None:
        super().__init__(arm, cases)
        self._endpoint = Endpoint(arm, address_in(arm.model or "", arm, "model"))
        self.identity, self.address = self._endpoint.identity, self._endpoint.address
        self.server, self.label = self._endpoint.host, public_url(self._endpoint.url)
        self.secrets, self.unkeyed = self._endpoint.secrets, self._endpoint.unkeyed
        self.key_variables, self.cases = key_variables(arm), cases
        self.reads = Reads(arm, (), is_python=False)

    def connect(self, watcher: Watcher) -> AbstractAsyncContextManager[Send]:
        return self._endpoint.connect()

    def read(self, raw: bytes) -> Reply:
        # Scored as wrong answers, a baseline's login page would make any candidate look safe.
        if raw[:200].lstrip().lower().startswith((b"<!doctype html", b"<html")):
            raise CallError("The reply is a web page, and not an answer", Failure.THIS_CASE)
        return super().read(raw)
