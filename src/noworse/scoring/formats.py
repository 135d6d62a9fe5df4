"""The `format` keyword of a JSON Schema: every one that the standard defines is checked."""

import re
from collections.abc import Iterator
from functools import cache, partial
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jsonschema import FormatChecker

_EMAIL = re.compile(r'(?:[^\s@<>,;:"]+|"[^"]+")@[^\s@<>,;"]*[\w\]]')
_HOLD_VALUES = ("const", "enum", "default", "examples")


@cache
def format_checker() -> "FormatChecker":
    from jsonschema import Draft202012Validator, FormatChecker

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
    for inner in schema if isinstance(schema, list) else ():
        yield from unchecked_formats(inner)
