"""Numbers as people and models write them."""

import re
import unicodedata
from decimal import Decimal

_NUMBER = re.compile(
    r"(?<![A-Za-z\d.])(-?)[$€£¥]?(\d+(?:[.,]\d+|[ '_]\d{3}(?!\d))*|\.\d+)([eE][-+]?\d+)?",
    re.ASCII,
)
_MOST_DIGITS = 10_000
_GROUPED = r"[1-9]\d{{0,2}}(?:\{0}\d{{3}})+(?:\{1}\d+)?"
_STATES_THE_ANSWER = re.compile(r"####|\\boxed|\banswer\b", re.IGNORECASE)
_ASIDE = re.compile(r"\W*(confidence|sources?|references?|note)\b", re.IGNORECASE)
_MAGNITUDE = re.compile(
    r"\s*(\^|hundred|thousand|[mb]illion|trillion|[万亿千百])|(k|bn)\b", re.IGNORECASE
)


def gold_number(text: str) -> Decimal:
    text = _plain(text).strip(" %$€£¥")
    found = _NUMBER.fullmatch(text.removeprefix("+"))
    if found is None or (value := _value(found)) is None:
        raise ValueError("is not a number. Write it as in 1234.5")
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", found[2]):
        raise ValueError(
            f"could mean {found[2].replace(',', '')} or {found[2].replace(',', '.')}. Write one of "
            "those"
        )
    return value


def answered_number(text: str) -> Decimal | None:
    """The only number in the text, or else in its conclusion."""
    lines = [line for line in _plain(text).splitlines() if _NUMBER.search(line)]
    stated = [
        line
        for line in lines
        if _NUMBER.search(_STATES_THE_ANSWER.split(line)[-1]) and _STATES_THE_ANSWER.search(line)
    ]
    conclusion = (stated or [line for line in lines if not _ASIDE.match(line)] or [""])[-1]
    for part in (
        "\n".join(lines),
        conclusion,
        _STATES_THE_ANSWER.split(conclusion)[-1].rpartition("=")[2],
    ):
        found = list(_NUMBER.finditer(part))
        if len(values := {_value(number) for number in found}) == 1:
            return (
                None
                if any(_MAGNITUDE.match(part, number.end()) for number in found)
                else values.pop()
            )
    return None


def tolerance_of(text: str, expected: Decimal) -> Decimal:
    size = abs(gold_number(text))
    return size * abs(expected) / 100 if text.endswith("%") else size


def _plain(text: str) -> str:
    text = re.sub(r"(?<=\d)(?=[⁰¹²³⁴⁵⁶⁷⁸⁹⁻])", "^", text)
    return re.sub("[\u2010-\u2013\u2212]", "-", unicodedata.normalize("NFKC", text))


def _value(found: re.Match[str]) -> Decimal | None:
    if len(found[2]) > _MOST_DIGITS or len((found[3] or "").lstrip("eE+-")) > 3:
        return None
    digits = re.sub("[ '_]", "", found[2])
    if re.fullmatch(_GROUPED.format(",", "."), digits):
        digits = digits.replace(",", "")
    elif re.fullmatch(_GROUPED.format(".", ","), digits) and not re.fullmatch(r"\d+\.\d+", digits):
        digits = digits.replace(".", "")
    digits = digits.replace(",", ".")
    return Decimal(found[1] + digits + (found[3] or "")) if digits.count(".") < 2 else None
