"""What `confirm` found, or would take, in words that any report can use."""

from noworse.records.results import Candidate, FurtherCost
from noworse.records.settings import USUAL_CONFIRM
from noworse.records.wording import counted


def confirmed_words(candidate: Candidate) -> str | None:
    found = candidate.confirmed
    if not found or not found.cases:
        return None
    asked = (
        f"{counted(found.cases, 'case')} differed at first, and got {found.answers} answers from "
        "each arm."
    )
    if not found.steady and not found.flaky:
        return asked
    return (
        f"{asked} Of the broken cases, {counted(found.steady, 'is', 'are')} steady (worse in most "
        f"answers) and {found.flaky:,} flaky."
    )


def offer_words(further: FurtherCost, *, is_judged: bool) -> str:
    return (
        f"Tell noise from harm: --confirm asks the {counted(further.cases, 'case')} that changed "
        f"{USUAL_CONFIRM - 1} more times ({further.words(is_judged=is_judged)})."
    )
