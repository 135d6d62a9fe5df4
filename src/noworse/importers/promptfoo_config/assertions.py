"""Which scorer stands for which assertion, with the same regard for letter case."""

import csv
import re
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

from jsonschema import Draft7Validator, SchemaError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from noworse.files.values import as_text
from noworse.importers.promptfoo_config.source import NoCounterpartError
from noworse.records.metric_kinds import METRIC_KINDS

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


Entry = dict[str, Any]
"""As under a suite's `expect`."""
RUBRIC = "llm-rubric"
_DEFAULT_SIMILARITY = 0.75


def text_of(value: Any) -> str:
    if not isinstance(value, str | int | float) or not as_text(value).strip():
        raise NoCounterpartError("an assertion without a text for its value")
    return as_text(value)


def _texts(value: Any) -> list[str]:
    if isinstance(value, str):
        fields = next(csv.reader([value.replace("\n", " ")], skipinitialspace=True), [])
        value = [field.strip() for field in fields if field.strip()]
    return [text_of(own) for own in (value if isinstance(value, list) and value else [None])]


def _phrases(scorer: str, match: str, value: Any, *, is_list: bool = False) -> list[Entry]:
    phrases = _texts(value) if is_list else [text_of(value)]
    return [{"scorer": scorer, "value": phrases, "match": match}]


def _regex(value: Any) -> list[Entry]:
    def in_python(piece: re.Match[str]) -> str:
        if piece[0].startswith(r"\k<"):
            return f"(?P={piece[0][3:-1]})"
        return _IN_PYTHON.get(piece[0], piece[0])

    pattern = f"(?a:{_REGEX_PIECE.sub(in_python, text_of(value))})"
    try:
        with warnings.catch_warnings(action="error"):
            re.compile(pattern)
    except (re.error, Warning, OverflowError, RecursionError):
        raise NoCounterpartError("a `regex` that Python reads otherwise, or not at all") from None
    return [{"scorer": "regex", "value": pattern}]


def _is_json(value: Any) -> list[Entry]:
    try:
        schema = (YAML(typ="safe").load(value) if isinstance(value, str) else value) or {}
        Draft7Validator.check_schema(schema)
        is_usable = not schema or schema.keys() & Draft7Validator.VALIDATORS.keys()
    except (YAMLError, SchemaError, AttributeError, RecursionError):
        is_usable = False
    if not is_usable:
        raise NoCounterpartError("an `is-json` whose value is no JSON Schema")
    rules = as_text({"$schema": Draft7Validator.META_SCHEMA["$schema"]} | schema)
    return [{"scorer": "is_json"}, *[{"scorer": "json_schema", "value": rules}] * bool(schema)]


def _equals(value: Any) -> list[Entry]:
    if isinstance(value, dict | list):
        return [{"scorer": "is_json"}, {"scorer": "json", "value": as_text(value)}]
    if value == "":
        return [{"scorer": "regex", "value": r"\A\Z"}]
    return [{"scorer": "equals", "value": text_of(value), "match": "exact"}]


def _word_count(value: Any) -> list[Entry]:
    limits = value if isinstance(value, dict) else {"min": value, "max": value}
    are_counts = all(as_text(limit).isdecimal() for limit in limits.values())
    if not limits or not limits.keys() <= {"min", "max"} or not are_counts:
        raise NoCounterpartError("a `word-count` without a number, a `min` or a `max`")
    return [{"scorer": f"{end}_words", "value": as_text(limit)} for end, limit in limits.items()]


COUNTERPARTS: dict[str, Callable[[Any], list[Entry]]] = {
    "equals": _equals,
    "contains": partial(_phrases, "contains", "exact"),
    "contains-any": partial(_phrases, "contains_any", "exact", is_list=True),
    "contains-all": partial(_phrases, "contains", "exact", is_list=True),
    "icontains": partial(_phrases, "contains", "any_case"),
    "icontains-any": partial(_phrases, "contains_any", "any_case", is_list=True),
    "icontains-all": partial(_phrases, "contains", "any_case", is_list=True),
    "starts-with": partial(_phrases, "starts_with", "exact"),
    "regex": _regex,
    "is-json": _is_json,
    "word-count": _word_count,
    "similar": lambda value: [{"scorer": "similar", "value": text_of(value)}],
}


def entries_for(kind: str, value: Any, threshold: Any = None) -> list[Entry]:
    """`kind` is one of the COUNTERPARTS, with or without `not-`."""
    entries = COUNTERPARTS[kind.removeprefix("not-")](value)
    keys = METRIC_KINDS[entries[0]["scorer"]].options.model_fields
    if kind.startswith("not-"):
        if "negate" not in keys:
            raise NoCounterpartError(f"the assertion `{kind}` with such a value")
        entries[0]["negate"] = True
    if "at_least" in keys:
        if not re.fullmatch(
            r"0?\.\d*[1-9]\d*|1", least := as_text(threshold or _DEFAULT_SIMILARITY)
        ):
            raise NoCounterpartError("a `similar` whose threshold is not above 0 and up to 1")
        entries[0]["at_least"] = float(least)
    return entries


# Only needed to tell `latency(500)` in a cell from an answer that must equal that text.
_OTHER_TYPES = """
    agent-rubric answer-relevance bleu classifier contains-html contains-json contains-sql
    contains-xml context-faithfulness context-recall context-relevance conversation-relevance cost
    eval factuality finish-reason fn g-eval gleu grade guardrails is-html is-refusal is-sql
    is-valid-function-call is-valid-openai-function-call is-valid-openai-tools-call is-xml
    javascript latency levenshtein llm-rubric meteor model-graded-closedqa model-graded-factuality
    moderation perplexity perplexity-score pi python rouge-n ruby search-rubric skill-used
    tool-call-f1 trace-error-spans trace-span-count trace-span-duration trajectory webhook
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
