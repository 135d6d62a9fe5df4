"""Lines for a terminal. Users' text goes in as text: never as markup or control codes."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from rich.cells import cell_len
from rich.text import Text

from noworse.reports.numbers import ABSENT

_CONTROL = re.compile(
    "[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
# CI services run log lines that look like these as commands.
_LOG_COMMAND = re.compile(r"^(\s*:)(:)|(#)(#(?:vso)?\[)", re.MULTILINE)
INDENT = 2


def printable(text: str) -> str:
    visible = _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
    return _LOG_COMMAND.sub(lambda found: " ".join(filter(None, found.groups())), visible)


@dataclass(frozen=True)
class Row:
    """A name and its figures, or a heading when there are no figures."""

    name: str
    cells: Sequence[str] = ()
    mark: str = ""
    style: str = ""


class Screen:
    def __init__(self, width: int) -> None:
        self.width = max(width, 40)
        self._lines: list[Text] = []

    def line(self, text: str, style: str = "") -> None:
        self._lines.append(Text(printable(text).rstrip(), style))

    def gap(self) -> None:
        if self._lines and self._lines[-1].plain:
            self.line("")

    def paragraph(
        self, text: str, style: str = "", *, lead: str = " " * INDENT, lead_style: str = ""
    ) -> None:
        """Wrapped at spaces only, so that a path or a flag can be copied whole."""
        indent, rows = cell_len(lead), [""]
        for word in printable(text.replace("\n", " ")).split(" "):
            if rows[-1] and indent + cell_len(f"{rows[-1]} {word}") > self.width:
                rows.append("")
            rows[-1] = f"{rows[-1]} {word}" if rows[-1] else word
        for number, row in enumerate(rows):
            start = Text(" " * indent) if number else Text(printable(lead), lead_style)
            self._lines.append(Text.assemble(start, (printable(row), style)))

    def table(self, header: Row, rows: Sequence[Row]) -> None:
        """Names to the left, figures to the right. A name too long for that gets its own line."""
        header, *rows = (
            replace(row, cells=[_one_line(cell) for cell in row.cells]) for row in (header, *rows)
        )
        filled = [row for row in (header, *rows) if row.cells]
        widths = [
            max(map(cell_len, column))
            for column in zip(*(row.cells for row in filled), strict=True)
        ]
        longest = max((cell_len(_one_line(row.name)) for row in filled), default=0)
        gap = 2 if INDENT + longest + sum(widths) + 2 * len(widths) <= self.width else 1
        room = max(min(longest, self.width - INDENT - sum(widths) - gap * len(widths)), 0)
        for row in (header, *rows):
            name, mark, style = _one_line(row.name), row.mark, "dim" if row is header else row.style
            if not row.cells:
                self.paragraph(name, style, lead=mark.ljust(INDENT), lead_style=style)
                continue
            if cell_len(name) > room:
                self.line(mark.ljust(INDENT) + name, style)
                name = mark = ""
            figures = (
                " " * (gap + width - cell_len(cell)) + cell
                for cell, width in zip(row.cells, widths, strict=True)
            )
            self.line(
                mark.ljust(INDENT) + name + " " * (room - cell_len(name)) + "".join(figures), style
            )

    def banner(self, word: str, headline: str, colour: str = "cyan") -> None:
        self.paragraph(headline, "bold", lead=f"{word.upper()}  ", lead_style=f"bold {colour}")

    def warnings(self, warnings: Iterable[str]) -> None:
        for warning in warnings:
            self.gap()
            self.paragraph(warning, "yellow", lead="! ", lead_style="yellow")

    def notes(self, notes: Iterable[str]) -> None:
        self.gap()
        for note in dict.fromkeys(notes):
            self.paragraph(note, "dim")

    def columns(
        self, title: str, names: Sequence[str], columns: Mapping[str, Sequence[str]]
    ) -> None:
        """A table, without the columns that have no figure."""
        shown = {head: cells for head, cells in columns.items() if set(cells) - {ABSENT, ""}}
        rows = [Row(name, cells) for name, *cells in zip(names, *shown.values(), strict=True)]
        self.table(Row(title, list(shown)), rows)

    def text(self) -> Text:
        return Text("\n").join(self._lines)


def _one_line(text: str) -> str:
    return printable(text.replace("\n", " "))
