"""Texts as TF-IDF vectors of their words, pairs of words, and the words' starts and ends."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy.sparse import csc_array, csr_array, hstack

from noworse.records.cases import Rows

# These scripts have no spaces, so each character is a token, and a pair of them is a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_TOKEN = rf"[\pL\pM--{_UNSPACED}]+|\S"
_MOST_TERMS_OF_A_KIND = 6000
_WEIGHT_OF_A_HINT = 0.5


@dataclass(frozen=True)
class Vectors:
    matrix: csr_array
    """A row of length 1 for each text, or of zeros if it shares nothing with another."""
    words: list[str]
    has_word: csr_array

    @classmethod
    def of(cls, texts: pl.Series) -> Self:
        tokens = (
            pl.DataFrame({"token": texts.str.extract_all(_TOKEN)})
            .with_row_index("text")
            .explode("token")
            .drop_nulls()
        )
        names = tokens["token"].unique().sort()
        token = tokens["token"].cast(pl.Enum(names)).to_physical().to_numpy().astype(np.int64)
        text, size = tokens["text"].to_numpy().astype(np.int64), len(texts)
        follows = text[1:] == text[:-1]
        pair = (token[:-1] * len(names) + token[1:])[follows]
        singles, kept = _presence(text, token, size)
        pairs, kept_pairs = _presence(text[1:][follows], pair, size)
        starts, ends = (
            _presence(text, part.rank("dense").to_numpy()[token], size)[0]
            for part in (names.str.head(4), names.str.tail(3))
        )
        kinds = [singles, starts, pairs * _WEIGHT_OF_A_HINT, ends * _WEIGHT_OF_A_HINT]
        matrix = csr_array(hstack(kinds, format="csr"))
        counts = np.bincount(matrix.indices, minlength=matrix.shape[1])
        matrix.data *= np.log(size / counts.clip(min=1))[matrix.indices]
        lengths = np.sqrt(matrix.multiply(matrix).sum(axis=1)).clip(min=1e-9)
        matrix.data /= lengths.repeat(np.diff(matrix.indptr))

        first, second = (names.gather(own) for own in np.divmod(kept_pairs, len(names)))
        terms = pl.concat([names.gather(kept), first + second])
        is_word = np.r_[
            names.gather(kept).str.contains(r"^[\pL\pM]{2,30}$").to_numpy(),
            (first + second).str.contains(rf"^[{_UNSPACED}]{{2}}$").to_numpy(),
        ].astype(np.bool_)
        has_word = csr_array(hstack([singles, pairs], format="csr"))[:, np.flatnonzero(is_word)]
        return cls(matrix, terms.filter(is_word).to_list(), has_word)


def _presence(text: Rows, term: Rows, size: int) -> tuple[csr_array, Rows]:
    """Which text has which of the commonest terms, and those terms."""
    uses = np.sort(term.astype(np.int64) * size + text)
    term, text = np.divmod(uses[_run_starts(uses)], size)
    starts = np.r_[_run_starts(term), len(term)]
    counts = np.diff(starts)
    shared = np.flatnonzero(counts > 1)
    kept = np.sort(shared[np.argsort(-counts[shared], kind="stable")[:_MOST_TERMS_OF_A_KIND]])
    has = csc_array((np.ones(len(text), np.float32), text, starts), shape=(size, len(counts)))
    return has[:, kept].tocsr(), term[starts[kept]]


def _run_starts(ordered: Rows) -> Rows:
    return np.flatnonzero(np.diff(ordered, prepend=-1))
