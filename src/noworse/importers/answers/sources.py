"""Reading `compare`'s files so that large ones hold the cases' text only once."""

import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from noworse.files.tables import read_table
from noworse.importers.answers.joining import ColumnChoice
from noworse.importers.logs.recognising import read_answers
from noworse.importers.logs.shape import LoggedArm
from noworse.records.tables import SparedTexts, Table
from noworse.suite.columns import ALL_USUAL_NAMES, first_usual

LARGE_BYTES = 50_000_000
Held = Table | list[LoggedArm]


def read_sources(
    sources: Sequence[Any],
    labels: Sequence[str],
    choice: ColumnChoice,
    needed: Collection[str],
    set_table: Table | None,
) -> list[Held]:
    """A large candidate is read before the baseline, and keeps only hashes of its texts."""

    expected = [*ALL_USUAL_NAMES, *choice.named(), *needed]

    def read(index: int) -> Held:
        return read_answers(sources[index], name=labels[index], expected=expected)

    def has_ids(held: Held) -> bool:
        return isinstance(held, Table) and bool(
            held.find(choice.id) if choice.id else first_usual(held, "id")
        )

    def spare_text(held: Held) -> str | None:
        if not isinstance(held, Table) or not has_ids(held):
            return None
        column = held.find(choice.text) if choice.text else first_usual(held, "text")
        others = [name for name in (*choice.named(), *needed) if name != choice.text]
        is_read = held.overlap(column, map(held.find, others))
        return None if is_read or column not in held.columns else column

    def read_lean(index: int) -> Held:
        held = read(index)
        if not isinstance(held, Table) or not (column := spare_text(held)):
            return held
        spared = SparedTexts(
            held[column].hash(), lambda: read_table(sources[index], expected=expected)[column]
        )
        return replace(held, frame=held.frame.drop(column), spared=spared)

    early = {
        index: read_lean(index) for index in range(1, len(sources)) if _is_large(sources[index])
    }
    found = [early[index] if index in early else read(index) for index in range(len(sources))]
    if spare_text(found[0]) and all(map(has_ids, [*found, *filter(None, [set_table])])):
        return found
    # The texts are needed after all: to match by, or because the baseline lacks them.
    return [
        read(i) if isinstance(own, Table) and own.spared else own for i, own in enumerate(found)
    ]


def _is_large(source: Any) -> bool:
    return (
        isinstance(source, str | os.PathLike)
        and Path(source).is_file()
        and Path(source).stat().st_size > LARGE_BYTES
    )
