"""Whether the documents say what the cases claim that they say, and lack what they should."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

import polars as pl

from noworse.errors import InputError
from noworse.files.corpus import Chunk, Corpus
from noworse.records.answer_key import ABSENT_TERMS, EVIDENCE
from noworse.records.cases import CaseSet
from noworse.records.labels import fold
from noworse.records.wording import listed, quoted
from noworse.studies.lint_findings import Finding, about, name_of, warning
from noworse.suite.answer_keys import answer_keys

_MOST_EXPLAINED = 50
_SHORTEST_OVERLAP = 4
_LONGEST_QUOTE = 200
_ALIKE = str.maketrans("。、“”„「」『』«»‘’'–—―‐−【】《》", '.,""""""""""""-----[]<>')  # noqa: RUF001
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()\s]*\)")
_DECORATION = re.compile(r"[*_`#|\u00ad\u200b-\u200d\ufeff]|^[^\S\n]*(?:>+|[-•] )", re.MULTILINE)
_HYPHEN_IN_A_WORD = re.compile(r"(?<=[^\W\d])-\s*(?=[^\W\d])")
_SENTENCE = re.compile(r"\S.*?(?:[.!?](?=\s)|[。！？]|\n\s*\n|\Z)", re.DOTALL)
_SPACED_LETTER = r"[0-9a-z\u00c0-\u052f]"


def _spaced(text: str) -> str:
    plain = _DECORATION.sub("", _LINK.sub(r"\1", fold(text).translate(_ALIKE)))
    return " ".join(_HYPHEN_IN_A_WORD.sub(" ", plain).split())


def _bare(text: str) -> str:
    """Without any space, since a line may wrap anywhere in Chinese."""
    return _spaced(text).replace(" ", "")


def _without_overlaps(chunks: Sequence[str]) -> Iterator[str]:
    for before, chunk in pairwise(["", *chunks]):
        opening = re.escape(chunk[:_SHORTEST_OVERLAP])
        tail = before[-len(chunk) :]
        starts = (found.start() for found in re.finditer(f"(?={opening})", tail))
        shared = next(
            (len(tail) - start for start in starts if chunk.startswith(tail[start:])),
            0,
        )
        yield chunk[shared:]


def _whole_word(term: str) -> re.Pattern[str]:
    """`pet` is in `pets`, and not in `carpet`. Scripts without spaces match anywhere."""
    letters = _bare(term)
    start = f"(?<!{_SPACED_LETTER})" if re.match(_SPACED_LETTER, letters) else ""
    end = f"(?:e?s)?(?!{_SPACED_LETTER})" if re.match(_SPACED_LETTER, letters[-1:]) else ""
    return re.compile(start + " ?".join(map(re.escape, letters)) + end)


class _Search:
    def __init__(self, chunks: Sequence[Chunk]) -> None:
        self._chunks = chunks
        spaced = [_spaced(chunk.text) for chunk in chunks]
        bare = [text.replace(" ", "") for text in spaced]
        self._spaced = f"{' '.join(spaced)}\0{''.join(_without_overlaps(spaced))}"
        self._readings = {"".join(bare), "".join(_without_overlaps(bare))}

    def has_sentence(self, sentence: str) -> bool:
        # "is 25" must not be found in "is 250", whether or not it ends in a full stop.
        sought = _bare(sentence).strip('"').rstrip(".,;!?")
        start = r"(?<!\d)" * sought[:1].isdigit()
        end = r"(?![.,]?\d)" * sought[-1:].isdigit()
        if not any(sought in text for text in self._readings):
            return False
        # Spaces tell "25. 3 more" from "25.3 more", but only the readings span overlapping chunks.
        loose = " ?".join(map(re.escape, sought))
        return not (start or end) or bool(
            re.search(start + loose + end, self._spaced)
            or any(re.search(start + re.escape(sought) + end, text) for text in self._readings)
        )

    def has_term(self, term: str) -> bool:
        sought = _bare(term)
        return bool(
            sought
            and any(sought in text for text in self._readings)
            and _whole_word(term).search(self._spaced)
        )

    def nearest(self, text: str, *, as_term: bool = False) -> str:
        passages, sought = self._passages, _bare(text)
        size = min(len(sought), 2 if max(sought, default="") > "\u2e80" else 4)
        grams = list({sought[i : i + size] for i in range(len(sought) - size + 1)})
        shared = passages["bare"].str.extract_many(grams, overlapping=True).list.n_unique()
        ranked = passages.with_columns(shared=shared, size=passages["bare"].str.len_chars())
        ranked = ranked.filter(pl.col("shared") > 0).sort(
            "shared", "size", descending=[True, False]
        )
        rows = ranked.select("chunk", "start", "text").head(1000 if as_term else 1).rows()
        if not rows:
            return "Nothing like it is there."
        holding = (row for row in rows if as_term and _whole_word(text).search(_spaced(row[2])))
        index, start, passage = next(holding, rows[0])
        chunk = self._chunks[index]
        line = f", line {chunk.text.count(chr(10), 0, start) + 1}" * chunk.is_file
        return (
            f"{'See' if as_term else 'The nearest passage is in'} {chunk.where()}{line}: "
            f"{quoted(passage, _LONGEST_QUOTE)}"
        )

    @cached_property
    def _passages(self) -> pl.DataFrame:
        rows = [
            (index, found.start(), found[0], _bare(found[0]))
            for index, chunk in enumerate(self._chunks)
            for found in _SENTENCE.finditer(chunk.text)
        ]
        return pl.DataFrame(rows, schema=["chunk", "start", "text", "bare"], orient="row")


def corpus_findings(cases: CaseSet, corpus: Corpus) -> Iterator[Finding]:
    keys = answer_keys(cases)
    if not any(key.evidence or key.absent_terms for key in keys):
        raise InputError(
            f"--corpus checks `{EVIDENCE}` and `{ABSENT_TERMS}`, and {cases.table.name} has "
            "neither as part of an answer key. Add them, with a column `key_points` or "
            "`should_refuse`."
        )
    search = _Search(corpus.chunks)
    faults = [
        (row, text, is_term)
        for row, key in enumerate(keys)
        for texts, is_term in ((key.evidence, False), (key.absent_terms, True))
        for text in texts
        if (search.has_term(text) if is_term else not search.has_sentence(text))
    ]
    for number, (row, text, is_term) in enumerate(faults):
        fault = (
            f"{quoted(text)} should be absent from the documents, and is there."
            if is_term
            else f"its evidence {quoted(text, _LONGEST_QUOTE)} is not in the documents."
        )
        nearest = search.nearest(text, as_term=is_term) if number < _MOST_EXPLAINED else ""
        yield Finding(
            rule="term_not_absent" if is_term else "evidence_not_found",
            severity="error",
            message=f"Case {name_of(cases, row)}: {fault} {nearest}".strip(),
            cases=(cases.ids[row],),
        )
    if unproven := [
        row
        for row, key in enumerate(keys)
        if not (key.absent_terms if key.should_refuse else key.evidence)
    ]:
        words, ids = about(cases, unproven)
        yield warning(
            "not_checked",
            f"With no evidence or absent terms, {words} could not be checked against the "
            "documents.",
            ids,
        )
    if corpus.unread:
        yield warning(
            "unread_documents",
            f"Not searched: {listed(corpus.unread, 4)}. Export them as text, or an absent term may "
            "be there.",
        )
