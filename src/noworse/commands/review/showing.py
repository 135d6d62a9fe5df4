"""How the page words its question, and shows a card."""

from collections.abc import Sequence
from contextlib import suppress
from html import escape

import msgspec

from noworse.records.cases import CaseSet
from noworse.records.metrics import CORRECTNESS, FAITHFULNESS, Metric
from noworse.reports.page.served.markdown import markdown_html
from noworse.scoring.cards import Card, is_pass_or_fail
from noworse.scoring.phrases import Matching


def wording(metric: Metric, cases: CaseSet) -> dict[str, str]:
    """The question, and each grade's button."""
    if metric.name == FAITHFULNESS and is_pass_or_fail(metric):
        ask = "Does the context support every claim?"
        return {"ask": ask, "correct": "Faithful", "incorrect": "Unfaithful"}
    if is_pass_or_fail(metric):
        return {"ask": "Does the answer meet the rubric?", "correct": "Pass", "incorrect": "Fail"}
    if metric.traits.gold == "phrases":
        ask = "Does it say what is expected?"
        if metric.traits.rewards_silence:
            ask = "Does it avoid these phrases?"
    elif metric.name == CORRECTNESS or (metric.column and len(cases.metrics) == 1):
        ask = "Is the answer correct?"
    else:
        ask = f"Is the answer correct, as far as “{metric.name}” goes?"
    return {"ask": ask, "correct": "Correct", "partial": "Partial", "incorrect": "Incorrect"}


def held_against(card: Card, metric: Metric, cases: CaseSet) -> Sequence[tuple[str, Sequence[str]]]:
    """The card's sections, with no list left as JSON."""
    if metric.traits.gold != "phrases":
        return [
            (title, [_indented(text) or text for text in texts]) for title, texts in card.against
        ]
    expected = f"Expected ({metric.scorer.replace('_', ' ')})"
    title = "Phrases to avoid" if metric.traits.rewards_silence else expected
    matching = Matching.of(metric, cases)
    return [(title, matching.phrases(gold)) for _, texts in card.against for gold in texts]


def answer_html(answer: str, metric: Metric) -> str:
    """Only prose is Markdown: in a label such as `__init__`, each mark counts."""
    if indented := _indented(answer):
        return f"<pre>{escape(indented)}</pre>"
    if metric.traits.gold in ("answer_key", "phrases") and (html := markdown_html(answer)):
        return html
    return f'<p class="text">{escape(answer)}</p>' if answer else ""


def _indented(text: str) -> str | None:
    """None unless it is a JSON object or list."""
    with suppress(msgspec.DecodeError, RecursionError):
        if text.lstrip().startswith(("{", "[")):
            return msgspec.json.format(text)
    return None
