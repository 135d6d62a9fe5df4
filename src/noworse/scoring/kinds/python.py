"""The `python:FILE:FUNCTION` scorer."""

from collections.abc import Sequence
from typing import Any

import msgspec

from noworse.errors import InputError
from noworse.files.values import as_text, holds_json
from noworse.programs.process import Exited
from noworse.programs.python_name import PYTHON, find_function
from noworse.records.cases import CaseSet, content_hash
from noworse.records.metrics import Metric
from noworse.records.tables import column_key
from noworse.records.wording import quoted, shortened
from noworse.scoring.by_answer import RuleScorer
from noworse.scoring.marks import Mark, Said, graded
from noworse.scoring.scorer import Setup

_BY_NAME = {
    **dict.fromkeys(("answer", "output", "predicted", "prediction"), "answer"),
    **dict.fromkeys(("gold", "expected", "target", "reference"), "gold"),
    **{name: name for name in ("case", "decoded_case", "context", "tool_calls", "returned")},
}
_BY_POSITION = ("answer", "gold", "case")
_ABOUT_THE_ANSWER = {"answer", "context", "tool_calls", "returned"}


class PythonScorer(RuleScorer):
    marks_in_turns = False  # each would start the program again, and it may load a model

    def __init__(self, metric: Metric, cases: CaseSet, setup: Setup) -> None:
        where = setup.at(metric)
        self._name = find_function(PYTHON + metric.argument, setup.place, where)
        self._golds, self._timeout, self._returns = cases.gold(metric), setup.timeout, setup.returns
        function = self._name.function()
        fingerprint = content_hash([metric.argument, self._name.digests(function)])
        super().__init__(metric, cases, self._call_each, fingerprint)
        self._parameters = []
        for index, parameter in enumerate(function.named):
            given = _BY_NAME.get(parameter.name)
            if given is None and parameter.required and index < len(_BY_POSITION):
                given = _BY_POSITION[index]
            if given:
                self._parameters.append((parameter, given))
            elif parameter.required:
                raise InputError(
                    f"{where}: {self._name.written} needs {quoted(parameter.name)}. A scorer can "
                    "take answer, gold, case, decoded_case, context, tool_calls and returned."
                )
        roles = [given for _, given in self._parameters]
        self.reads_returned = "returned" in roles
        if len(set(roles)) < len(roles) or not _ABOUT_THE_ANSWER & set(roles):
            raise InputError(f"{where}: give {self._name.written} the parameters (answer, gold).")
        columns = [*cases.input_columns, *cases.gold_columns] if "decoded_case" in roles else []
        self._nested = [c for c in columns if c != cases.text_column and holds_json(cases.table[c])]

    def _call_each(self, answers: Sequence[Said]) -> list[Mark]:
        requests = [self._request(said) for said in answers]
        keys = [
            content_hash([self.metric.argument, said.row, request])
            for said, request in zip(answers, requests, strict=True)
        ]
        new = {
            key: own for key, own in zip(keys, requests, strict=True) if key not in self._returns
        }
        outcomes = self._name.call_each(list(new.values()), self._timeout)
        self._returns.update(zip(new, outcomes, strict=True))
        return [_mark(self._returns[key], self.metric.name) for key in keys]

    def _request(self, said: Said) -> bytes:
        case = self.cases[said.row]
        columns = {"id": case.id, **case.inputs, **case.gold}
        decoded = {name: msgspec.Raw(columns[name] or "null") for name in self._nested}
        values: dict[str, Any] = {
            "answer": said.text,
            "gold": self._golds[said.row],
            "case": columns,
            "decoded_case": columns | decoded,
            "context": msgspec.Raw(said.context or "null"),
            "tool_calls": msgspec.Raw(said.tool_calls or "[]"),
            "returned": _returned(said),
        }
        kwargs = {parameter.name: values[given] for parameter, given in self._parameters}
        args = [kwargs.pop(p.name) for p, _ in self._parameters if p.kind == "POSITIONAL_ONLY"]
        return msgspec.json.encode({"args": args, "kwargs": kwargs})


def _returned(said: Said) -> Any:
    try:
        return msgspec.json.decode(said.returned or b"", type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError):
        return said.text


def _mark(outcome: Exited, name: str) -> Mark:
    if outcome.error:
        return Mark(None, "missing", f"The scorer failed. {shortened(outcome.error, 300)}")
    returned = msgspec.json.decode(outcome.value)
    if isinstance(returned, dict) and "score" not in returned:
        named = {column_key(key): own for key, own in returned.items()}
        if column_key(name) not in named:
            said = shortened(as_text(returned), 60)
            return Mark(None, "missing", f"The scorer returned {said}, without `score` or `{name}`")
        returned = named[column_key(name)]
    score, reason = returned, None
    if isinstance(returned, dict):
        score, reason = returned.get("score"), as_text(returned.get("reason")) or None
    if not isinstance(score, int | float) or not 0 <= score <= 1:
        said = shortened(as_text(returned) or "None", 60)
        return Mark(
            None, "missing", f"The scorer returned {said}, and not a bool or a number from 0 to 1"
        )
    return graded(score, reason)
