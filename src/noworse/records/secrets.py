"""Keeping keys out of everything that is stored or shown."""

import json
import os
import re
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from html import escape
from itertools import pairwise
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

HIDDEN = "[secret hidden]"
_SECRET_NAME = re.compile(
    r"key|token|secret|passw|credential|auth|^sig|^code$|connection.?string", re.IGNORECASE
)
_CREDENTIAL_NAME = re.compile(
    r"((api|access|subscription|functions|secret).?key|(api|access|auth|bearer|security).?token"
    r"|secret|password|authorization|(^|[-_])auth|^(x-)?token|^sig|^signature)$",
    re.IGNORECASE,
)
_SESSION_NAME = re.compile(r"sess|sid$|jwt", re.IGNORECASE)
_SHORTEST_BARE_KEY = 32
_RANDOM_LOOKING = re.compile(r"(?=.*\d)[\w+/=.~:;-]+")
_SECRET_VARIABLE = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD|CREDENTIALS?)(_|$)", re.IGNORECASE)
# SORT_KEY=priority is no secret, and may well be a label.
_PLAIN_WORDS = re.compile(r"[a-z_ ]{0,24}|[0-9]{0,12}")
# Shorter ones are placeholders such as "x" or "EMPTY", and hiding those would change answers.
_SHORTEST_SECRET = 8


def is_secret_name(name: str) -> bool:
    """Whether its value is hidden. In doubt it is."""
    return _SECRET_NAME.search(name) is not None


def is_credential(name: str, value: str) -> bool:
    """Whether it only says who calls, so that a new one changes no answer. In doubt it is not."""
    if name.lower() in ("key", "code"):  # Google's and Azure's, but also `code=fr`
        return len(value) >= _SHORTEST_BARE_KEY and bool(_RANDOM_LOOKING.fullmatch(value))
    return _CREDENTIAL_NAME.search(name) is not None


def public_url(
    url: str, hides: Callable[[str, str], bool] = lambda name, value: is_secret_name(name)
) -> str:
    parts = urlsplit(url)
    query = [
        (k, "***" if hides(k, v) else v) for k, v in parse_qsl(parts.query, keep_blank_values=True)
    ]
    return parts._replace(
        netloc=parts.netloc.rpartition("@")[2], query=urlencode(query, safe="*")
    ).geturl()


def url_secrets(url: str) -> list[str]:
    parts = urlsplit(url)
    in_query = [value for name, value in parse_qsl(parts.query) if is_secret_name(name)]
    if parts.username is None:
        return in_query
    user, password = unquote(parts.username), unquote(parts.password or "")
    return [*in_query, password or user, b64encode(os.fsencode(f"{user}:{password}")).decode()]


def header_secrets(headers: Mapping[str, str]) -> list[str]:
    found: list[str] = []
    for name, value in headers.items():
        if name.lower() == "cookie":
            cookies = re.findall(r"([^\s;=]+)=([^;]*)", value)
            found += (v for n, v in cookies if is_secret_name(n) or _SESSION_NAME.search(n))
        elif is_secret_name(name):
            found += value.split()[-1:]  # after a scheme, such as Bearer
    return found


def command_secrets(words: Sequence[str]) -> list[str]:
    """The values in `--token VALUE`, `--token=VALUE`, `KEY=VALUE`, headers and addresses."""
    found = []
    for before, word in pairwise(["", *words]):
        name, *value = re.split(r"=|: *(?:Bearer |Basic )?", word, maxsplit=1)
        if re.match(r"\w+://", word):
            with suppress(ValueError):
                found += url_secrets(word)
        elif value and is_secret_name(name):
            found += value
        elif before.startswith("-") and "=" not in before and is_secret_name(before):
            found.append(word)
    return found


def named_secrets(values: Mapping[str, Any]) -> list[str]:
    """The texts that stand under a name like `api_key`, or in an address, at any depth."""
    found = []
    for name, text, is_listed in _texts(values):
        if re.match(r"\w+://", text):
            with suppress(ValueError):
                found += url_secrets(text)
        value = text.removeprefix("Bearer ")
        # Lists hold data too, as in `stop_tokens` or `authors`, and hiding that would lose answers.
        is_data = is_listed and not (is_credential(name, value) or _RANDOM_LOOKING.fullmatch(value))
        if is_secret_name(name) and not is_data and not _PLAIN_WORDS.fullmatch(text):
            found.append(value)
    return found


def without_credentials(values: Mapping[str, Any]) -> Any:
    """For a hash, in which all else must count, even if it is named like a key."""
    credentials = [{name: text} for name, text, _ in _texts(values) if is_credential(name, text)]
    return Redactor(named_secrets({"": credentials})).within(values)


def _texts(value: Any, name: str = "", is_listed: bool = False) -> Iterator[tuple[str, str, bool]]:
    if isinstance(value, Mapping):
        for key, item in value.items():
            # A header may be written as {name: x-api-key, value: ...}.
            yield from _texts(
                item, str(value.get("name", key) if key == "value" else key), is_listed
            )
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts(item, name, is_listed=True)
    elif isinstance(value, str):
        yield name, value, is_listed


def secret_variables(variables: Mapping[str, str]) -> list[str]:
    return [
        value
        for name, value in variables.items()
        if _SECRET_VARIABLE.search(name) and not _PLAIN_WORDS.fullmatch(value)
    ]


class Redactor:
    """Hides the given secrets, and those of every environment variable that is named like one."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        found = {secret.strip() for secret in (*secrets, *secret_variables(os.environ))}
        long_enough = (secret for secret in found if len(secret) >= _SHORTEST_SECRET)
        self._secrets = sorted(long_enough, key=len, reverse=True)

    def data(self, data: bytes) -> bytes:
        for secret in self._secrets:
            data = data.replace(os.fsencode(secret), HIDDEN.encode())
            if any(mark in data for mark in b"\\%&+"):
                data = _spellings(secret).sub(HIDDEN.encode(), data)
        return data

    def within(self, value: Any) -> Any:
        """A copy of nested lists and dicts."""
        if isinstance(value, Mapping):
            return {key: self.within(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.within(item) for item in value]
        return self.text(value) if isinstance(value, str) else value

    def text(self, text: str) -> str:
        return self.data(text.encode(errors="replace")).decode(errors="replace")


@lru_cache
def _spellings(secret: str) -> re.Pattern[bytes]:
    """Each character as it is, or as JSON, a URL or HTML would escape it, even several times."""
    return re.compile(os.fsencode("".join(map(_spellings_of_character, secret))))


def _spellings_of_character(character: str) -> str:
    code, slashes = ord(character), r"\\{1,7}"
    units = character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    escapes = [
        "".join(f"{slashes}u{unit}" for unit in units),
        f"{slashes}x{code:02x}",
        "".join(f"%(?:25)?{byte:02x}" for byte in os.fsencode(character)),
        f"&#(?:0*{code}|x0*{code:x});",
    ]
    forms = [re.escape(character), f"(?i:{'|'.join(escapes)})"]
    if not character.isalnum():
        forms += [
            slashes + re.escape(json.dumps(character)[-2]),
            re.escape(escape(character).replace(" ", "+")),
        ]
    return f"(?:{'|'.join(dict.fromkeys(forms))})"
