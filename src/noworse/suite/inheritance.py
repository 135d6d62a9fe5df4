"""A candidate is the baseline with what it names changed."""

import re

from noworse.records.arms import provider_of
from noworse.suite.config import ArmConfig

SOURCES = ("model", "answers", "route")
_OF_A_MODEL = ("price", "caching", "tokenizer")
# A key must never go to another vendor.
_OF_A_HOST = ("api_key_env", "headers")
_OF_A_PROVIDER = ("base_url", "depends_on", *_OF_A_HOST)
_HOST = re.compile(r"https?://(?:[^/?#]*@)?(\[[^]]*]|[^/?#:]*)", re.IGNORECASE)


def inherit(baseline: ArmConfig, candidate: ArmConfig) -> ArmConfig:
    """Its own `drop` and `replace` are left out: they apply after the baseline's."""
    changes = {key: getattr(candidate, key) for key in candidate.model_fields_set}
    changes = {
        key: value for key, value in changes.items() if key not in ("drop", "replace") or not value
    }
    dropped: list[str] = []
    if any(changes.get(source) for source in SOURCES):
        dropped += SOURCES
        if candidate.model != baseline.model:
            dropped += _OF_A_MODEL
        if provider_of(candidate.model) != provider_of(baseline.model):
            dropped += _OF_A_PROVIDER
    if candidate.params is not None:
        changes["params"] = (baseline.params or {}) | candidate.params
    inherited = baseline.model_copy(update=dict.fromkeys(dropped) | changes)
    if _host(inherited) == _host(baseline):
        return inherited
    return inherited.model_copy(update=dict.fromkeys(_OF_A_HOST) | changes)


def _host(arm: ArmConfig) -> str | None:
    """As written, since an address may be a variable that is not read yet."""
    found = _HOST.match((arm.base_url or arm.model or "").strip())
    return found[1].lower() if found else arm.base_url
