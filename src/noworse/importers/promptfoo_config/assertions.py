"""Which scorer stands for which assertion. One is mapped only if it passes the same answers."""

import csv
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import msgspec
from jsonschema import Draft7Validator, SchemaError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from noworse.files.values import as_text
from noworse.importers.promptfoo_config.source import NoCounterpartError

_ANYWHERE = r"[\s\S]*?"
_REGEX_PIECE = re.compile(r"\\k<\w+>|\\.|\[(?:\\.|[^\]\\])*\]|\(\?<(?![=!])|\{,|\$", re.DOTALL)
_IN_PYTHON = {
    "$": r"\Z",
    "(?<": "(?P<",
    "{,": r"\{,",
    "[^]": r"[\s\S]",
    "[]": "(?!)",
    r"\s": r"(?u:\s)",
    r"\S": r"(?u:\S)",
    # JavaScript reads these as plain letters.
    **{"\\" + letter: letter for letter in "AZaNU"},
}


@dataclass(frozen=True)
class Check:
    scorer: str
    gold: str
    name: str | None = None
    """Of its metric, if that is not the assertion's own."""


def _phrase(value: Any) -> str:
    if not isinstance(value, str | int | float) or value == "":
        raise NoCounterpartError("an assertion without a text for its value")
    return re.sub(r"([\\.^$*+?{}\[\]|()\n\r\t]|^ | $)", r"\\\1", as_text(value))


def _phrases(value: Any) -> list[str]:
    if isinstance(value, str):
        fields = next(csv.reader([value.replace("\n", " ")], skipinitialspace=True), [])
        value = [field.strip() for field in fields if field.strip()]
    return [_phrase(own) for own in (value if isinstance(value, list) and value else [None])]


def _any(value: Any) -> str:
    return f"(?:{'|'.join(_phrases(value))})"


def _all(value: Any) -> str:
    return r"\A" + "".join(f"(?={_ANYWHERE}{phrase})" for phrase in _phrases(value))


def _whole(value: Any) -> str:
    return rf"\A{_phrase(value) if value != '' else ''}\Z"


def _start(value: Any) -> str:
    return rf"\A{_phrase(value)}"


def _javascript_regex(value: Any) -> str:
    def in_python(piece: re.Match[str]) -> str:
        if piece[0].startswith(r"\k<"):
            return f"(?P={piece[0][3:-1]})"
        return _IN_PYTHON.get(piece[0], piece[0])

    _phrase(value)
    pattern = f"(?a:{_REGEX_PIECE.sub(in_python, as_text(value))})"
    try:
        with warnings.catch_warnings(action="error"):
            re.compile(pattern)
    except (re.error, Warning, OverflowError, RecursionError):
        raise NoCounterpartError("a `regex` that Python reads otherwise, or not at all") from None
    return pattern


def _by_pattern(
    pattern: Callable[[Any], str], value: Any, is_negated: bool, *, any_case: bool = False
) -> list[Check]:
    """Not the scorer `contains`, which overlooks letter case, spacing and the kind of quotes."""
    found = pattern(value)
    if is_negated:
        found = rf"\A(?!{_ANYWHERE}{found})"
    return [Check("regex", f"(?i){found}" if any_case else found)]


def _is_json(value: Any, is_negated: bool) -> list[Check]:
    if is_negated:
        raise NoCounterpartError("a negated assertion on JSON")
    try:
        schema = (YAML(typ="safe").load(value) if isinstance(value, str) else value) or {}
        Draft7Validator.check_schema(schema)
        is_usable = not schema or schema.keys() & Draft7Validator.VALIDATORS.keys()
    except (YAMLError, SchemaError, AttributeError, RecursionError):
        is_usable = False
    if not is_usable:
        raise NoCounterpartError("an `is-json` whose value is no JSON Schema")
    if schema:
        schema = {"$schema": Draft7Validator.META_SCHEMA["$schema"]} | schema
    return [
        Check("json_schema", msgspec.json.encode(schema).decode()),
        # `json_schema` looks inside a code fence, and promptfoo does not.
        Check("regex", r"\A(?!\s*(```|~~~))", "no_fence"),
    ]


def _equals(value: Any, is_negated: bool) -> list[Check]:
    if isinstance(value, dict | list):
        return _is_json({"const": value}, is_negated)
    return _by_pattern(_whole, value, is_negated)


COUNTERPARTS: dict[str, Callable[[Any, bool], list[Check]]] = {
    "equals": _equals,
    "contains": partial(_by_pattern, _phrase),
    "contains-any": partial(_by_pattern, _any),
    "contains-all": partial(_by_pattern, _all),
    "icontains": partial(_by_pattern, _phrase, any_case=True),
    "icontains-any": partial(_by_pattern, _any, any_case=True),
    "icontains-all": partial(_by_pattern, _all, any_case=True),
    "starts-with": partial(_by_pattern, _start),
    "regex": partial(_by_pattern, _javascript_regex),
    "is-json": _is_json,
}
"""By type: from the value, and whether `not-` stands before the type, to the checks."""

# Only needed to tell `latency(500)` in a cell from an answer that must equal that text.
_OTHER_TYPES = """
    agent-rubric answer-relevance bleu classifier contains-html contains-json contains-sql
    contains-xml context-faithfulness context-recall context-relevance conversation-relevance cost
    eval factuality finish-reason fn g-eval gleu grade guardrails is-html is-refusal is-sql
    is-valid-function-call is-valid-openai-function-call is-valid-openai-tools-call is-xml
    javascript latency levenshtein llm-rubric meteor model-graded-closedqa model-graded-factuality
    moderation perplexity perplexity-score pi python rouge-n ruby search-rubric similar skill-used
    tool-call-f1 trace-error-spans trace-span-count trace-span-duration trajectory webhook
    word-count
"""
_OLD_NAMES = {"fn": "javascript", "eval": "javascript", "grade": "llm-rubric"}
_IN_A_CELL = re.compile(r"((?:not-)?([a-z\d-]+))(?:\(([\d.]+)\))?(?::(.*))?", re.DOTALL)


def assertion_in_cell(cell: str) -> dict[str, Any]:
    """As `__expected` has it: `TYPE: VALUE`, or the very answer."""
    found = _IN_A_CELL.fullmatch(cell.strip())
    is_type = found and found[2] in (*COUNTERPARTS, *_OTHER_TYPES.split())
    if not found or not is_type or (found[1] in _OLD_NAMES and found[4] is None):
        return {"type": "equals", "value": cell.strip()}
    kind = _OLD_NAMES.get(found[1], found[1])
    return {"type": kind, "threshold": found[3], "value": found[4] and found[4].strip()}
