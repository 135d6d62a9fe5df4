"""Unlabelled answers that turn out to be free text, for which nobody could name a right one."""

from collections.abc import Sequence
from dataclasses import replace

from noworse.gate.layout import Layout, lay_out
from noworse.records.answers import ScoredArm
from noworse.records.metric_kinds import PREFER
from noworse.records.metrics import BETTER, Metric
from noworse.scoring.comparing import is_free_text
from noworse.scoring.kinds import make_scorers
from noworse.scoring.scorer import Setup, score_answers

_ANSWERS_LOOKED_AT = 2000


def as_preferences(
    layout: Layout, arms: Sequence[ScoredArm]
) -> tuple[Layout, list[ScoredArm]] | None:
    """For a run in which the user chose no scorer. None if its answers can be labelled."""
    cases, (metric, *others) = layout.cases, layout.cases.metrics
    own = arms[0].scores[metric.name].unlabelled
    if others or not own or metric.traits.picks != "label":
        return None
    answers = own.answers.drop_nulls().head(_ANSWERS_LOOKED_AT).to_list()
    if not cases.unlabelled[metric.name].all() or not is_free_text(answers):
        return None
    layout = lay_out(replace(cases, metrics=(Metric(BETTER, PREFER, None),)), layout.gate)
    scorers = make_scorers(layout.cases, Setup())
    return layout, [replace(arm, scores=score_answers(scorers, arm.answers)) for arm in arms]
