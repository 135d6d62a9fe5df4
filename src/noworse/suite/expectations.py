"""One entry of `expect`, or one `--scorer`: a scorer's name, or an object with its options."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from noworse.errors import InputError
from noworse.files.values import as_text
from noworse.records.metric_kinds import LABEL, METRIC_KINDS, MetricKind
from noworse.records.metrics import Metric
from noworse.records.scorer_options import ScorerOptions
from noworse.records.tables import column_key
from noworse.records.wording import listed, quoted, suggestion
from noworse.suite.validation import validated

SCORERS = [name for name, kind in METRIC_KINDS.items() if kind.graded_by != "file"]
Where = Callable[[Sequence[str | int]], str]


@dataclass(frozen=True)
class Expectation:
    scorer: str
    argument: str
    options: ScorerOptions

    @property
    def traits(self) -> MetricKind:
        return METRIC_KINDS[self.scorer]

    @property
    def gold(self) -> str | None:
        """The column, if one is named."""
        return getattr(self.options, "gold", None)

    @property
    def has_no_column(self) -> bool:
        return not self.traits.takes_gold or getattr(self.options, "value", None) is not None

    @property
    def may_have_no_column(self) -> bool:
        has_own_gold = bool(self.argument) and self.traits.argument == "as_gold"
        has_own_gold |= self.options.model_fields_set & {"never", "only", "order"} == {"never"}
        return not self.gold and (has_own_gold or self.traits.graded_by == "person")

    def metric(self, name: str, column: str | None) -> Metric:
        own = self.options.model_dump(
            mode="json", exclude_defaults=True, exclude={"gold", "margin", "slice_margin"}
        )
        return Metric(
            name,
            self.scorer,
            column,
            self.argument,
            options=own,
            margin=self.options.margin,
            slice_margin=self.options.slice_margin,
        )


def read_expectation(given: str | Mapping[str, Any], where: Where) -> Expectation:
    """`where` names the place of a key within the entry."""
    keys = {"scorer": given} if isinstance(given, str) else dict(given)
    written = as_text(keys.pop("scorer", None)) or LABEL
    name, _, argument = (part.strip() for part in written.partition(":"))
    name = column_key(name)
    kind = METRIC_KINDS[name] if name in SCORERS else None
    if kind and argument and not kind.argument and "value" in kind.options.model_fields:
        keys, argument = {"value": argument} | keys, ""
    if not kind or (argument and not kind.argument):
        raise InputError(
            f"{where(())}: there is no scorer {quoted(written)}."
            f"{suggestion(name, SCORERS)} Choose {listed(SCORERS, most=40, last='or')}."
        )
    known = ["scorer", *reversed(kind.options.model_fields)]
    if unknown := [key for key in keys if key not in known]:
        raise InputError(
            f"{where(unknown[:1])}: the scorer `{name}` has no key {quoted(unknown[0])}."
            f"{suggestion(unknown[0], known)} Its keys are {listed(known, most=40)}."
        )
    if argument and kind.argument == "as_gold" and kind.graded_by == "rule" and "value" in keys:
        raise InputError(f"{where(('value',))}: {quoted(written)} has its gold. Take this out.")
    return Expectation(name, argument, validated(kind.options, keys, where))


def typed_expectation(given: Any, where: Where) -> Expectation:
    """From JSON or Python, where numbers are not text as they are in the suite file."""
    if not isinstance(given, str | Mapping):
        raise InputError(
            f"{where(())}: give a scorer's name, or an object with `scorer` and its options. A "
            "function needs a suite, as `noworse.check` takes it."
        )
    if isinstance(given, str):
        return read_expectation(given, where)
    keys = {str(key): own for key, own in given.items() if own is not None}
    for key, own in keys.items():
        is_several = key != "value" and isinstance(own, list | tuple)
        keys[key] = list(map(as_text, own)) if is_several else as_text(own)
    return read_expectation(keys, where)
