"""Settings given as flags or Python arguments."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from noworse.records.cases import CaseSet
from noworse.records.settings import EVERY_METRIC, Budget, Gate, Settings
from noworse.suite.config import Overrides, SuiteConfig
from noworse.suite.validation import validated

_FLAGS = {"slices": "slice", "minimums": "minimum"}
_Settings = TypeVar("_Settings", bound=Settings)


def gate_from(options: Mapping[str, Any]) -> Gate:
    return from_flags(Gate, options)


def overridden(suite: SuiteConfig, given: Overrides) -> SuiteConfig:
    """Slices and limits are added to the suite's own, and other settings replace them."""
    changes = {key: getattr(given, key) for key in given.model_fields_set}
    changes["watch"] = suite.watch + given.watch
    # A minimum for every metric replaces the suite's for each.
    changes["minimums"] = (
        {} if EVERY_METRIC in given.minimums else suite.minimums
    ) | given.minimums
    if given.budget:
        changes["budget"] = Budget.model_validate(suite.caps | given.caps)
    if given.slices:
        # Adding a slice must not take away those that a suite has by default.
        changes["slices"] = (suite.slices or ()) + given.slices
        changes["label_slices"] = suite.has_label_slices
    return suite.model_copy(update=changes)


def tightened(cases: CaseSet, flags: Gate) -> CaseSet:
    """Of a metric's own margin and one that is given for this run, the tighter holds."""
    given = flags.model_dump(include={"margin", "slice_margin"}, exclude_unset=True)
    return replace(cases, metrics=tuple(metric.within(given) for metric in cases.metrics))


def from_flags(model: type[_Settings], options: Mapping[str, Any]) -> _Settings:
    def flag(key: Sequence[str | int]) -> str:
        if not key or key[0] not in model.model_fields:
            return "Arguments"
        name = _FLAGS.get(str(key[0]), key[0]) if issubclass(model, Gate) else key[0]
        return f"--{name}".replace("_", "-")

    return validated(
        model, {key: value for key, value in options.items() if value is not None}, flag
    )
