"""People's grades, as the ledger's reviews have them."""

from collections import Counter
from collections.abc import Iterable

from noworse.ledger.events import Review
from noworse.records.grades import GRADES, Grade


def settled_grades(reviews: Iterable[Review]) -> dict[str, Grade]:
    """By card. Each person's last grade is a vote, and a tie goes to the lower grade."""
    votes: dict[str, dict[str | None, Grade]] = {}
    for review in reviews:
        for one in review.grades:
            if one.grade:
                votes.setdefault(one.card, {})[review.by] = one.grade
    return {
        card: max(reversed(GRADES), key=Counter(own.values()).__getitem__)
        for card, own in votes.items()
    }
