"""The `python:FILE:FUNCTION` scorer."""

from collections.abc import Sequence
from typing import Any

import msgspec

from noworse.errors import InputError
from noworse.files.values import as_text, holds_json
from noworse.programs.process import Exited
from noworse.programs.python_name import PYTHON, find_function
from noworse.records.cases import CaseSet, Metric, content_hash
from noworse.records.wording import quoted, shortened
from noworse.scoring.by_answer import RuleScorer
from noworse.scoring.marks import Mark, Said
from noworse.scoring.scorer import Setup

_BY_NAME = {
    **dict.fromkeys(("answer", "output", "predicted", "prediction"), "answer"),
    **dict.fromkeys(("gold", "expected", "target", "reference"), "gold"),
    **{name: name for name in ("case", "decoded_case", "context", "tool_calls")},
}
_BY_POSITION = ("answer", "gold", "case")


def build(metric: Metric, cases: CaseSet, setup: Setup) -> RuleScorer:
    own = _OwnFunction(metric, cases, setup)
    return RuleScorer(metric, cases, own.mark, own.fingerprint)


class _OwnFunction:
    def __init__(self, metric: Metric, cases: CaseSet, setup: Setup) -> None:
        where = setup.at(metric)
        self._name = find_function(PYTHON + metric.argument, setup.place, where)
        self._cases, self._golds, self._timeout = cases, cases.gold(metric), setup.timeout
        function = self._name.function()
        self.fingerprint = content_hash([metric.argument, self._name.digests(function)])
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
                    "take answer, gold, case, decoded_case, context and tool_calls."
                )
        roles = [given for _, given in self._parameters]
        if len(set(roles)) < len(roles) or not {"answer", "context", "tool_calls"} & set(roles):
            raise InputError(f"{where}: give {self._name.written} the parameters (answer, gold).")
        columns = [*cases.input_columns, *cases.gold_columns] if "decoded_case" in roles else []
        self._nested = [c for c in columns if c != cases.text_column and holds_json(cases.table[c])]

    def mark(self, answers: Sequence[Said]) -> list[Mark]:
        outcomes = self._name.call_each([self._request(said) for said in answers], self._timeout)
        return [_mark(outcome) for outcome in outcomes]

    def _request(self, said: Said) -> bytes:
        case = self._cases[said.row]
        columns = {"id": case.id, **case.inputs, **case.gold}
        decoded = {name: msgspec.Raw(columns[name] or "null") for name in self._nested}
        values: dict[str, Any] = {
            "answer": said.text,
            "gold": self._golds[said.row],
            "case": columns,
            "decoded_case": columns | decoded,
            "context": msgspec.Raw(said.context or "null"),
            "tool_calls": msgspec.Raw(said.tool_calls or "[]"),
        }
        kwargs = {parameter.name: values[given] for parameter, given in self._parameters}
        args = [kwargs.pop(p.name) for p, _ in self._parameters if p.kind == "POSITIONAL_ONLY"]
        return msgspec.json.encode({"args": args, "kwargs": kwargs})


def _mark(outcome: Exited) -> Mark:
    if outcome.error:
        return Mark(None, "missing", f"The scorer failed. {shortened(outcome.error, 300)}")
    returned = msgspec.json.decode(outcome.value)
    score, reason = returned, None
    if isinstance(returned, dict):
        score, reason = returned.get("score"), as_text(returned.get("reason")) or None
    if not isinstance(score, int | float) or not 0 <= score <= 1:
        said = shortened(as_text(returned) or "None", 60)
        return Mark(
            None, "missing", f"The scorer returned {said}, and not a bool or a number from 0 to 1"
        )
    return Mark(float(score), "right" if score == 1 else "partial" if score else "wrong", reason)
