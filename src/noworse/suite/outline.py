"""The parts of a text as its author marked them: sections, paragraphs and sentences."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from noworse.files.text import MOST_NESTING

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_OPENING_TAG = re.compile(r"\s*<([^\W\d][\w.:-]*)(\s[^<>]*)?(?<!/)>")
_ANY_TAG = re.compile(r"<(/?)([^\W\d][\w.:-]*)(?:\s[^<>]*)?(?<!/)>")
_TAG_NAME = re.compile(r"""\b(?:name|id|title)=["']([^"']+)""")
_FENCE = re.compile(r"\s*(`{3,}+(?!.*`)|~{3,})")
_SENTENCE_END = re.compile(
    r"""[.!?]["')\]”’]*\s+(?![a-z\s])|[。！？]+[」』”’]*\s*|\n\s*(?=[-*•]\s|\d+[.)]\s)|\n\s*\n\s*"""
)
_NO_SENTENCE_END = re.compile(
    r"(?:\b(?:e\.g|i\.e|vs|approx|incl|no|mr|mrs|ms|dr|st|[A-Z])|^\s*\d+)\.\s+$", re.IGNORECASE
)
_WORDS_IN_A_TITLE = 4


@dataclass
class Part:
    title: str
    start: int
    end: int
    """With the blank lines that follow it."""
    children: list["Part"] = field(default_factory=list)


class _Span(NamedTuple):
    """In lines."""

    title: str
    start: int
    end: int
    inner: tuple[int, int] | None
    is_section: bool


def sentences(text: str) -> list[Part]:
    parts: list[Part] = []
    start = 0
    for end in (*(found.end() for found in _SENTENCE_END.finditer(text)), len(text)):
        is_false_end = end < len(text) and _NO_SENTENCE_END.search(text[max(start, end - 12) : end])
        if text[start:end].strip() and not is_false_end:
            parts.append(Part(str(len(parts) + 1), start, end))
            start = end
    return parts


def outline(text: str) -> list[Part]:
    """Markdown and XML-tagged sections, and the paragraphs that stand beside them."""
    return _Outliner(text).whole()


class _Outliner:
    def __init__(self, text: str) -> None:
        self._lines = re.findall(r"[^\n]*\n|[^\n]+", text)
        self._offsets = [0, *accumulate(map(len, self._lines))]
        self._fenced = list(_fenced(self._lines))
        self._closes = self._tagged_sections()

    def whole(self) -> list[Part]:
        first, last = 0, len(self._lines)
        # A title or a tag around everything is no choice to make: look inside it.
        while len(spans := list(self._spans(first, last))) == 1 and (inner := spans[0].inner):
            first, last = inner
        parts = self._parts(first, last, 0)
        filled = [line for line in range(first, last) if self._lines[line].strip()]
        if len(parts) == 1 and not any(self._fenced):
            ends = [*filled[1:], last]
            return [self._part(self._words(a), a, b) for a, b in zip(filled, ends, strict=True)]
        return parts

    def _parts(self, first: int, last: int, depth: int) -> list[Part]:
        spans = list(self._spans(first, last))
        if depth and (depth > MOST_NESTING or not any(span.is_section for span in spans)):
            return []
        parts = []
        for title, start, end, inner, _ in spans:
            parts.append(part := self._part(title, start, end))
            part.children = self._parts(*inner, depth + 1) if inner else []
        return parts

    def _part(self, title: str, start: int, end: int) -> Part:
        return Part(title, self._offsets[start], self._offsets[end])

    def _spans(self, line: int, last: int) -> Iterator[_Span]:
        while (line := self._next_filled(line, last)) < last:
            inner = None
            if heading := self._heading(line):
                title, end = (
                    heading[2].strip("# \t\r"),
                    self._section_end(line, last, len(heading[1])),
                )
                inner = (line + 1, end)
            elif self._closes.get(line, last) < last and (
                tag := _OPENING_TAG.match(self._lines[line])
            ):
                named = _TAG_NAME.search(tag[2] or "")
                title, end = named[1] if named else tag[1], self._closes[line] + 1
                inner = (line + 1, end - 1) if end - line > 2 else None
            else:
                title, end = self._words(line), self._paragraph_end(line, last)
            end = self._next_filled(end, last)
            yield _Span(title, line, end, inner, bool(heading) or line in self._closes)
            line = end

    def _heading(self, line: int) -> re.Match[str] | None:
        return None if self._fenced[line] else _HEADING.match(self._lines[line])

    def _words(self, line: int) -> str:
        return " ".join(re.findall(r"\w+", self._lines[line][:200])[:_WORDS_IN_A_TITLE])

    def _next_filled(self, line: int, last: int) -> int:
        return next((at for at in range(line, last) if self._lines[at].strip()), last)

    def _section_end(self, line: int, last: int, level: int) -> int:
        while (line := self._closes.get(line, line) + 1) < last:
            if (heading := self._heading(line)) and len(heading[1]) <= level:
                return line
        return last

    def _paragraph_end(self, line: int, last: int) -> int:
        for at in range(line + 1, last):
            is_blank = not self._lines[at].strip() and not self._fenced[at]
            if is_blank or self._heading(at) or at in self._closes:
                return at
        return last

    def _tagged_sections(self) -> dict[int, int]:
        """For a tag that begins a line, the line that its closing tag ends."""
        closes = {}
        still_open: dict[str, list[int]] = {}
        for number, text in enumerate(self._lines):
            begins, ends = len(text) - len(text.lstrip()), len(text.rstrip())
            for tag in () if self._fenced[number] else _ANY_TAG.finditer(text):
                opened = still_open.setdefault(tag[2], [])
                if not tag[1] and tag.start() == begins:
                    opened.append(number)
                elif tag[1] and opened and (tag.end() == ends or opened[-1] == number):
                    start = opened.pop()
                    if tag.end() == ends:
                        closes[start] = number
        return closes


def _fenced(lines: Sequence[str]) -> Iterator[bool]:
    fence = ""
    for line in lines:
        mark = _FENCE.match(line)
        yield bool(fence or mark)
        if mark and not fence:
            fence = mark[1]
        elif mark and line.strip().startswith(fence) and not line.strip().strip(fence[0]):
            fence = ""
