"""The screen of `review`, which is the first place to name the arms."""

from collections.abc import Sequence

from noworse.commands.review.results import Split, Unblinded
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
    if result.outdated:
        screen.warnings([outdated_words(result.outdated)])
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
    differing = [
        (
            one.id,
            f"people say {one.people}, {scorer} {one.scorer}. {listed(one.arms)}: "
            f"{quoted(one.answer, 60)}",
        )
        for one in result.disagreements
    ]
    _by_case(screen, differing)
    if result.splits:
        screen.gap()
        screen.paragraph(f"People disagree on {counted(len(result.splits), 'answer')}.", "bold")
        _by_case(screen, [(one.id, _split_words(one)) for one in result.splits])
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
    note = f"The answers are from {result.run}."
    if result.graded or result.disputes:
        note += " The grades are in noworse-ledger/: commit it."
    if result.graded and graded_by == "person":
        note += " Run `noworse check` for the verdict on them."
    screen.notes([note])


def outdated_words(count: int) -> str:
    return (
        f"Set aside: {counted(count, 'saved grade')} whose answer or label has changed since. A "
        "grade counts only in a run that has what was graded."
    )


def _split_words(split: Split) -> str:
    votes = listed(f"{vote.by or 'someone unnamed'} says {vote.grade}" for vote in split.votes)
    return f"{votes}; it counts as {split.counted}. {quoted(split.answer, 60)}"


def _by_case(screen: Screen, lines: Sequence[tuple[str, str]]) -> None:
    for case_id, words in lines[:_MOST_DISAGREEMENTS]:
        screen.paragraph(words, lead=f"  {shortened(case_id, 24)}  ")
    if (rest := len(lines) - _MOST_DISAGREEMENTS) > 0:
        screen.paragraph(f"{rest:,} more: see --json.")
