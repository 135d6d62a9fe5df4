"""What sets each scorer's metrics apart. Code asks for a trait, and never for a scorer's name."""

from dataclasses import dataclass
from typing import Literal

from noworse.records import scorer_options as keys

LABEL, TOOL, JUDGE, GIVEN = "label", "tool", "judge", "given"
PREFER = "prefer"
Grader = Literal["rule", "program", "judge", "person", "file", "preference"]


@dataclass(frozen=True, kw_only=True)
class MetricKind:
    options: type[keys.ScorerOptions] = keys.RuleOptions
    """Its keys under `expect`."""
    gold: Literal["label", "text", "phrases", "assertions", "answer_key"] = "text"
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
    margins: tuple[float, float] | None = None
    """Overall and in a slice, unless the suite or the metric sets its own."""
    is_a_cap: bool = False
    """It limits an answer's length, which an empty one must not pass for."""
    rewards_silence: bool = False
    """An error's text in place of an answer could pass it."""
    reads_actions: bool = False
    """It scores the calls in an agent's messages."""
    names_paths: bool = False
    """It compares a gold that is JSON value by value."""
    reads_returned: Literal["by_path", "on_request"] | None = None
    """Set if it may read all that an arm returned beside its answer."""

    @property
    def is_assertion(self) -> bool:
        """One answer and one value are all that it needs."""
        needs_column = self.takes_gold and "value" not in self.options.model_fields
        return self.graded_by == "rule" and not needs_column and not self.reads_returned

    @property
    def takes_gold(self) -> bool:
        return self.picks is not None or "gold" in self.options.model_fields


METRIC_KINDS = {
    LABEL: MetricKind(
        options=keys.WithPath,
        gold="label",
        picks="label",
        can_wait_for_labels=True,
        names_paths=True,
    ),
    TOOL: MetricKind(
        options=keys.ScorerOptions, gold="label", picks="tool", can_wait_for_labels=True
    ),
    JUDGE: MetricKind(options=keys.WithGold, gold="answer_key", graded_by="judge"),
    "human": MetricKind(
        options=keys.WithGold, gold="answer_key", graded_by="person", argument="setting"
    ),
    "contains": MetricKind(options=keys.TextOptions, gold="phrases"),
    "contains_any": MetricKind(options=keys.TextOptions, gold="phrases"),
    "not_contains": MetricKind(options=keys.TextOptions, gold="phrases", rewards_silence=True),
    "regex": MetricKind(options=keys.PatternOptions),
    "equals": MetricKind(options=keys.TextOptions),
    "starts_with": MetricKind(options=keys.TextOptions, gold="phrases"),
    "is_json": MetricKind(options=keys.ScorerOptions, parses_json=True, rewards_silence=True),
    "min_words": MetricKind(),
    "max_words": MetricKind(is_a_cap=True, rewards_silence=True),
    "max_chars": MetricKind(is_a_cap=True, rewards_silence=True),
    "similar": MetricKind(options=keys.SimilarOptions),
    "assertions": MetricKind(options=keys.WithGold, gold="assertions", rewards_silence=True),
    "choice": MetricKind(
        options=keys.ChoiceOptions, reads_one_value=True, can_wait_for_labels=True
    ),
    "set": MetricKind(options=keys.SetOptions, reads_one_value=True, can_wait_for_labels=True),
    "json": MetricKind(
        options=keys.JsonOptions,
        reads_one_value=True,
        parses_json=True,
        can_wait_for_labels=True,
        names_paths=True,
    ),
    "actions": MetricKind(options=keys.ActionsOptions, reads_actions=True),
    "value": MetricKind(options=keys.ValueOptions, reads_one_value=True, reads_returned="by_path"),
    "number": MetricKind(options=keys.NumberOptions, argument="setting", reads_one_value=True),
    "json_schema": MetricKind(argument="as_gold", reads_one_value=True, parses_json=True),
    "python": MetricKind(
        graded_by="program", argument="as_gold", parses_json=True, reads_returned="on_request"
    ),
    PREFER: MetricKind(
        options=keys.PreferOptions,
        graded_by="preference",
        can_wait_for_labels=True,
        margins=(0.15, 0.25),
    ),
    GIVEN: MetricKind(gold="label", graded_by="file"),
}
