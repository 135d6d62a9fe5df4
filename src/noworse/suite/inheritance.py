"""A candidate is the baseline with what it names changed."""

from noworse.records.arms import provider_of
from noworse.suite.config import ArmConfig


def inherit(baseline: ArmConfig, candidate: ArmConfig) -> ArmConfig:
    changes = {key: getattr(candidate, key) for key in candidate.model_fields_set}
    dropped: list[str] = []
    if candidate.answers:
        dropped += ["model", "price"]
    if candidate.model:
        dropped.append("answers")
        if candidate.model != baseline.model:
            dropped.append("price")
        if provider_of(candidate.model) != provider_of(baseline.model):
            # A key must never go to another vendor.
            dropped += ["base_url", "api_key_env", "headers", "depends_on"]
    if candidate.params is not None:
        changes["params"] = (baseline.params or {}) | candidate.params
    return baseline.model_copy(update=dict.fromkeys(dropped) | changes)
