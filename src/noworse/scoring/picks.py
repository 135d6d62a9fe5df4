"""Which option a reply settles on: a clearly marked one, or none."""

import re
import unicodedata
from collections.abc import Mapping

from noworse.records.labels import fold_typography
from noworse.scoring import cues

_LONGEST_REPLY = 200_000
_LONGEST_MARK = 1000
_STYLE = re.compile(r"\\(?:text|math)(?:bf|rm|it)?\{([^{}]*)\}|\\[][()]|\*\*|[`$]")
_BOX = re.compile(r"\\boxed\{([^{}\n]*)\}|<answer>([^<]*)</answer>")
_MARK = re.compile(
    r"(?:\b(?:answer|(?:correct|right|best|my|final) (?:option|choice))(?: is\b| would be\b| ?[:=])"
    r"|^(?:option|choice|antwort|réponse|respuesta) ?:"
    r"|\bI (?:would |will )?(?:choose|pick|select)\b|答案[是为:]|答えは)[\s:]*",
    re.IGNORECASE | re.MULTILINE,
)
_LETTER = re.compile(
    r"(?i:(?:option|choice|letter) )?"
    r"(?:[(\[]([A-Za-z])[)\]]|[*_\"']?(?:([A-Z])(?![A-Za-z\d]|['.-]\w)|([a-z])(?=\)|\W*$)))"
)
# After "A" and "I", most words make them an article and a pronoun.
_GOES_ON_AS_A_WORD = re.compile(r" (?!(?:because|since|as|is|which)\b)[a-z\d]")
_RIVAL = re.compile(r"\W*(?:(?:or|and|maybe|possibly|perhaps|option|或|和)\W+)*[A-Z](?:\)|\W*$)")
_ALTERNATIVE = re.compile(
    r"(?:\b(?:or|and|maybe|possibly|perhaps)\b|[/或和])\W*(?:option )?[A-Z]\b"
)
_TAKEN_BACK = re.compile(r"\W*(?:is(?: not|n't| wrong| incorrect)|or\b)|\)?\?")
_CALLS_IT_RIGHT = re.compile(
    r"(?<![\w'])\(?([A-Z])\)? is (?:the )?(?:correct|right|best)"
    r"(?: answer| option| choice)?(?=[.!]|$)",
    re.MULTILINE,
)
_LISTED = re.compile(r"^\W{0,4}([A-Z])[.):]", re.MULTILINE)


def option_key(text: str) -> str:
    return " ".join(fold_typography(_STYLE.sub(r"\1", text)).split()).rstrip(".。").strip("\"'")


def picked_letter(reply: str, options: Mapping[str, str]) -> str | None:
    """`options` has each letter's text, and is empty if those are unknown."""
    if len(reply) > _LONGEST_REPLY:
        return None
    text = _STYLE.sub(r"\1", unicodedata.normalize("NFKC", reply)).strip()
    if letter := _by_text(text, options):
        # A lone letter is that letter, even where an option's text is one too.
        return text if text in options else letter
    text = _BOX.sub(r" final answer: \1\2\n", text)
    parts = cues.RETRACTION.split(text)
    text = parts[-1]
    if marks := _marks(text, options):
        is_final, last = marks[-1]
        counted = {letter for final, letter in marks if final or not is_final}
        return last if len(counted) == 1 else None
    if len(parts) > 1 or len(set(_LISTED.findall(text))) > 1:
        return None
    lines = text.splitlines() or [""]
    if _LETTER.fullmatch(lines[-1].strip(" .")) and not _LETTER.fullmatch(lines[0].strip(" .")):
        return _named(lines[-1].strip(), options)
    is_listed = re.match(r"(?i:option )?\W?[A-Za-z](?:[.):\]]| -|\W*$)", lines[0])
    return _named(lines[0], options) if is_listed else None


def _marks(text: str, options: Mapping[str, str]) -> list[tuple[bool, str | None]]:
    """Whether each is called final, and its letter. A hedge has none."""
    found: list[tuple[int, bool, str | None]] = []
    for mark in (*_MARK.finditer(text), *_CALLS_IT_RIGHT.finditer(text)):
        before = re.split(r"[.!?]\s|\n", text[max(0, mark.start() - 200) : mark.start()])[-1]
        said = mark[1] if mark.groups() else text[mark.end() : mark.end() + _LONGEST_MARK]
        said = said.partition("\n")[0]
        if not _LETTER.match(said) and not _by_text(said, options):
            if cues.DENIAL.match(said):
                found.append((mark.start(), False, None))
            continue
        is_hedged = cues.DOUBT.search(before) or cues.DENIAL.search(before.rpartition(",")[2])
        is_final = "final" in f"{before[-10:]}{mark[0]}".casefold()
        found.append((mark.start(), is_final, None if is_hedged else _named(said, options)))
    return [(is_final, letter) for _, is_final, letter in sorted(found, key=lambda one: one[0])]


def _named(said: str, options: Mapping[str, str]) -> str | None:
    """The option that a line begins with."""
    found, by_text = _LETTER.match(said), _by_text(said, options)
    if not found or (by_text and said[found.end() :].strip(" .")):
        return by_text
    letter, rest = (found[1] or found[2] or found[3]).upper(), said[found.end() :]
    if options and letter not in options:
        return None
    if described := _by_text(rest.lstrip(" .):-,"), options):
        return letter if described == letter else None
    sentence = re.split(r"[.!]\s", rest.lstrip(".):"))[0]
    is_word = found[2] in ("A", "I") and _GOES_ON_AS_A_WORD.match(rest)
    is_hedged = _RIVAL.match(rest) or _ALTERNATIVE.search(sentence) or _TAKEN_BACK.match(rest)
    return None if is_word or is_hedged else letter


def _by_text(said: str, options: Mapping[str, str]) -> str | None:
    key = option_key(said)
    alike = [letter for letter, text in options.items() if key and option_key(text) == key]
    return alike[0] if len(alike) == 1 else None
