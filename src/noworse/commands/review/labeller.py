"""`review` on unlabelled cases: how far the labeller's labels agree with people's."""

from dataclasses import dataclass
from pathlib import Path

from noworse.commands.review.steps import ReviewOptions, metric_to_review
from noworse.errors import InputError
from noworse.files.text import display
from noworse.ledger.labels import Label
from noworse.project.finding_runs import find_run
from noworse.project.run_labels import run_labels
from noworse.project.stored_runs import read_run
from noworse.records.wording import counted, listed
from noworse.reports.screen import Screen
from noworse.stats.intervals import wilson


@dataclass(frozen=True, kw_only=True)
class LabellerAgreement:
    format: int = 1
    run: str
    metric: str
    compared: int
    """Cases that both labelled, and neither skipped."""
    agreed: int
    interval: tuple[float, float] | None
    differing: tuple[str, ...]


def labeller_agreement(path: Path, options: ReviewOptions) -> LabellerAgreement | None:
    """None if the metric has its labels, so that its answers are graded as usual."""
    found = find_run(path, run=options.run)
    run = read_run(found.folder)
    if (metric := metric_to_review(run, options.metric).name) not in run.cases.unlabelled:
        return None
    if metric in (own.name for own in run.cases.preferred):
        raise InputError(
            f"{metric} is a preference, which gives no answer a grade. To have people choose, "
            "take the judge out, run again, and use `noworse label`."
        )
    labels = run_labels(found, run)
    if labels.by_model is None:
        raise InputError(
            f"{display(found.folder)} has unlabelled cases, and no `labeller` to check. Label them "
            "with `noworse label`."
        )
    people, model = labels.by_people[metric], labels.by_model[metric]
    both = {row: _agree(people[row], model[row]) for row in sorted(people.keys() & model.keys())}
    compared = [agrees for agrees in both.values() if agrees is not None]
    return LabellerAgreement(
        run=display(found.folder),
        metric=metric,
        compared=len(compared),
        agreed=sum(compared),
        interval=wilson(sum(compared), len(compared)) if compared else None,
        differing=tuple(run.cases.ids[row] for row, agrees in both.items() if agrees is False),
    )


def _agree(one: Label, other: Label) -> bool | None:
    seen_by_both = {*one.right, *one.wrong} & {*other.right, *other.wrong}
    if not seen_by_both:
        return None
    return all((answer in one.right) == (answer in other.right) for answer in seen_by_both)


def labeller_screen(screen: Screen, result: LabellerAgreement) -> None:
    headline = f"no case has both a person's {result.metric} and the labeller's"
    if result.interval:
        low, high = result.interval
        headline = (
            f"the labeller agrees with people on {result.agreed:,} of "
            f"{counted(result.compared, 'case')} for {result.metric} "
            f"(95% interval: {low:.0%} to {high:.0%})"
        )
    screen.banner("review", headline)
    if result.differing:
        screen.paragraph(f"They differ on {listed(result.differing, 8)}.")
    screen.notes(
        [
            f"The answers are from {result.run}. To compare more cases, label them with `noworse "
            "label`, on a run without `trust_labeller`."
        ]
    )
