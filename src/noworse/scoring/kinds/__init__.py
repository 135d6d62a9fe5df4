"""The scorers. Each has a row here, and one in `records/metric_kinds.py`."""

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
    "contains": "text:contains",
    "not_contains": "text:not_contains",
    "regex": "regex:build",
    "contains_any": "text:contains_any",
    "equals": "text:equals",
    "starts_with": "text:starts_with",
    "is_json": "is_json:build",
    "min_words": "lengths:in_words",
    "max_words": "lengths:in_words",
    "max_chars": "lengths:in_characters",
    "similar": "similar:build",
    "assertions": "assertions:AssertionsScorer",
    "choice": "choice:ChoiceScorer",
    "set": "set:SetScorer",
    "json": "json:JsonScorer",
    "value": "value:build",
    "number": "number:build",
    "json_schema": "json_schema:build",
    "python": "python:PythonScorer",
    "prefer": "prefer:PreferScorer",
    # Any scorer takes a file's own scores. Answers that come with none are read as labels.
    "given": "label:LabelScorer",
}


def make_scorers(cases: CaseSet, setup: Setup) -> dict[str, Scorer]:
    """By metric. It refuses bad gold, so call it before any answer is paid for."""
    return {
        metric.name: resolve_name(f"{__name__}.{BUILDERS[metric.scorer]}")(metric, cases, setup)
        for metric in cases.metrics
    }
