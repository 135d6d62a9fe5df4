"""An arm whose answers, or scores, are already in a table."""

from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np
import polars as pl

from noworse.errors import InputError
from noworse.files.amounts import MILLISECONDS, MONEY, NO_VALUE, TOKENS, read_amounts
from noworse.files.values import as_list, holds_json
from noworse.importers.answers.columns import NO_ERROR, AnswerColumns, Chooser
from noworse.importers.answers.misread_scores import refuse_better_lower
from noworse.importers.answers.orders import read_orders
from noworse.records.answers import (
    ANSWER_COLUMNS,
    Answers,
    field_column,
    reason_column,
    score_column,
)
from noworse.records.cases import CaseSet
from noworse.records.labels import fold, label_key, map_distinct
from noworse.records.metrics import Metric
from noworse.records.settings import MOST_REPEATS, Gate
from noworse.records.spellings import LONGEST_SPELLING, meaning_among
from noworse.records.tables import Table, column_key
from noworse.records.trajectories import last_words, trajectories
from noworse.records.wording import counted, listed, quoted
from noworse.suite.cases import refuse_duplicates
from noworse.suite.columns import usual_columns
from noworse.suite.joining import differing

_MEASURES = {
    "cost": MONEY,
    "latency_ms": MILLISECONDS,
    **dict.fromkeys(("input_tokens", "cache_read_tokens", "output_tokens"), TOKENS),
}
USAGE_NAMES = tuple(_MEASURES)
_CONTEXT_NAMES = ("context", "contexts", "retrieved_contexts")
SCORE_WORDS = {
    **dict.fromkeys(("true", "yes", "pass", "passed", "correct"), 1.0),
    **dict.fromkeys(("false", "no", "fail", "failed", "incorrect"), 0.0),
}


@dataclass(frozen=True, kw_only=True)
class AnswerTable:
    table: Table
    columns: AnswerColumns
    ids: pl.Series
    by_id: bool
    chooser: Chooser

    @cached_property
    def errors(self) -> pl.Series:
        """Null on the rows that did not fail."""
        if self.columns.error is None:
            return pl.repeat(None, len(self.table), dtype=pl.String, eager=True)
        errors = self.table[self.columns.error]
        return map_distinct(errors, lambda text: None if fold(text) in NO_ERROR else text)

    def claims(self, column: str) -> pl.Series:
        """What the rows say about their cases. The blanks of a failed row say nothing."""
        values = self.table[column]
        if self.columns.error is None:
            return values
        return values.set((values == "").fill_null(value=False) & self.errors.is_not_null(), None)

    def gold_columns(self, cases: CaseSet) -> dict[str, str]:
        """This table's own copies of the gold, each with its column in the set."""
        copies = {self.table.find(theirs): theirs for theirs in cases.gold_columns}
        if len(cases.scored_columns) == 1:
            usual = (c for c in usual_columns(self.table, "gold") if not cases.table.find(c))
            copies |= dict.fromkeys(usual, cases.scored_columns[0])
        return {
            own: theirs for own, theirs in copies.items() if own and own not in self.columns.taken
        }

    def refuse_copy_of_gold(self, cases: CaseSet, rows: pl.Series) -> None:
        """Taking a copy of the gold for the answers would make any arm look perfect."""
        known = {
            *self.columns.taken,
            *usual_columns(self.table, "id"),
            *usual_columns(self.table, "text"),
        }
        spare = [c for c in self.table.columns if c not in known and not cases.table.find(c)]
        taken = [
            (self.columns.fields.get(m.name), cases.gold(m).gather(rows)) for m in cases.metrics
        ]
        if (
            spare
            and not self.columns.reply
            and all(
                column and not differing(self.table[column], gold, exact=cases.exact)
                for column, gold in taken
            )
        ):
            names = list(self.columns.fields.values())
            raise InputError(
                f"{self.table.name}: {listed(map(quoted, names))} equals the gold in every row, so "
                "it may be a copy of it, with the answers in "
                f"{listed(map(quoted, spare), last='or')}. Name the column of answers with "
                f"`{self.chooser('predicted')} COLUMN`, or delete the other columns."
            )

    def refuse_disagreement(
        self, column: str, rows: pl.Series, cases: CaseSet, theirs: str
    ) -> None:
        """`column` must say the same of each case as the set's column `theirs`."""
        ours, others = self.claims(column), cases.table[theirs].gather(rows)
        if conflicts := differing(ours, others, exact=cases.exact):
            row = conflicts[0]
            ids = cases.ids.gather(rows.gather(conflicts)).unique(maintain_order=True)
            raise InputError(
                f"{self.table.at(row)} gives case {quoted(ids[0])} the {column} "
                f"{quoted(ours[row])}, but {cases.table.at(rows[row])} gives it "
                f"{quoted(others[row])}. They differ on {counted(len(ids), 'case')}: "
                f"{listed(map(quoted, ids))}. Make the files agree, since both arms must face the "
                "same cases."
            )

    def answers(self, cases: CaseSet, rows: pl.Series, gate: Gate) -> Answers:
        orders, shown = read_orders(self.table, self.ids) or (None, None)
        repeats = self._repeats(gate, rows, orders)
        columns = {"text": self.table[self.columns.reply]} if self.columns.reply else {}
        for metric, column in self.columns.fields.items():
            columns[field_column(metric)] = self.table[column]
        for metric, column in self.columns.scores.items():
            columns[score_column(metric)] = self._scores(column, gate)
            if reason_column(column) in self.table.columns:
                columns[reason_column(metric)] = self.table[reason_column(column)]
        gaps: dict[str, str] = {}
        columns |= self._usage(cases, gaps) | self._confidence(cases, gate, gaps)
        if shown is not None:
            columns["shown"] = shown
        if context := next(filter(None, map(self.table.find, _CONTEXT_NAMES)), None):
            columns["context"] = map_distinct(self.table[context], _as_json)
        reason = self.table.find("finish_reason") or self.table.find("stop_reason")
        if reason and reason not in self.columns.taken and reason not in cases.gold_columns:
            columns["finish_reason"] = self.table[reason]
        # Unlabelled answers may turn out to be for `prefer`, which shows calls as a rubric does.
        is_shown = cases.unlabelled or any(metric.is_a_rubric for metric in cases.metrics)
        shows_conduct = is_shown and any(map(self.table.find, ("messages", "tool_calls")))
        if shows_conduct or any(metric.traits.reads_returned for metric in cases.metrics):
            columns["raw"] = self._whole_rows()
        if self.columns.messages or self.columns.calls:
            columns |= self._trajectories(cases, rows)
        self._refuse_misreading(cases, rows, gate)
        status = (
            pl.when(pl.col("error").is_null()).then(pl.lit("answered")).otherwise(pl.lit("failed"))
        )
        frame = pl.DataFrame({"case": rows, "repeat": repeats, "error": self.errors, **columns})
        frame = frame.with_columns(order=0 if orders is None else orders, status=status)
        keys = {name: ANSWER_COLUMNS[name] for name in ("case", "order", "repeat", "status")}
        most = int(repeats.to_numpy().max()) + 1
        return Answers(
            frame.cast(pl.Schema(keys)),
            max(most, gate.repeats) if most > 1 or self.columns.repeat else 1,
            gaps,
        )

    def _trajectories(self, cases: CaseSet, rows: pl.Series) -> dict[str, pl.Series]:
        table, own = self.table, self.columns
        absent = pl.repeat(None, len(table), dtype=pl.String, eager=True)
        messages, calls = (table[name] if name else absent for name in (own.messages, own.calls))
        if own.messages != table.find("messages") and not own.calls:
            are_calls = messages.str.starts_with("[") & ~messages.str.contains("""["']role["']""")
            calls = messages.set(~are_calls.fill_null(value=False), None)
        found = trajectories(cases, rows, messages, calls)
        if found.null_count() == len(found) and any(m.traits.reads_actions for m in cases.metrics):
            raise InputError(
                f"{table.name} does not show what the agent did. Give it a column `messages`, with "
                "the agent's own turns in OpenAI's or Anthropic's shape, or a column `tool_calls`."
            )
        if own.reply != table.find("messages") or own.reply is None:
            return {"trajectory": found}
        return {"trajectory": found, "text": last_words(found).fill_null("")}

    def _whole_rows(self) -> pl.Series:
        """A file's row stands for all that its arm returned."""
        frame = self.table.frame
        nested = {column.name for column in frame if holds_json(column)}
        rows = (
            {
                name: msgspec.Raw(cell or "null") if name in nested else cell
                for name, cell in row.items()
            }
            for row in frame.iter_rows(named=True)
        )
        return pl.Series(map(msgspec.json.encode, rows), dtype=pl.Binary)

    def _usage(self, cases: CaseSet, gaps: dict[str, str]) -> dict[str, pl.Series]:
        """A column with no digit, such as a `cost` of `high`, is another thing by that name."""
        found = {}
        for name, measure in _MEASURES.items():
            column = self.table.find(name)
            if not column or column in self.columns.taken or column in cases.gold_columns:
                continue
            if self.table[column].str.contains(r"\d").any():
                amounts = read_amounts(self.table, column, measure, self.errors.is_null())
                found[name] = amounts.values.cast(ANSWER_COLUMNS[name])
                # An empty count of cached tokens is none, and a log may rightly lack an amount.
                may_be_empty = name == "cache_read_tokens" or self.table.roles is not None
                if gap := amounts.unreadable or (None if may_be_empty else amounts.empty):
                    gaps[name] = gap
        return found

    def _confidence(self, cases: CaseSet, gate: Gate, gaps: dict[str, str]) -> dict[str, pl.Series]:
        """A column that holds something else is passed over, unless a threshold needs it."""
        column, found = self.table.find("confidence"), {}
        if column and column not in self.columns.taken and column not in cases.gold_columns:
            values, unreadable = _read_scores(self.table[column], gate)
            if not (bad := (unreadable & self.errors.is_null()).arg_true()).len():
                found["confidence"] = values
            else:
                cause = (
                    f"{self.table.at(bad[0])}: the confidence is "
                    f"{quoted(self.table[column][bad[0]])}. Write a number from 0 to 1, or a "
                    "percentage with its %."
                )
                if gate.needs_confidence:
                    raise InputError(cause)
                if self.table[column].str.contains(r"\d").any():
                    gaps["confidence"] = cause
        if column := self.table.find("probabilities"):
            found["probabilities"] = self.table[column]
        return found

    def _repeats(self, gate: Gate, rows: pl.Series, orders: pl.Series | None) -> pl.Series:
        """Each row's number among the rows of its case and order."""
        if np.bincount(rows.to_numpy()).max() == 1:
            return pl.zeros(len(self.ids), dtype=pl.UInt16, eager=True)
        frame = self.ids.to_frame("id").with_columns(order=0 if orders is None else orders)
        numbers = frame.select(pl.int_range(pl.len()).over("id", "order")).to_series()
        if self.columns.repeat:
            marks, hint = self.table[self.columns.repeat], ""
        else:
            marks, hint = numbers % gate.repeats, " If they are repeats, add a `repeat` column."
        marks = frame.select(pl.struct("order", mark=marks)).to_series()
        refuse_duplicates(self.table, self.ids, by_id=self.by_id, repeats=marks, hint=hint)
        if (numbers >= MOST_REPEATS).any():
            raise InputError(
                f"{self.table.name} is over the limit of {MOST_REPEATS:,} repeats of a case."
            )
        return numbers

    def _scores(self, column: str, gate: Gate) -> pl.Series:
        refuse_better_lower(self.table.name, column)
        values, unreadable = _read_scores(self.table[column], gate)
        if (bad := (unreadable & self.errors.is_null()).arg_true()).len():
            raise InputError(
                f"{self.table.at(bad[0])}: {quoted(self.table[column][bad[0]])} in "
                f"{quoted(column)} is not a score ({counted(bad.len(), 'row')} in all). Write a "
                "number from 0 to 1, true or false, or correct, partial or incorrect."
            )
        return values

    def _refuse_misreading(self, cases: CaseSet, rows: pl.Series, gate: Gate) -> None:
        """Stop on the signs that the wrong column was taken, or that a tool rewrote it."""
        for metric in cases.metrics:
            if self.columns.is_score_guessed and metric.column:
                self._refuse_confidence_as_score(cases, metric, rows, gate)
            elif self.columns.is_score_guessed:
                self._refuse_unnamed_gold(cases, self.columns.scores[metric.name], rows, gate)
            column = self.columns.fields.get(metric.name, self.columns.reply)
            is_label = metric.traits.picks == "label"
            if not is_label or column is None or metric.name in self.columns.scores:
                continue
            if not cases.exact:
                self._refuse_respelled_labels(column, cases.gold(metric).unique().sort().to_list())
            if self.columns.rival_score:
                gold = cases.gold(metric).gather(rows)
                self._refuse_rival_score(column, self.columns.rival_score, gold, cases, gate)

    def _refuse_confidence_as_score(
        self, cases: CaseSet, metric: Metric, rows: pl.Series, gate: Gate
    ) -> None:
        """A classifier's `score` is its confidence, and is high beside wrong labels too."""
        score = self.columns.scores[metric.name]
        copies = {*self.columns.taken, *self.gold_columns(cases), *usual_columns(self.table, "id")}
        spare = [c for c in self.table.columns if c not in copies and not cases.table.find(c)]
        values, _ = _read_scores(self.table[score], gate)
        if not spare or not values.is_between(0, 1, closed="none").any():
            return
        gold = map_distinct(cases.gold(metric).gather(rows), fold)
        for column in spare:
            answer = map_distinct(self.table[column], fold)
            if _is_high_beside_wrong_labels(values, answer, gold):
                self._refuse_rival_score(column, score, gold, cases, gate)

    def _refuse_unnamed_gold(self, cases: CaseSet, score: str, rows: pl.Series, gate: Gate) -> None:
        """The same, where the gold has a name such as `y_true`."""
        named = (c for c in self.table.columns if "pred" in column_key(c))
        reply = self.columns.reply or next(named, None)
        values, _ = _read_scores(self.table[score], gate)
        if not reply or not values.is_between(0, 1, closed="none").any():
            return
        answer = map_distinct(self.table[reply], fold)
        for column in cases.table.columns:
            if column in (reply, score, cases.id_column, cases.text_column):
                continue
            gold = map_distinct(cases.table[column].gather(rows), fold)
            if _is_high_beside_wrong_labels(values, answer, gold):
                raise InputError(
                    f"{self.table.name}: {quoted(column)} may be the gold, and {quoted(score)} "
                    f"only a confidence in {quoted(reply)}. Choose with `--gold {column} "
                    f"--predicted {reply}` or `--score {score}`."
                )

    def _refuse_respelled_labels(self, column: str, labels: list[str]) -> None:
        """A `yes` beside answers of `true` is the model's own slip, and counts as wrong."""
        values, meaning = self.table[column], meaning_among(labels)
        short = values.filter(values.str.len_bytes() <= LONGEST_SPELLING).unique().sort()
        known, given = set(map(fold, labels)), set(map(fold, short))
        by_meaning = {meaning(label): label for label in labels}
        for value in short:
            label = None if fold(value) in known else by_meaning.get(meaning(value))
            if label and (fold(label) not in given or value == f"{label}.0"):
                raise InputError(
                    f"{self.table.at((values == value).arg_true()[0])} answers {quoted(value)}, "
                    f"where the label is {quoted(label)}. A spreadsheet or data frame may have "
                    "rewritten the column: keep it as text. With `exact`, they count as different."
                )

    def _refuse_rival_score(
        self, column: str, score: str, gold: pl.Series, cases: CaseSet, gate: Gate
    ) -> None:
        answer, gold = (
            map_distinct(side, lambda text: label_key(text, exact=cases.exact))
            for side in (self.table[column], gold)
        )
        values, unreadable = _read_scores(self.table[score], gate)
        disagrees = (
            unreadable | (values != (answer == gold).cast(pl.Float64))
        ) & self.errors.is_null()
        if (rows := disagrees.fill_null(value=False).arg_true()).len():
            raise InputError(
                f"{self.table.at(rows[0])}: the answers in {quoted(column)} and the scores in "
                f"{quoted(score)} could each be what to judge by, and they disagree. Choose with "
                f"`{self.chooser('predicted')} {column}` or `{self.chooser('score')} {score}`."
            )


def _is_high_beside_wrong_labels(scores: pl.Series, answer: pl.Series, gold: pl.Series) -> bool:
    is_label = answer.is_in(gold.unique().implode())
    return is_label.sum() > len(gold) / 2 and (is_label & (answer != gold) & (scores > 0.5)).any()


def _read_scores(texts: pl.Series, gate: Gate) -> tuple[pl.Series, pl.Series]:
    """The scores, null where there is none, and which rows hold something else."""
    text = texts.fill_null("").str.normalize("NFKC").str.strip_chars().str.to_lowercase()
    number = (
        text.str.strip_suffix("%")
        .str.strip_chars()
        .str.replace(",", ".")
        .cast(pl.Float64, strict=False)
    )
    number /= text.str.ends_with("%").cast(pl.Float64) * 99 + 1
    words = SCORE_WORDS | {"partial": gate.partial_credit}
    values = text.replace_strict(words, default=None, return_dtype=pl.Float64).fill_null(number)
    valid = values.is_between(0, 1).fill_null(value=False)
    return values.set(~valid, None), ~valid & ~text.is_in(NO_VALUE)


def _as_json(text: str) -> str:
    passages = as_list(text)
    return msgspec.json.encode(passages if passages is not None else [text] * bool(text)).decode()
