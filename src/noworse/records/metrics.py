"""One thing that is scored on every case, and how."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import msgspec

from noworse.records.metric_kinds import METRIC_KINDS, MetricKind
from noworse.records.scorer_options import ScorerOptions, ValueOptions

CORRECTNESS, FAITHFULNESS = "correctness", "faithfulness"
"""The judge's own metrics. Any other of its metrics has a rubric as its argument."""
BETTER = "better"
"""The name of a preference that the user did not name."""
_Options = TypeVar("_Options", bound=ScorerOptions)


@dataclass(frozen=True)
class Metric:
    name: str
    scorer: str
    column: str | None
    """The column of the set that holds its gold answers."""
    argument: str = ""
    """What follows the scorer's name and a colon."""
    exempt: tuple[str, ...] = ()
    """The ids of the cases for which the tool that gave its scores had no such scorer."""
    options: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """The scorer's own settings. They are part of its fingerprint."""
    margin: float | None = None
    slice_margin: float | None = None
    needs: str | None = None
    """A column without which it does not apply to a case."""

    def settings(self, declared: type[_Options]) -> _Options:
        """Its options, with their types and defaults."""
        return declared.model_validate(self.options)

    @property
    def path(self) -> str | None:
        return self.options.get("path")

    @property
    def margins(self) -> dict[str, float]:
        own = {"margin": self.margin, "slice_margin": self.slice_margin}
        return {key: margin for key, margin in own.items() if margin}

    def within(self, widest: Mapping[str, float]) -> "Metric":
        """With none of its own margins wider than these."""
        tighter: dict[str, Any] = {
            key: min(own, widest.get(key, own)) for key, own in self.margins.items()
        }
        return replace(self, **tighter)

    @property
    def scale(self) -> tuple[float, float] | None:
        """The numbers that score 0 and 1, if it has a unit of its own."""
        is_measured = issubclass(self.traits.options, ValueOptions)
        return self.settings(ValueOptions).scale if is_measured else None

    @property
    def constant(self) -> str:
        """The gold of every case, spelled as a column would hold it."""
        value = self.options.get("value", "")
        return value if isinstance(value, str) else msgspec.json.encode(value).decode()

    @property
    def traits(self) -> MetricKind:
        return METRIC_KINDS[self.scorer]

    @property
    def is_a_rubric(self) -> bool:
        return self.traits.graded_by == "judge" and self.name not in (CORRECTNESS, FAITHFULNESS)

    @property
    def has_labels(self) -> bool:
        return self.column is not None and self.traits.gold == "label"
