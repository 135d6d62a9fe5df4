"""People's grades, as the ledger's reviews have them."""

from collections import Counter
from collections.abc import Iterable

from msgspec.structs import replace

from noworse.ledger.events import Graded, Review
from noworse.records.grades import GRADES, Grade
from noworse.records.labels import fold

WITHDRAWN = ""
"""As a dispute, it ends that person's earlier one, which None would leave standing."""


def person(name: str | None) -> str | None:
    """`Alice` and `alice` are one person."""
    return " ".join(fold(name or "").split()) or None


def updated(earlier: Graded | None, later: Graded) -> Graded:
    """What the later one does not speak of stays."""
    if earlier is None:
        return later
    dispute = earlier.dispute if later.dispute is None else later.dispute
    return replace(later, grade=later.grade or earlier.grade, dispute=dispute)


def last_words(reviews: Iterable[Review]) -> dict[str, dict[str | None, Graded]]:
    """By card and person: their last grade, and their last dispute."""
    found: dict[str, dict[str | None, Graded]] = {}
    for review in reviews:
        by = person(review.by)
        for one in review.grades:
            said = found.setdefault(one.card, {})
            said[by] = updated(said.get(by), one)
    return found


def settled_grades(reviews: Iterable[Review]) -> dict[str, Grade]:
    """By card. Each person's last grade is a vote, and a tie goes to the lower grade."""
    votes = {
        card: Counter(one.grade for one in said.values() if one.grade)
        for card, said in last_words(reviews).items()
    }
    return {card: max(reversed(GRADES), key=own.__getitem__) for card, own in votes.items() if own}
