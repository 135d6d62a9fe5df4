"""One file for each scorer. Each has a row here, and one in `records/metric_kinds.py`."""

from pkgutil import resolve_name

from noworse.records.cases import CaseSet
from noworse.scoring.scorer import Scorer, Setup

# Each is imported on use, and called with a metric, the cases and the setup.
BUILDERS = {
    "label": "label:LabelScorer",
    "tool": "tool:ToolScorer",
    "actions": "actions:ActionsScorer",
    "judge": "judge:build",
    "human": "human:HumanScorer",
    "contains": "contains:build",
    "not_contains": "not_contains:build",
    "regex": "regex:build",
    "contains_any": "contains_any:build",
    "equals": "equals:build",
    "starts_with": "starts_with:build",
    "is_json": "is_json:build",
    "min_words": "min_words:build",
    "max_words": "max_words:build",
    "max_chars": "max_chars:build",
    "similar": "similar:build",
    "assertions": "assertions:AssertionsScorer",
    "choice": "choice:ChoiceScorer",
    "set": "set:SetScorer",
    "json": "json:JsonScorer",
    "value": "value:build",
    "number": "number:build",
    "json_schema": "json_schema:build",
    "python": "python:build",
    "prefer": "prefer:PreferScorer",
    "given": "given:GivenScorer",
}


def make_scorers(cases: CaseSet, setup: Setup) -> dict[str, Scorer]:
    """By metric. It refuses bad gold, so call it before any answer is paid for."""
    return {
        metric.name: resolve_name(f"{__name__}.{BUILDERS[metric.scorer]}")(metric, cases, setup)
        for metric in cases.metrics
    }
