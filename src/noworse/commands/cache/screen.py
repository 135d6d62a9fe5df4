"""The screen of `noworse cache`."""

from rich.text import Text

from noworse.commands.cache.steps import Contents
from noworse.records.wording import counted
from noworse.reports.screen import Row, Screen


def render(held: Contents, *, width: int) -> Text:
    screen = Screen(width)
    if held.removed is not None:
        screen.paragraph(f"Deleted {counted(held.removed, 'answer')}.", lead="")
    size = f" ({held.bytes / 1e6:,.1f} MB)" if held.answers else ""
    screen.paragraph(f"{held.path} holds {counted(held.answers, 'answer')}{size}.", "bold", lead="")
    if held.in_batches:
        screen.paragraph(f"Open batches promise {held.in_batches:,} more.", lead="")
    if held.sources:
        screen.gap()
        rows = [
            Row(
                s.source,
                (f"{s.answers:,}", f"{s.oldest:%Y-%m-%d %H:%M}", f"{s.newest:%Y-%m-%d %H:%M}"),
            )
            for s in held.sources
        ]
        screen.table(Row("from", ("answers", "oldest (UTC)", "newest (UTC)")), rows)
    return screen.text()
