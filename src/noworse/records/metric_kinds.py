"""What sets each scorer's metrics apart. Code asks for a trait, and never for a scorer's name."""

from dataclasses import dataclass
from typing import Literal

from noworse.records import scorer_options as keys

LABEL, TOOL, JUDGE, GIVEN = "label", "tool", "judge", "given"
Grader = Literal["rule", "program", "judge", "person", "file"]


@dataclass(frozen=True, kw_only=True)
class MetricKind:
    options: type[keys.ScorerOptions] = keys.RuleOptions
    """Its keys under `expect`."""
    gold: Literal["label", "text", "phrases", "answer_key"] = "text"
    graded_by: Grader = "rule"
    picks: Literal["label", "tool"] | None = None
    """Set if an answer is one of a list."""
    argument: Literal["setting", "as_gold"] | None = None
    """What may follow the scorer's name and a colon. With `as_gold`, it needs no gold column."""
    reads_one_value: bool = False
    """It takes an answer's conclusion, and not the whole of it."""
    parses_json: bool = False
    can_wait_for_labels: bool = False
    """It can tell without a gold whether two answers would score alike."""

    @property
    def takes_gold(self) -> bool:
        return self.picks is not None or "gold" in self.options.model_fields


METRIC_KINDS = {
    LABEL: MetricKind(options=keys.WithPath, gold="label", picks="label", can_wait_for_labels=True),
    TOOL: MetricKind(
        options=keys.ScorerOptions, gold="label", picks="tool", can_wait_for_labels=True
    ),
    JUDGE: MetricKind(options=keys.WithGold, gold="answer_key", graded_by="judge"),
    "human": MetricKind(
        options=keys.WithGold, gold="answer_key", graded_by="person", argument="setting"
    ),
    "contains": MetricKind(gold="phrases"),
    "not_contains": MetricKind(gold="phrases"),
    "regex": MetricKind(),
    "number": MetricKind(options=keys.NumberOptions, argument="setting", reads_one_value=True),
    "json_schema": MetricKind(argument="as_gold", reads_one_value=True, parses_json=True),
    "python": MetricKind(graded_by="program", argument="as_gold", parses_json=True),
    GIVEN: MetricKind(gold="label", graded_by="file"),
}
