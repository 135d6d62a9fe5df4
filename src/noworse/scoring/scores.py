"""Score every answer of an arm, reading each distinct answer only once."""

from collections.abc import Mapping, Sequence
from functools import cache

import polars as pl

from noworse.files.values import as_list
from noworse.records.answers import Answers, Scores, field_column, reason_column, score_column
from noworse.records.arms import Options
from noworse.records.cases import (
    CORRECTNESS,
    FAITHFULNESS,
    GIVEN,
    HUMAN,
    JUDGE,
    CaseSet,
    Mask,
    Metric,
    content_hash,
)
from noworse.records.labels import NONE, map_distinct
from noworse.records.tools import ALL, ANY, TOOL, ToolCall
from noworse.scoring.endings import with_stated_endings
from noworse.scoring.label import LabelReader
from noworse.scoring.marks import Mark, Said, wrong
from noworse.scoring.replies import answer_in
from noworse.scoring.scorers import Scorer
from noworse.scoring.tool import mark_calls
from noworse.scoring.written_calls import calls_made

_READING_VERSION = 2
_READ_ONE_VALUE = ("number", "json_schema")
_PARSE_JSON = ("json_schema", "python")
_MARK_COLUMNS = {"value": pl.Float64(), "kind": pl.String(), "reason": pl.String()}


def score_answers(
    cases: CaseSet, answers: Answers, offered: Sequence[Options], scorers: Mapping[str, Scorer]
) -> Mapping[str, Scores]:
    """`offered` holds every arm's options, so that all arms are read by one rule."""
    return {
        metric.name: _score(cases, metric, answers, offered, scorers.get(metric.name))
        for metric in cases.metrics
    }


def _score(
    cases: CaseSet,
    metric: Metric,
    answers: Answers,
    offered: Sequence[Options],
    scorer: Scorer | None,
) -> Scores:
    frame = answers.frame
    is_field = field_column(metric.name) in frame.columns
    text = _text(metric, answers)
    if score_column(metric.name) not in frame.columns:
        answers = with_stated_endings(answers, text)
    as_all = None
    if score_column(metric.name) in frame.columns:
        reasons = frame.get_column(reason_column(metric.name), default=None)
        scored = _given(frame[score_column(metric.name)], text, reasons)
    elif metric.scorer == TOOL:
        scored = _called(cases, metric, answers, text, ANY)
        if cases.table[metric.name].str.contains(r"\[").any():
            as_all = _with_failures(_called(cases, metric, answers, text, ALL), answers)
    elif scorer:
        scored = _marked(
            scorer,
            said_in(cases, metric, answers),
            text,
            cases.applies(metric)[frame["case"].to_numpy()],
        )
    else:
        several = not is_field and len(cases.label_fields) > 1
        labels = [
            *cases.gold(metric).unique().sort(),
            *(label for options in offered for label in options.get(metric.name, ())),
            *_shown_in_a_file(answers),
        ]
        reader = LabelReader(metric.name, labels, exact=cases.exact)
        label = map_distinct(text, lambda answer: reader.read(answer, one_of_several=several))
        scored = _labelled(cases.gold(metric).gather(frame["case"]), label, text)
    # A grade is tied to the very text that was graded, so another way of reading leaves it valid.
    version = 1 if metric.scorer in (GIVEN, HUMAN, JUDGE) else _READING_VERSION
    own = scorer and scorer.fingerprint
    fingerprint = content_hash([metric.scorer, cases.exact, own, version])[:16]
    scored = _with_failures(scored, answers)
    if metric.scorer == JUDGE and metric.name in (CORRECTNESS, FAITHFULNESS):
        scored = _with_rightful_refusals(scored, cases)
    if as_all is not None and not as_all["value"].equals(scored["value"]):
        return Scores(scored, fingerprint, Scores(as_all, fingerprint))
    return Scores(scored, fingerprint)


def _with_rightful_refusals(scored: pl.DataFrame, cases: CaseSet) -> pl.DataFrame:
    """A provider's own refusal needs no judge to be seen as one."""
    is_due = (pl.col("kind") == "refused") & pl.Series(cases.to_refuse[scored["case"].to_numpy()])
    return scored.with_columns(
        value=pl.when(is_due).then(1.0).otherwise("value"),
        kind=pl.when(is_due).then(pl.lit("right")).otherwise("kind"),
    )


def _shown_in_a_file(answers: Answers) -> list[str]:
    shown = (
        answers.frame["shown"].drop_nulls().unique().sort()
        if "shown" in answers.frame.columns
        else ()
    )
    return [option for own in shown for option in as_list(own) or ()]


def _given(values: pl.Series, text: pl.Series, reasons: pl.Series | None) -> pl.DataFrame:
    value = pl.col("value")
    kind = pl.when(value == 1).then(pl.lit("right")).when(value == 0).then(pl.lit("wrong"))
    return pl.DataFrame({"value": values, "answer": text}).with_columns(
        kind=kind.otherwise(pl.lit("partial")), reason=pl.lit(reasons, pl.String)
    )


def said_in(cases: CaseSet, metric: Metric, answers: Answers) -> list[Said | None]:
    """For each row; None where there is nothing to mark, or nothing worth paying to mark."""
    applies = cases.applies(metric)
    columns = [
        answers.column(name) for name in ("case", "context", "tool_calls", "status", "ending")
    ]

    @cache
    def said(row: int, reply: str, context: str | None, calls: str | None) -> Said | None:
        answer = answer_in(reply, keeps_data=metric.scorer in _PARSE_JSON)
        if not answer.is_finished:
            return None
        text = answer.conclusion if metric.scorer in _READ_ONE_VALUE else answer.text
        return Said(row, text, context, answer.tool_calls if calls is None else calls)

    rows = zip(_text(metric, answers), *columns, strict=True)
    return [
        said(row, reply, context, calls)
        if reply is not None
        and applies[row]
        and status == "answered"
        and ending in (None, "complete")
        else None
        for reply, row, context, calls, status, ending in rows
    ]


def _text(metric: Metric, answers: Answers) -> pl.Series:
    own = field_column(metric.name)
    return answers.frame[own] if own in answers.frame.columns else answers.column("text")


def _bare(text: pl.Series) -> pl.Series:
    return map_distinct(text, lambda reply: answer_in(reply).text)


def _marked(
    scorer: Scorer, said: Sequence[Said | None], text: pl.Series, applies: Mask
) -> pl.DataFrame:
    marks = scorer.marks(filter(None, said))

    def unmarked(reply: str | None, is_due: bool) -> Mark:
        if reply and is_due and not answer_in(reply).is_finished:
            return wrong("It stops within its reasoning", "unparsable")
        return Mark(None, "missing")

    rows = zip(said, text, applies, strict=True)
    frame = pl.DataFrame(
        [marks[one] if one else unmarked(reply, is_due) for one, reply, is_due in rows],
        schema=_MARK_COLUMNS,
        orient="row",
    )
    return frame.with_columns(answer=_bare(text).replace("", NONE))


def _called(
    cases: CaseSet, metric: Metric, answers: Answers, text: pl.Series, plain_list: str
) -> pl.DataFrame:
    @cache
    def row(
        gold: str, calls: str | None, said: str | None, reply: str | None
    ) -> tuple[object, ...]:
        if said is None:
            return (*Mark(None, "missing"), None)
        made = calls_made(calls, said, metric.name)
        if reply and reply != said and made == [ToolCall(NONE)]:
            made = calls_made("[]", reply, metric.name)  # the call may have stayed in the text
        mark, answer = mark_calls(gold, made, exact=cases.exact, plain_list=plain_list)
        return (*mark, answer or said)

    golds = cases.table[metric.name].gather(answers.frame["case"])
    columns = (golds, answers.column("tool_calls"), text, answers.column("text"))
    rows = [row(*given) for given in zip(*columns, strict=True)]
    return pl.DataFrame(rows, schema=_MARK_COLUMNS | {"answer": pl.String()}, orient="row")


def _labelled(gold: pl.Series, label: pl.Series, text: pl.Series) -> pl.DataFrame:
    right = (pl.col("label") == pl.col("gold")).fill_null(value=False)
    unreadable = pl.col("label").is_null()
    kind = pl.when(right).then(pl.lit("right")).when(unreadable).then(pl.lit("unparsable"))
    return pl.DataFrame({"gold": gold, "label": label, "text": text}).select(
        value=pl.when(pl.col("text").is_not_null()).then(right.cast(pl.Float64)),
        answer=pl.col("label").fill_null(pl.col("text").str.strip_chars().replace("", NONE)),
        kind=kind.otherwise(pl.lit("wrong")),
        reason=pl.lit(None, pl.String),
    )


def _with_failures(scored: pl.DataFrame, answers: Answers) -> pl.DataFrame:
    """A refused or cut-off answer is wrong whatever it says. A failed call has no score."""
    if "ending" not in answers.frame.columns and (answers.frame["status"] == "answered").all():
        kind = pl.when(pl.col("value").is_null()).then(pl.lit("missing")).otherwise("kind")
        return answers.frame.select("case", "order", "repeat").hstack(
            scored.select("value", kind.alias("kind"), "answer", "reason")
        )
    ending = pl.col("ending").cast(pl.String)
    spoiled = ending.is_in(["cut_off", "refused"]).fill_null(value=False)
    failed = pl.col("status") != "answered"
    value = pl.when(failed).then(None).when(spoiled).then(0.0).otherwise("value")
    kind = pl.when(value.is_null()).then(pl.lit("missing")).when(spoiled).then(ending)
    names = (
        "case",
        "order",
        "repeat",
        "status",
        "ending",
        "error",
        "output_tokens",
        "reasoning_tokens",
    )
    known = [answers.column(name) for name in names]
    cut_off = pl.concat_str(
        pl.lit("Cut off by the token cap"),
        pl.format(" after {} tokens", "output_tokens"),
        pl.when(pl.col("reasoning_tokens") > 0).then(
            pl.format(", {} of them reasoning", "reasoning_tokens")
        ),
        ignore_nulls=True,
    )
    return scored.with_columns(known).select(
        "case",
        "order",
        "repeat",
        value=value,
        kind=kind.otherwise("kind"),
        answer=pl.when(~failed).then("answer"),
        reason=pl.when(failed)
        .then("error")
        .when(ending == "cut_off")
        .then(cut_off)
        .otherwise("reason"),
    )
