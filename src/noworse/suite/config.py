"""The keys of the suite file."""

import re
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, JsonValue, model_validator

from noworse.records.cases import LABEL
from noworse.records.prices import Price
from noworse.records.settings import Count, Dollars, Gate, Settings, Texts

_UNITS = {
    **dict.fromkeys(("", "sec", "second"), 1),
    **dict.fromkeys(("m", "min", "minute"), 60),
    **dict.fromkeys(("h", "hour"), 3600),
    **dict.fromkeys(("d", "day"), 86_400),
}
TYPED_KEYS = ("params",)
"""Under these, YAML numbers and booleans keep their type. Everywhere else they are text."""


def _scorers(value: object) -> object:
    if isinstance(value, dict):
        return {column: scorer or LABEL for column, scorer in value.items()}
    columns = value if isinstance(value, list) else [value]
    if not all(isinstance(column, str) for column in columns):
        raise ValueError("give the gold column, a list of them, or {COLUMN: SCORER}")
    return dict.fromkeys(columns, LABEL)


def seconds(value: object) -> float:
    found = re.fullmatch(r"(\d+(?:\.\d+)?) *([a-z]*?)s?", str(value).strip().lower())
    if not found or found[2] not in _UNITS or found[0].endswith("ms"):
        raise ValueError("write a time as in 30s, 10m, 12h or 7d")
    return float(found[1]) * _UNITS[found[2]]


Seconds = Annotated[float, BeforeValidator(seconds, json_schema_input_type=float | str)]


def _file_shorthand(value: object) -> object:
    return {"file": value} if isinstance(value, str) else value


class AnswersConfig(Settings):
    file: str
    """A file with a row for each case."""
    predicted: str | None = None
    """The column that holds the answers."""
    score: str | None = None
    """A column of ready-made scores, to take in place of scoring the answers."""


class PromptConfig(Settings):
    file: str | None = None
    """A file that holds the prompt."""
    text: str | None = None
    """The prompt itself."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.file is None) == (self.text is None):
            raise ValueError("give a file's name, or the prompt itself as {text: ...}")
        return self


class ArmConfig(Settings):
    model: str | None = None
    """`local`, `PROVIDER:NAME`, `python:FILE:FUNCTION`, `command:...`, or a service's address."""
    answers: Annotated[
        AnswersConfig | None,
        BeforeValidator(_file_shorthand, json_schema_input_type=str | AnswersConfig | None),
    ] = None
    """A file of answers, in place of a model."""
    base_url: str | None = None
    """The server's address, such as `http://127.0.0.1:8080/v1`."""
    api_key_env: str | None = None
    """The environment variable that holds the key."""
    headers: dict[str, str] | None = None
    """Further HTTP headers. Here and in an address, `${NAME}` reads an environment variable."""
    price: Price | None = None
    """Dollars a million tokens, in place of the list price."""
    structured: bool | None = None
    """Have the provider hold the reply to a JSON schema of the fields and their options."""
    depends_on: Texts | None = None
    """The files, folders or patterns that decide your own program's answers."""
    conversation: str | None = None
    """The column that holds a case's earlier turns. The default is `messages`."""
    params: dict[str, JsonValue] | None = None
    """Sent with each request. A candidate's merge by key, and null removes one."""
    prompt: Annotated[
        PromptConfig | None,
        BeforeValidator(_file_shorthand, json_schema_input_type=str | PromptConfig | None),
    ] = None
    """The system prompt: a file, `python:FILE:NAME`, or `{text: ...}`."""
    input: str | None = None
    """A Jinja template over a case's columns. The default is `{{ text }}`."""
    options: str | list[Any] | dict[str, Any] | None = None
    """Each label with its description: a file, or inline."""
    examples: str | list[Any] | None = None
    """Cases with their answers, shown to the model: a file, or inline."""


class BaselineConfig(ArmConfig):
    name: str = "baseline"
    """What reports call the baseline."""


class Running(Settings):
    concurrency: Count = 8
    """Calls in flight."""
    timeout: Annotated[Seconds, Field(gt=0)] = 300
    """How long to wait for one answer."""
    retries: Annotated[int, Field(ge=0, le=20)] = 5
    """How often a call is tried again after a passing fault."""
    max_age: Seconds = 86_400
    """How far apart in time two arms' answers to a case may be."""
    max_cost: Dollars | None = None
    """Dollars that one run may spend."""


class Overrides(Running, Gate):
    """The suite keys that a flag or an argument can set."""


class SuiteConfig(Overrides):
    """A noworse suite: the cases, the arms that answer them, and the gate."""

    cases: str
    """The file of cases."""
    id: str | None = None
    """The id column, when it has an unusual name."""
    expect: (
        Annotated[
            dict[str, str],
            Field(min_length=1),
            BeforeValidator(_scorers, json_schema_input_type=str | list[str] | dict[str, str]),
        ]
        | None
    ) = None
    """The gold column, a list of them, or a scorer for each."""
    baseline: BaselineConfig
    """The version in use today."""
    candidates: dict[str, ArmConfig | None] | None = None
    """Versions to try. Each inherits the baseline and changes what it names."""
