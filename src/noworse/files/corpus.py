"""The documents that answers are retrieved from: files of text, or tables of chunks."""

import html
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl

from noworse.errors import InputError
from noworse.files.tables import read_table
from noworse.files.text import display, opening, read_text

_TEXTS = (".md", ".mdx", ".markdown", ".txt", ".text", ".rst", ".adoc", ".org", ".tex", "")
_PAGES = (".html", ".htm", ".xml")
_TABLES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".parquet", ".xlsx")
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".ico")
_CHUNK_COLUMNS = ("text", "content", "page_content", "chunk", "passage", "body")
_SOURCE_COLUMNS = (
    "source",
    "document",
    "doc",
    "doc_id",
    "document_id",
    "file",
    "path",
    "url",
    "title",
)
_PLACE_COLUMNS = ("chunk_index", "chunk_number", "index", "position", "chunk", "chunk_id")
# As in a browser, a script or comment that never closes takes in the rest.
_UNSEEN_MARKUP = re.compile(
    r"<(script|style)(?=[\s>])[^<>]*+(?<!/)>.*?(?:</\1\s*>|\Z)|<!--.*?(?:-->|\Z)|<[^<>]*>",
    re.DOTALL | re.IGNORECASE,
)


@dataclass(frozen=True)
class Chunk:
    where: Callable[[], str]
    text: str
    is_file: bool = False
    """Its lines are those of a file."""


@dataclass(frozen=True)
class Corpus:
    name: str
    chunks: list[Chunk]
    """In reading order."""
    unread: list[str]


def read_corpus(path: Path) -> Corpus:
    with opening(path):
        path.stat()
    inside = (
        f for f in path.rglob("*") if not any(p.startswith(".") for p in f.relative_to(path).parts)
    )
    files = (
        sorted(filter(Path.is_file, inside), key=_in_counting_order) if path.is_dir() else [path]
    )
    known = [file for file in files if file.suffix.lower() in (*_TEXTS, *_PAGES, *_TABLES)]
    chunks = [chunk for file in known for chunk in _chunks(file) if chunk.text.strip()]
    if not chunks:
        raise InputError(
            f"{display(path)} has no text to search. Give text, Markdown or HTML files, or a table "
            "of chunks; export PDF and Word files as text first."
        )
    unread = set(files) - set(known)
    return Corpus(
        display(path),
        chunks,
        sorted(display(f) for f in unread if f.suffix.lower() not in _PICTURES),
    )


def _in_counting_order(path: Path) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(12), path.as_posix())


def _chunks(file: Path) -> Iterator[Chunk]:
    if file.suffix.lower() not in _TABLES:
        text = read_text(file)
        if file.suffix.lower() in _PAGES:
            text = html.unescape(
                _UNSEEN_MARKUP.sub(lambda tag: "\n" * tag[0].count("\n") or " ", text)
            )
        yield Chunk(partial(display, file), text, is_file=True)
        return
    table = read_table(file, expected=_CHUNK_COLUMNS)
    text, source, place = (
        next(filter(None, map(table.find, names)), "")
        for names in (_CHUNK_COLUMNS, _SOURCE_COLUMNS, _PLACE_COLUMNS)
    )
    texts = (
        table[text]
        if text
        else table.frame.select(
            pl.concat_str(pl.all(), separator=" ", ignore_nulls=True)
        ).to_series()
    )
    order = [table[source]] if source else []
    if source and place:
        order.append(table[place].cast(pl.Float64, strict=False))
    frame = pl.DataFrame(
        {f"by{i}": key for i, key in enumerate(order)} | {"row": range(len(table))}
    )
    for row in frame.sort(frame.columns)["row"]:
        yield Chunk(partial(table.at, row), texts[row] or "")
