"""A call's session and metadata, without what says who called, from where, or with which key."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from noworse.importers.traffic.shape import Context, Json, as_string, first_text, mapping
from noworse.records.secrets import is_secret_name

SESSION_KEYS = ("session_id", "sessionId", "thread_id", "conversation_id", "session")
LOOKS_LIKE_A_KEY = re.compile(
    r"\b(sk-[\w-]{16,}|AIza[\w-]{30,}|AKIA[A-Z0-9]{16}|(gh[pous]|hf|gsk|lsv2)_\w{20,}"
    r"|xox[abp]-[\w-]{10,}|eyJ[\w-]{10,}\.eyJ|Bearer [\w.~+/-]{16,})"
)
_PRIVATE_NAME = re.compile(
    r"header|cookie|e.?mail|phone|addr|endpoint|api.base|forwarded|user.?(id|name|agent)"
    r"|(^|_)(ip|url|uri|host|hostname)(_|$)|(^|_)user$"
)
_ADDRESS = re.compile(
    r"://|\w@[\w-]+\.\w|\b\d{1,3}(\.\d{1,3}){3}\b|\b[0-9a-f]{1,4}::|([0-9a-f]{1,4}:){7}",
    re.IGNORECASE,
)
# Tracers write these about themselves.
_TRACERS_OWN = ("ls_", "lc_", "LANGSMITH_", "LANGCHAIN_", "langgraph_", "checkpoint_ns", "usage_")
_TRACERS_OWN_WHOLE = ("resourceAttributes", "scope", "attributes", "revision_id")
_LONGEST_VALUE = 200


def context_of(
    metadata: Any,
    *,
    trace: str | None = None,
    session: str | None = None,
    tags: Any = None,
    within: Context | None = None,
) -> Context:
    """What `within` has already is kept."""
    within = within or Context(trace=trace, session=session)
    given = mapping(metadata) | ({"tags": tags} if tags else {})
    kept, withheld = {}, list(within.withheld)
    for name, value in _flat(given):
        if _is_private(name) or not _is_harmless(value):
            withheld.append(name)
        else:
            kept[name] = value
    return Context(
        trace=within.trace,
        session=within.session or first_text(given, *SESSION_KEYS),
        metadata=kept | within.metadata,
        withheld=withheld,
    )


def _flat(values: Json, prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in values.items():
        if key in SESSION_KEYS or key in _TRACERS_OWN_WHOLE or key.startswith(_TRACERS_OWN):
            continue
        if isinstance(value, dict) and not _is_private(prefix + key):
            yield from _flat(value, f"{prefix}{key}.")
        elif isinstance(value, list) and not all(isinstance(v, str | int | float) for v in value):
            continue  # objects in a list would escape the check of names
        elif key.strip() and value not in (None, "", []):
            yield prefix + key, as_string(value)


def _is_harmless(value: str) -> bool:
    is_short = len(value) <= _LONGEST_VALUE
    return is_short and not _ADDRESS.search(value) and not LOOKS_LIKE_A_KEY.search(value)


@lru_cache(maxsize=4096)
def _is_private(name: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\s.-]", "_", name).lower()
    return is_secret_name(words) or bool(_PRIVATE_NAME.search(words))
