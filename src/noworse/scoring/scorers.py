"""Each metric's scorer, made ready before any answer is paid for."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Protocol

import msgspec

from noworse.errors import InputError
from noworse.files.text import read_small_file
from noworse.files.yaml_file import read_yaml
from noworse.records.cases import GIVEN, HUMAN, JUDGE, LABEL, CaseSet, Metric, content_hash
from noworse.records.secrets import HIDDEN
from noworse.records.tables import column_key
from noworse.records.tools import TOOL
from noworse.records.wording import listed, quoted
from noworse.scoring import checkers
from noworse.scoring.formats import unchecked_formats
from noworse.scoring.marks import UNSEEN, Mark, Said
from noworse.scoring.numbers import gold_number
from noworse.scoring.own_scorer import OwnScorer
from noworse.scoring.replies import json_fields, without_fence
from noworse.suite.suite_file import Suite


class Scorer(Protocol):
    fingerprint: str

    def marks(self, answers: Iterable[Said]) -> Mapping[Said, Mark]: ...


class RuleScorer:
    """It marks each distinct answer to a case once, whichever arms give it."""

    def __init__(
        self,
        mark: Callable[[Sequence[Said]], Sequence[Mark]],
        fingerprint: str,
        warnings: Sequence[str] = (),
    ) -> None:
        self.fingerprint, self.warnings = fingerprint, warnings
        self._mark = mark
        self._marks: dict[Said, Mark] = {}

    def marks(self, answers: Iterable[Said]) -> Mapping[Said, Mark]:
        new = [said for said in dict.fromkeys(answers) if said not in self._marks]
        # The test may be for the very secret that was hidden.
        self._marks |= {said: UNSEEN for said in new if HIDDEN in said.text}
        new = [said for said in new if HIDDEN not in said.text]
        self._marks.update(zip(new, self._mark(new), strict=True))
        return self._marks


def make_scorers(suite: Suite, cases: CaseSet) -> Mapping[str, Scorer]:
    """For the metrics that a rule of ours or a function of the user scores."""
    return {
        metric.name: _scorer(suite, cases, metric)
        for metric in cases.metrics
        if metric.scorer not in (LABEL, TOOL, GIVEN, JUDGE, HUMAN)
    }


def _scorer(suite: Suite, cases: CaseSet, metric: Metric) -> Scorer:
    key = ("expect", metric.name)
    if metric.scorer == "python":
        own = OwnScorer(metric, cases, suite.place, suite.at(key), suite.config.timeout)
        return RuleScorer(own.mark, own.fingerprint)
    golds = cases.gold(metric).to_list()
    rows = cases.applies(metric).nonzero()[0].tolist()
    setting = metric.argument
    try:
        if metric.scorer == "number" and setting:
            gold_number(setting)
        elif setting:
            file = suite.file(setting, key)
            is_json = file.suffix.lower() == ".json"
            setting = (
                read_small_file(file)
                if is_json
                else msgspec.json.encode(read_yaml(file, typed=True).value).decode()
            )
            checkers.schema(setting)
            golds = [setting] * len(golds)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{suite.at(key)}: {quoted(metric.argument)} {error}.") from None

    make_test: dict[str, Callable[[str], checkers.Test]] = {
        "contains": partial(checkers.phrases, wanted=True, exact=cases.exact),
        "not_contains": partial(checkers.phrases, wanted=False, exact=cases.exact),
        "regex": checkers.pattern,
        "number": partial(checkers.number, tolerance=setting),
        "json_schema": checkers.schema,
    }
    tests: dict[str, checkers.Test] = {}
    for row in rows:
        try:
            if golds[row] not in tests:
                tests[golds[row]] = make_test[metric.scorer](golds[row])
        except ValueError as error:
            raise InputError(
                f"{cases.table.at(row)}: the {metric.name} {quoted(golds[row])} {error}."
            ) from None
    # What an answer must not say, and its shape, concern the whole of it.
    field = None if metric.scorer in ("not_contains", "json_schema") else column_key(metric.name)

    def mark(answers: Sequence[Said]) -> list[Mark]:
        return [tests[golds[said.row]](_part(said.text, field)) for said in answers]

    warnings = _format_warnings(metric, tests) if metric.scorer == "json_schema" else []
    return RuleScorer(mark, content_hash([metric.scorer, setting, cases.exact]), warnings)


def _format_warnings(metric: Metric, schemas: Iterable[str]) -> list[str]:
    names = {name for schema in schemas for name in unchecked_formats(msgspec.json.decode(schema))}
    if not names:
        return []
    return [
        f"{metric.name} does not check the format {listed(map(quoted, sorted(names)), 10, 'or')}, "
        "which JSON Schema does not define. Add a `pattern`, or bounds, to check such values."
    ]


def _part(text: str, field: str | None) -> str:
    fields = json_fields(text) if field and without_fence(text).startswith("{") else None
    return (fields or {}).get(field or "", text)
