"""A disputed case as the page shows it. Nothing here knows which arm gave which answer."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby
from typing import Any

import msgspec
import numpy as np

from noworse.files.stored import DAMAGE
from noworse.project.labels import Labels
from noworse.records.labels import fold
from noworse.reports.case_tables import case_texts
from noworse.reports.page.served.markdown import has_markdown, markdown_html
from noworse.scoring.json_values import as_plain_json
from noworse.suite.columns import ALL_USUAL_NAMES
from noworse.suite.parts import readable

_MOST_WORDS_TO_MARK = 2000
_MOST_SHARE_TO_MARK = 0.7


@dataclass(frozen=True)
class Shown:
    pieces: list[tuple[str, bool]]
    """Its text, and whether that part differs from another answer."""
    is_json: bool


@dataclass(frozen=True, kw_only=True)
class Card:
    row: int
    metric: str
    rival: int
    criteria: str | None
    """Set if the question is which answer is better, though it may be empty."""
    question: str
    turns: list[tuple[str, str]]
    further: list[tuple[str, str]]
    answers: list[Shown]
    html: list[str]
    """For each answer, if they are prose and any has Markdown."""


class _Call(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    arguments: msgspec.Raw


class _Turn(msgspec.Struct):
    role: str
    content: Any = None
    tool_calls: Any = None


def card_of(labels: Labels, row: int, metric: str, rival: int = 0) -> Card:
    cases, answers = labels.cases, labels.answers(row, metric, rival)
    question = case_texts(cases, np.array([row]))[0] or ""
    turns, further = list[tuple[str, str]](), []
    for column in cases.input_columns:
        value = cases.table[column][row] or ""
        # A column that holds an arm's answer would give that arm away.
        plain = fold(as_plain_json(value) or value)
        is_an_answer = fold(column) in ALL_USUAL_NAMES or plain in map(fold, answers)
        if own := _turns(value):
            turns += own
        elif value and column != cases.text_column and not is_an_answer:
            further.append((column, value))
    if turns and (not question or not cases.text_column or turns[-1] == ("user", question)):
        question = turns.pop()[1]
    elif not cases.text_column:
        further = []
    # Only prose is Markdown: in a label such as `__init__`, each mark counts.
    is_prose = rival and all(as_plain_json(answer) is None for answer in answers)
    is_rendered = is_prose and any(map(has_markdown, answers))
    return Card(
        row=row,
        metric=metric,
        rival=rival,
        criteria=labels.scorers[metric].metric.options.get("criteria", "") if rival else None,
        question=question,
        turns=turns,
        further=further,
        answers=marked(answers),
        html=[markdown_html(answer) for answer in answers if is_rendered],
    )


def marked(answers: Sequence[str]) -> list[Shown]:
    are_json = [as_plain_json(answer) is not None for answer in answers]
    words = [
        re.findall(r"\w+|\s+|.", _laid_out(answer) if is_json else answer)
        for answer, is_json in zip(answers, are_json, strict=True)
    ]
    shown = []
    for own, is_json in zip(words, are_json, strict=True):
        differing = set[int]().union(*(_differing(own, other) for other in words))
        # Two labels differ as a whole, as do unlike texts, and marks would only clutter them.
        solid = {place for place, word in enumerate(own) if not word.isspace()}
        is_alike = len(solid & differing) <= _MOST_SHARE_TO_MARK * len(solid)
        is_marked = is_json or (len(own) - len(solid) > 2 and is_alike)
        flagged = [(word, is_marked and place in differing) for place, word in enumerate(own)]
        runs = groupby(flagged, key=lambda pair: pair[1])
        pieces = [("".join(word for word, _ in run), differs) for differs, run in runs]
        shown.append(Shown(pieces, is_json))
    return shown


def _laid_out(answer: str) -> str:
    """Tool calls read `pay {...}`, with the name first."""
    with suppress(*DAMAGE):
        found: _Call | list[_Call] = msgspec.json.decode(answer, type=_Call | list[_Call])
        if calls := found if isinstance(found, list) else [found]:
            return "\n".join(
                f"{call.name} {msgspec.json.format(bytes(call.arguments), indent=2).decode()}"
                for call in calls
            )
    return msgspec.json.format(answer, indent=2)


def _differing(own: list[str], other: list[str]) -> set[int]:
    matcher = SequenceMatcher(None, own, other, autojunk=len(other) > _MOST_WORDS_TO_MARK)
    changes = (change for change in matcher.get_opcodes() if change[0] != "equal")
    return {place for _, start, end, _, _ in changes for place in range(start, end)}


def _turns(value: str) -> list[tuple[str, str]]:
    try:
        turns = msgspec.json.decode(value, type=list[_Turn])
    except DAMAGE:
        return []
    return [(turn.role, _said(turn)) for turn in turns]


def _said(turn: _Turn) -> str:
    calls = turn.tool_calls and msgspec.json.encode(turn.tool_calls).decode()
    return "\n".join(filter(None, [turn.content and readable(turn.content), calls]))
