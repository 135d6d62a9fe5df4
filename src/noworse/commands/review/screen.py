"""The screen of `review`, which is the first place to name the arms."""

from noworse.commands.review.results import Unblinded
from noworse.records.answer_key import TO_FILL_IN
from noworse.records.grades import GRADES
from noworse.records.metric_kinds import METRIC_KINDS
from noworse.records.wording import counted, listed, quoted, shortened
from noworse.reports.agreement_tables import concord_table, confusion_table
from noworse.reports.numbers import whole
from noworse.reports.screen import Screen

_MOST_DISAGREEMENTS = 8


def review_screen(screen: Screen, result: Unblinded) -> None:
    graded_by = METRIC_KINDS[result.scorer].graded_by
    scorer = "the judge" if graded_by == "judge" else "the scorer"
    headline = (
        f"{result.graded:,} of {counted(result.answers, 'answer')} graded for {result.metric}"
    )
    if found := result.agreement:
        headline += f"; {scorer} agrees on {found.agreed:,} of {found.n:,}"
    screen.banner("review", headline)
    if result.unfinished:
        screen.warnings(
            [
                f"Not counted yet: {counted(result.unfinished, 'saved grade')}. Resume the review, "
                "and press F to finish it."
            ]
        )
    if not result.random:
        screen.warnings(
            ["Some were picked because they flipped, so these figures may not hold for the rest."]
        )
    if result.graded:
        screen.gap()
        counts = {
            name: [whole(getattr(arm, name)) for arm in result.arms]
            for name in (*GRADES, "broke", "fixed")
        }
        screen.columns("by people", [arm.name for arm in result.arms], counts)
    if found:
        confusion_table(screen, found, "people", scorer.removeprefix("the "), GRADES)
        concord_table(screen, f"people and {scorer}", [found, *result.by_arm, *result.by_slice])
    screen.gap()
    for one in result.disagreements[:_MOST_DISAGREEMENTS]:
        screen.paragraph(
            f"people say {one.people}, {scorer} {one.scorer}. {listed(one.arms)}: "
            f"{quoted(one.answer, 60)}",
            lead=f"  {shortened(one.id, 24)}  ",
        )
    if (rest := len(result.disagreements) - _MOST_DISAGREEMENTS) > 0:
        screen.paragraph(f"{rest:,} more: see --json.")
    for dispute in result.disputes:
        screen.gap()
        screen.paragraph(
            f"The label of {shortened(dispute.id, 40)} is disputed: {quoted(dispute.reason, 200)}",
            "bold",
        )
        if dispute.command:
            screen.paragraph(
                f"If an arbiter upholds that, put in their NAME and each {TO_FILL_IN} value:"
            )
            screen.line(f"    {dispute.command}")
        else:
            screen.paragraph(f"The set has no label for {result.metric}: look at the suite.")
    then = " Run `noworse check` for the verdict on them." * (graded_by == "person")
    screen.notes(
        [f"The answers are from {result.run}. The grades are in noworse-ledger/: commit it.{then}"]
    )
