"""From unlabelled requests, the ones most worth labelling next."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from noworse.commands.tools.tool_lists import ToolLists
from noworse.errors import InputError
from noworse.files.tables import read_table
from noworse.files.text import display, read_text
from noworse.records.labels import UNLABELLED, fold
from noworse.records.progress import Watcher
from noworse.studies.neighbours import Neighbourhood
from noworse.suite.columns import ALL_USUAL_NAMES, first_usual
from noworse.targets.encoder import load_encoder


@dataclass(frozen=True, kw_only=True)
class Sheet:
    requests: int
    already_in_set: int
    gold_column: str
    rows: pl.DataFrame


def pick_requests(lists: ToolLists, file: Path, most: int, watcher: Watcher) -> Sheet:
    cases = lists.workspace.cases if lists.workspace else None
    if file.suffix.lower() == ".txt":
        table = read_table(
            [{"text": line} for line in read_text(file).split("\n") if line.strip()],
            name=display(file),
        )
    else:
        table = read_table(file, expected=ALL_USUAL_NAMES)
    column = first_usual(table, "text") or (table.columns[0] if len(table.columns) == 1 else None)
    if column is None:
        raise InputError(
            f'{table.name} has no column "text" with the requests. {table.column_list()}'
        )
    known = (
        {fold(text or "") for text in cases.table[cases.text_column]}
        if cases and cases.text_column
        else set()
    )
    distinct = {
        fold(text): row
        for row, text in reversed(list(enumerate(table[column])))
        if text and text.strip()
    }
    fresh = sorted(row for text, row in distinct.items() if text not in known)
    texts = table[column].gather(fresh).to_list()
    picked = (
        Neighbourhood(lists.shown.tools, load_encoder(watcher)).borderline(texts, most)
        if texts
        else []
    )
    gold = (cases and cases.tool_field) or "tool"
    rows = table.frame[[fresh[one.row] for one in picked]].with_columns(
        pl.Series("between", [" / ".join(one.between) for one in picked], dtype=pl.String),
        # An empty gold would mean "no tool".
        pl.Series(gold, [UNLABELLED] * len(picked), dtype=pl.String),
    )
    return Sheet(
        requests=len(distinct),
        already_in_set=len(distinct) - len(fresh),
        gold_column=gold,
        rows=rows,
    )
