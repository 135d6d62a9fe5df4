"""The `input` template, which turns a case's columns into the text that a model reads."""

from collections.abc import Mapping

import msgspec
from jinja2 import StrictUndefined, TemplateSyntaxError, meta
from jinja2.sandbox import SandboxedEnvironment

from noworse.errors import InputError
from noworse.records.arms import Arm
from noworse.records.cases import CaseSet
from noworse.records.wording import listed, quoted, suggestion


class InputTemplate:
    """Gold columns are out of its reach, and case text is only ever a value in it."""

    def __init__(self, arm: Arm, cases: CaseSet) -> None:
        self._where = f"The input of arm {quoted(arm.name)}"
        self._template = None
        if arm.input is None:
            if cases.text_column is None:
                raise InputError(
                    f'{cases.table.name} has no column "text" to send. Name one in the arm, as in '
                    f'`input: "{{{{ COLUMN }}}}"`. {cases.table.column_list()}'
                )
            self._variables = {"text": cases.text_column}
            return
        environment = SandboxedEnvironment(undefined=StrictUndefined, keep_trailing_newline=True)
        environment.filters["from_json"] = msgspec.json.decode
        try:
            self._template = environment.from_string(arm.input)
            names = meta.find_undeclared_variables(environment.parse(arm.input))
        except TemplateSyntaxError as error:
            raise InputError(f"{self._where} is not a valid template: {error.message}.") from None
        self._variables = {name: self._column(name, cases) for name in sorted(names)}
        if not names:
            raise InputError(
                f"{self._where} reads no column, so every case would get the same request. "
                'Write it as in `input: "{{ text }}"`.'
            )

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
