"""How an answer ended, where only a saved response or a file's own column says so."""

import polars as pl

from noworse.records.answers import ANSWER_COLUMNS, Answers
from noworse.records.labels import map_distinct
from noworse.scoring.envelopes import stop_reason

_CUT_OFF = (
    *("length", "max_tokens", "max_output_tokens", "model_length", "incomplete"),
    *("model_context_window_exceeded", "pause_turn"),
)
_REFUSED = (
    *("refusal", "content_filter", "content_filtered", "guardrail_intervened"),
    *("safety", "recitation", "prohibited_content", "blocklist", "spii"),
)
_FAILED = ("error", "failed", "cancelled", "queued", "in_progress")
_ENDINGS = dict.fromkeys(_CUT_OFF, "cut_off") | dict.fromkeys(_REFUSED, "refused")


def with_stated_endings(answers: Answers, replies: pl.Series) -> Answers:
    """A provider's own reading of its reply stands."""
    is_object = replies.str.contains(r"^\W*\{").fill_null(value=False)
    if not is_object.any() and "finish_reason" not in answers.frame.columns:
        return answers
    saved = map_distinct(replies.set(~is_object, None), stop_reason)
    own = answers.column("finish_reason").set(answers.column("ending").is_not_null(), None)
    reasons = saved.fill_null(own).str.strip_chars().str.to_lowercase()
    endings = reasons.replace_strict(_ENDINGS, default=None, return_dtype=ANSWER_COLUMNS["ending"])
    failed = reasons.is_in(_FAILED).fill_null(value=False)
    frame = answers.frame.with_columns(
        ending=endings.fill_null(answers.column("ending")),
        status=answers.column("status").clone().scatter(failed.arg_true(), "failed"),
        error=pl.when(failed)
        .then(pl.lit("The saved response is that of a failed call"))
        .otherwise(answers.column("error")),
    )
    return Answers(frame, answers.repeats, answers.gaps)
