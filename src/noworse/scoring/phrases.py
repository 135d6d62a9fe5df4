"""Finding a gold's phrases in an answer."""

import html
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import msgspec

from noworse.files.values import as_list
from noworse.records.cases import CaseSet
from noworse.records.labels import fold, fold_typography
from noworse.records.metrics import Metric
from noworse.records.scorer_options import TextOptions

# Taking in a string that never closes spares a new search from each quote mark within it.
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"?')
# Not the marks within `2*3` or `snake_case`.
_EMPHASIS = re.compile(r"(?<![^\W_])[*_`]|[*_`](?![^\W_])|</?(?:b|i|u|em|strong|code|mark)>")
_ENTITY = re.compile(r"&#?\w{1,32};")
MEANT_AS_A_LIST = re.compile(r"""\s*\[\s*["'\u201c\u2018\u201e]""")
_LITERALLY: dict[str, Callable[[str], str]] = {"exact": str, "any_case": str.lower}


@dataclass(frozen=True)
class Matching:
    exact: bool
    literal: Callable[[str], str] | None = None
    """Set if a metric's `match` allows for nothing else."""

    @classmethod
    def of(cls, metric: Metric, cases: CaseSet) -> Self:
        return cls(cases.exact, _LITERALLY.get(metric.settings(TextOptions).match))

    def phrases(self, gold: str) -> list[str]:
        """`gold` is one phrase, or a JSON list of them."""
        items = as_list(gold)
        # "[1]" is more likely a citation than a list.
        is_list = items and (len(items) != 1 or '"' in gold or "'" in gold)
        if items is None and MEANT_AS_A_LIST.match(gold):
            raise ValueError('is not a list. Write it with plain quotes, as ["one", "another"]')
        sought = dict.fromkeys(items or [] if is_list else [gold])
        return [phrase for phrase in sought if (phrase if self.literal else phrase.strip())]

    def found(self, phrases: list[str], answer: str, *, whole_numbers: bool) -> list[str]:
        if self.literal:
            return [phrase for phrase in phrases if self.literal(phrase) in self.literal(answer)]
        text = _with_escapes_undone(answer)
        if not self.exact and (shown := _as_shown(text)) != text:
            text += f"\0{shown}"
        has = _has_with_whole_numbers if whole_numbers else str.__contains__
        return [p for p in phrases if has(self._spelled(text, p), self._spelled(p, p))]

    def readings(self, answer: str, phrase: str) -> list[tuple[str, str]]:
        """The two texts in one spelling, with and without the answer's emphasis."""
        if self.literal:
            return [(self.literal(answer), self.literal(phrase))]
        texts = [answer] if self.exact else [answer, _as_shown(answer)]
        return [(self._spelled(text, phrase), self._spelled(phrase, phrase)) for text in texts]

    def _spelled(self, text: str, phrase: str) -> str:
        if self.exact:
            return text
        # A phrase of marks alone, such as a dash, is about those very marks.
        spelled = fold_typography if any(map(str.isalnum, phrase)) else fold
        return " ".join(spelled(text).split())


def _has_with_whole_numbers(text: str, phrase: str) -> bool:
    """`130 days` does not have `30 days`, and nor has `$5.99` the price `$5`."""
    if phrase not in text:
        return False
    before = r"(?<!\d)(?<!\d\.)" if phrase[:1].isdecimal() else ""
    if re.match(r"\d{3}(?!\d)", phrase):
        before += r"(?<!\d,)"
    after = r"(?!\d|,\d{3}(?!\d)|\.0*[1-9])" if phrase[-1:].isdecimal() else ""
    if re.search(r"\d\.\d+$", phrase):
        after = r"(?!0*[1-9])"
    return not (before or after) or bool(re.search(before + re.escape(phrase) + after, text))


def _as_shown(text: str) -> str:
    """What a reader sees of Markdown or HTML."""
    text = _EMPHASIS.sub("", text)
    return _ENTITY.sub(lambda found: html.unescape(found[0]), text)


def _with_escapes_undone(answer: str) -> str:
    """In JSON, `é` may stand as `\\u00e9`."""
    pieces = [answer]
    for literal in _JSON_STRING.findall(answer) if "\\" in answer else ():
        with suppress(msgspec.DecodeError):
            pieces.append(msgspec.json.decode(literal))
    return "\0".join(pieces)
