"""A group of cases that is checked on its own."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from noworse.records.cases import Rows
from noworse.records.metrics import Metric


@dataclass(frozen=True, kw_only=True)
class Slice:
    name: str
    where: Mapping[str, str | tuple[str, ...]]
    """Empty for all cases."""
    rows: Rows
    margin: float
    min_cases: int
    has_own_margin: bool = False
    watch: bool = False
    must_pass: bool = False
    only_metric: str | None = None
    is_by_answer: bool = False
    """It holds the unlabelled cases to which an arm gave a certain answer."""
    is_found: bool = False
    """The search made it, of unlabelled cases on which the arms often differ."""

    def for_metric(self, metric: Metric) -> "Slice":
        """A metric's margins replace the suite's, and a slice's own margin replaces both."""
        margin = metric.slice_margin if self.where else metric.margin
        return self if margin is None or self.has_own_margin else replace(self, margin=margin)
