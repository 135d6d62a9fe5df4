"""A suite's pin: written by the cases' content, and lined up with today's cases."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from noworse.errors import InputError
from noworse.files.text import display
from noworse.gate.layout import Layout
from noworse.ledger.events import Pin, PinnedMetric
from noworse.ledger.hashes import content_keys
from noworse.ledger.store import Ledger
from noworse.project.suite_ledger import SuiteLedger
from noworse.project.workspace import Workspace
from noworse.records.answers import ScoredArm
from noworse.records.cases import CaseSet, Floats, content_hash
from noworse.records.metrics import Metric
from noworse.records.notices import Notice, note, warning
from noworse.records.pins import Pinned
from noworse.records.wording import counted, listed

FEWEST_SHARED = 0.5
"""With less of its cases left than this, a pin stands for another set."""


@dataclass(frozen=True)
class Standing:
    """The pin that holds today."""

    event: Pin
    pinned: Pinned
    notices: Sequence[Notice]


def pins_of(store: Ledger, suite: str, cases: CaseSet) -> list[Pin]:
    """Oldest first. A suite that was moved or renamed is known by its cases."""

    def was_moved(pin: Pin) -> bool:
        is_gone = not (store.folder.parent / pin.suite).exists()
        return is_gone and not set(pin.cases).isdisjoint(content_keys(cases, pin.columns))

    for pin in store.of(Pin):
        if not pin.suite:
            raise _damaged(store, pin, "it names no suite")
    return [pin for pin in store.of(Pin) if pin.suite == suite or was_moved(pin)]


def pinned_metrics(
    workspace: Workspace, arm: ScoredArm, rows: Sequence[int]
) -> dict[str, PinnedMetric]:
    metrics = {}
    for metric in workspace.cases.metrics:
        frame = arm.scores[metric.name].frame.filter(order=0)
        grid = np.full((arm.answers.repeats, len(workspace.cases)), np.nan)
        grid[frame["repeat"].to_numpy(), frame["case"].to_numpy()] = frame["value"].to_numpy()
        grid[:, ~workspace.layout.applies[metric.name]] = np.nan
        scores = [[None if np.isnan(s) else s for s in own] for own in grid[:, rows].tolist()]
        metrics[metric.name] = PinnedMetric(_scorer_print(workspace, metric), scores)
    return metrics


def standing_pin(workspace: Workspace, ledger: SuiteLedger) -> Standing | None:
    """Raises if it cannot be compared with, since a gate that lapses must not pass."""
    cases = workspace.cases
    if not (pins := pins_of(ledger.store, ledger.name, cases)):
        return None
    pin = pins[-1]
    places = {key: place for place, key in enumerate(pin.cases)}
    rows = np.array([places.get(key, -1) for key in content_keys(cases, pin.columns)])
    if cause := _why_incomparable(workspace, pin, int((rows >= 0).sum())):
        is_lacking = cases.unlabelled and not cases.preferred
        way_on = "Label them" if is_lacking else "Undo that, or run `noworse pin` again"
        raise InputError(
            f"The pin of {pin.time[:10]} cannot be compared with: {cause}. {way_on}. To do "
            f"without a pin, delete this suite's {display(ledger.store.folder)}/*-pin-*.json."
        )
    scores = {}
    for name, applies in workspace.layout.applies.items():
        scores[name] = np.full((len(cases), 1), np.nan)
        if name in pin.metrics:
            is_pinned = applies & (rows >= 0)
            scores[name] = np.where(is_pinned[:, None], _grid(ledger, pin, name)[rows], np.nan)
    pinned = Pinned(id=pin.id, time=pin.time, arm=pin.arm, scores=scores)
    return Standing(pin, pinned, list(_gaps(workspace.layout, pin, pinned)))


def _grid(ledger: SuiteLedger, pin: Pin, metric: str) -> Floats:
    scores = pin.metrics[metric].scores
    if {len(own) for own in scores} != {len(pin.cases)}:
        raise _damaged(ledger.store, pin, "its scores do not fit its cases")
    return np.array(scores, dtype=np.float64).T


def _damaged(store: Ledger, pin: Pin, cause: str) -> InputError:
    file = f"{display(store.folder / pin.id)}.json"
    return InputError(f"{file} is damaged ({cause}). Restore it from git.")


def _scorer_print(workspace: Workspace, metric: Metric) -> str:
    is_graded = metric.traits.graded_by in ("judge", "person")
    credit = workspace.layout.gate.partial_credit if is_graded else None
    return content_hash([workspace.scorers.by_metric[metric.name].identity, credit])[:16]


def _why_incomparable(workspace: Workspace, pin: Pin, shared: int) -> str | None:
    cases = workspace.cases
    if cases.preferred:
        return f"{cases.preferred[0].name} is a preference, which gives no arm a score of its own"
    if cases.unlabelled:
        return f"some cases have no label for {listed(cases.unlabelled)}"
    metrics = [metric for metric in cases.metrics if metric.name in pin.metrics]
    if not metrics:
        return f"the suite no longer scores {listed(pin.metrics)}"
    for metric in metrics:
        if pin.metrics[metric.name].scorer != _scorer_print(workspace, metric):
            scorer = "judge or rubric" if metric.traits.graded_by == "judge" else "scorer"
            return f"the {scorer} of {metric.name} has changed"
        gate, repeats = workspace.layout.gate, len(pin.metrics[metric.name].scores)
        if gate.combine == "all" and gate.repeats not in (1, repeats):
            return f"`combine: all` needs as many repeats as it has, which is {repeats}"
    if not shared or shared < FEWEST_SHARED * len(pin.cases):
        lost = len(pin.cases) - shared
        return f"{lost:,} of its {len(pin.cases):,} cases were removed, edited or relabelled"
    return None


def _gaps(layout: Layout, pin: Pin, pinned: Pinned) -> Iterator[Notice]:
    cases, known = layout.cases, pinned.cases
    if not known.all() or len(cases) < len(pin.cases):
        yield note(
            "pin_partial",
            f"The pin has {known.sum():,} of today's {counted(len(cases), 'case')}, and had "
            f"{len(pin.cases):,}. Those added, edited or relabelled since are not held against it.",
        )
    unguarded = [metric.name for metric in cases.metrics if metric.name not in pin.metrics]
    unguarded += (
        piece.name
        for piece in layout.slices
        if not piece.must_pass and known[piece.rows].sum() < FEWEST_SHARED * len(piece.rows)
    )
    if unguarded:
        yield warning(
            "pin_gaps",
            f"The pin has few or no scores for {listed(unguarded, 4)}, so a slow slide there goes "
            "unseen. Run `noworse pin` again.",
        )
