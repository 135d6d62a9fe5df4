"""The events of the ledger. These records, field for field, are its files."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from noworse.records.grades import Grade
from noworse.records.live import Design, Estimate

LEDGER_FORMAT = 1
Drawn = Literal["sample", "flipped", "all", "file"]


class Event(Struct, kw_only=True, frozen=True, tag_field="kind", tag=str.lower):
    format: int = LEDGER_FORMAT
    id: str = ""
    time: str = ""
    commit: str | None = None
    suite: str = ""
    """Its path from the folder that holds the ledger."""
    version: str | None = None
    """Of the set, if it was frozen."""


class CaseList(Struct, frozen=True):
    """The hashes of a set, in a file of their own, which many events can name."""

    seen: list[str]
    """Of what a reader would recognise: the question, however it is spelled or labelled."""
    inputs: list[str] = []
    golds: list[str] = []
    ids: list[str] = []


class Freeze(Event, frozen=True, kw_only=True):
    """A version of a set. Freezing the labels of frozen questions is a second one."""

    file: str
    cases: str
    """The name of its CaseList."""
    size: int
    has_labels: bool
    gold_columns: list[str]
    blind: bool
    gate: dict[str, Any]
    arms: dict[str, str] = {}
    """Each arm's fingerprint, if they were frozen too."""
    judge: str | None = None
    margins: dict[str, dict[str, float]] = {}
    """Those that metrics have of their own."""
    results_seen: bool
    marks: list[str] = []
    """What was changed in the gate after results were seen."""


class LabelChange(Struct, frozen=True):
    id: str
    inputs: str
    """The case's hash in the new version."""
    column: str
    before: str
    after: str


class Relabel(Freeze, frozen=True, kw_only=True):
    parent: str
    """The id of the version that it corrects."""
    changes: list[LabelChange]
    reason: str
    arbiter: str


class Tried(Struct, frozen=True):
    """One arm in one run."""

    name: str
    fingerprint: str
    verdict: str | None = None
    """None for the baseline."""
    scored: int = 0
    rates: dict[str, float | None] = {}
    worst: str | None = None
    cost_per_1k: float | None = None
    version: str | None = None
    judge: str | None = None
    """The fingerprint of the judge and its rubrics."""
    scales: dict[str, tuple[float, float]] = {}
    """For each measured number, the values that score 0 and 1."""


class Look(Event, frozen=True, kw_only=True):
    command: str
    cases: str
    size: int
    arms: list[Tried]
    is_complete: bool
    blind: bool


class Prediction(Event, frozen=True, kw_only=True):
    text: str
    arm: str | None
    verdict: str | None


class Outcome(Event, frozen=True, kw_only=True):
    predictions: list[str]
    arms: list[Tried]


class Failing(Struct, frozen=True):
    """A check that is not safe, or a limit that is missed."""

    metric: str
    slice_name: str
    status: str
    change: float = 0.0
    """For a limit, the size of the miss, below zero."""
    leeway: float = 0.0
    """How much further it may fall by chance and still be the same regression."""
    broken: list[str] | None = None
    """For a `must_pass` slice, the hashes of the cases that broke. For a group with the status
    `found`, those of all its cases."""


class Acceptance(Struct, frozen=True):
    baseline: str
    candidate: str
    cases: str
    """A hash of the cases and their labels."""
    checks: list[Failing]
    reads: str | None = None
    """A hash of the files that the arms' programs read, if they are programs."""


class Decision(Event, frozen=True, kw_only=True):
    chosen: str
    fingerprint: str | None
    why: str
    by: str | None
    outside: bool
    """It was made without noworse, while looking at these cases."""
    cases: str
    tried: list[Tried]
    accepted: Acceptance | None


class Graded(Struct, frozen=True):
    """One answer, as a person saw it."""

    card: str
    """A hash of the question, the answer and what it was held against."""
    id: str
    grade: Grade | None
    scorer_grade: Grade | None
    dispute: str | None = None
    """Why the case's label is thought to be wrong."""


class Review(Event, frozen=True, kw_only=True):
    metric: str
    by: str | None
    scorer: str
    """The fingerprint of the metric's scorer, such as the judge with its brief."""
    drawn: Drawn
    grades: list[Graded]


class LivePlan(Event, frozen=True, kw_only=True):
    name: str
    salt: str
    design: Design
    outcomes_seen: bool
    """The list held values of the metric already."""


class LiveResult(Event, frozen=True, kw_only=True):
    name: str
    plan: str
    """The id of its plan."""
    estimate: Estimate
    redo_reason: str | None


class Rate(Struct, frozen=True):
    metric: str
    slice_name: str
    is_overall: bool
    n: int
    rate: float
    scale: tuple[float, float] | None = None
    """The numbers that score 0 and 1, if the metric has a unit of its own."""


class PinnedMetric(Struct, frozen=True):
    scorer: str
    """Its fingerprint."""
    scores: list[list[Annotated[float, Meta(ge=0, le=1)] | None]]
    """For each repeat, a score for each case. None where the metric does not apply."""


class Pin(Event, frozen=True, kw_only=True):
    """One arm's scores, which later changes are held against."""

    arm: str
    fingerprint: str
    models: list[str]
    judge: str | None
    rates: list[Rate]
    columns: list[str]
    """Those that the hashes cover, so that the set may gain others."""
    cases: list[str]
    """A hash of each one's inputs and gold."""
    metrics: dict[str, PinnedMetric]


KINDS: dict[str, type[Event]] = {
    kind.__name__.lower(): kind
    for kind in (
        Freeze,
        Relabel,
        Look,
        Prediction,
        Outcome,
        Decision,
        Review,
        LivePlan,
        LiveResult,
        Pin,
    )
}
