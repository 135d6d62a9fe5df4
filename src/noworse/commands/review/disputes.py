"""Disputed labels, each with the command that corrects it."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from noworse.commands.review.steps import Reviewing
from noworse.files.text import display
from noworse.ledger.grades import last_words
from noworse.records.answer_key import (
    ABSENT_TERMS,
    EVIDENCE,
    KEY_POINTS,
    REFERENCE,
    SHOULD_REFUSE,
    TO_FILL_IN,
)
from noworse.records.cases import CaseSet
from noworse.records.metrics import Metric
from noworse.suite.suite_file import SUITE_NAME


@dataclass(frozen=True, kw_only=True)
class Dispute:
    id: str
    reason: str
    command: str
    """Empty if the set holds no label for the metric."""


def open_disputes(reviewing: Reviewing) -> Iterator[Dispute]:
    """A relabelled case has other cards, so a dispute that was upheld is gone."""
    cases, dealt = reviewing.run.cases, reviewing.dealt
    disputed = dict.fromkeys(
        (dealt[one.card].rows[0], one.dispute)
        for card, said in last_words(reviewing.reviews).items()
        for one in said.values()
        if one.dispute and card in dealt
    )
    suite = [] if display(reviewing.suite) == SUITE_NAME else ["--suite", display(reviewing.suite)]
    for row, reason in disputed:
        correction = _correction(cases, reviewing.metric, row)
        settings = [f"{column}={value}" for column, value in correction.items()]
        ruling = [f"--why={' '.join(reason.split())}", "--arbiter", "NAME"]
        command = ["noworse", "set", "relabel", cases.ids[row], *settings, *ruling, *suite]
        yield Dispute(
            id=cases.ids[row], reason=reason, command=shlex.join(command) if settings else ""
        )


def _correction(cases: CaseSet, metric: Metric, row: int) -> dict[str, str]:
    """By column. All that states the right answer changes together, or it contradicts itself."""
    key, gold = cases.key_columns, cases[row].gold
    own = [metric.column] if metric.column else []
    is_refusal = cases.to_refuse[row] and metric.traits.gold in ("answer_key", "phrases")
    if metric.traits.gold != "answer_key" and not is_refusal:
        return dict.fromkeys(own, TO_FILL_IN)
    answers = [key[role] for role in (REFERENCE, KEY_POINTS, EVIDENCE) if role in key]
    phrases = [
        other.column
        for other in cases.metrics
        if other.column and other.traits.gold == "phrases" and not other.traits.rewards_silence
    ]
    filled = [column for column in (*answers, *own, *phrases) if gold.get(column)]
    needed = [] if set(filled) & set(answers) else answers[:1]
    correction = dict.fromkeys([*needed, *filled], TO_FILL_IN)
    if is_refusal:
        correction[key[SHOULD_REFUSE]] = "false"
        if ABSENT_TERMS in key and gold.get(key[ABSENT_TERMS]):
            correction[key[ABSENT_TERMS]] = ""
    return correction
