"""Keeping keys out of everything that is stored or shown."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

HIDDEN = "[secret hidden]"
_SECRET_NAME = re.compile(r"key|token|secret|passw|credential|auth|^sig|^code$", re.IGNORECASE)
_SECRET_VARIABLE = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD|CREDENTIALS?)(_|$)", re.IGNORECASE)
# SORT_KEY=priority is no secret, and may well be a label.
_PLAIN_WORDS = re.compile(r"[a-z_ ]{0,24}|[0-9]{0,12}")
# Shorter ones are placeholders such as "x" or "EMPTY", and hiding those would change answers.
_SHORTEST_SECRET = 8


def is_secret_name(name: str) -> bool:
    return _SECRET_NAME.search(name) is not None


def public_url(url: str) -> str:
    parts = urlsplit(url)
    query = [
        (k, "***" if is_secret_name(k) else v)
        for k, v in parse_qsl(parts.query, keep_blank_values=True)
    ]
    return parts._replace(
        netloc=parts.netloc.rpartition("@")[2], query=urlencode(query, safe="*")
    ).geturl()


def url_secrets(url: str) -> list[str]:
    parts = urlsplit(url)
    in_query = [value for name, value in parse_qsl(parts.query) if is_secret_name(name)]
    return [*in_query, unquote(parts.password or parts.username or "")]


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
    """The texts that stand under a name like `api_key`, at any depth."""
    found = []
    for name, value in values.items():
        if isinstance(value, Mapping):
            found += named_secrets(value)
        elif isinstance(value, str) and is_secret_name(name) and not _PLAIN_WORDS.fullmatch(value):
            found.append(value.removeprefix("Bearer "))
    return found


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
        spellings = {
            spelling
            for secret in long_enough
            for spelling in (secret, quote(secret, safe=""), json.dumps(secret)[1:-1])
        }
        self._secrets = [os.fsencode(s) for s in sorted(spellings, key=len, reverse=True)]

    def data(self, data: bytes) -> bytes:
        for secret in self._secrets:
            data = data.replace(secret, HIDDEN.encode())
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
