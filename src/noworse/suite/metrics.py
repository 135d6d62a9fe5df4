"""The metrics that a suite asks for, with `expect` and `judge`."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from noworse.errors import InputError
from noworse.files.text import read_small_file
from noworse.records.answer_key import KEY_ROLES, REFERENCE
from noworse.records.metric_kinds import GIVEN, JUDGE, LABEL, PREFER, TOOL
from noworse.records.metrics import BETTER, CORRECTNESS, FAITHFULNESS, Metric
from noworse.records.model_names import CHEAP_MODEL
from noworse.records.tables import Table, column_key
from noworse.records.wording import quoted, suggestion
from noworse.suite.columns import choose, usual_columns
from noworse.suite.config import JudgeConfig
from noworse.suite.expectations import Expectation, read_expectation
from noworse.suite.suite_file import Suite

_ONE_COLUMN = re.compile(r"\{\{\s*([\w.]+)\s*\}\}")


def read_metrics(suite: Suite, table: Table) -> list[Metric]:
    judge, where = suite.config.judge, suite.at(("expect",))
    metrics = [] if judge and suite.config.expect is None else _expected(suite, table)
    if judge and suite.config.expect is None and _has_nothing_to_judge_by(suite, judge, table):
        metrics = [Metric(BETTER, PREFER, None)]
    references = [metric for metric in metrics if metric.traits.graded_by == "judge"]
    if references and not judge:
        raise InputError(
            f"{where}: the scorer `judge` needs a model. Add `judge: {CHEAP_MODEL}`, or another."
        )
    if len(references) > 1:
        raise InputError(
            f"{where}: only the column of reference answers has the scorer `judge`. Ask further "
            "things under `judge.rubrics`."
        )
    metrics = [metric for metric in metrics if metric.traits.graded_by != "judge"]
    compares = any(metric.traits.graded_by == "preference" for metric in metrics)
    if judge and compares and not references and "metrics" not in judge.model_fields_set:
        judge = judge.model_copy(update={"metrics": ()})  # it scores only what it is asked to
    if judge and (judge.metrics or judge.rubrics or not compares):
        reference = references[0].column if references else table.find(REFERENCE)
        if not reference and not metrics:
            reference = choose(table, "gold", None, "expect:") or table.find("answer")
        for judged in _judged(suite, table, judge, reference):
            given = references[0] if references else judged
            metrics.append(replace(judged, margin=given.margin, slice_margin=given.slice_margin))
    names = [column_key(metric.name) for metric in metrics]
    if twice := [metric.name for metric in metrics if names.count(column_key(metric.name)) > 1]:
        raise InputError(
            f"{suite.at(('judge',))}: two metrics have the name {quoted(twice[0])}. Rename one."
        )
    graded = [metric.name for metric in metrics if metric.traits.graded_by != "person"]
    for metric in metrics:
        if metric.traits.graded_by == "person" and metric.argument not in ("", *graded):
            raise InputError(
                f"{where}: `human:{metric.argument}` names no other "
                f"metric.{suggestion(metric.argument, graded)} Write `human` alone to grade this "
                "one."
            )
    return metrics


def _has_nothing_to_judge_by(suite: Suite, judge: JudgeConfig, table: Table) -> bool:
    has_key = any(map(table.find, (*KEY_ROLES, "answer"))) or usual_columns(table, "gold")
    is_told = judge.rubrics or "metrics" in judge.model_fields_set
    return suite.config.unlabelled and not has_key and not is_told


def _judged(
    suite: Suite, table: Table, judge: JudgeConfig, reference: str | None
) -> Iterator[Metric]:
    if not judge.metrics and not judge.rubrics:
        raise InputError(
            f"{suite.at(('judge',))}: it has nothing to score. Give it `metrics` or `rubrics`."
        )
    yield from (Metric(name, JUDGE, reference) for name in dict.fromkeys(judge.metrics))
    for name, rubric in judge.rubrics.items():
        key = ("judge", "rubrics", name)
        text = rubric.text if rubric.file is None else read_small_file(suite.file(rubric.file, key))
        if name in (CORRECTNESS, FAITHFULNESS):
            raise InputError(
                f"{suite.at(key)}: that is one of the judge's own metrics. Rename the rubric."
            )
        if not (text := (text or "").strip()):
            raise InputError(f"{suite.at(key)} is empty. Say what an answer must do to pass.")
        own = _ONE_COLUMN.fullmatch(text)
        yield Metric(name, JUDGE, reference, text, needs=own and table.find(own[1]))


def _expected(suite: Suite, table: Table) -> list[Metric]:
    expect = suite.config.expect
    if expect is None:
        column = choose(table, "gold", None, "expect:")
        arms = [suite.config.baseline, *filter(None, (suite.config.candidates or {}).values())]
        if not column and not any(arm.model for arm in arms):
            return [Metric("score", GIVEN, None)]
        if not column:
            raise InputError(
                f"{suite.document.name} does not say which column of {table.name} holds the right "
                f"answers. Add `expect: COLUMN`, or `unlabelled: true` if none does. "
                f"{table.column_list()}"
            )
        expect = {column: LABEL}
    names_scorers = isinstance(suite.document.value.get("expect"), dict)
    if suite.config.baseline.tools and len(expect) == 1 and not names_scorers:
        expect = dict.fromkeys(expect, TOOL)
    metrics = [_metric(table, name, _read(suite, name, given)) for name, given in expect.items()]
    if sum(metric.traits.picks == "tool" for metric in metrics) > 1:
        raise InputError(
            f"{suite.at(('expect',))}: only one column can have the scorer `tool`. List the "
            "acceptable tools in it."
        )
    return list({metric.name: metric for metric in metrics}.values())


def expectations(suite: Suite) -> dict[str, Expectation]:
    return {name: _read(suite, name, given) for name, given in (suite.config.expect or {}).items()}


def gold_columns(expected: Mapping[str, Expectation]) -> list[str]:
    return [own.gold or name for name, own in expected.items() if not own.has_no_column]


def _read(suite: Suite, name: str, given: str | Mapping[str, Any]) -> Expectation:
    return read_expectation(given, lambda key: suite.at(("expect", name, *key)))


def _metric(table: Table, name: str, expected: Expectation) -> Metric:
    # A misspelt gold column would be left among the inputs, for an arm to read.
    is_column = table.find(table.source_of(name)) or suggestion(name, table.columns)
    if expected.has_no_column or (expected.may_have_no_column and not is_column):
        return expected.metric(name, None)
    if expected.gold:
        return expected.metric(name, table.require(expected.gold, f"for the gold of {name}"))
    way_on = "if no case is labelled, add `unlabelled: true`"
    if not expected.traits.can_wait_for_labels and "value" in expected.traits.options.model_fields:
        way_on = "name another as `gold`, or give a constant as `value`"
    column = table.require(name, f"for `expect` ({way_on})")
    return expected.metric(column, column)
