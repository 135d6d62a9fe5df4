"""The scorers that test an answer against a case's gold. Bad gold is refused before any call."""

import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import Any

import msgspec

from noworse.files.values import as_list
from noworse.records.labels import fold, fold_typography
from noworse.records.wording import listed, quoted, shortened
from noworse.scoring.formats import format_checker
from noworse.scoring.marks import RIGHT, Mark, wrong
from noworse.scoring.numbers import answered_number, gold_number, tolerance_of

Test = Callable[[str], Mark]
# Taking in a string that never closes spares a new search from each quote mark within it.
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"?')


def phrases(gold: str, *, wanted: bool, exact: bool) -> Test:
    """`gold` is one phrase, or a JSON list of them."""

    items = as_list(gold)
    # "[1]" is more likely a citation than a list.
    is_list = items is not None and (len(items) != 1 or '"' in gold)
    sought = [phrase for phrase in (items or [] if is_list else [gold]) if phrase.strip()]

    def occurs(phrase: str, text: str) -> bool:
        if exact:
            return phrase in text
        # A phrase of marks alone, such as a dash, is about those very marks.
        spelled = fold_typography if any(map(str.isalnum, phrase)) else fold
        return " ".join(spelled(phrase).split()) in " ".join(spelled(text).split())

    def test(answer: str) -> Mark:
        text = _with_escapes_undone(answer)
        if faults := [quoted(p) for p in dict.fromkeys(sought) if occurs(p, text) != wanted]:
            return wrong(f"It {'lacks' if wanted else 'contains'} {listed(faults)}")
        return RIGHT

    return test


def _with_escapes_undone(answer: str) -> str:
    """In JSON, `é` may stand as `\\u00e9`."""
    pieces = [answer]
    for literal in _JSON_STRING.findall(answer) if "\\" in answer else ():
        with suppress(msgspec.DecodeError):
            pieces.append(msgspec.json.decode(literal))
    return "\0".join(pieces)


def pattern(gold: str) -> Test:
    try:
        compiled = re.compile(gold)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"is not a regular expression: {error}") from None
    return lambda answer: RIGHT if compiled.search(answer) else wrong("It does not match")


def number(gold: str, tolerance: str) -> Test:
    expected = gold_number(gold)
    allowed = tolerance_of(tolerance, expected) if tolerance else Decimal(0)

    def test(answer: str) -> Mark:
        if (given := answered_number(answer)) is None:
            return wrong("It does not end in one number", "unparsable")
        return RIGHT if abs(given - expected) <= allowed else wrong(f"It gives {given}")

    return test


def schema(gold: str) -> Test:
    from jsonschema import Draft202012Validator, SchemaError
    from jsonschema.exceptions import best_match
    from jsonschema.validators import validator_for
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    try:
        rules: Any = msgspec.json.decode(gold, type=dict)
        kind = validator_for(rules, Draft202012Validator)
        kind.check_schema(rules)
    except (msgspec.DecodeError, RecursionError, SchemaError, TypeError, AttributeError) as error:
        raise ValueError(
            f"is not a JSON Schema: {shortened(str(error).splitlines()[0], 120)}"
        ) from None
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
