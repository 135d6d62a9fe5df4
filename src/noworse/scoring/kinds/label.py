"""The `label` scorer: the answer must be the gold label, not merely contain it."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

import polars as pl

from noworse.files.values import as_list
from noworse.records.answers import Answers, Scores, field_column
from noworse.records.arms import Options
from noworse.records.labels import NONE, fold_typography, label_key, map_distinct
from noworse.records.tables import column_key
from noworse.scoring.comparing import LONGEST_LABEL, ComparingScorer
from noworse.scoring.json_values import Difference, as_plain_json, parsed, parsed_gold, spelled
from noworse.scoring.replies import answer_in, json_fields

_WRAPPING = " \t\r\n\"'`*.!“”‘’„«»「」『』。｡\uff01\uff0e"
_WORDS_FOR_NONE = ("none", "null")
_DENYING_KEY = re.compile(
    r"(?:^|_)(?:not|never|except|excluded?|rejected|wrong|unlikely)(?:_|$)|^error$"
)
_DENIES_WHAT_FOLLOWS = re.compile(r"(?:\bnot|n't|\bnever|\b(?:rather|other) than)[\s:`*]*$", re.I)
_TAKES_IT_BACK = re.compile(
    r"[\s`*]*(?:[,;]? ?(?:but|or)\b|is(?: not|n't| wrong| incorrect)\b"
    r"|\W*(?i:wait|actually|no)[,.!])"
)
_SCORED = {"value": pl.Float64(), "kind": pl.String(), "answer": pl.String(), "reason": pl.String()}
_Scored = tuple[float | None, str, str, str | None]


class LabelScorer(ComparingScorer):
    def _score(self, answers: Answers, text: pl.Series, offered: Sequence[Options]) -> Scores:
        label = self._read(answers, text, self._options(answers, offered), is_open=False)
        gold = self.cases.gold(self.metric).gather(answers.frame["case"])
        scored = _labelled(gold, label, text)
        if gold.str.contains(r"^\s*[\[{]").any():
            rows = zip(scored.select("value", "kind", "answer", "reason").rows(), gold, strict=True)
            scored = pl.DataFrame(
                [self._by_value(*row) or row[0] for row in rows], _SCORED, orient="row"
            )
        return self._finished(scored, answers)

    def _by_value(self, scored: _Scored, gold: str) -> _Scored | None:
        """An object or a list may be spelled in many ways. None if either side is neither."""
        value, _, answer, _ = scored
        if value != 0 or not gold.lstrip().startswith(("{", "[")):
            return None
        text, field = answer_in(answer).conclusion, column_key(self.metric.name)
        texts = [text, (json_fields(text) or {}).get(field, "")]
        if len(self.cases.label_fields) > 1:
            texts.reverse()
        marks = []
        for given in (text for text in texts if text.startswith(("{", "["))):
            with suppress(ValueError):
                given, wanted = spelled(parsed(given)), spelled(parsed_gold(gold))
                if self.key(given) == self.key(wanted):
                    return 1.0, "right", gold, None
                marks.append((0.0, "wrong", given, Difference(given, wanted).reason))
        return next(iter(marks), None)

    def _plain_answers(
        self, answers: Answers, text: pl.Series, offered: Sequence[Options]
    ) -> pl.Series:
        options = self._options(answers, offered)
        return self._read(answers, text, options, is_open=not options)

    def meets(self, answer: str, gold: str) -> bool:
        reader = LabelReader(self.metric.name, [gold], exact=self.cases.exact)
        is_alike = self.key(answer) == self.key(as_plain_json(gold) or gold)
        return is_alike or reader.read(answer) == gold

    def key(self, answer: str) -> str:
        return answer if self.cases.exact else fold_typography(answer)

    def label_of(self, answer: str) -> str | None:
        is_a_label = len(answer) <= LONGEST_LABEL and not answer.startswith(("{", "["))
        return self.key(answer) if is_a_label else None

    def _options(self, answers: Answers, offered: Sequence[Options]) -> list[str]:
        shown = answers.column("shown").drop_nulls().unique().sort()
        return [
            *(label for options in offered for label in options.get(self.metric.name, ())),
            *(label for own in shown for label in as_list(own) or ()),
        ]

    def _read(
        self, answers: Answers, text: pl.Series, options: Sequence[str], *, is_open: bool
    ) -> pl.Series:
        """Where the labels are not all known (`is_open`), any answer may be one."""
        name, cases = self.metric.name, self.cases
        several = field_column(name) not in answers.frame.columns and len(cases.label_fields) > 1
        several &= not self.metric.path
        labels = [*cases.gold(self.metric).unique().sort(), *options]
        reader = LabelReader(name, labels, exact=cases.exact)

        def read(reply: str) -> str | None:
            label = reader.read(reply, one_of_several=several)
            return reader.as_new(reply, one_of_several=several) if is_open and not label else label

        return map_distinct(text, read)


def _labelled(gold: pl.Series, label: pl.Series, text: pl.Series) -> pl.DataFrame:
    right = (pl.col("label") == pl.col("gold")).fill_null(value=False)
    unreadable = pl.col("label").is_null()
    kind = pl.when(right).then(pl.lit("right")).when(unreadable).then(pl.lit("unparsable"))
    return pl.DataFrame({"gold": gold, "label": label, "text": text}).select(
        value=pl.when(pl.col("text").is_not_null()).then(right.cast(pl.Float64)),
        answer=pl.col("label").fill_null(pl.col("text").str.strip_chars().replace("", NONE)),
        kind=kind.otherwise(pl.lit("wrong")),
        reason=pl.lit(None, pl.String),
    )


class LabelReader:
    def __init__(self, field: str, labels: Iterable[str], *, exact: bool) -> None:
        """`labels` are those known to exist; the first spelling of each is kept."""
        self._field = column_key(field)
        self._exact = exact
        self._known = {NONE: NONE}
        expects_none = False
        for label in labels:
            expects_none |= label == NONE
            self._known.setdefault(label_key(label, exact=exact), label)
        if expects_none:
            self._known = dict.fromkeys(_WORDS_FOR_NONE, NONE) | self._known
        self._plainly = {fold_typography(key): label for key, label in self._known.items()}

    def read(self, text: str, *, one_of_several: bool = False) -> str | None:
        """The label that `text` gives, if any. With several fields it must be a JSON object."""
        if not one_of_several and (label := self._match(text)):
            return label
        text = answer_in(text).conclusion
        if (fields := json_fields(text)) is not None:
            before, after = text[: text.find("{")], text[text.rfind("}") + 1 :]
            if _DENIES_WHAT_FOLLOWS.search(before[-40:]) or _TAKES_IT_BACK.match(after[:40]):
                return None
            if self._field in fields:
                return self._match(fields[self._field])
            if (
                len(fields) == 1
                and not one_of_several
                and not any(map(_DENYING_KEY.search, fields))
            ):
                return self._match(*fields.values())
        return self._match(text) if text and not one_of_several else None

    def as_new(self, text: str, *, one_of_several: bool) -> str | None:
        """The label that `text` would give, if there were such a label."""
        if not (answer := answer_in(text)).is_finished:
            return None
        value = (json_fields(answer.conclusion) or {}).get(self._field)
        knowing = LabelReader(self._field, [value or ""], exact=self._exact)
        if value is not None and knowing.read(text, one_of_several=True):
            text = value
        elif one_of_several:
            return None
        else:
            text = answer.conclusion
        return as_plain_json(text) or (text if self._exact else _bare(text) or text.strip()) or NONE

    def _match(self, text: str) -> str | None:
        if (label := self._known.get(label_key(text, exact=self._exact))) or self._exact:
            return label
        bare = _bare(text)
        if bare and (label := self._known.get(label_key(bare, exact=False))):
            return label
        return self._plainly.get(fold_typography(text)) or self._plainly.get(fold_typography(bare))


def _bare(text: str) -> str:
    # A leading dot may be part of a number: ".5" is not "5".
    return text.rstrip(_WRAPPING).lstrip(_WRAPPING.replace(".", "").replace("!", ""))
