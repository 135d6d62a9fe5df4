"""The `assertions` scorer: each case lists its own, and an answer must pass them all."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from noworse.errors import InputError
from noworse.records.answers import Answers, Scores
from noworse.records.arms import Options
from noworse.records.cases import CaseSet, content_hash
from noworse.records.metrics import Metric
from noworse.records.nested import opened
from noworse.scoring.kinds import make_scorers
from noworse.scoring.scorer import Scorer, Setup
from noworse.suite.expectations import typed_expectation

_HOW = 'Write them as [{"scorer": "contains", "value": "refund"}, "is_json"].'
_NO_GOLD = "-"


class AssertionsScorer(Scorer):
    """Assertions that differ only in their value share a scorer, with a column of those values."""

    def __init__(self, metric: Metric, cases: CaseSet, setup: Setup) -> None:
        super().__init__(metric, cases)
        alike: dict[tuple[str, int], tuple[Metric, dict[int, str]]] = {}
        cells = cases.gold(metric).to_list()
        for row in cases.applies(metric).nonzero()[0].tolist():
            seen = Counter[str]()
            for one in self._listed(cells[row], cases.table.at(row)):
                options = {key: own for key, own in one.options.items() if key != "value"}
                shape = content_hash([one.scorer, one.argument, sorted(options.items())])
                shared = replace(one, column=f"{one.scorer} value", options=options)
                _, golds = alike.setdefault((shape, seen[shape]), (shared, {}))
                golds[row] = one.constant or _NO_GOLD
                seen[shape] += 1
        self._scorers = [self._scorer(*own, setup) for own in alike.values()]
        self.warnings = [notice for scorer in self._scorers for notice in scorer.warnings]

    def _listed(self, cell: str, where: str) -> Iterator[Metric]:
        if (inside := opened(cell)) is None and cell.lstrip().startswith(("[", "{")):
            raise InputError(f"{where}: the {self.metric.column} is not valid JSON. {_HOW}")
        for entry in inside if isinstance(inside, list) else [inside or cell]:
            expected = typed_expectation(entry, lambda key: ", ".join([where, *map(str, key)]))
            one, traits = expected.metric(self.metric.name, None), expected.traits
            is_an_assertion = traits.is_assertion and not (
                traits.argument == "as_gold" and one.argument
            )
            if not is_an_assertion or not expected.has_no_column or one.margin or one.slice_margin:
                raise InputError(
                    f"{where}: a case's own assertion needs a scorer that goes by a rule, and "
                    f"its `value`. It takes no column, file or margin. {_HOW}"
                )
            yield one

    def _scorer(self, metric: Metric, golds: dict[int, str], setup: Setup) -> Scorer:
        column = pl.Series(metric.column, [golds.get(row, "") for row in range(len(self.cases))])
        table = self.cases.table.with_column(column)
        cases = replace(self.cases, table=table, metrics=(metric,), may_lack_labels=False)
        return make_scorers(cases, setup)[metric.name]

    def _score(self, answers: Answers, text: pl.Series, offered: Sequence[Options]) -> Scores:
        each = [scorer.score(answers) for scorer in self._scorers]
        scores = self._worst(each, answers)
        if not any(own.other_reading for own in each):
            return scores
        stricter = self._worst([own.other_reading or own for own in each], answers)
        return replace(scores, other_reading=stricter)

    def _worst(self, each: Sequence[Scores], answers: Answers) -> Scores:
        rows, value = answers.frame["case"].to_numpy(), pl.col("value")
        every = pl.concat(
            own.frame.with_row_index().filter(scorer.cases.applies(scorer.metric)[rows])
            for scorer, own in zip(self._scorers, each, strict=True)
        )
        worst = (
            every.sort(value, maintain_order=True)
            .group_by("index")
            .agg(
                pl.col("value", "kind", "answer").first(),
                pl.col("reason").drop_nulls().unique(maintain_order=True).str.join(". "),
            )
        )
        index = pl.select(index=pl.int_range(len(rows), dtype=pl.UInt32))
        scored = index.join(worst, on="index", how="left", maintain_order="left")
        return self._finished(scored.with_columns(pl.col("reason").replace("", None)), answers)
