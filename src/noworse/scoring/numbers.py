"""Numbers as people and models write them, each read whole: sign, digits, scale and percent."""

import re
import unicodedata
from fractions import Fraction
from typing import NamedTuple

_MOST_DIGITS = 1_000
_SCALES = {
    word: size
    for size, words in {
        12: "dozen",
        10**2: "hundred 百",
        10**3: "thousand grand tausend tsd тыс тысяч тысячи 千 천",
        10**4: "万 萬 만",
        10**5: "lakh lakhs लाख",
        10**6: "million millions millionen millón millones milhão milhões milioni miljoen mio mn "
        "mln млн 百万",
        10**7: "crore crores करोड़ 千万",
        10**8: "亿 億 억",
        10**9: "billion bn bln milliard milliards milliarde milliarden miliardi mrd млрд",
        10**12: "trillion tn 万亿",
    }.items()
    for word in words.split()
}
# Without a currency these may be units: 7M is also a concentration, and 300K a temperature.
_MONEY_SCALES = {"k": 10**3, "m": 10**6, "mm": 10**6, "b": 10**9, "t": 10**12}
_CURRENCY = r"(?:[A-Z]{0,3}[$¢-¥₠-₿฿]|(?:USD|EUR|GBP|JPY|CHF|INR|CAD|AUD|CNY|Rs\.?))"
_SCALE_WORD = "|".join(sorted(_SCALES, key=len, reverse=True))
_NUMERAL = re.compile(
    rf"""
    (?<![A-Za-z\d_])(?<![A-Za-z]-)
    (?P<sign>(?<![\d)%])[-+]|(?i:minus|negative|moins|menos|минус)\ |负|マイナス)?
    (?:(?P<currency>{_CURRENCY})\ ?(?P<inner_sign>-)?)?
    (?:(?P<whole>\d+)(?:\ |\ and\ )(?=\d{{1,2}}/\d))?
    (?P<digits>
        (?:\d{{1,3}}(?:[ '_]\d{{3}}(?!\d))+|\d+|(?<![.\w])\.\d+)(?:[.,]\d+)*
    )
    (?:\ ?/\ ?(?P<below>\d+(?:[.,]\d+)*))?
    (?:(?:[eE]|\ ?[×x*·]\ ?10\^)(?P<exponent>[-+]?\d+)(?!\.\d))?
    (?:[ -]?(?P<scale>(?i:{_SCALE_WORD}))(?![a-zа-я])
      |(?(currency)\ ?|)(?P<letter>(?(currency)(?i:mm|[kmbt])|k))(?![A-Za-z]))?
    (?P<percent>\ ?(?:%|(?i:per\ ?cent|pct|prozent|por\ ciento|pour\ cent)\b))?
    """,  # noqa: RUF001
    re.VERBOSE,
)
_MONTH = r"(?:Jan|Febr?)(?:uary)?|March|April|May|June|July|August|(?:Sept|Octo|Nov|Dec)(?:\w*ber)?"
# What makes the digits beside it part of something else: a bound, a date, a formula.
_BEFORE = re.compile(
    rf"""(?:
      \b(?:{_MONTH})\.?
    | (?i:\b(?:(?:more|less|fewer|greater|higher|lower|larger|smaller)\ than|or\ equal\ to
        |at\ (?:least|most)|up\ to|over|under|above|below|exceeds?|between|almost|nearly
        |(?:root|half|third|quarter|square|cube|log|factorial)\ of|twice|half|double
        |sqrt|log|ln|exp|sin|cos|tan|mehr\ als|plus\ de|más\ de))
    | [分第]之?|超过|至少
    )\ ?\(?$ | (?:^|\ )—$""",
    re.VERBOSE,
)
_AFTER = re.compile(
    rf"""
      :\d | (?<=\d{{3}}0)s\b | -(?![A-Za-z]) | (?:st|nd|rd|th|K|[abcdefijkmnqrtuvw])\b
    | \.\.\. | e[-+] | [A-Za-z]+\d
    | \ ?(?:[MB]|MM|[xyz]|{_MONTH})\b | \ k\b | \ ?(?:[‰十百千万亿兆割成]|以[上下])
    | [ -]?(?i:
        (?:m|b|tr|quadr|quint)il[lhj]?[iy]?(?:[oóãõ]|ar)\w*|mill?|mille|mila|lacs?|cr
        |мил+и[\u043e\u0430]\w*|bps
        |hundred\w*|thousand\w*|halves|thirds?|fourths?|fifths?|tenths?|squared|cubed|factorial|pi
        |and\ (?:a|one|two|three)[ -](?:half|thirds?|quarters?)|to\ the\ power|per\ mille
        |basis\ points|at\ (?:least|most)|and\ (?:up|above|over)
      )\b
    """,
    re.VERBOSE,
)
_STANDS_AS_A_VALUE = re.compile(r"(?:^|[:=]|\b(?:is|was|of))\s*$")
_UNIT_POWER = re.compile(r"(?<![A-Za-z])([kcdm]?m|s|ft|in|yd|mi|units?|met(?:er|re)s?)\^-?[123]\b")


class Numeral(NamedTuple):
    """`face` is 40 for "40%", and None where the digits are not a value by themselves."""

    face: Fraction | None
    is_percent: bool
    start: int
    end: int

    @property
    def value(self) -> Fraction | None:
        return self.face / 100 if self.face is not None and self.is_percent else self.face


def plain(text: str) -> str:
    """One spelling for each digit, sign, fraction and power."""
    text = re.sub("[⁰¹²³⁴-⁹⁻]+", r"^\g<0>", text)
    text = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", text)
    text = unicodedata.normalize("NFKC", text)
    text = text.translate(str.maketrans("‐‒–−⁄’٫٬٪", "----/'.,%", "\u200b\u200e\u200f"))  # noqa: RUF001
    text = re.sub(r"[^\D0-9]", lambda digit: str(unicodedata.decimal(digit[0])), text)
    return _UNIT_POWER.sub(r"\1", text)


def numerals(text: str) -> list[Numeral]:
    """All those in a `plain` text."""
    return [_numeral(text, found) for found in _NUMERAL.finditer(text)]


def gold_number(text: str) -> Fraction:
    """The number as it is written: 40 for "40%"."""
    text = plain(text).strip()
    found = numerals(text)
    if len(found) == 1 and (face := found[0].face) is not None:
        around = text[: found[0].start] + text[found[0].end :]
        if around.strip(" $€£¥") in ("", "()"):
            return face
    raise ValueError("is not a number. Write it as in 1234.5")


def _numeral(text: str, found: re.Match[str]) -> Numeral:
    start, end = found.span()
    before, after = text[max(0, start - 40) : start], text[end : end + 40]
    face = _face(found)
    # In "1.250 €" the point most likely groups thousands.
    is_unclear = re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", found["digits"]) and re.match(" ?€", after)
    is_pair = before.endswith("[") and "," in found["digits"]
    if is_unclear or is_pair or _BEFORE.search(before) or _AFTER.match(text, end, end + 40):
        face = None
    is_bracketed = before.endswith("(") and after.startswith(")")
    is_restated = found["percent"] and re.search(r"\d \($", before)
    if face is not None and is_bracketed and not is_restated:
        # Brackets are an accountant's minus, but also mark asides and options.
        is_money = found["currency"] and _STANDS_AS_A_VALUE.search(before[:-1])
        is_debt = face > 0 and (is_money or re.search(_CURRENCY + r" ?\($", before))
        face = -face if is_debt else None
    return Numeral(face, bool(found["percent"]), start, end)


def _face(found: re.Match[str]) -> Fraction | None:
    exponent = found["exponent"] or "0"
    if len(found[0]) > _MOST_DIGITS or len(exponent.lstrip("+-")) > 3:
        return None
    size, below = _digits(found["digits"]), _digits(found["below"] or "1")
    if size is None or not below or (found["sign"] and found["inner_sign"]):
        return None
    size = (int(found["whole"] or 0) + size / below) * Fraction(10) ** int(exponent)
    size *= _SCALES.get((found["scale"] or "").casefold(), 1)
    size *= _MONEY_SCALES.get((found["letter"] or "").casefold(), 1)
    is_negative = found["inner_sign"] or found["sign"] not in (None, "+")
    return -size if is_negative else size


def _digits(digits: str) -> Fraction | None:
    """A lone comma before three digits groups thousands. A lone point never does."""
    digits = re.sub("[ '_]", "", digits)
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?|[1-9]\d?(,\d\d)+,\d{3}(\.\d+)?", digits):
        digits = digits.replace(",", "")
    elif re.fullmatch(r"[1-9]\d{0,2}(\.\d{3})+(\.\d{3}|,\d+)", digits):
        digits = digits.replace(".", "")
    digits = digits.replace(",", ".")
    return Fraction(digits) if digits.count(".") < 2 else None
