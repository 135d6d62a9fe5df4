"""The screen of `noworse import`."""

import shlex
from pathlib import Path

from noworse.commands.importing.result import Imported
from noworse.records.notices import texts
from noworse.records.wording import counted, listed, quoted
from noworse.reports.screen import Screen

_MOST_APPLICATIONS = 5


def paint(screen: Screen, result: Imported) -> None:
    calls = f"{counted(result.calls, 'call')} in " if result.calls else ""
    headline = f"{counted(result.cases, 'case')}, from {calls}{listed(result.sources)}"
    screen.banner("imported", headline)
    screen.gap()
    screen.paragraph(f"Wrote {listed(result.files, most=10)} in {result.folder}.")
    _applications(screen, result)
    if result.skipped:
        screen.gap()
        screen.paragraph("Skipped", "bold")
    for skipped in result.skipped:
        more = "; …" if skipped.count > len(skipped.places) else ""
        where = f" ({'; '.join(skipped.places)}{more})" if skipped.places else ""
        screen.paragraph(skipped.reason + where, lead=f"{skipped.count:>9,}  ")
    screen.warnings(texts(result.notices, "warning"))
    screen.notes(texts(result.notices, "note"))
    _next_steps(screen, result)


def _applications(screen: Screen, result: Imported) -> None:
    if len(result.applications) < 2:
        return
    screen.gap()
    screen.paragraph("Calls by system prompt. Take another with --where application=ID.", "bold")
    for one in result.applications[:_MOST_APPLICATIONS]:
        words = quoted(one.prompt, 50) if one.prompt else "no system prompt"
        words += f", with {counted(one.tools, 'tool')}" if one.tools else ""
        taken = " (taken)" if one.taken else ""
        screen.paragraph(words + taken, lead=f"{one.calls:>9,}  {one.id}  ")
    if len(result.applications) > _MOST_APPLICATIONS:
        screen.paragraph("--json lists more.", "dim")


def _next_steps(screen: Screen, result: Imported) -> None:
    folder = shlex.quote(result.folder)
    steps = [f"noworse check {folder}"]
    if result.edit:
        edit = Path(result.folder, result.edit)
        steps.insert(0, f"Make your change in {edit}. Until then, the two arms are the same.")
    if result.unlabelled:
        steps.append(f"noworse label {folder}")
    screen.gap()
    screen.paragraph("Next", "bold")
    for number, step in enumerate(steps, 1):
        screen.paragraph(step, lead=f"  {number}. ")
