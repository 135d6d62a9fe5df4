"""The labels that a run's unlabelled cases have, and new ones for them."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl

from noworse.gate.layout import Layout
from noworse.ledger.hashes import input_keys, short_ids
from noworse.ledger.labels import Label, Sitting, sittings
from noworse.ledger.store import Ledger
from noworse.records.answers import ScoredArm
from noworse.records.cases import content_hash
from noworse.records.disputes import LabelScores, Preferences, UnlabelledScores, distinct_answers
from noworse.records.labels import NONE
from noworse.scoring.comparing import ComparingScorer
from noworse.scoring.kinds import make_scorers
from noworse.scoring.scorer import Setup


class Labels:
    def __init__(
        self, layout: Layout, arms: Sequence[ScoredArm], ledger: Ledger, suite: str | None
    ) -> None:
        """`suite` is its name in the ledger. `compare` has none."""
        self.layout, self.cases, self.ledger = layout, layout.cases, ledger
        lacking = tuple(m for m in self.cases.metrics if m.name in self.cases.unlabelled)
        made = make_scorers(replace(self.cases, metrics=lacking), Setup())
        self.scorers = {name: own for name, own in made.items() if isinstance(own, ComparingScorer)}
        self._arms = arms
        self._own: dict[str, list[UnlabelledScores]] = {
            name: _spelled_alike([scorer.unlabelled_scores(arm.scores[name]) for arm in arms])
            for name, scorer in self.scorers.items()
        }
        # Another task on the same texts must not take these labels.
        self.scope = suite or self._baseline_print()

    def stored(self) -> list[Sitting]:
        return list(sittings(self.ledger, self.scope))

    def answers(self, row: int, metric: str, rival: int = 0) -> list[str]:
        """Those of every arm; or, for a preference, of the baseline and the `rival`."""
        return distinct_answers(self._own[metric], row, self.cases.ids[row], rival)

    def by_arm(self, row: int, metric: str) -> dict[str, str | None]:
        every = zip(self._arms, self._own[metric], strict=True)
        return {arm.name: own.answers[row] for arm, own in every}

    def is_preference(self, metric: str) -> bool:
        return self.scorers[metric].metric.traits.graded_by == "preference"

    def name_of(self, metric: str, answer: str) -> str:
        """What a label knows it by."""
        return _hash(self.scorers[metric].key(answer))

    def label_names(self, metric: str) -> list[str]:
        """Every label that an arm gave to any case."""
        return (
            pl.concat(own.said for own in self._own[metric]).drop_nulls().unique().sort().to_list()
        )

    def listed_labels(self, metric: str) -> set[str | None] | None:
        """Those that are given, offered or gold. None if its answers come from no list."""
        scorer, given = self.scorers[metric], self.label_names(metric)
        offered = [name for arm in self._arms for name in arm.descriptions.get(metric, ())]
        labels_recur = 0 < 2 * len(given) <= len(self.cases)
        if not scorer.metric.traits.picks or not (offered or labels_recur):
            return None
        golds = self.cases.table[metric].filter(~self.cases.unlabelled[metric]).drop_nulls()
        return {*given, *map(scorer.label_of, [*offered, *golds.unique(), NONE])}

    def picked(self, row: int, metric: str, right: Collection[str], shown: Sequence[str]) -> Label:
        """Of the answers `shown`, one is right, or several, or none."""
        only = next(iter(right)) if len(right) == 1 else None
        only = None if self.is_preference(metric) else only  # the better one need not be right
        scorer = self.scorers[metric]
        # Beside a right call or object, one that nobody has seen may be right as well.
        is_gold = (
            only is not None
            and scorer.metric.traits.picks == "label"
            and bool(scorer.label_of(only))
        )
        wrong = [answer for answer in shown if answer not in right]
        return self._label(row, metric, only, is_gold=is_gold, right=right, wrong=wrong)

    def typed(self, row: int, metric: str, gold: str) -> Label:
        shown = self.answers(row, metric)
        right = [answer for answer in shown if self.scorers[metric].meets(answer, gold)]
        wrong = [answer for answer in shown if answer not in right]
        return self._label(row, metric, gold, is_gold=True, right=right, wrong=wrong)

    def skipped(self, row: int, metric: str, shown: Sequence[str] = ()) -> Label:
        return self._label(row, metric, skipped=shown or self.answers(row, metric))

    def applied(self, given: Iterable[Sitting], *models: str | None) -> list[ScoredArm]:
        """The arms, scored by people's labels, and apart from that by those of `models`."""
        given = list(given)
        by_people = self.by_row(s for s in given if s.model is None)
        by_model = self.by_row(s for s in given if s.model and s.model in models)
        arms = []
        for index, arm in enumerate(self._arms):
            scores = dict(arm.scores)
            for metric, every in self._own.items():
                own = every[index]
                if self.is_preference(metric):
                    found = self._preferences(metric, index, by_people[metric], by_model[metric])
                    own = replace(own, preferences=found)
                    scores[metric] = replace(scores[metric], unlabelled=own)
                    continue
                people = self._scored(metric, own, own.by_people, by_people[metric])
                left = {
                    row: one for row, one in by_model[metric].items() if not people.skipped[row]
                }
                anyone = self._scored(metric, own, people, left) if by_model[metric] else None
                own = replace(own, by_people=people, by_anyone=anyone)
                scores[metric] = replace(scores[metric], unlabelled=own)
            arms.append(replace(arm, scores=scores))
        return arms

    def by_row(self, given: Iterable[Sitting]) -> dict[str, dict[int, list[Label]]]:
        """For each metric and case, its labels, the newest first."""
        found: dict[str, dict[int, list[Label]]] = {metric: {} for metric in self._own}
        labels = (label for sitting in given for label in sitting.labels if label.metric in found)
        for label in sorted(labels, key=lambda label: label.time, reverse=True):
            if (row := self._rows.get(label.case)) is None:
                continue
            # One that speaks of none of today's answers may be from before a renaming.
            if any(_hash(own.keys[row]) in label.answers for own in self._own[label.metric]):
                found[label.metric].setdefault(row, []).append(label)
        return found

    def _preferences(
        self,
        metric: str,
        rival: int,
        by_people: Mapping[int, Sequence[Label]],
        by_judge: Mapping[int, Sequence[Label]],
    ) -> Preferences:
        """A preference counts only for the very pair of answers that was compared."""
        before, after = self._own[metric][0], self._own[metric][rival]
        change, reasons = np.full(len(self.cases), np.nan), {}
        skipped, split, judged = np.zeros((3, len(change)), dtype=np.bool_)
        for row in by_people.keys() | by_judge.keys():
            old, new = _hash(before.keys[row]), _hash(after.keys[row])
            every = [*by_people.get(row, ()), *by_judge.get(row, ())]
            label = next((one for one in every if one.answers == {old, new}), None)
            if label is None or old == new:
                continue
            judged[row], split[row] = label not in by_people.get(row, ()), label.is_split
            skipped[row] = bool(label.skipped) and not label.is_split
            if not label.skipped:
                change[row] = (new in label.right) - (old in label.right)
            if judged[row]:
                reasons[row] = _reason(label, self._arms[0 if label.first == old else rival].name)
        old_size, new_size = (own.keys.str.len_chars().cast(pl.Float64) for own in (before, after))
        return Preferences(
            rival=rival,
            change=change,
            skipped=skipped,
            split=split,
            by_judge=judged,
            is_silent=(after.keys == NONE).fill_null(value=False).to_numpy(),
            longer=(new_size - old_size).sign().to_numpy(),
            reasons=reasons,
        )

    def _scored(
        self,
        metric: str,
        own: UnlabelledScores,
        known: LabelScores,
        labels: Mapping[int, Sequence[Label]],
    ) -> LabelScores:
        values, skipped = known.values.copy(), known.skipped.copy()
        for row, given in labels.items():
            if np.isnan(values[row]) and (answer := own.answers[row]) is not None:
                name = _hash(own.keys[row])
                scores = (self._score(label, metric, name, answer) for label in given)
                values[row] = next((score for score in scores if score is not None), np.nan)
                skipped[row] |= any(name in label.skipped for label in given)
        return LabelScores(values, skipped)

    def _score(self, label: Label, metric: str, name: str, answer: str) -> bool | None:
        if name in label.right or name in label.wrong:
            return name in label.right
        if label.is_gold and label.label is not None:
            return self.scorers[metric].meets(answer, label.label)
        return None

    def _label(
        self,
        row: int,
        metric: str,
        label: str | None = None,
        *,
        is_gold: bool = False,
        **answers: Collection[str],
    ) -> Label:
        name = partial(self.name_of, metric)
        hashes: dict[str, Any] = {kind: sorted(map(name, own)) for kind, own in answers.items()}
        return Label(
            case=self._keys[row],
            id=self._ids[row],
            metric=metric,
            label=label,
            is_gold=is_gold,
            time=datetime.now(UTC).isoformat(timespec="microseconds"),
            **hashes,
        )

    @cached_property
    def _ids(self) -> list[str]:
        return short_ids(self.cases)

    @cached_property
    def _keys(self) -> list[str]:
        """Without the weight, which another day's log changes."""
        cases, weight = self.cases, self.layout.gate.weight
        frame = cases.table.frame.drop(filter(None, [weight and cases.table.find(weight)]))
        keys = input_keys(replace(cases, table=replace(cases.table, frame=frame)))
        # Cases that look alike may differ in what the file leaves out, and so in their labels.
        counts = Counter(keys)
        return [
            key if counts[key] == 1 else content_hash([key, name])[:16]
            for key, name in zip(keys, cases.ids, strict=True)
        ]

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {key: row for row, key in enumerate(self._keys)}

    def _baseline_print(self) -> str:
        columns = [self.cases.ids, *(every[0].keys for every in self._own.values())]
        return content_hash(sorted(zip(*(own.fill_null("") for own in columns), strict=True)))[:20]


def _spelled_alike(arms: list[UnlabelledScores]) -> list[UnlabelledScores]:
    """An arm's own way of writing an answer would give it away to whoever labels."""
    every = pl.concat(pl.DataFrame({"key": own.keys, "answer": own.answers}) for own in arms)
    keys, spellings = every.drop_nulls().group_by("key").agg(pl.col("answer").max())
    return [
        replace(
            own,
            answers=own.keys.replace_strict(keys, spellings, default=None, return_dtype=pl.String),
        )
        for own in arms
    ]


def _reason(label: Label, first: str) -> str:
    if label.is_split:
        return "The judge's two orders disagree"
    has_numbers = re.search(r"\b([12]|first|second)\b", label.reason, re.IGNORECASE)
    return f"{label.reason} (Answer 1 is from {first}.)" if has_numbers else label.reason


def _hash(key: str | None) -> str:
    return content_hash(key)[:12]
