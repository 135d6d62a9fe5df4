"""The screen of `why`."""

import shlex
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from noworse.commands.why.harm import Group
from noworse.commands.why.steps import Cause, Explanation
from noworse.records.results import Findings
from noworse.records.wording import counted, listed
from noworse.reports import sentences
from noworse.reports.edits import where_they_differ
from noworse.reports.labelling import awaits_labels
from noworse.reports.screen import Screen
from noworse.reports.terminal_tables import checks_table

_MOST_TEXTS = 3
_LONGEST_TEXT = 240
_IN_PLAIN_WORDS = {
    "model": "The cause is the model itself, and no edit to what it reads.",
    "program": "The cause lies inside your program, which noworse cannot split. Name its prompt, "
    "examples or tools in the suite, and those can be searched.",
}


def paint_causes(screen: Screen, result: Explanation) -> None:
    _banner(screen, result)
    screen.warnings([*result.warnings, *(result.repair.warnings if result.repair else ())])
    screen.gap()
    screen.paragraph(
        f"Of {counted(result.asked_again, 'broken case')} asked again, {result.broke_again} broke "
        f"again. The arms differ in {counted(result.changes, 'change')}."
    )
    for _, causes in groupby(result.causes, key=lambda cause: cause.group):
        _causes(screen, list(causes))
    screen.gap()
    for kind in dict.fromkeys(cause.kind for cause in result.causes):
        if words := _IN_PLAIN_WORDS.get(kind):
            screen.paragraph(words, "bold")


def paint(screen: Screen, result: Explanation, others: Sequence[Group]) -> None:
    paint_causes(screen, result)
    if result.repair:
        _repair(screen, result.repair)
    screen.gap()
    _next_step(screen, result)
    if others and not (result.repair and result.repair.verdict == "ship"):
        other = others[0]
        flags = ["--arm", other.arm, "--slice", other.name]
        flags += ["--metric", other.metric] if other.metric != result.metric else []
        left = counted(len(others), "more group was", "more groups were")
        screen.notes([f"{left} harmed. For the next, add: {shlex.join(flags)}"])


def _banner(screen: Screen, result: Explanation) -> None:
    where = "overall" if result.slice_name == "overall" else f"on {result.slice_name}"
    harm = f"the drop of {result.candidate} {where}"
    if result.outcome == "explained":
        share = f"{len(result.causes)} of {counted(result.changes, 'change')}"
        screen.banner("cause", f"{share} made {harm}", "red")
    elif result.outcome == "noise":
        screen.banner("no cause", f"Few cases break again, so {harm} looks like noise", "yellow")
    elif result.outcome == "unexplained":
        screen.banner("no cause", f"No undoing reliably mends {harm}", "yellow")
    else:
        screen.banner("incomplete", f"The search for the cause of {harm} stopped", "magenta")


def _causes(screen: Screen, causes: Sequence[Cause]) -> None:
    screen.gap()
    undone = [cause for cause in causes if cause.undone]
    if len(undone) < len(causes):
        screen.paragraph("These harm only together, so the repair need not undo them all:")
    for own in (undone, *([cause] for cause in causes if not cause.undone)):
        names = Counter(cause.change for cause in own)
        what = listed(name if n == 1 else f"{name} ({n} times)" for name, n in names.items())
        screen.paragraph(
            f"{what[0].upper()}{what[1:]}. Undoing {'it' if len(own) == 1 else 'them all'} "
            f"restores {own[0].restored} of {own[0].of}.",
            "bold",
        )
        for cause in own[:_MOST_TEXTS]:
            before, after = where_they_differ(cause.before, cause.after, _LONGEST_TEXT)
            for mark, text, colour in (("-", before, "red"), ("+", after, "green")):
                if text:
                    screen.paragraph(text, colour, lead=f"    {mark} ", lead_style=colour)
        if (more := len(own) - _MOST_TEXTS) > 0:
            screen.paragraph(f"{more} more, which `why --json` lists", "dim", lead="    … ")


def _repair(screen: Screen, repair: Findings) -> None:
    [candidate] = repair.candidates
    screen.gap()
    if candidate.unchanged:
        screen.paragraph(f"With that undone, nothing is left of the change to {repair.baseline}.")
        return
    screen.paragraph(
        f"With that undone, on all {repair.cases:,} cases, the verdict would be {repair.verdict}: "
        f"{sentences.headline(repair)}"
    )
    if any(check.n for check in candidate.checks) and not awaits_labels(candidate):
        screen.gap()
        checks_table(screen, repair, candidate, details=False)


def _next_step(screen: Screen, result: Explanation) -> None:
    if result.outcome == "incomplete":
        screen.paragraph("Run the same command to go on: the answers are kept.", "bold")
    elif not result.repair:
        screen.paragraph(
            "The verdict stands. To tell noise from a small drop, check again with more cases or "
            "with --repeats.",
            "bold",
        )
    elif not result.patch:
        screen.paragraph("No patch can undo that. Edit the program, and check again.", "bold")
    else:
        screen.paragraph("Your files are as they were. Apply the repair, and check again:")
        screen.line(f"    {result.patch.command}", "bold")
        if result.patch.by_hand:
            screen.paragraph(f"The patch leaves out {listed(result.patch.by_hand)}: edit by hand.")
        if result.repair.verdict == "block":
            screen.paragraph(
                "That is not enough to ship. After the check, `why` explains the rest."
            )
        if any(map(awaits_labels, result.repair.candidates)):
            screen.paragraph("That check will ask for the labels that the repair still needs.")
