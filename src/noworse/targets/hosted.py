"""What the model APIs share: an address, a key, and JSON both ways."""

import os
from abc import abstractmethod
from collections.abc import AsyncIterator, Iterable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from typing import ClassVar
from urllib.parse import SplitResult, urlsplit

import msgspec

from noworse.errors import InputError
from noworse.records.arms import Arm
from noworse.records.cases import Case, CaseSet, content_hash
from noworse.records.progress import Watcher
from noworse.records.wording import quoted
from noworse.suite.tool_names import names_by_wire
from noworse.targets.batch_api import BatchApi
from noworse.targets.endpoint import Endpoint, address_in, key_variables
from noworse.targets.http import Connection
from noworse.targets.protocol import Reply, Send, Target
from noworse.targets.rates import Rates
from noworse.targets.reply_json import Json, read_reply, text_of
from noworse.targets.tool_schemas import refuse_unsendable_tools


@dataclass(frozen=True, kw_only=True)
class Provider:
    base_url: str | None = None
    key_variable: str | None = None
    key_header: str = "authorization"
    needs_key: bool = True
    url_variable: str | None = None
    """Where the vendor's own SDK looks for another address."""
    vendor: str | None = None
    """Its name in the price list."""
    batch_api: type[BatchApi] | None = None


class HostedModel(Target):
    drifts = True
    path: ClassVar[str]
    count_path: ClassVar[str] = ""
    """Added to `path`, where a request's tokens are counted."""
    reserved_params: ClassVar[tuple[str, ...]]

    def __init__(self, arm: Arm, cases: CaseSet, provider: Provider) -> None:
        self.arm = arm
        self._provider, self.batch_api = provider, provider.batch_api
        refuse_unusable(arm, self.reserved_params)
        base = urlsplit(self._base_url())
        url = base._replace(path=self.full_path(base._replace(path=base.path.rstrip("/")))).geturl()
        self._tool_names = ToolNames(arm)
        self._endpoint = Endpoint(arm, url, self._tool_names.identity)
        self.server, self.address = self._endpoint.host, self._endpoint.address
        self.identity = self._endpoint.identity
        self.key_variables, self.cases = key_variables(arm), cases
        self.secrets, self.unkeyed = self._endpoint.secrets, self._endpoint.unkeyed
        self.label = f"{arm.model} at {self.server}"
        self.rates = Rates(
            arm.price, vendor=provider.vendor, url=url, model=arm.model_name, params=arm.params
        )
        self.prepare(cases)

    @abstractmethod
    def prepare(self, cases: CaseSet) -> None:
        """Work out what every request shares."""

    @abstractmethod
    def body(self, case: Case) -> Json: ...

    @abstractmethod
    def reply(self, body: Json) -> Reply: ...

    def full_path(self, base: SplitResult) -> str:
        """A bare host means its `/v1`."""
        return (base.path or "/v1").removesuffix(self.path) + self.path

    def headers(self) -> dict[str, str]:
        return {}

    def is_answer(self, status: int, body: bytes) -> bool:
        """Whether an error reply is really this case's outcome."""
        return False

    @property
    def may_be_priced(self) -> bool:
        return self.rates.price() is not None

    def request(self, case: Case) -> bytes:
        return msgspec.json.encode(self.body(case))

    def connect(self, watcher: Watcher) -> AbstractAsyncContextManager[Send]:
        refuse_unsendable_tools(self.arm, self.server)
        return self.connect_to(self.path)

    @asynccontextmanager
    async def connect_to_batches(self) -> AsyncIterator[BatchApi]:
        assert self.batch_api
        async with self.connect_to("") as connection:
            yield self.batch_api(connection, self.path)

    def connect_to(self, path: str) -> AbstractAsyncContextManager[Connection]:
        """`path` takes the place of the model's own."""
        parts = urlsplit(self._endpoint.url)
        url = parts._replace(path=parts.path.removesuffix(self.path) + path).geturl()
        return Endpoint(self.arm, url).connect(
            key_variable=self._provider.key_variable,
            needs_key=self._provider.needs_key and not self.arm.base_url,
            key_header=self._provider.key_header,
            headers=self.headers(),
            is_answer=self.is_answer,
        )

    def read(self, raw: bytes) -> Reply:
        return self._tool_names.restored(read_reply(raw, self.reply))

    def _base_url(self) -> str:
        arm, provider = self.arm, self._provider
        if arm.base_url:
            return address_in(arm.base_url, arm, "base_url")
        if provider.base_url is None:
            raise InputError(
                f"Arm {quoted(arm.name)} needs `base_url`: the address of your resource."
            )
        elsewhere = os.environ.get(provider.url_variable or "", "").strip().rstrip("/")
        if elsewhere and not provider.base_url.startswith(elsewhere):
            # The key in the environment is then most likely not this vendor's.
            raise InputError(
                f"{provider.url_variable} is set, but noworse contacts only what the suite names. "
                f"Give arm {quoted(arm.name)} `base_url: ${{{provider.url_variable}}}`, "
                f"or `base_url: {provider.base_url}`."
            )
        return provider.base_url


class ToolNames:
    """Maps the names in a reply back to the arm's own."""

    def __init__(self, arm: Arm) -> None:
        self._names = names_by_wire(arm.tools, arm.name) if arm.provider != "systemone" else {}
        changed = sorted(name for wire, name in self._names.items() if wire != name)
        self.identity = f" {content_hash(changed)}" if changed else ""

    def restored(self, reply: Reply) -> Reply:
        if self._names:
            # An empty list says that no tool was called, whatever the text looks like.
            calls = msgspec.json.decode(reply.tool_calls or "[]")
            reply.tool_calls = text_of(
                [c | {"name": self._names.get(str(c["name"]), c["name"])} for c in calls]
            )
        return reply


def refuse_unusable(arm: Arm, reserved_params: Iterable[str]) -> None:
    if not arm.model_name:
        raise InputError(
            f"Arm {quoted(arm.name)} names no model. Write `model: {arm.provider}:NAME`."
        )
    for name in ("model", "stream", *reserved_params, *["tools"] * bool(arm.tools)):
        if name in arm.params and arm.params[name] is not False:
            raise InputError(
                f"Arm {quoted(arm.name)} has `{name}` in `params`, which noworse sets. Take it out."
            )


def with_format(arm: Arm, key: str, inner: str | None, value: Json) -> Json:
    """The arm's params, with the setting that asks for structured output."""
    given = arm.params.get(key, {})
    if given and (inner is None or not isinstance(given, dict) or inner in given):
        raise InputError(
            f"Arm {quoted(arm.name)} has both `structured` and its own `{key}` in `params`. Keep "
            "one."
        )
    return {**arm.params, key: given | {inner: value} if inner else value}
