"""One of promptfoo's results: a test, as one prompt and provider answered it."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct, field

from noworse.files.values import as_text
from noworse.importers.logs.parsing import Amount, Count, columns_of, grading_settings, input_text
from noworse.importers.logs.shape import LoggedMark, LoggedTrial, Spent

PASS, SCORE = "pass", "score"
_ERROR = 2
_VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_TARGET_TYPES = ("equals", "factuality", "similar", "contains", "icontains", "contains-any")
"""The assertions whose value is a right answer, the most exact first."""


class _Assertion(Struct):
    type: str = ""
    value: Any = None
    metric: str | None = None


class _Test(Struct):
    description: str | None = None
    vars: dict[str, Any] | None = None
    metadata: dict[str, Any] | None = None
    assertions: list[dict[str, Any]] | None = field(name="assert", default=None)
    options: dict[str, Any] | None = None
    threshold: Any = None


class _Component(Struct):
    reason: str | None = None
    assertion: _Assertion | None = None
    metadata: dict[str, Any] | None = None


class _Grading(Struct, rename="camel"):
    reason: str | None = None
    component_results: list[_Component] | None = None


class _Details(Struct, rename="camel"):
    cache_read_input_tokens: Count | None = None


class _Tokens(Struct, rename="camel"):
    prompt: Count | None = None
    """With the cache reads, and without the graders' tokens."""
    completion: Count | None = None
    completion_details: _Details | None = None


class _Response(Struct, rename="camel"):
    output: Any = None
    cached: bool | None = None
    token_usage: _Tokens | None = None


class _Labelled(Struct):
    label: str | None = None
    id: str | None = None


class LoggedRow(Struct, rename="camel"):
    prompt_idx: Count
    test_idx: Count
    prompt: _Labelled
    provider: _Labelled
    test_case: _Test
    success: bool
    score: Any
    vars: dict[str, Any] | None = None
    named_scores: dict[str, Any] | None = None
    grading_result: _Grading | None = None
    response: _Response | None = None
    error: str | None = None
    failure_reason: int | None = None
    repeat_index: Count | None = None
    repeat_group_id: str | int | None = None
    token_usage: _Tokens | None = None
    cost: Amount | None = None
    latency_ms: Amount | None = None

    @property
    def variables(self) -> dict[str, Any]:
        """Without those that promptfoo adds as it runs."""
        given = self.test_case.vars or self.vars or {}
        return {name: value for name, value in given.items() if not name.startswith("_")}

    @property
    def components(self) -> list[_Component]:
        return (self.grading_result and self.grading_result.component_results) or []

    @property
    def has_failed(self) -> bool:
        """`error` is also filled for a wrong answer."""
        return self.failure_reason == _ERROR or not (self.success or self.grading_result)


def trial_of(row: LoggedRow, *, place: str, case_id: str, repeat: int) -> LoggedTrial:
    template = _target_template(row)
    whole = _VARIABLE.fullmatch(template) if isinstance(template, str) else None
    asked = {name: v for name, v in row.variables.items() if not whole or name != whole[1]}
    return LoggedTrial(
        place=place,
        id=case_id,
        repeat=repeat,
        input=input_text(asked or row.variables) or row.test_case.description or "",
        target=_target(row, template),
        output=as_text(row.response.output) if row.response else None,
        error=((row.error or "").strip() or "The call failed.") if row.has_failed else None,
        marks={} if row.has_failed else dict(_marks(row)),
        # The result's own `metadata` has the provider's data mixed in, HTTP headers too.
        metadata=columns_of(row.variables | (row.test_case.metadata or {})),
        spent=_spent(row),
    )


def _target_template(row: LoggedRow) -> Any:
    for kind in _TARGET_TYPES:
        for assertion in row.test_case.assertions or ():
            if assertion.get("type") == kind:
                return assertion.get("value")
    return None


def _target(row: LoggedRow, template: Any) -> str | None:
    """None where only promptfoo could have rendered it."""
    if template is None:
        return ""
    for part in row.components:
        rendered = (part.metadata or {}).get("renderedAssertionValue")
        if rendered is not None and part.assertion and part.assertion.value == template:
            return as_text(rendered)
    plain = {name: str(v) for name, v in row.variables.items() if type(v) in (str, int)}
    if not isinstance(template, str):
        text = as_text(template)
    else:
        text = _VARIABLE.sub(lambda name: plain.get(name[1], name[0]), template)
    return None if re.search(r"\{[{%]|file://|package:", text) else text


def _marks(row: LoggedRow) -> Iterator[tuple[str, LoggedMark]]:
    test = row.test_case
    options = {key: (test.options or {}).get(key) for key in ("provider", "rubricPrompt")}
    settings = grading_settings([test.assertions, options, test.threshold])
    reason = row.grading_result.reason if row.grading_result else None
    # promptfoo passes a test with no assertion, and fails one whose grader broke down.
    is_scored = bool(test.assertions or row.components)
    if not is_scored:
        reason = "The test has no assertion."
    for part in row.components:
        if (part.metadata or {}).get("graderError"):
            is_scored, reason = False, part.reason
    reasons = {part.assertion.metric: part.reason for part in row.components if part.assertion}
    named = {
        f"namedScores.{name}" if name in (PASS, SCORE) else name: value
        for name, value in (row.named_scores or {}).items()
    }
    for name, value in {PASS: int(row.success), SCORE: row.score, **named}.items():
        text = as_text(value) if is_scored else None
        # A named metric rests on its own assertions alone.
        own = [one for one in test.assertions or () if one.get("metric") == name]
        how = grading_settings([own, options]) if own and name in named else settings
        yield name, LoggedMark(text or None, reasons.get(name, reason), how)


def _spent(row: LoggedRow) -> Spent:
    """promptfoo writes 0 for what it does not know, and times a replay from its cache."""
    response = row.response or _Response()
    tokens = response.token_usage or row.token_usage
    if not tokens or not tokens.prompt:
        tokens = _Tokens()
    return Spent(
        cost=row.cost or None,
        latency_ms=None if response.cached else row.latency_ms,
        input_tokens=tokens.prompt,
        cache_read_tokens=(tokens.completion_details or _Details()).cache_read_input_tokens,
        output_tokens=tokens.completion,
    )
