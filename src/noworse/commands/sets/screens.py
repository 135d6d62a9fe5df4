"""The screens of the `set` commands."""

from noworse.commands.sets.add import Added
from noworse.commands.sets.agree import Agreement
from noworse.commands.sets.lint import Lint
from noworse.commands.sets.relabel import Relabelled
from noworse.commands.sets.status import SetStatus
from noworse.records.wording import counted, listed, quoted, shortened
from noworse.reports.agreement_tables import concord_table, confusion_table
from noworse.reports.ledger_words import reading_words
from noworse.reports.numbers import ABSENT
from noworse.reports.screen import Screen

_MOST_DIFFERENCES = 15


def lint_screen(screen: Screen, lint: Lint) -> None:
    errors = sum(finding.severity == "error" for finding in lint.findings)
    found = (
        f"{counted(errors, 'error')} and {counted(len(lint.findings) - errors, 'warning')}"
        if lint.findings
        else "nothing found"
    )
    screen.banner(
        "lint",
        f"{lint.file}, {counted(lint.cases, 'case')}: {found}",
        "red" if errors else "yellow" if lint.findings else "green",
    )
    for finding in lint.findings:
        mark, style = ("✗ ", "red") if finding.severity == "error" else ("! ", "yellow")
        screen.gap()
        screen.paragraph(finding.message, lead=mark, lead_style=style)
    if any(len(finding.cases) > 6 for finding in lint.findings):
        screen.notes(["--json lists every case."])


def status_screen(screen: Screen, status: SetStatus) -> None:
    current = next((version for version in status.versions if version.current), None)
    if current is None:
        screen.banner("edited", f"{status.file} is no frozen version: {status.edits}", "red")
    else:
        what = f"version {current.version}" if current.version else "not frozen"
        state = f". It is blind, and {current.state}" if status.blind else ""
        screen.banner("set", f"{status.file} is {what}{state}")
    if not status.blind and current and not current.version:
        screen.notes(
            ["`noworse set freeze` guards it against edits, and `blind: true` counts looks at it."]
        )
        return
    versions = status.versions
    screen.gap()
    screen.columns(
        "version",
        [(version.version or ABSENT) + " (now)" * version.current for version in versions],
        {
            "frozen": [(version.frozen or ABSENT)[:10] for version in versions],
            "cases": [f"{version.cases:,}" for version in versions],
            "seen": [f"{version.seen_cases:,}" for version in versions],
            "looks": [f"{version.looks:,}" for version in versions],
            "decisions": [f"{version.decisions:,}" for version in versions],
            "state": [version.state for version in versions],
        },
    )
    screen.gap()
    for version in versions:
        for note in version.notes:
            screen.paragraph(note, lead=f"  {version.version}: ")
    counts = (
        "A second look or a decision spends a version: its results are then biased."
        if status.blind
        else "Without `blind: true`, only the first look is recorded."
    )
    screen.notes([f"{counts} `noworse log` has the timeline."])


def relabelled_screen(screen: Screen, result: Relabelled) -> None:
    changes = listed(
        f"{c.column} of {c.id} is {quoted(c.after, 30)}, was {quoted(c.before, 30)}"
        for c in result.changes
    )
    screen.banner(f"version {result.version}" if result.version else "relabelled", changes)
    screen.warnings(result.warnings)
    screen.gap()
    for reading in result.versions:
        screen.paragraph(f"Version {reading.version}: {reading_words(reading)}.")
    seen = "after" if result.results_seen else "before"
    if result.version:
        note = (
            f"Recorded as made {seen} results were seen. The suite now reads {result.file}; the "
            "old file is as it was."
        )
    else:
        note = (
            f"The change is in {result.file}. Its labels are not frozen, so no reason or arbiter "
            "is recorded: `noworse set freeze` starts that. Run `noworse check` for the verdict."
        )
    screen.notes([note])


def added_screen(screen: Screen, result: Added) -> None:
    into = f" to the slice {result.slice}" if result.slice and result.added else ""
    version = f", as version {result.version}" if result.version and result.added else ""
    screen.banner(
        "added",
        f"{counted(result.added, 'case')}{into}; {result.file} has {result.cases:,}{version}",
    )
    if short := listed(f"{n:,} more for {name}" for name, n in result.still_needed.items()):
        screen.warnings([f"The pool ran short: {short}."])
    if result.from_disputes and result.added:
        screen.warnings(
            [
                "These are the hard cases, on which the arms differed. Rates on them understate "
                "those on your traffic."
            ]
        )
    elif result.from_disputes and result.duplicates:
        screen.notes(["To make a golden set of these labels, name another suite with --suite."])
    places = ", ".join(result.duplicates_at[:5])
    columns = result.left_out_columns
    lacking = f"the column{'s' if len(columns) > 1 else ''} {listed(columns)}, which the set lacks"
    left_out = {
        f"{counted(result.duplicates, 'duplicate')} ({places})": result.duplicates,
        f"{result.unlabelled:,} still to be labelled": result.unlabelled,
        lacking: columns,
    }
    if words := [what for what, any_there in left_out.items() if any_there]:
        screen.notes([f"Left out: {'; '.join(words)}."])


def agreement_screen(screen: Screen, result: Agreement) -> None:
    fields = result.fields
    differing = len({difference.id for field in fields for difference in field.differences})
    screen.banner(
        "agree",
        f"{result.first} and {result.second} differ on {differing:,} of "
        f"{counted(fields[0].n, 'case')}",
    )
    concord_table(screen, "field", fields)
    for field in fields:
        concord_table(screen, field.name, field.slices)
        confusion_table(screen, field, "first", "second")
        screen.gap()
        for one in field.differences[:_MOST_DIFFERENCES]:
            text = f"  {quoted(one.text, 50)}" if one.text else ""
            screen.paragraph(
                f"{quoted(one.first, 24)} / {quoted(one.second, 24)}{text}",
                lead=f"  {(field.name + ', ') * (len(fields) > 1)}{shortened(one.id, 20)}: ",
            )
        if len(field.differences) > _MOST_DIFFERENCES:
            screen.paragraph(f"{len(field.differences) - _MOST_DIFFERENCES:,} more: see --json.")
    screen.notes(
        [f"Left out: {counted(result.only_in_one, 'case')} that only one file has."]
        if result.only_in_one
        else []
    )
