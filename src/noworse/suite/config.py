"""The keys of the suite file."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, GetJsonSchemaHandler, JsonValue, model_validator

from noworse.records.answers import MOST_ORDERS
from noworse.records.metric_kinds import LABEL, METRIC_KINDS
from noworse.records.prices import Caching, Price
from noworse.records.settings import (
    Count,
    Dollars,
    Gate,
    Rate,
    Seconds,
    Settings,
    Texts,
    one_or_several,
)

TYPED_KEYS = ("params", "tools")
"""Under these, YAML numbers and booleans keep their type. Everywhere else they are text."""


def _scorers(value: object) -> object:
    if isinstance(value, dict):
        if any(isinstance(scorer, list) for scorer in value.values()):
            raise ValueError("give each metric one scorer: its name, or {scorer: NAME, ...}")
        return {column: scorer or LABEL for column, scorer in value.items()}
    columns = value if isinstance(value, list) else [value]
    if not all(isinstance(column, str) for column in columns):
        raise ValueError("give the gold column, a list of them, or {COLUMN: SCORER}")
    return dict.fromkeys(columns, LABEL)


class _ScorerSchema:
    """An entry of `expect` is validated by its scorer's own options, once that is known."""

    @classmethod
    def __get_pydantic_json_schema__(cls, _: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        choices: list[dict[str, Any]] = [{"type": "string"}]
        for name, kind in METRIC_KINDS.items():
            if kind.graded_by != "file":
                schema = kind.options.model_json_schema()
                named = {"type": "string", "pattern": f"^{name}(:|$)", "examples": [name]}
                schema["properties"] = {"scorer": named, **schema["properties"]}
                if kind.picks != "label":
                    schema["required"] = ["scorer", *schema.get("required", [])]
                choices.append(schema | {"title": name})
        return {"anyOf": choices}


_Scorers = dict[str, Annotated[str | dict[str, Any], _ScorerSchema]]


def _or_only(key: str, settings: Any) -> BeforeValidator:
    """A text may stand for the `settings` that have only this key."""
    return BeforeValidator(
        lambda value: {key: value} if isinstance(value, str) else value,
        json_schema_input_type=str | settings,
    )


def _ray(value: object) -> bool | str:
    text = str(value).strip()
    if (word := text.lower()) in ("true", "yes", "false", "no"):
        return word in ("true", "yes")
    found = re.fullmatch(r"(?:[\w.-]+|\[[\da-fA-F:]+\]):([0-9]{1,5})", text)
    if not found or int(found[1]) > 65_535:
        raise ValueError(
            "write true for a local instance, false, or the HOST:PORT of a cluster's head node, "
            "as for `ray start --address`"
        )
    return text


class AnswersConfig(Settings):
    file: str
    """A file with a row for each case, or another eval tool's log."""
    arm: str | None = None
    """Which arm to take from a log that holds several."""
    predicted: str | None = None
    """The column that holds the answers."""
    score: str | None = None
    """A column of ready-made scores, to take in place of scoring the answers."""
    orders: dict[str, Texts | None] | None = None
    """A column of answers for each order, the given one first, with the options as shown."""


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


class CaseRoute(Settings):
    where: Annotated[dict[str, Texts], Field(min_length=1)]
    """The cases to take: a value, or a list of values, for each column."""
    arm: str
    """The arm that answers them."""


class Fallback(Settings):
    confidence: Rate
    """An answer below this confidence is not used."""
    arm: str
    """The arm that is asked then."""


class RouteConfig(Settings):
    cases: tuple[CaseRoute, ...] = ()
    """The first rule that fits a case gives all of its fields."""
    fields: dict[str, str] = Field(default={})
    """For the other cases, the arm that gives each field."""
    default: str | None = None
    """The arm for everything else. By default, the baseline."""
    below: Fallback | None = None
    """Where the chosen arm is unsure, ask another as well."""

    @model_validator(mode="after")
    def _routes_something(self) -> Self:
        if not self.cases and not self.fields and not self.below:
            raise ValueError(
                "give `fields: {FIELD: ARM}`, `cases: [{where: {COLUMN: VALUE}, arm: ARM}]`, or "
                "`below: {confidence: RATE, arm: ARM}`"
            )
        return self

    def parents(self, baseline: str) -> list[str]:
        named = [
            *(rule.arm for rule in self.cases),
            *self.fields.values(),
            self.default or baseline,
            *([self.below.arm] if self.below else []),
        ]
        return list(dict.fromkeys(named))


class Question(Settings):
    type: Literal["choice", "noul", "score"] = "choice"
    """`noul` is yes or no. `score` takes the field's options as levels, the lowest first."""
    instructions: str | None = None
    """What is asked about this field, after the prompt."""


class ArmConfig(Settings):
    model: str | None = None
    """`local`, `PROVIDER:NAME`, `python:FILE:FUNCTION`, `command:...`, or a service's address."""
    answers: Annotated[AnswersConfig | None, _or_only("file", AnswersConfig | None)] = None
    """A file of answers, in place of a model."""
    route: RouteConfig | None = None
    """Other arms' answers, in place of a model."""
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
    attach: str | None = None
    """The column that names each case's images or PDFs, in the suite's folder."""
    params: dict[str, JsonValue] | None = None
    """Sent with each request. A candidate's merge by key, and null removes one."""
    prompt: Annotated[PromptConfig | None, _or_only("file", PromptConfig | None)] = None
    """The system prompt: a file, `python:FILE:NAME`, or `{text: ...}`."""
    input: str | None = None
    """A Jinja template over a case's columns. The default is `{{ text }}`."""
    options: str | list[Any] | dict[str, Any] | None = None
    """Each label with its description: a file, or inline."""
    examples: str | list[Any] | None = None
    """Cases with their answers, shown to the model: a file, or inline."""
    tools: str | list[Any] | dict[str, Any] | None = None
    """Tools to offer: a file, inline, `python:FILE:NAME`, or `mcp:` and a command or an address."""
    questions: dict[str, Question] | None = None
    """For System One, how each field is asked."""
    drop: Texts | None = None
    """Blocks to leave out, by the names that `noworse blocks` lists."""
    replace: dict[str, Annotated[PromptConfig, _or_only("text", PromptConfig)]] | None = None
    """For a block's name, the text to put in its place, or `{file: ...}`."""
    tokenizer: str | None = None
    """What counts tokens before a call: a model hub name, a tokenizer.json, or `provider`."""
    caching: Caching | None = None
    """How the provider caches this arm's prompt in production."""


class BaselineConfig(ArmConfig):
    name: str = "baseline"
    """What reports call the baseline."""


class GraderConfig(Settings):
    model: str
    """A chat model, as for an arm; or your own function, command or service."""
    base_url: str | None = None
    """The server's address."""
    api_key_env: str | None = None
    """The environment variable that holds the key."""
    headers: dict[str, str] | None = None
    """Further HTTP headers."""
    params: dict[str, JsonValue] | None = None
    """Sent with each request."""
    price: Price | None = None
    """Dollars a million tokens, in place of the list price."""
    depends_on: Texts | None = None
    """The files that decide your own program's verdicts."""
    structured: bool = True
    """Have the provider hold each verdict to its JSON schema."""
    input: str | None = None
    """The question as this model reads it: a Jinja template over a case's columns."""

    def as_arm(self) -> ArmConfig:
        shared = (ArmConfig.model_fields.keys() & type(self).model_fields.keys()) - {"structured"}
        return ArmConfig.model_construct(**{key: getattr(self, key) for key in shared})


class JudgeConfig(GraderConfig):
    metrics: Annotated[
        tuple[Literal["correctness", "faithfulness"], ...],
        BeforeValidator(
            lambda value: one_or_several(value or []), json_schema_input_type=str | list[str]
        ),
    ] = ("correctness", "faithfulness")
    """Which of the judge's own metrics to score."""
    rubrics: dict[str, Annotated[PromptConfig, _or_only("file", PromptConfig)]] = Field(default={})
    """Further metrics, each with what an answer must do to pass: a file, or `{text: ...}`."""


class LabellerConfig(GraderConfig):
    criteria: str | None = None
    """What makes an answer right."""


class Running(Settings):
    concurrency: Count = 8
    """Calls in flight."""
    ray: Annotated[bool | str, BeforeValidator(_ray)] = False
    """Run `python:` arms on Ray: true for a local instance, or a cluster's HOST:PORT."""
    timeout: Annotated[Seconds, Field(gt=0)] = 300
    """How long to wait for one answer."""
    retries: Annotated[int, Field(ge=0, le=20)] = 5
    """How often a call is tried again after a passing fault."""
    max_age: Seconds = 86_400
    """How far apart in time two arms' answers to a case may be."""
    max_cost: Dollars | None = None
    """Dollars that one run may spend."""
    orders: Annotated[int, Field(ge=1, le=MOST_ORDERS)] = 1
    """In how many orders of the options or tools each case is asked."""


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
            _Scorers,
            Field(min_length=1),
            BeforeValidator(_scorers, json_schema_input_type=str | list[str] | _Scorers),
        ]
        | None
    ) = None
    """The gold column, a list of them, or a scorer for each metric."""
    judge: Annotated[JudgeConfig | None, _or_only("model", JudgeConfig | None)] = None
    """The model that grades free-text answers, for every arm alike."""
    labeller: Annotated[LabellerConfig | None, _or_only("model", LabellerConfig | None)] = None
    """The model that labels the unlabelled cases on which the arms differ."""
    blind: bool = False
    """A held-out set: every look at its results is recorded in the ledger."""
    baseline: BaselineConfig
    """The version in use today."""
    candidates: dict[str, ArmConfig | None] | None = None
    """Versions to try. Each inherits the baseline and changes what it names."""
