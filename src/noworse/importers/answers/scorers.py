"""The metrics that `compare --scorer` asks for."""

from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

from noworse.errors import InputError
from noworse.records.metrics import Metric
from noworse.records.tables import Table
from noworse.records.wording import quoted
from noworse.suite.expectations import Expectation, typed_expectation


def read_scorers(given: Iterable[Any]) -> list[Expectation]:
    return [typed_expectation(_opened(own), _where) for own in given]


def _opened(given: Any) -> Any:
    """An object may be written out, as it is in a suite."""
    if not isinstance(given, str) or not given.lstrip().startswith("{"):
        return given
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        return YAML(typ="base").load(given)
    except (YAMLError, RecursionError, ValueError):
        raise InputError(
            f"--scorer: {quoted(given)} is not valid YAML. Write it as in "
            "'{scorer: number, within: 1%}'."
        ) from None


def _where(key: Sequence[str | int]) -> str:
    return ", ".join(["--scorer", *map(str, key)])


def scorer_metrics(
    given: Iterable[Any], tables: Sequence[Table], gold: str | None, *, taken: Iterable[Metric]
) -> list[Metric]:
    """Each has the name of its gold column, or else of its path or its scorer."""
    metrics: list[Metric] = []
    names = {metric.name for metric in taken}
    for expected in read_scorers(given):
        if expected.traits.graded_by in ("judge", "person"):
            raise InputError(
                f"--scorer: `{expected.scorer}` needs a suite. Name the files there as `answers`."
            )
        column = _column(expected, tables, gold)
        if expected.traits.picks and column in names:
            raise InputError(f"--scorer: give `{expected.scorer}` first, and only once.")
        wanted = [column, getattr(expected.options, "path", None), expected.scorer]
        name = next((name for name in wanted if name and name not in names), None)
        numbered = (f"{expected.scorer}_{number}" for number in count(2))
        name = name or next(name for name in numbered if name not in names)
        metrics.append(expected.metric(name, column))
        names.add(name)
    return metrics


def _column(expected: Expectation, tables: Sequence[Table], gold: str | None) -> str | None:
    if name := expected.gold:
        found = (table.find(name) for table in tables)
        return next(filter(None, found), None) or tables[0].require(name, "for `gold`")
    if expected.has_no_column:
        return None
    if not gold and not expected.may_have_no_column:
        constant = f", or give a constant as `--scorer {expected.scorer}:VALUE`"
        has_constant = expected.traits.is_assertion and not expected.traits.argument
        raise InputError(
            f"{tables[0].name} has no gold column for the scorer `{expected.scorer}`. Name it with "
            f"`--gold COLUMN`{constant * has_constant}. {tables[0].column_list()}"
        )
    return gold
