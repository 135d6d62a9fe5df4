"""Templates that turn a case's columns into text: an arm's `input`, and a judge's rubric."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

import msgspec
from jinja2 import StrictUndefined, TemplateSyntaxError, meta
from jinja2.sandbox import SandboxedEnvironment

from noworse.errors import InputError
from noworse.records.arms import Arm
from noworse.records.cases import CaseSet, Metric
from noworse.records.wording import listed, quoted, suggestion

_AS_WRITTEN = "To keep braces as they are, put them between {% raw %} and {% endraw %}."


class _CaseTemplate(ABC):
    """Case text is only ever a value in it."""

    def __init__(self, source: str | None, where: str, cases: CaseSet) -> None:
        self._where = where
        self._template = None
        self._variables: dict[str, str] = {}
        if source is None:
            return
        environment = SandboxedEnvironment(undefined=StrictUndefined, keep_trailing_newline=True)
        environment.filters["from_json"] = msgspec.json.decode
        try:
            self._template = environment.from_string(source)
            names = meta.find_undeclared_variables(environment.parse(source))
        except TemplateSyntaxError as error:
            raise InputError(
                f"{where} is not a valid template: {(error.message or '').rstrip('.')}. "
                f"{_AS_WRITTEN}"
            ) from None
        self._variables = {name: self._column(name, cases) for name in sorted(names)}

    @property
    def columns(self) -> list[str]:
        return list(self._variables.values())

    def render(self, values: Mapping[str, str], what: str) -> str:
        """`what` names the case or example in an error."""
        try:
            variables = {name: values[column] for name, column in self._variables.items()}
        except KeyError as error:
            raise InputError(f"{self._where} reads {error}, which {what} lacks. Add it.") from None
        if self._template is None:
            return variables["text"]
        try:
            return self._template.render(variables)
        except Exception as error:  # a template can raise anything that Python can
            raise InputError(f"{self._where} fails on {what}: {error}.") from None

    @abstractmethod
    def _column(self, name: str, cases: CaseSet) -> str: ...


class InputTemplate(_CaseTemplate):
    """Gold columns are out of its reach."""

    def __init__(self, arm: Arm, cases: CaseSet) -> None:
        super().__init__(arm.input, f"The input of arm {quoted(arm.name)}", cases)
        if arm.input is None:
            if cases.text_column is None:
                raise InputError(
                    f'{cases.table.name} has no column "text" to send. Name one in the arm, as in '
                    f'`input: "{{{{ COLUMN }}}}"`. {cases.table.column_list()}'
                )
            self._variables = {"text": cases.text_column}
        elif not self._variables:
            raise InputError(
                f"{self._where} reads no column, so every case would get the same request. "
                'Write it as in `input: "{{ text }}"`.'
            )

    def _column(self, name: str, cases: CaseSet) -> str:
        column = cases.table.find(name)
        if column in cases.gold_columns:
            raise InputError(
                f"{self._where} reads {quoted(name)}, which is the gold answer. Take it out."
            )
        if column is None or column not in cases.input_columns:
            raise InputError(
                f"{self._where} reads {quoted(name)}, which is no input column."
                f"{suggestion(name, cases.input_columns)} "
                f"It can read {listed(map(quoted, cases.input_columns), most=15)}."
            )
        return column


class _RubricTemplate(_CaseTemplate):
    def _column(self, name: str, cases: CaseSet) -> str:
        column, readable = cases.table.find(name), [*cases.input_columns, *cases.gold_columns]
        if column is None or column not in readable:
            raise InputError(
                f"{self._where} reads {quoted(name)}, which is no input or gold column."
                f"{suggestion(name, readable)} "
                f"It can read {listed(map(quoted, readable), most=15)}. "
                f"The judge is given the answer apart from the rubric. {_AS_WRITTEN}"
            )
        return column


def case_rubrics(metric: Metric, cases: CaseSet) -> list[str] | None:
    """The rubric as each case fills it in. None if it is no template."""
    if "{{" not in metric.argument and "{%" not in metric.argument:
        return None
    template = _RubricTemplate(metric.argument, f"The rubric {quoted(metric.name)}", cases)
    return [template.render({**case.inputs, **case.gold}, f"case {case.id}") for case in cases]
