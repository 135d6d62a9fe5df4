"""promptfoo's templates, filled in. Nunjucks is nearly Jinja, but prints as JavaScript does."""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from jinja2 import ChainableUndefined, Template, TemplateError, Undefined, meta
from jinja2.sandbox import SandboxedEnvironment

from noworse.files.values import as_text
from noworse.importers.promptfoo_config.source import NoCounterpartError

_UNFIT = "a template that only Nunjucks can fill in"


def printed(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(printed, value))
    return "" if isinstance(value, Undefined) else as_text(value)


class _Environment(SandboxedEnvironment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """A key such as `items` is no method here."""
        if isinstance(obj, dict):
            return obj.get(attribute, self.undefined(name=attribute))
        if attribute == "length" and isinstance(obj, str | list):
            return len(obj)
        return super().getattr(obj, attribute)


def _dump(value: Any, indent: int | None = None) -> str:
    separators = (",", ": " if indent else ":")
    return json.dumps(value, ensure_ascii=False, indent=indent, separators=separators)


_environment = _Environment(
    undefined=ChainableUndefined, finalize=printed, keep_trailing_newline=True
)
_environment.filters |= {"dump": _dump, "load": json.loads}


@lru_cache(maxsize=256)
def _compiled(source: str) -> tuple[Template, frozenset[str]]:
    try:
        names = meta.find_undeclared_variables(_environment.parse(source))
        return _environment.from_string(source), frozenset(names)
    except (TemplateError, RecursionError):
        raise NoCounterpartError(_UNFIT) from None


def variables_of(source: str) -> frozenset[str]:
    return _compiled(source)[1] if "{" in source else frozenset()


def filled(source: str, values: Mapping[str, Any]) -> str:
    if "{" not in source:
        return source
    template, names = _compiled(source)
    if unknown := (names & {"env", "_conversation"}) - values.keys():
        raise NoCounterpartError(f"a template that reads `{min(unknown)}`")
    try:
        return template.render(values)
    except Exception:  # a template can raise anything that Python can
        raise NoCounterpartError(_UNFIT) from None


def filled_within(value: Any, values: Mapping[str, Any]) -> Any:
    if isinstance(value, dict):
        return {key: filled_within(own, values) for key, own in value.items()}
    if isinstance(value, list):
        return [filled_within(own, values) for own in value]
    return filled(value, values) if isinstance(value, str) else value
