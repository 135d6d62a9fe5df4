"""Why a check is held back whatever its interval says, and what lifts that."""

from typing import NamedTuple

from noworse.gate.doubts import LIST_GOLD_ADVICE
from noworse.records.results import Candidate, Hold


class HoldWords(NamedTuple):
    """`headline` may name the {candidate}, the {baseline} and the held {checks}."""

    headline: str
    way_on: str


_WORDS: dict[Hold, HoldWords] = {
    "ungraded": HoldWords(
        "people have not yet graded every answer",
        "Grade the rest with `noworse review`: some of the grades settle nothing.",
    ),
    "skipped_labels": HoldWords(
        "too many cases were skipped to tell on {checks}",
        "Label the skipped cases with `noworse label --again`: each counts against the candidate.",
    ),
    "model_labels": HoldWords(
        "a model's labels cannot rule out a drop on {checks}",
        "Have a person label them, with `noworse label`. A model's mistakes shrink a drop.",
    ),
    "split_orders": HoldWords(
        "the judge's verdict on {checks} changes too often with the order of the answers",
        "Sharpen `criteria`, or use a stronger judge. Or take the judge out, and have people "
        "choose, with `noworse label`.",
    ),
    "longer_wins": HoldWords(
        "{candidate} passes on {checks} by a judge that nearly always picks the longer answer",
        "Read the judge's reasons in the report. If the longer answers are really better, take "
        "the judge out, and have people confirm it with `noworse label`.",
    ),
    "baseline_missing": HoldWords(
        "{baseline} lacks too many answers on {checks} to be compared with",
        "Get the baseline's missing answers and run again: `missing: wrong` leaves out at most 5% "
        "of a check, and no must-pass case that the candidate gets wrong.",
    ),
    "nothing_right": HoldWords(
        "neither arm gets any case right, so the set-up looks broken",
        "Check that the answers are spelled as the gold is, and come from the right column.",
    ),
    "baseline_unreadable": HoldWords(
        "too many answers of {baseline} cannot be read on {checks}, so the set-up looks broken",
        "Read the baseline's answers, and mend their format, column or token cap. If they are "
        "really that bad, judge the candidate alone, with --minimum.",
    ),
    "one_answer": HoldWords(
        "{baseline} gives one answer to every case, so the set-up looks broken",
        "Read its answers. If that answer is right, give it as the gold of a few cases.",
    ),
    "drop_by_weight": HoldWords(
        "{candidate} breaks requests that weigh more than the margin on {checks}",
        "Read the broken cases: each stands for many requests.",
    ),
    "empty_answers": HoldWords(
        "{candidate} passes on {checks} only by giving empty answers or errors",
        "Find out why the answers are empty. If an empty answer can be right, score it with a "
        "function of your own.",
    ),
    "list_gold": HoldWords(
        "{candidate} passes on {checks} only on the milder reading of a list in the gold",
        LIST_GOLD_ADVICE,
    ),
}


def main_hold(candidate: Candidate) -> tuple[Hold, HoldWords] | None:
    """The one to mend first, among those that keep the candidate from shipping."""
    holds = {
        check.held_by
        for check in candidate.checks
        if check.is_open or candidate.verdict == "incomplete"
    }
    return next(((hold, words) for hold, words in _WORDS.items() if hold in holds), None)
