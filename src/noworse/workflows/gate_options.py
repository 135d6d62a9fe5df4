"""Gate settings given as flags or Python arguments."""

from collections.abc import Mapping, Sequence
from typing import Any

from noworse.records.settings import Gate
from noworse.suite.validation import validated

_FLAGS = {"slices": "slice", "minimums": "minimum"}


def gate_from(options: Mapping[str, Any], suite: Gate | None = None) -> Gate:
    """Over a suite's settings: slices and minimums are added to its own, and the rest replace."""
    given = validated(
        Gate, {key: value for key, value in options.items() if value is not None}, _flag
    )
    if suite is None:
        return given
    changes = {key: getattr(given, key) for key in given.model_fields_set}
    changes["watch"] = suite.watch + given.watch
    changes["minimums"] = suite.minimums | given.minimums
    if given.slices and suite.slices:
        changes["slices"] = suite.slices + given.slices
    return suite.model_copy(update=changes)


def _flag(key: Sequence[str | int]) -> str:
    return "--" + _FLAGS.get(str(key[0]), str(key[0])).replace("_", "-")
