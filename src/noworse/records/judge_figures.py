"""What the judge and the labeller did in a run. These records are part of the JSON result."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class JudgeUsage:
    calls: int
    cached: int
    unreadable: int
    """Even after the retry."""
    models: tuple[str, ...]
    input_tokens: int
    output_tokens: int
    cost: float | None


@dataclass(frozen=True, kw_only=True)
class JudgeCheck:
    """One of the judge's metrics against people's grades."""

    metric: str
    graded: int
    agreed: int
    kappa: float | None


@dataclass(frozen=True, kw_only=True)
class JudgeRecord:
    model: str
    fingerprint: str
    """Results with different ones were measured with different instruments."""
    usage: JudgeUsage
    checks: tuple[JudgeCheck, ...]


@dataclass(frozen=True, kw_only=True)
class LabellerRecord:
    model: str
    fingerprint: str
    """Of the model and all that it is told. Only labels with this one count."""
    usage: JudgeUsage
