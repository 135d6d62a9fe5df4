"""What a report says of `prefer`."""

from collections.abc import Iterator
from math import floor

from noworse.records.results import Candidate
from noworse.records.wording import counted


def preference_words(candidate: Candidate) -> Iterator[str]:
    for own in candidate.preferences:
        compared, words = own.won + own.lost + own.tied, ""
        if compared:
            words += (
                f"On {own.metric}, {candidate.name} won {own.won:,}, lost {own.lost:,} and tied "
                f"{own.tied:,}. "
            )
        if decided := own.longer_won + own.shorter_won:
            words += f"The longer answer won {own.longer_won:,} of {decided:,}. "
        if own.judged:
            leaves = ", left out of the count" * bool(own.split)
            words += (
                f"The judge's two orders disagree on {own.split:,} of "
                f"{counted(own.judged, 'case')}{leaves}. "
            )
        yield words + _margin_words(candidate, own.metric)


def _margin_words(candidate: Candidate, metric: str) -> str:
    checks = [check for check in candidate.checks if check.metric == metric and not check.must_pass]
    overall = next(check for check in checks if not check.slice)
    lead = "Ruled out" if all(own.status == "safe" for own in checks) else "To be ruled out"
    margins = {check.margin for check in checks if check.slice}
    in_slices = f" (in a slice, {_odds(max(margins))})" if margins else ""
    loss = f"losing by more than {_odds(overall.margin)}{in_slices}"
    return f"{lead}: {loss}, with ties as half each."


def _odds(margin: float) -> str:
    losses = floor(round(50 + 50 * margin, 6))
    return f"{losses} to {100 - losses}"
