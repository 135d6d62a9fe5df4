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
from noworse.scoring.numbers import gold_number, numerals, plain

Test = Callable[[str], Mark]
# Taking in a string that never closes spares a new search from each quote mark within it.
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"?')
_MEANT_AS_A_LIST = re.compile(r"""\s*\[\s*["'\u201c\u2018\u201e]""")
_EMPTY_ALTERNATIVE = re.compile(r"\A\||(?<!\\)\|\Z")
_NO_CLEAR_NUMBER = wrong(
    'It gives no one clear number. Ask for a last line such as "Answer: 12.5"', "unparsable"
)


def phrases(gold: str, *, wanted: bool, exact: bool) -> Test:
    """`gold` is one phrase, or a JSON list of them."""

    items = as_list(gold)
    # "[1]" is more likely a citation than a list.
    is_list = items is not None and (len(items) != 1 or '"' in gold or "'" in gold)
    if items is None and _MEANT_AS_A_LIST.match(gold):
        raise ValueError('is not a list. Write it with plain quotes, as ["one", "another"]')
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
    if _MEANT_AS_A_LIST.match(gold) and any(len(item) > 3 for item in as_list(gold) or ()):
        raise ValueError("is a list, and would match any one of its letters. Write one pattern")
    if _EMPTY_ALTERNATIVE.search(gold):
        raise ValueError("begins or ends with a bar, so any answer would match. Take it out")
    try:
        compiled = re.compile(gold)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"is not a regular expression: {error}") from None
    return lambda answer: RIGHT if compiled.search(answer) else wrong("It does not match")


def number(gold: str, tolerance: str) -> Test:
    from noworse.scoring.conclusions import concluded_number

    expected = gold_number(gold)
    in_percent = numerals(plain(gold))[0].is_percent
    allowed = abs(gold_number(tolerance or "0"))
    if tolerance.endswith("%"):
        allowed *= abs(expected) / 100

    def test(answer: str) -> Mark:
        given = concluded_number(answer)
        if given is None or given.face is None or given.value is None:
            return _NO_CLEAR_NUMBER
        readings = [given.value * 100 if in_percent else given.value]
        # Above 1 a number is no share, so "40%" meets a gold of 40, and a lone "40" one of 40%.
        is_alone = not any(map(str.isalpha, answer))
        if abs(expected) > 1 and (given.is_percent or is_alone):
            readings.append(given.face)
        if any(abs(reading - expected) <= allowed for reading in readings):
            return RIGHT
        shown = Decimal(given.face.numerator) / given.face.denominator
        return wrong(f"It gives {shortened(str(shown), 40)}{'%' if given.is_percent else ''}")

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
    # The standard ignores unknown keys, so a wrapper or an example would pass any answer.
    if rules and not rules.keys() & kind.VALIDATORS.keys():
        raise ValueError(
            "has no rule of JSON Schema at its top, such as `type`, so any JSON would fit. If "
            "the schema is under one of its keys, give only that part"
        )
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
