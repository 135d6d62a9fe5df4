"""Keeping keys out of everything that is stored or shown."""

import os
import re
from collections.abc import Iterable
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

HIDDEN = "***"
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
        (k, HIDDEN if is_secret_name(k) else v)
        for k, v in parse_qsl(parts.query, keep_blank_values=True)
    ]
    return parts._replace(
        netloc=parts.netloc.rpartition("@")[2], query=urlencode(query, safe="*")
    ).geturl()


def url_secrets(url: str) -> list[str]:
    parts = urlsplit(url)
    in_query = [value for name, value in parse_qsl(parts.query) if is_secret_name(name)]
    return [*in_query, unquote(parts.password or parts.username or "")]


class Redactor:
    """Hides the given secrets, and those of every environment variable that is named like one."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        ambient = (
            value
            for name, value in os.environ.items()
            if _SECRET_VARIABLE.search(name) and not _PLAIN_WORDS.fullmatch(value)
        )
        found = {secret.strip() for secret in (*secrets, *ambient)}
        long_enough = (secret for secret in found if len(secret) >= _SHORTEST_SECRET)
        self._secrets = [os.fsencode(s) for s in sorted(long_enough, key=len, reverse=True)]

    def data(self, data: bytes) -> bytes:
        for secret in self._secrets:
            data = data.replace(secret, HIDDEN.encode())
        return data

    def text(self, text: str) -> str:
        return self.data(text.encode(errors="replace")).decode(errors="replace")
