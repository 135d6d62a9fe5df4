"""Score every answer of an arm, reading each distinct answer only once."""

from collections.abc import Mapping, Sequence
from functools import cache

import polars as pl

from noworse.records.answers import Answers, Scores, field_column, score_column
from noworse.records.arms import Options
from noworse.records.cases import CaseSet, Mask, Metric, content_hash
from noworse.records.labels import NONE, map_distinct
from noworse.records.tools import TOOL
from noworse.scoring.checkers import Mark
from noworse.scoring.label import LabelReader
from noworse.scoring.own_scorer import Said
from noworse.scoring.replies import without_reasoning
from noworse.scoring.scorers import Scorer
from noworse.scoring.tool import calls_made, mark_calls

_SCORER_VERSION = 1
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
    text = frame[field_column(metric.name)] if is_field else answers.column("text")
    if score_column(metric.name) in frame.columns:
        scored = _given(frame[score_column(metric.name)], text)
    elif metric.scorer == TOOL:
        scored = _called(cases, metric, answers, text)
    elif scorer:
        scored = _marked(scorer, answers, text, cases.applies(metric))
    else:
        several = not is_field and len(cases.label_fields) > 1
        labels = [
            *cases.gold(metric).unique().sort(),
            *(label for options in offered for label in options.get(metric.name, ())),
        ]
        reader = LabelReader(metric.name, labels, exact=cases.exact)
        label = map_distinct(text, lambda answer: reader.read(answer, one_of_several=several))
        scored = _labelled(cases.gold(metric).gather(frame["case"]), label, text)
    fingerprint = content_hash(
        [metric.scorer, cases.exact, scorer and scorer.fingerprint, _SCORER_VERSION]
    )[:16]
    return Scores(_with_failures(scored, answers), fingerprint)


def _given(values: pl.Series, text: pl.Series) -> pl.DataFrame:
    value = pl.col("value")
    kind = pl.when(value == 1).then(pl.lit("right")).when(value == 0).then(pl.lit("wrong"))
    return pl.DataFrame({"value": values, "answer": text}).with_columns(
        kind=kind.otherwise(pl.lit("partial")), reason=pl.lit(None, pl.String)
    )


def _marked(scorer: Scorer, answers: Answers, text: pl.Series, applies: Mask) -> pl.DataFrame:
    text = map_distinct(text, lambda reply: without_reasoning(reply).strip())
    columns = [answers.column(name) for name in ("context", "tool_calls")]
    rows = zip(answers.frame["case"], text, *columns, answers.frame["status"], strict=True)
    said = [
        Said(row, own, context, calls)
        if own is not None and applies[row] and status == "answered"
        else None
        for row, own, context, calls, status in rows
    ]
    marks = scorer.marks(filter(None, said))
    frame = pl.DataFrame(
        [marks[one] if one else Mark(None, "missing") for one in said],
        schema=_MARK_COLUMNS,
        orient="row",
    )
    return frame.with_columns(answer=text.replace("", NONE))


def _called(cases: CaseSet, metric: Metric, answers: Answers, text: pl.Series) -> pl.DataFrame:
    @cache
    def row(gold: str, calls: str | None, said: str | None) -> tuple[object, ...]:
        if said is None:
            return (*Mark(None, "missing"), None)
        mark, answer = mark_calls(gold, calls_made(calls, said, metric.name), exact=cases.exact)
        return (*mark, answer or said)

    golds = cases.table[metric.name].gather(answers.frame["case"])
    rows = [row(*given) for given in zip(golds, answers.column("tool_calls"), text, strict=True)]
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
