"""The `json_schema` scorer. Every `format` that the standard defines is checked."""

import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from functools import cache, partial
from typing import Any

import msgspec
from jsonschema import Draft202012Validator, FormatChecker, SchemaError
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from referencing import Registry, Specification
from referencing.exceptions import Unresolvable
from referencing.jsonschema import specification_with

from noworse.errors import InputError
from noworse.files.text import read_small_file
from noworse.files.yaml_file import read_yaml
from noworse.records.cases import CaseSet
from noworse.records.metrics import Metric
from noworse.records.notices import Notice, warning
from noworse.records.wording import listed, quoted, shortened
from noworse.scoring.by_answer import Test, against_gold, plain_scorer
from noworse.scoring.marks import RIGHT, Mark, wrong
from noworse.scoring.scorer import Scorer, Setup

_EMAIL = re.compile(r'(?:[^\s@<>,;:"]+|"[^"]+")@[^\s@<>,;"]*[\w\]]')
_HOLD_VALUES = ("const", "enum", "default", "examples")
_READ_WITH_OTHERS = ("then", "else", "minContains", "maxContains")


def build(metric: Metric, cases: CaseSet, setup: Setup) -> Scorer:
    if not metric.argument:
        scorer = against_gold(metric, cases, schema, whole=True)
        scorer.warnings = _warnings(metric, set(cases.gold(metric).filter(cases.applies(metric))))
        return scorer
    file = setup.file(metric)
    if file.suffix.lower() == ".json":
        written = read_small_file(file)
    else:
        written = msgspec.json.encode(read_yaml(file, typed=True).value).decode()
    try:
        test = schema(written)
    except ValueError as error:
        raise InputError(f"{setup.at(metric)}: {quoted(metric.argument)} {error}.") from None
    scorer = plain_scorer(metric, cases, lambda said: test(said.text), written)
    scorer.warnings = _warnings(metric, [written])
    return scorer


def schema(gold: str) -> Test:
    try:
        rules: Any = msgspec.json.decode(gold, type=dict)
        kind = validator_for(rules, Draft202012Validator)
        kind.check_schema(rules)
    except (msgspec.DecodeError, RecursionError, SchemaError, TypeError, AttributeError) as error:
        raise ValueError(
            f"is not a JSON Schema: {shortened(str(error).splitlines()[0], 120)}"
        ) from None
    # The standard ignores unknown keys, so a wrapper or an example would pass any answer.
    if rules and not rules.keys() & kind.VALIDATORS.keys():
        raise ValueError(
            "has no rule of JSON Schema at its top, such as `type`, so any JSON would fit. If "
            "the schema is under one of its keys, give only that part"
        )
    dialect = specification_with(kind.META_SCHEMA["$schema"])
    _refuse_misspelt_keywords(rules, dialect, [*kind.VALIDATORS, *_READ_WITH_OTHERS])
    # An empty registry, since the default one would fetch any address that a schema names.
    validator = kind(rules, registry=Registry(), format_checker=format_checker())

    def test(answer: str) -> Mark:
        try:
            fault = best_match(validator.iter_errors(msgspec.json.decode(answer)))
        except (msgspec.DecodeError, RecursionError):
            return wrong("It is not JSON", "unparsable")
        except ArithmeticError:
            return wrong("It has a number too large to check", "unparsable")
        except Unresolvable as error:
            return Mark(None, "missing", f"The schema refers to {error.ref}, which is not in it")
        return wrong(f"At {fault.json_path}: {shortened(fault.message, 200)}") if fault else RIGHT

    return test


def _refuse_misspelt_keywords(rules: Any, dialect: Specification[Any], known: list[str]) -> None:
    """Other unknown keys are notes or extensions, such as `nullable` and `x-type`."""
    if not isinstance(rules, dict):
        return
    for key in rules:
        is_unknown = key not in known and key[:1].isalpha() and not key.startswith("x-")
        if is_unknown and (near := get_close_matches(key[:50], known, n=1, cutoff=0.8)):
            raise ValueError(
                f"has the key {quoted(key)}, which JSON Schema would ignore. Did you mean "
                f"{quoted(near[0])}? Correct it, or begin it with `x-`"
            )
    for inner in dialect.subresources_of(rules):
        _refuse_misspelt_keywords(inner, dialect, known)


def _warnings(metric: Metric, schemas: Iterable[str]) -> list[Notice]:
    names = {name for schema in schemas for name in unchecked_formats(msgspec.json.decode(schema))}
    if not names:
        return []
    words = (
        f"{metric.name} does not check the format {listed(map(quoted, sorted(names)), 10, 'or')}, "
        "which JSON Schema does not define. Add a `pattern`, or bounds, to check such values."
    )
    return [warning("unchecked_formats", words)]


@cache
def format_checker() -> FormatChecker:
    checker = FormatChecker(())
    checker.checkers.update(Draft202012Validator.FORMAT_CHECKER.checkers)
    # jsonschema takes any text with an @ for an address, and needs a parser generator for IRIs.
    for name in ("email", "idn-email"):
        checker.checks(name)(_is_email)
    checker.checks("iri")(partial(_is_iri, "uri"))
    checker.checks("iri-reference")(partial(_is_iri, "uri-reference"))
    return checker


def _is_email(value: object) -> bool:
    return not isinstance(value, str) or bool(_EMAIL.fullmatch(value))


def _is_iri(as_uri: str, value: object) -> bool:
    """An IRI is a URI once its other characters are percent-encoded."""
    if not isinstance(value, str):
        return True
    return format_checker().conforms(re.sub(r"[^\x00-\x9f]", "%C3", value), as_uri)


def unchecked_formats(schema: Any) -> Iterator[str]:
    if isinstance(schema, dict):
        name = schema.get("format")
        if isinstance(name, str) and name not in format_checker().checkers:
            yield name
        schema = [inner for key, inner in schema.items() if key not in _HOLD_VALUES]
    if isinstance(schema, list):
        for inner in schema:
            yield from unchecked_formats(inner)
