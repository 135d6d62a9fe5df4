"""A candidate is the baseline with what it names changed."""

from noworse.records.arms import provider_of
from noworse.suite.config import ArmConfig

SOURCES = ("model", "answers", "route")
_OF_A_MODEL = ("price", "caching", "tokenizer")
# A key must never go to another vendor.
_OF_A_PROVIDER = ("base_url", "api_key_env", "headers", "depends_on")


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
    return baseline.model_copy(update=dict.fromkeys(dropped) | changes)
