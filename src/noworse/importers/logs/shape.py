"""What every tool's log is read into."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property


@dataclass(frozen=True, slots=True)
class LoggedMark:
    value: str | None
    """None where a scorer was due and gave nothing."""
    reason: str | None = None
    settings: str | None = None
    """The grader and its options, where the log has them."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Spent:
    """By the arm, without its judges. None is unknown."""

    cost: float | None = None
    latency_ms: float | None = None
    input_tokens: int | None = None
    """With the cached ones."""
    cache_read_tokens: int | None = None
    output_tokens: int | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class LoggedTrial:
    """One arm's one try at one case."""

    place: str
    id: str
    input: str
    repeat: int = 0
    target: str | None = None
    target_in_words: str | None = None
    """Where the target is the index of a choice."""
    output: str | None = None
    error: str | None = None
    marks: Mapping[str, LoggedMark] = field(default_factory=dict)
    metadata: Mapping[str, str] = field(default_factory=dict)
    spent: Spent = Spent()
    case_hash: str | None = None
    """The tool's own, which must be the same in every arm."""


@dataclass(frozen=True, kw_only=True)
class LoggedArm:
    tool: str
    file: str
    name_parts: tuple[str, ...]
    """What the tool calls the arm, most telling part first."""
    trials: Sequence[LoggedTrial]
    ids_are_positions: bool
    planned_cases: int = 0
    planned_repeats: int = 1
    labels: frozenset[str] = frozenset()
    """The marks that name a kind, and are metrics only when asked for."""
    echoes: frozenset[str] = frozenset()
    """The marks that only repeat another one here."""
    caveat: str | None = None

    @property
    def name(self) -> str:
        return self.name_parts[0]

    @cached_property
    def score_names(self) -> list[str]:
        return list(dict.fromkeys(name for trial in self.trials for name in trial.marks))

    @cached_property
    def inputs(self) -> dict[str, str]:
        """By id."""
        return {trial.id: trial.input for trial in self.trials}
