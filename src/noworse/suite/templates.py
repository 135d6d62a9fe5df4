"""Templates that turn a case's columns into text: an arm's `input`, and a judge's rubric."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

import msgspec
from jinja2 import StrictUndefined, TemplateSyntaxError, meta, nodes
from jinja2.sandbox import SandboxedEnvironment
from jinja2.visitor import NodeTransformer

from noworse.errors import InputError
from noworse.records.arms import Arm
from noworse.records.cases import CaseSet
from noworse.records.metrics import Metric
from noworse.records.nested import value_in
from noworse.records.tables import Table
from noworse.records.wording import listed, quoted, suggestion

_AS_WRITTEN = "To keep braces as they are, put them between {% raw %} and {% endraw %}."


class _Paths(NodeTransformer):
    """Makes a variable of each dotted path, such as `meta.lang`, that the table has."""

    def __init__(self, table: Table, tree: nodes.Template) -> None:
        self._table = table
        self._own = {name.name for name in tree.find_all(nodes.Name) if name.ctx != "load"}
        self._methods = {id(call.node) for call in tree.find_all(nodes.Call)}
        self.by_variable: dict[str, str] = {}

    def generic_visit(self, node: nodes.Node, *args: object, **kwargs: object) -> nodes.Node:
        is_value = isinstance(node, nodes.Getattr | nodes.Getitem) and id(node) not in self._methods
        path = self._path(node) if is_value else None
        if path is None or not self._table.find(path):
            return super().generic_visit(node)
        variable = f"_path{len(self.by_variable)}"
        self.by_variable[variable] = path
        return nodes.Name(variable, "load", lineno=node.lineno, environment=node.environment)

    def _path(self, node: nodes.Node) -> str | None:
        match node:
            case nodes.Name(name=name) if name not in self._own:
                return name
            case nodes.Getattr(node=inner, attr=key):
                return (start := self._path(inner)) and f"{start}.{key}"
            # `text[0]` is a column's first character, so only a path takes an index.
            case nodes.Getitem(node=nodes.Getattr() as inner, arg=nodes.Const(value=index)):
                return (start := self._path(inner)) and f"{start}.{index}"
        return None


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
            tree = environment.parse(source)
            paths = _Paths(cases.table, tree)
            names = meta.find_undeclared_variables(paths.visit(tree))
            self._template = environment.from_string(tree)
        except TemplateSyntaxError as error:
            raise InputError(
                f"{where} is not a valid template: {(error.message or '').rstrip('.')}. "
                f"{_AS_WRITTEN}"
            ) from None
        self._variables = {
            name: self._column(paths.by_variable.get(name, name), cases) for name in sorted(names)
        }

    @property
    def columns(self) -> list[str]:
        return list(self._variables.values())

    def render(self, values: Mapping[str, str], what: str) -> str:
        """`what` names the case or example in an error."""
        variables = {}
        for name, column in self._variables.items():
            if (value := value_in(values, column)) is None:
                raise InputError(f"{self._where} reads {column!r}, which {what} lacks. Add it.")
            variables[name] = value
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
        if column not in cases.input_columns and cases.table.overlap(column, cases.gold_columns):
            raise InputError(
                f"{self._where} reads {quoted(name)}, which is the gold answer. Take it out."
            )
        if column is None or not cases.is_input(column):
            raise InputError(
                f"{self._where} reads {quoted(name)}, which is no input column."
                f"{suggestion(name, cases.input_columns)} "
                f"It can read {listed(map(quoted, cases.input_columns), most=15)}."
            )
        return column


class _RubricTemplate(_CaseTemplate):
    def _column(self, name: str, cases: CaseSet) -> str:
        column, readable = cases.table.find(name), [*cases.input_columns, *cases.gold_columns]
        if column is None or {column, cases.table.source_of(column)}.isdisjoint(readable):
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
