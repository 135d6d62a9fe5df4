"""A suite that is given as a dict."""

from collections.abc import Callable, Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from noworse.errors import InputError
from noworse.files.tables import read_table
from noworse.files.text import MOST_NESTING, too_deep
from noworse.files.values import as_text
from noworse.files.yaml_file import Document, KeyPath
from noworse.programs.guest.worker import plain
from noworse.programs.python_name import PYTHON
from noworse.records.places import Place
from noworse.records.wording import quoted
from noworse.suite.config import TYPED_KEYS, SuiteConfig
from noworse.suite.suite_file import Suite, key_position
from noworse.suite.validation import validated

_ROWS = 'suite["cases"]'


def suite_from(given: Mapping[str, Any]) -> Suite:
    """As if it were a file in the working folder, whose name no real suite has."""
    table, document = None, Document("The suite")
    if not isinstance(given.get("cases"), str | PathLike | None):
        table = read_table(given["cases"], name=_ROWS)
        given = {**given, "cases": _ROWS}
    converter = _Converter(document)
    document.value = converter.convert(given, (), typed=False)
    config = validated(SuiteConfig, document.value, lambda key: key_position(document, key))
    place = Place(Path.cwd(), functions=converter.functions)
    return Suite(place.home / "<dict>", document, config, place, table)


def _takes_a_function(key: KeyPath) -> bool:
    match key:
        case ("baseline" | "judge" | "labeller", "model") | ("candidates", _, "model"):
            return True
        case ("judge" | "labeller",) | ("expect", _) | ("expect", _, "scorer"):
            return True
    return False


class _Converter:
    """To what the YAML reader would give, with a `python:` name in each function's place."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self.functions: dict[str, Callable[..., Any]] = {}

    def convert(self, value: Any, key: KeyPath, *, typed: bool) -> Any:
        if len(key) > MOST_NESTING:
            raise too_deep(self._document.name)
        if callable(value) and _takes_a_function(key):
            return self._name(value)
        if isinstance(value, Mapping):
            return self._mapping(value, key, typed=typed)
        if isinstance(value, list | tuple):
            return [self.convert(item, (*key, i), typed=typed) for i, item in enumerate(value)]
        if isinstance(value, PathLike):
            return fspath(value)
        if value is None or type(value) is str:
            return value
        if type(value) in (bool, int, float):
            return value if typed else as_text(value)
        try:
            return self.convert(plain(value), key, typed=typed)
        except TypeError as error:
            problem = (
                "a function can only be a `model`, or a scorer as in `expect: {COLUMN: FUNCTION}`"
                if callable(value)
                else error
            )
            raise InputError(f"{key_position(self._document, key)}: {problem}.") from None

    def _mapping(self, given: Mapping[Any, Any], key: KeyPath, *, typed: bool) -> dict[str, Any]:
        converted: dict[str, Any] = {}
        for written, value in given.items():
            name = as_text(self.convert(written, (*key, 0), typed=False))
            if name in converted:
                where = key_position(self._document, key)
                raise InputError(f"{where}: two keys read as {quoted(name)}. Keep one.")
            converted[name] = self.convert(value, (*key, name), typed=typed or name in TYPED_KEYS)
        return converted

    def _name(self, function: Callable[..., Any]) -> str:
        for name, known in self.functions.items():
            if known is function:
                return name
        inner = getattr(function, "func", function)
        own = str(getattr(inner, "__name__", type(inner).__name__)).strip("<>")
        name = f"{PYTHON}<{own}>"
        if name in self.functions:
            name = f"{PYTHON}<{own} {len(self.functions) + 1}>"
        self.functions[name] = function
        return name
