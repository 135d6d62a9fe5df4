"""The `value` scorer: a number from the answer, scaled to its range."""

from contextlib import suppress
from fractions import Fraction

from noworse.records.cases import CaseSet
from noworse.records.metrics import Metric
from noworse.records.nested import text_at
from noworse.records.notices import note
from noworse.records.scorer_options import WIDEN_RANGE, ValueOptions
from noworse.records.wording import quoted, shortened
from noworse.scoring.by_answer import plain_scorer
from noworse.scoring.conclusions import concluded_number
from noworse.scoring.marks import Mark, Said, graded, wrong
from noworse.scoring.scorer import Scorer, Setup


def build(metric: Metric, cases: CaseSet, setup: Setup) -> Scorer:
    options = metric.settings(ValueOptions)
    (low, high), (worst, best) = options.range, options.scale

    def mark(said: Said) -> Mark:
        number = _number(said.text)
        if number is None and _was_measured(said, metric.path):
            # As the worst, a gap in the baseline's numbers would hide a candidate's drop.
            return Mark(None, "missing", f"Its {metric.path} is {quoted(said.text)}, and no number")
        if number is None:
            return wrong("It gives no one clear number", "unparsable")
        if not low <= number <= high:
            # Cut to the range, a change beyond its end would not show.
            words = f"{shortened(said.text, 40)} is outside {low:g} to {high:g}. {WIDEN_RANGE}"
            return Mark(None, "missing", words)
        return graded(abs((float(number) - worst) / (best - worst)))

    scorer = plain_scorer(metric, cases, mark)
    scorer.reads_returned = bool(metric.path)
    words = (
        f"{metric.name} is shown in its own unit, and {options.better} is better. Its changes are "
        f"in points of its range: a drop of 1 point is {(high - low) / 100:g} "
        f"{'more' if options.better == 'lower' else 'less'}."
    )
    scorer.warnings = [note("own_unit", words)]
    return scorer


def _was_measured(said: Said, path: str | None) -> bool:
    """By a program or in a file's column, and not by the model in its answer."""
    if not path or not said.returned:
        return False
    return text_at(said.returned.decode(errors="replace"), path) is not None


def _number(text: str) -> float | Fraction | None:
    if "_" not in text and any(map(str.isdigit, text)):
        with suppress(ValueError):
            return float(text)
    found = concluded_number(text)
    return found and found.value
