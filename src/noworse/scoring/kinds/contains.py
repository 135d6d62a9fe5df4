"""The `contains` scorer: the answer must have each of the gold's phrases."""

import html
import re
from contextlib import suppress
from functools import partial

import msgspec

from noworse.files.values import as_list
from noworse.records.cases import CaseSet, Metric
from noworse.records.labels import fold, fold_typography
from noworse.records.wording import listed, quoted
from noworse.scoring.by_answer import Test, against_gold
from noworse.scoring.marks import RIGHT, Mark, wrong
from noworse.scoring.scorer import Scorer, Setup

# Taking in a string that never closes spares a new search from each quote mark within it.
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"?')
# Not the marks within `2*3` or `snake_case`.
_EMPHASIS = re.compile(r"(?<![^\W_])[*_`]|[*_`](?![^\W_])|</?(?:b|i|u|em|strong|code|mark)>")
_ENTITY = re.compile(r"&#?\w{1,32};")
MEANT_AS_A_LIST = re.compile(r"""\s*\[\s*["'\u201c\u2018\u201e]""")


def build(metric: Metric, cases: CaseSet, setup: Setup) -> Scorer:
    return against_gold(metric, cases, partial(phrases, wanted=True, exact=cases.exact))


def phrases(gold: str, *, wanted: bool, exact: bool) -> Test:
    """`gold` is one phrase, or a JSON list of them."""

    items = as_list(gold)
    # "[1]" is more likely a citation than a list.
    is_list = items is not None and (len(items) != 1 or '"' in gold or "'" in gold)
    if items is None and MEANT_AS_A_LIST.match(gold):
        raise ValueError('is not a list. Write it with plain quotes, as ["one", "another"]')
    sought = [phrase for phrase in (items or [] if is_list else [gold]) if phrase.strip()]

    def occurs(phrase: str, text: str) -> bool:
        has = _has_with_whole_numbers if wanted else str.__contains__
        if exact:
            return has(text, phrase)
        # A phrase of marks alone, such as a dash, is about those very marks.
        spelled = fold_typography if any(map(str.isalnum, phrase)) else fold
        return has(" ".join(spelled(text).split()), " ".join(spelled(phrase).split()))

    def test(answer: str) -> Mark:
        text = _with_escapes_undone(answer)
        if not exact and (shown := _as_shown(text)) != text:
            text += f"\0{shown}"
        if faults := [quoted(p) for p in dict.fromkeys(sought) if occurs(p, text) != wanted]:
            return wrong(f"It {'lacks' if wanted else 'contains'} {listed(faults)}")
        return RIGHT

    return test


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
