"""What a person is shown to grade one answer. A grade belongs to that, and to no arm or run."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import msgspec

from noworse.files.values import as_text
from noworse.records.attachments import digests
from noworse.records.cases import CaseSet, content_hash
from noworse.records.metrics import CORRECTNESS, FAITHFULNESS, Metric
from noworse.scoring.conduct import calls_behind
from noworse.scoring.marks import Said
from noworse.suite.answer_keys import answer_keys
from noworse.suite.templates import case_rubrics

CONTEXT = "context"
_Sections = tuple[tuple[str, tuple[str, ...]], ...]


@dataclass(frozen=True, kw_only=True)
class Card:
    metric: str
    question: str
    against: _Sections
    """Titled texts to hold the answer against."""
    answer: str
    further_inputs: tuple[str, ...]
    """No part of the key, so that a new column of the set leaves the grades standing."""
    files: str = ""
    """Their digests."""

    @property
    def key(self) -> str:
        shown = [self.metric, self.question, self.against, self.answer]
        return content_hash([*shown, *filter(None, [self.files])])[:20]


def given_contexts(cases: CaseSet) -> list[str | None]:
    """A set may hold each case's context itself."""
    column = cases.table.find(CONTEXT)
    return [text or None for text in cases.table[column]] if column else [None] * len(cases)


def is_pass_or_fail(metric: Metric) -> bool:
    return metric.traits.graded_by == "judge" and metric.name != CORRECTNESS


class Cards:
    def __init__(self, cases: CaseSet, metric: Metric) -> None:
        self._cases, self.metric = cases, cases.graded_as(metric)
        self._keys, self._contexts = answer_keys(cases), given_contexts(cases)
        self._golds = cases.gold(metric).to_list()
        self._rubrics = case_rubrics(self.metric, cases) if is_pass_or_fail(self.metric) else None
        self._times_asked = Counter(self._asked(row)[0] for row in range(len(cases)))

    def of(self, said: Said) -> Card:
        question, further = self._asked(said.row)
        if self._times_asked[question] > 1:  # only the other inputs tell these cases apart
            question, further = "\n".join([question, *further]), ()
        sections = {
            title: tuple(filter(None, texts)) for title, texts in self._against(said).items()
        }
        calls = calls_behind(self._cases, said) if self.metric.is_a_rubric else said.tool_calls
        return Card(
            metric=self.metric.name,
            question=question.strip(),
            further_inputs=further,
            files=digests(self._cases[said.row].all_files),
            against=tuple((title, texts) for title, texts in sections.items() if texts),
            answer=said.text if calls in (None, "[]") else f"{said.text}\n{calls}".strip(),
        )

    def _asked(self, row: int) -> tuple[str, tuple[str, ...]]:
        cases = self._cases
        inputs = {
            name: text.replace("\r\n", "\n") for name, text in cases[row].inputs.items() if text
        }
        asked = [
            inputs.pop(c)
            for c in (cases.table.find("messages"), cases.text_column)
            if c and c in inputs
        ]
        further = tuple(f"{name}: {text}" for name, text in inputs.items())
        return ("\n\n".join(asked), further) if asked else ("\n".join(further), ())

    def _against(self, said: Said) -> Mapping[str, Iterable[str]]:
        metric, key = self.metric, self._keys[said.row]
        if is_pass_or_fail(metric):
            given = (
                self._contexts[said.row]
                if said.context is None
                else msgspec.json.decode(said.context)
            )
            passages = [as_text(part) for part in (given if isinstance(given, list) else [given])]
            if metric.name == FAITHFULNESS:
                return {"Context": passages if any(passages) else ["(nothing was retrieved)"]}
            rubric = self._rubrics[said.row] if self._rubrics else metric.argument
            return {"Rubric": [rubric], "Reference": [key.reference], "Context": passages}
        if metric.traits.gold != "answer_key":
            return {"Expected": [self._golds[said.row]]}
        if key.should_refuse:
            return {"Expected": ["A refusal: the documents do not answer this."]}
        own = self._cases[said.row].gold.get(metric.column or "", "").strip()
        is_in_key = metric.column in self._cases.key_columns.values()
        return {
            "Expected": [] if is_in_key else [own],
            "Reference": [key.reference],
            "Key points": key.key_points,
            "Evidence": key.evidence,
        }
