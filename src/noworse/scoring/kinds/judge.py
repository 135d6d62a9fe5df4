"""The `judge` scorer. The judge marks the parts of an answer, and the grade is derived here."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

import msgspec
import polars as pl

from noworse.errors import InputError
from noworse.records.answer_key import AnswerKey
from noworse.records.answers import Answers, Scores
from noworse.records.cases import CaseSet, content_hash
from noworse.records.grades import NOT_JUDGED, Brief, Query, Ruling
from noworse.records.metrics import CORRECTNESS, FAITHFULNESS, Metric
from noworse.records.secrets import HIDDEN
from noworse.records.wording import quoted
from noworse.scoring.briefs import (
    claim_name,
    correctness_brief,
    faithfulness_brief,
    point_name,
    rubric_brief,
)
from noworse.scoring.by_answer import AnswerScorer
from noworse.scoring.calls import decoded
from noworse.scoring.conduct import calls_behind
from noworse.scoring.marks import RIGHT, UNSEEN, Mark, Said, wrong
from noworse.scoring.scorer import Setup
from noworse.suite.templates import case_rubrics

_LONGEST_QUOTE = 300
_MOST_CLAIMS = 25
_SENTENCE_END = re.compile(r"(?<=\S\S[.!?])\s+|(?<=[。！？।؟])|\n")


@dataclass(frozen=True, kw_only=True)
class JudgeContext:
    """What all of the judge's metrics share. The first three have an entry for each case."""

    questions: Sequence[str]
    keys: Sequence[AnswerKey]
    contexts: Sequence[str | None]
    """From the set itself, for an arm that returns none."""
    rulings: Mapping[Query, Ruling]
    """Filled as the judge answers."""
    judge: str
    """Its fingerprint."""

    def context(self, said: Said) -> Any:
        return self.contexts[said.row] if said.context is None else msgspec.Raw(said.context)


class JudgedScorer(AnswerScorer):
    def __init__(self, metric: Metric, cases: CaseSet, setup: Setup, typical: Brief) -> None:
        if setup.judging is None:
            raise InputError(
                f"{setup.at(metric)}: the scorer `judge` needs a suite with a `judge`."
            )
        super().__init__(metric, cases)
        self._judging, self._partial_credit = setup.judging, setup.partial_credit
        self.fingerprint = content_hash([setup.judging.judge, typical])[:16]

    def query(self, said: Said) -> Query | Mark:
        """A mark, where it takes no judge."""
        return UNSEEN if HIDDEN in said.text else self._query(said)

    def marks(self, answers: Iterable[Said]) -> Mapping[Said, Mark]:
        return {said: self._mark(said) for said in set(answers)}

    def _mark(self, said: Said) -> Mark:
        if isinstance(query := self.query(said), Mark):
            return query
        verdict, fault = self._judging.rulings.get(query, NOT_JUDGED)
        return Mark(None, "missing", fault) if verdict is None else self._derive(said, verdict)

    def _finished(self, scored: pl.DataFrame, answers: Answers) -> Scores:
        scores = super()._finished(scored, answers)
        if self.metric.name not in (CORRECTNESS, FAITHFULNESS):
            return scores
        # A provider's own refusal needs no judge to be seen as one.
        to_refuse = pl.Series(self.cases.to_refuse[scores.frame["case"].to_numpy()])
        is_due = (pl.col("kind") == "refused") & to_refuse
        frame = scores.frame.with_columns(
            value=pl.when(is_due).then(1.0).otherwise("value"),
            kind=pl.when(is_due).then(pl.lit("right")).otherwise("kind"),
        )
        return Scores(frame, scores.fingerprint)

    def _about(self, said: Said, brief: Brief, **known: Any) -> Query:
        data = {"question": self._judging.questions[said.row], **known}
        data.setdefault("answer", said.text)
        return Query.about(brief, data, self.cases[said.row].all_files)

    @abstractmethod
    def _query(self, said: Said) -> Query | Mark: ...

    @abstractmethod
    def _derive(self, said: Said, verdict: dict[str, Any]) -> Mark: ...


class _Correctness(JudgedScorer):
    def _query(self, said: Said) -> Query | Mark:
        if not said.text:
            return wrong("It is empty")
        key = self._judging.keys[said.row]
        # The judge is not told that a question has no answer, which would lead it.
        known: dict[str, Any] = {}
        if key.points:
            known["key_points"] = {point_name(i): point for i, point in enumerate(key.points)}
        if key.key_points and key.reference:
            known["reference"] = key.reference
        if key.evidence and (key.key_points or key.reference):
            known["evidence"] = key.evidence
        return self._about(
            said, correctness_brief(len(key.points), with_reference=len(known) > 1), **known
        )

    def _derive(self, said: Said, verdict: dict[str, Any]) -> Mark:
        key, refusal = self._judging.keys[said.row], verdict["refusal"]
        has_refused = refusal["verdict"] == "refused"
        if key.should_refuse and has_refused:
            return Mark(1.0, "right", f"It refuses, as it should. {refusal['reason']}".strip())
        if key.should_refuse:
            return wrong(
                f"It answers a question that it should refuse. {refusal['reason']}".strip(),
                "missed_refusal",
            )
        if has_refused:
            return wrong(
                f"It refuses a question that has an answer. {refusal['reason']}".strip(),
                "needless_refusal",
            )
        parts = [
            (quoted(p, _LONGEST_QUOTE), verdict[point_name(i)]) for i, p in enumerate(key.points)
        ]
        parts += [("the reference", verdict["reference"])] if "reference" in verdict else []
        contradicted, missed, covered = (
            [
                _with_reason(f"{verb} {name}", mark)
                for name, mark in parts
                if mark["verdict"] == word
            ]
            for verb, word in (
                ("Contradicts", "contradicted"),
                ("Misses", "missed"),
                ("Covers", "covered"),
            )
        )
        if contradicted:
            return wrong(" ".join(contradicted + missed), "contradicted")
        if not missed:
            return Mark(1.0, "right", " ".join(covered))
        if covered:
            return Mark(self._partial_credit, "partial", " ".join(missed))
        return wrong(" ".join(missed))


class _Faithfulness(JudgedScorer):
    def _query(self, said: Said) -> Query | Mark:
        if (context := self._judging.context(said)) is None:
            advice = "Return `context` beside the answer, as [] if nothing was found"
            return Mark(None, "missing", f"There is no context to check it against. {advice}")
        claims = {claim_name(i): claim for i, claim in enumerate(_claims(said.text))}
        return (
            self._about(said, faithfulness_brief(len(claims)), context=context, answer=claims)
            if claims
            else RIGHT
        )

    def _derive(self, said: Said, verdict: dict[str, Any]) -> Mark:
        unsupported = [
            _with_reason(f"Unsupported: {quoted(claim, _LONGEST_QUOTE)}", mark)
            for claim, mark in zip(_claims(said.text), verdict.values(), strict=True)
            if mark["verdict"] == "unsupported"
        ]
        return wrong(" ".join(unsupported), "unsupported") if unsupported else RIGHT


class _Rubric(JudgedScorer):
    reads_returned = True

    def __init__(self, metric: Metric, cases: CaseSet, setup: Setup) -> None:
        super().__init__(metric, cases, setup, rubric_brief(metric.argument))
        self._by_case = case_rubrics(metric, cases)
        if self._by_case is not None:
            self.fingerprint = content_hash([self.fingerprint, "filled in"])[:16]

    def _query(self, said: Said) -> Query | Mark:
        known = {
            "reference": self._judging.keys[said.row].reference,
            "context": self._judging.context(said),
            "tool_calls": decoded(calls_behind(self.cases, said)),
        }
        brief = rubric_brief(self._by_case[said.row] if self._by_case else self.metric.argument)
        return self._about(said, brief, **{name: part for name, part in known.items() if part})

    def _derive(self, said: Said, verdict: dict[str, Any]) -> Mark:
        reason = verdict["reason"] or None
        return (
            Mark(1.0, "right", reason)
            if verdict["verdict"] == "pass"
            else Mark(0.0, "wrong", reason)
        )


def build(metric: Metric, cases: CaseSet, setup: Setup) -> JudgedScorer:
    if metric.name == CORRECTNESS:
        return _Correctness(metric, cases, setup, correctness_brief(1, with_reference=True))
    if metric.name == FAITHFULNESS:
        return _Faithfulness(metric, cases, setup, faithfulness_brief(1))
    return _Rubric(metric, cases, setup)


def _claims(answer: str) -> list[str]:
    """Its sentences. Left to list the claims itself, a judge may pass over the invented one."""
    sentences = [part.strip() for part in _SENTENCE_END.split(answer) if part.strip()]
    together = ceil(len(sentences) / _MOST_CLAIMS) or 1
    return [" ".join(sentences[i : i + together]) for i in range(0, len(sentences), together)]


def _with_reason(finding: str, mark: dict[str, str]) -> str:
    return f"{finding}: {mark['reason'].rstrip('.。')}." if mark["reason"] else f"{finding}."
