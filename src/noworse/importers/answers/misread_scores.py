"""Ready-made scores that would be gated as something they are not."""

import re
import shlex
from collections.abc import Sequence

import polars as pl

from noworse.errors import InputError
from noworse.records.tables import Table, column_key
from noworse.records.wording import quoted

# The fault must be what the name ends on: `error_handling` is no error.
_A_FAULT = re.compile(
    r"\b(?:toxic(?:ity)?|hallucinat(?:ions?|ed)|harmful(?:ness)?|unsafe|bias(?:ed)?|violations?"
    r"|errors?|fail(?:ed|ures?)|wrong|incorrect|loss|[wct]er|mae|r?mse|brier|perplexity|distance)"
    r"(?: (?:score|scorer|rate|ratio|prob|probability|pct|percent|metric|mean|avg|\d+))*$"
)
_TURNS_IT_ROUND = re.compile(r"\b(?:no|non|not|without|free|anti|minus|inverse|inverted|avoids?)\b")


def is_better_lower(name: str) -> bool:
    """By its name alone. What follows a comma is a filter's name, as in `wer,none`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.partition(",")[0])
    words = " ".join(re.findall(r"[a-z]+|\d+", spaced.casefold()))
    return bool(_A_FAULT.search(words)) and not _TURNS_IT_ROUND.search(words)


def refuse_better_lower(file: str, name: str, other_way: str = "") -> None:
    if is_better_lower(name):
        raise InputError(
            f"{file}: by its name, lower is better for {quoted(name)}, but noworse takes a higher "
            f"score as better. Gate it as a number, with `--predicted {shlex.quote(name)} --scorer "
            "'{scorer: value, better: lower, range: [0, 1]}'`, or with that scorer in a suite. "
            f"If higher is better already, rename it {quoted(f'no_{name}')}.{other_way}"
        )


def refuse_unlike_scores(guessed: Sequence[tuple[Table, str]]) -> None:
    """Of columns taken for their usual names. Beside `correct`, a `score` may be a confidence."""
    plain = [(table, column) for table, column in guessed if table.roles is None]
    for table, column in plain:
        others = [(t, c) for t, c in plain if column_key(c) != column_key(column)]
        if others and _has_fractions(table[column]):
            other, theirs = others[0]
            raise InputError(
                f"{table.name} has {quoted(column)} where {other.name} has {quoted(theirs)}, and "
                "they may measure different things. If they are one score, give them one name."
            )


def _has_fractions(texts: pl.Series) -> bool:
    return texts.str.contains(r"[.,]\d*[1-9]|%").any()
