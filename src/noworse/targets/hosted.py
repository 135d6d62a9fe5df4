"""What the model APIs share: an address, a key, and JSON both ways."""

import os
import re
from abc import abstractmethod
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Any, ClassVar
from urllib.parse import urlsplit

import msgspec

from noworse.errors import InputError
from noworse.records.arms import Arm
from noworse.records.cases import Case, CaseSet
from noworse.records.progress import Watcher
from noworse.records.wording import quoted, shortened
from noworse.suite.rendering import Renderer
from noworse.targets.http import checked_url, host_of, is_loopback, posting
from noworse.targets.http_errors import error_in_reply
from noworse.targets.protocol import CallError, Failure, Reply, Send, Target
from noworse.targets.secrets import public_url

Json = dict[str, Any]


@dataclass(frozen=True)
class Provider:
    base_url: str | None
    key_variable: str | None
    key_header: str = "authorization"
    headers: Mapping[str, str] = field(default_factory=dict)


class HostedModel(Target):
    drifts = True
    path: ClassVar[str]
    reserved_params: ClassVar[tuple[str, ...]]

    def __init__(self, arm: Arm, cases: CaseSet, provider: Provider) -> None:
        self.arm = arm
        self.renderer = Renderer(arm, cases)
        self.notes = tuple(self.renderer.notes)
        self._provider = provider
        self._who = f"Arm {quoted(arm.name)}"
        if not arm.model_name:
            raise InputError(f"{self._who} names no model. Write `model: {arm.provider}:NAME`.")
        for name in ("model", "stream", *self.reserved_params):
            if name in arm.params:
                raise InputError(
                    f"{self._who} has `{name}` in `params`, which noworse sets. Take it out."
                )
        if arm.api_key_env and not re.fullmatch(r"[A-Z_][A-Z0-9_]*|[a-z_]{1,30}", arm.api_key_env):
            raise InputError(
                f"{self._who}: `api_key_env` takes the name of an environment variable, such as "
                "MY_API_KEY, and not the key itself."
            )
        base = urlsplit(
            checked_url(arm.base_url or provider.base_url or "", f"{self._who}: `base_url`")
        )
        self._url = base._replace(path=self.full_path(base.path.rstrip("/"))).geturl()
        self.server = host_of(self._url)
        self.identity = self.address = f"POST {public_url(self._url)}"
        self.label = f"{arm.model} at {self.server}"

    def full_path(self, base_path: str) -> str:
        return base_path.removesuffix(self.path) + self.path

    @abstractmethod
    def body(self, case: Case) -> Json: ...

    @abstractmethod
    def reply(self, body: Json) -> Reply: ...

    def is_answer(self, status: int, body: bytes) -> bool:
        """Whether an error reply is really this case's outcome."""
        return False

    def request(self, case: Case) -> bytes:
        return msgspec.json.encode(self.body(case))

    def connect(self, watcher: Watcher) -> AbstractAsyncContextManager[Send]:
        key = self._key()
        headers = dict(self._provider.headers)
        if key:
            name = self._provider.key_header
            headers[name] = f"Bearer {key}" if name == "authorization" else key
        return posting(self._url, headers, secrets=[key], is_answer=self.is_answer)

    def read(self, raw: bytes) -> Reply:
        try:
            body = msgspec.json.decode(raw)
            return self.reply(body)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            body = None
        except (KeyError, IndexError, TypeError, AttributeError):
            pass
        if isinstance(body, dict) and body.get("error"):
            raise error_in_reply(body["error"])
        sample = shortened(raw[:1000].decode(errors="replace"), 120)
        raise CallError(f"The reply is not in this provider's format: {sample}", Failure.PASSING)

    def _key(self) -> str:
        variable = self.arm.api_key_env or self._provider.key_variable
        parts = urlsplit(self._url)
        if parts.username is not None and self._provider.key_header == "authorization":
            return ""
        key = os.environ.get(variable or "", "").strip()
        if (
            not key
            and variable
            and (self.arm.api_key_env or not (self.arm.base_url or is_loopback(self._url)))
        ):
            raise InputError(
                f"{self._who} needs a key for {self.server}, and {variable} is not set. "
                "Set it, or name another variable with `api_key_env`."
            )
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{variable} holds characters that no key has. Copy the key again.")
        return key


def count(usage: Any, *path: str) -> int | None:
    """A token count, wherever a server leaves parts of its usage out."""
    for key in path:
        usage = usage.get(key) if isinstance(usage, dict) else None
    return int(usage) if isinstance(usage, int | float) and 0 <= usage < 2**53 else None


def text_of(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else msgspec.json.encode(value).decode()
