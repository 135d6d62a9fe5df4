"""Validation errors in the user's terms: where, what is wrong, and what to write."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from noworse.errors import InputError
from noworse.records.wording import listed, quoted, suggestion

Model = TypeVar("Model", bound=BaseModel)

_MOST_PROBLEMS = 5
_PLAIN_WORDS = {
    "model_type": "expected keys with values, each as `key: value`",
    "dict_type": "expected keys with values, each as `key: value`",
    "string_type": "expected text",
    "bool_parsing": "write true or false",
    "int_parsing": "expected a whole number",
}


def validated(model: type[Model], value: Any, where: Callable[[Sequence[str | int]], str]) -> Model:
    """`where` names the place of a key, such as its line or its flag."""
    try:
        return model.model_validate(value)
    except ValidationError as error:
        problems = sorted(error.errors(), key=lambda problem: problem["type"] == "missing")
        lines = [f"{where(p['loc'])}: {_explain(model, p)}" for p in problems[:_MOST_PROBLEMS]]
        raise InputError("\n".join(lines)) from None


def _explain(model: type[BaseModel], problem: ErrorDetails) -> str:
    if problem["type"] == "missing":
        return "this key is required. Add it."
    if problem["type"] == "extra_forbidden":
        key = str(problem["loc"][-1])
        known = list(_model_at(model, problem["loc"][:-1]).model_fields)
        fix = suggestion(key, known) or f" The keys here are {listed(known, most=40)}."
        return f"unknown key {quoted(key)}.{fix}"
    message = _PLAIN_WORDS.get(problem["type"], problem["msg"].removeprefix("Value error, "))
    return f"{message[0].lower()}{message[1:]}."


def _model_at(model: type[BaseModel], path: Sequence[str | int]) -> type[BaseModel]:
    parts = iter(path)
    for part in parts:
        if field := model.model_fields.get(str(part)):
            model = next(_models_in(field.annotation), model)
            if part == "candidates":
                next(parts, None)  # a candidate's name, which may look like a key
    return model


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
