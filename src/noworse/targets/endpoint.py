"""An arm's address, with the headers and the key that go to it."""

import os
import re
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from os.path import expandvars
from urllib.parse import urlsplit

from noworse.errors import InputError
from noworse.records.arms import Arm
from noworse.records.cases import content_hash
from noworse.records.secrets import (
    header_secrets,
    is_credential,
    is_secret_name,
    named_secrets,
    public_url,
    url_secrets,
)
from noworse.records.wording import quoted
from noworse.targets.http import Connection, IsAnswer, checked_url, connecting, host_of

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")


def expanded(text: str, arm: Arm) -> str:
    def value(found: re.Match[str]) -> str:
        if not (content := os.environ.get(found[1], "").strip()):
            raise InputError(f"Arm {quoted(arm.name)} reads {found[0]}, and {found[1]} is not set.")
        return content

    return _VARIABLE.sub(value, text)


def address_in(text: str, arm: Arm, key: str) -> str:
    return checked_url(expanded(text, arm), f"Arm {quoted(arm.name)}: `{key}`")


def read_key(arm: Arm, usual_variable: str | None, *, needed_for: str | None) -> str:
    """`needed_for` names a server that cannot do without one."""
    variable = arm.api_key_env or usual_variable
    key = os.environ.get(variable or "", "").strip()
    if not key and variable and (arm.api_key_env or needed_for):
        raise InputError(
            f"Arm {quoted(arm.name)} needs a key{f' for {needed_for}' if needed_for else ''}, and "
            f"{variable} is not set. Set it, or name another variable with `api_key_env`."
        )
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds characters that no key has. Copy the key again.")
    return key


def refuse_pasted_key(arm: Arm) -> None:
    if arm.api_key_env and not re.fullmatch(r"[A-Z_][A-Z0-9_]*|[a-z_]{1,30}", arm.api_key_env):
        raise InputError(
            f"Arm {quoted(arm.name)}: `api_key_env` takes the name of an environment variable, "
            "such as MY_API_KEY, and not the key itself."
        )


def lookalikes(arm: Arm, url: str) -> str:
    """For an identity: a hash of what is hidden for its name's sake, but is no credential."""
    named = {n.lower(): v for n, v in arm.headers.items() if is_secret_name(n)}
    telling = {n: expanded(v, arm) for n, v in named.items() if not is_credential(n, expandvars(v))}
    shown = public_url(url, is_credential)
    if not telling and shown == public_url(url):
        return ""
    # The form is that of `Target.cache_key_suffix`, under which caches hold such arms' answers.
    variables = {n: v for n, v in named.items() if _VARIABLE.search(v)}
    return f"\0{content_hash([shown, sorted((variables | telling).items())])}"


def key_variables(arm: Arm) -> str:
    """A hash of the variables that the arm names for its key, and of what they hold."""
    names = [arm.api_key_env] if arm.api_key_env else []
    for name, value in arm.headers.items():
        if is_secret_name(name):
            names += _VARIABLE.findall(value)
    return content_hash([[name, os.environ.get(name)] for name in sorted(names)])


class Endpoint:
    def __init__(self, arm: Arm, url: str, further_identity: str = "") -> None:
        refuse_pasted_key(arm)
        self._arm = arm
        self.url = url
        self.host = host_of(url)
        self.address = f"POST {public_url(url)}"
        # A header can pick the model or the version that answers. A new key changes nothing.
        telling = {
            n.lower(): expanded(v, arm) for n, v in arm.headers.items() if not is_secret_name(n)
        }
        declared = [sorted(telling.items()), arm.depends_on]
        self.identity = self.address + (f" {content_hash(declared)}" if any(declared) else "")
        self.identity += further_identity + lookalikes(arm, url)
        keys = {n.lower(): v for n, v in arm.headers.items() if is_secret_name(n)}
        self.unkeyed = content_hash([url, sorted(keys.items())])
        written = (value for value in header_secrets(arm.headers) if "${" not in value)
        self.secrets = (*url_secrets(url), *named_secrets(arm.params), *written)

    def connect(
        self,
        *,
        key_variable: str | None = None,
        needs_key: bool = False,
        key_header: str = "authorization",
        headers: Mapping[str, str] | None = None,
        is_answer: IsAnswer = lambda status, body: False,
    ) -> AbstractAsyncContextManager[Connection]:
        own = {
            name.lower(): expanded(value, self._arm) for name, value in self._arm.headers.items()
        }
        for name, value in own.items():
            if not _HEADER_NAME.fullmatch(name) or not (value.isascii() and value.isprintable()):
                raise InputError(
                    f"Arm {quoted(self._arm.name)}: the header {quoted(name)} must be one line of "
                    "ASCII text, with no space in its name."
                )
        has_login = key_header == "authorization" and urlsplit(self.url).username is not None
        key = ""
        if not has_login and key_header not in own:
            key = read_key(self._arm, key_variable, needed_for=self.host if needs_key else None)
        signed = (
            {key_header: f"Bearer {key}" if key_header == "authorization" else key} if key else {}
        )
        return connecting(
            self.url,
            {**(headers or {}), **signed, **own},
            secrets=[key, *header_secrets(own), *self.secrets],
            is_answer=is_answer,
        )
