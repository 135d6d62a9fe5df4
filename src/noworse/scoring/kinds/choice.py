"""The `choice` scorer: the option that the answer settles on must be the gold."""

import re
from string import ascii_uppercase

from noworse.errors import InputError
from noworse.files.values import as_list, as_text
from noworse.records.cases import CaseSet
from noworse.records.metrics import Metric
from noworse.records.nested import opened
from noworse.records.scorer_options import ChoiceOptions
from noworse.records.tables import column_key
from noworse.records.wording import quoted
from noworse.scoring.by_value import ValueScorer
from noworse.scoring.marks import RIGHT, Mark, Said, wrong
from noworse.scoring.picks import option_key, picked_letter
from noworse.scoring.replies import json_fields
from noworse.scoring.scorer import Setup

_A_LETTER = re.compile(r"\(?([A-Za-z])[.)]?")
_AN_INDEX = re.compile(r"([0-9]{1,2})(?:\.0)?")


class ChoiceScorer(ValueScorer):
    """An option's plain form is its letter, with its text if that is known: `B. Oxygen`."""

    unreadable = 'It settles on no one option. Ask for a last line such as "Answer: B"'

    def __init__(self, metric: Metric, cases: CaseSet, setup: Setup) -> None:
        settings, table = metric.settings(ChoiceOptions), cases.table
        column = table.find("options") or table.find("choices")
        if settings.options:
            column = table.require(settings.options, f"for the options of {metric.name}")
        self._options = [_options(cases, column, row) for row in range(len(cases))]
        self._first = settings.index_from
        if self._first is None:
            self._first = self._first_index(metric, cases, setup)
        super().__init__(metric, cases, setup)

    def _first_index(self, metric: Metric, cases: CaseSet, setup: Setup) -> int | None:
        """None if no gold is an index. Numbers that are all among the options are their text."""
        rows = zip(cases.gold(metric).str.strip_chars(), self._options, strict=True)
        numbers = [(found, own) for gold, own in rows if (found := _AN_INDEX.fullmatch(gold))]
        if all(found[1] in map(option_key, own.values()) for found, own in numbers):
            return None
        has_zero = any(int(found[1]) == 0 for found, _ in numbers)
        has_last = any(own and int(found[1]) == len(own) for found, own in numbers)
        if has_zero == has_last:
            raise InputError(
                f"{setup.at(metric)}: the golds do not show whether the first option is 0 or 1. "
                "Add `index_from: 0` or `index_from: 1`."
            )
        return 0 if has_zero else 1

    def read(self, said: Said) -> str | None:
        text = said.text
        if text.startswith("{") and (fields := json_fields(text)):
            keys = (column_key(self.metric.column or ""), "answer", "choice")
            text = next((fields[key] for key in keys if key in fields), "")
        letter = picked_letter(text, self._options[said.row])
        return letter and self._plain(letter, said.row)

    def read_gold(self, gold: str, row: int | None) -> str:
        gold, options = gold.strip(), {} if row is None else self._options[row]
        if self._first is not None and (index := _AN_INDEX.fullmatch(gold)):
            letter = dict(enumerate(options or ascii_uppercase, self._first)).get(int(index[1]))
        elif (found := _A_LETTER.fullmatch(gold)) and found[1].upper() in (
            options or ascii_uppercase
        ):
            letter = found[1].upper()
        elif row is None:
            return gold
        else:
            letter = picked_letter(gold.removesuffix(".0"), options) or picked_letter(gold, options)
        if letter:
            return letter if row is None else self._plain(letter, row)
        if options:
            raise ValueError(f"is not one of its {len(options)} options. Give its letter")
        raise ValueError("is no letter or index. Name the column of options, as `options`")

    def compare(self, answer: str, gold: str) -> Mark:
        letter, _, text = answer.partition(". ")
        if gold in (answer, letter) or (len(gold) > 1 and option_key(gold) == option_key(text)):
            return RIGHT
        return wrong(f"It picks {letter}")

    def _plain(self, letter: str, row: int) -> str:
        text = self._options[row].get(letter)
        return f"{letter}. {text}" if text else letter


def _options(cases: CaseSet, column: str | None, row: int) -> dict[str, str]:
    """A list, an object by letter, or the `label` and `text` lists of many public sets."""
    if not column or not (cell := cases.table[column][row]):
        return {}
    inside = opened(cell)
    if isinstance(inside, dict) and all(key.upper() in set(ascii_uppercase) for key in inside):
        return {key.upper(): as_text(text) for key, text in inside.items() if text is not None}
    texts = as_list(as_text(inside.get("text")) if isinstance(inside, dict) else cell)
    if texts is None or len(texts) > len(ascii_uppercase):
        raise InputError(
            f"{cases.table.at(row)}: the {column} {quoted(cell)} is not a list of up to 26 "
            'options. Write it as ["one", "another"].'
        )
    return {
        letter: re.sub(rf"^\(?{letter}[.)] +", "", text.strip())
        for letter, text in zip(ascii_uppercase, texts, strict=False)
    }
