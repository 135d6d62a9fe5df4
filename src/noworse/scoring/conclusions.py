"""Which number a reply gives as its answer: a clearly marked or clearly final one, or none."""

import re
from collections.abc import Sequence

from noworse.scoring import cues
from noworse.scoring.latex import UNKNOWN, without_latex
from noworse.scoring.numbers import Numeral, numerals, plain

_LONGEST_REPLY = 200_000
_LONGEST_SENTENCE = 2_000


def concluded_number(reply: str) -> Numeral | None:
    if len(reply) > _LONGEST_REPLY:
        return None
    sentences = _sentences(reply)
    retracted = [index for index, text in enumerate(sentences) if cues.RETRACTION.search(text)]
    if retracted:
        last = retracted[-1]
        sentences = [cues.RETRACTION.split(sentences[last])[-1], *sentences[last + 1 :]]
    marks = {index: said for index, text in enumerate(sentences) if (said := _marked(text))}
    if not marks and sentences and _is_bare(sentences[0]):
        # A reply may open with its answer and go on to explain it.
        marks = {index: [text] for index, text in enumerate(sentences) if _is_bare(text)}
    if not marks:
        return _final(sentences)
    last = max(marks)
    # A "final answer" outranks the drafts before it. Other marks must agree.
    finals = [index for index in marks if "final" in sentences[index].casefold()]
    counted = finals if last in finals else list(marks)
    found = _agreed([_value(said) for index in counted for said in marks[index]])
    rest = sentences[last + 1 :]
    if any(map(cues.OBJECTS.match, rest)) or (rest and _is_broken_off(rest[-1])):
        return None
    later = [text for text in rest if cues.CONCLUDES.match(text) and numerals(text)]
    if later and (other := _value(later[-1])):
        return _agreed([found, other])
    return found


def _sentences(reply: str) -> list[str]:
    text = plain(without_latex(cues.LABELS.sub("", reply)))
    text = re.sub(r"(?<=\d)\*\*(?=\d)", "^", text)
    text = re.sub(r"`|</?(?:b|p|strong|em|result)>|[-=]>|→", " ", text)
    text = cues.LIST_ITEM.sub("• ", re.sub(r"[^\S\n]+", " ", text))
    text = re.sub(r"(?<![*\w])([*_])([^*_\s][^*_\n]{0,80})\1(?![*\w])", r"\2", text)
    text = re.sub(r"(?<=<answer>)\s+|\s(?=</answer>)", "", re.sub(r"\s*\n\s*", "\n", text))
    # A mark's value may stand on the next line.
    text = re.sub(r"(?im)(answer(?: is)?)[*: ]*\n(?:• )?(?=\W*\d)", r"\1: ", text)
    parts = [part.strip() for part in cues.SENTENCE_END.split(text)]
    parts = [part if len(part) <= _LONGEST_SENTENCE else UNKNOWN for part in parts]
    return [part for part in parts if re.search(rf"[\w{UNKNOWN}]", part)]


def _marked(sentence: str) -> list[str]:
    """What the sentence marks as the answer."""
    if boxes := cues.BOX.findall(sentence):
        around = cues.BOX.sub("#", sentence)
        if cues.QUALIFIES_A_BOX.search(around) or any(map(cues.UNSOLVED.search, boxes)):
            return [UNKNOWN]
        # A scale or a percent sign may follow the box, and a "!" within it is a factorial.
        unit = re.search(r"# ?(%|percent|thousand|\w+illion)", around)
        return [box.replace("!", UNKNOWN) + (f" {unit[1]}" if unit else "") for box in boxes]
    if "<answer>" in sentence:
        return [UNKNOWN]
    if stated := list(cues.STATED.finditer(sentence)):
        before, said = sentence[: stated[-1].start()], sentence[stated[-1].end() :]
        if cues.CHECK.match(sentence) or said.startswith("•"):
            return []
        if cues.DOUBT.search(before) or cues.DENIAL.search(before):
            return [UNKNOWN]
        found = numerals(said)
        if found and cues.LEADS_TO_A_VALUE.fullmatch(said[: found[0].start]):
            return [said]
        is_other = cues.DENIAL.search(said) or (not found and cues.NUMBER_WORD.match(said))
        return [UNKNOWN] if is_other or said.startswith(UNKNOWN) else []
    return []


def _final(sentences: list[str]) -> Numeral | None:
    """The value of the last sentence with a number, if the reply really ends there."""
    body: list[str] = []
    is_checking = False
    for text in sentences:
        if cues.CHECK.match(text) and any(map(numerals, body)):
            is_checking = True
        elif not cues.ASIDE.match(text) and (not is_checking or cues.CONCLUDES.match(text)):
            body.append(text)
    while body and not numerals(body[-1]):
        if not _is_closing_remark(body.pop()):
            return None
    if not body:
        return None
    *earlier, last = body
    if cues.CONCLUDES.match(last):
        return _value(last)
    is_step = cues.GOES_ON.match(last) and not cues.HAS_NOW.match(last)
    if is_step or cues.OBJECTS.match(last):
        return None
    working = [text for text in earlier if numerals(text)]
    if not working or _follows_from(working[-1], last):
        return _value(last)
    return _agreed([_value(working[-1]), _value(last)])


def _follows_from(previous: str, last: str) -> bool:
    """Whether `last` is a result, and not a remark on one or a rival to it."""
    if cues.SUMS_UP.search(last) or cues.HAS_NOW.match(last):
        return True
    if _is_bare(last):
        return not _is_bare(previous)
    is_settled = cues.CONCLUDES.match(previous) or cues.SUMS_UP.search(previous)
    return bool(cues.ARRIVES.search(last)) and not is_settled


def _is_broken_off(sentence: str) -> bool:
    """Whether it may have been about to give another answer."""
    return sentence == UNKNOWN or bool(
        cues.STATED.search(sentence) and cues.CUT_OFF.search(sentence)
    )


def _is_closing_remark(sentence: str) -> bool:
    signs = (cues.DENIAL, cues.DOUBT, cues.NUMBER_WORD, cues.CUT_OFF, cues.STATED, cues.FORMULA)
    if cues.GOES_ON.match(sentence) or cues.CONCLUDES.match(sentence):
        return False
    return sentence.endswith((".", "!")) and not any(sign.search(sentence) for sign in signs)


def _is_bare(sentence: str) -> bool:
    found = numerals(sentence)
    return len(found) == 1 and not re.search(r"\w", _masked(sentence, found))


def _value(sentence: str) -> Numeral | None:
    """The one value that a sentence arrives at."""
    claim = cues.REASON.split(cues.SETTING.sub("", sentence.replace("**", "")))[0].strip()
    # "Those who did not pass" denies nothing.
    claim = re.sub(r"\b(?:who|that) \w+(?: not|n't)", "", claim)
    if numerals(undated := cues.YEAR.sub("", claim)):
        claim = undated
    if cues.DENIAL.search(claim) or cues.DOUBT.search(claim) or cues.CUT_OFF.search(claim):
        return None
    result = _without_working(claim)
    found = numerals(result)
    around = _masked(result, found)
    if cues.FORMULA.search(around) or cues.OPEN_ENDED.search(around):
        return None
    if len(found) > 1 and not re.search(r"#[^#]*\b(?:or|and)\b|#(?:,| to) #", around):
        bold = [numerals(part) for part in sentence.split("**")[1::2]]
        stressed = _agreed([numeral for part in bold for numeral in part])
        if stressed and stressed.value in [numeral.value for numeral in found]:
            return stressed
    return _agreed(found)


def _without_working(claim: str) -> str:
    """Drops the left of each equation, but keeps both results of "x = 2 or x = 3"."""
    sides = cues.EQUALS.split(claim)
    if len(sides) == 1 or (not re.search("[=≈]", claim) and _is_bare(sides[0])):
        return claim
    kept = [", ".join(cues.APART.split(side)[:-1]) for side in sides[1:-1]]
    rivals = sides[0] if cues.RIVAL.search(sides[0]) else ""
    return ", ".join(filter(None, [rivals, *kept, sides[-1].strip()]))


def _masked(text: str, found: list[Numeral]) -> str:
    """The text with a # for each numeral."""
    for numeral in reversed(found):
        text = f"{text[: numeral.start]}#{text[numeral.end :]}"
    return text


def _agreed(found: Sequence[Numeral | None]) -> Numeral | None:
    values = {numeral.value if numeral else None for numeral in found}
    return found[-1] if len(values) == 1 and None not in values else None
