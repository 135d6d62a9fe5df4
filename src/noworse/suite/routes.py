"""Which arm a router takes each field of each case from."""

import numpy as np

from noworse.errors import InputError
from noworse.files.yaml_file import KeyPath
from noworse.records.arms import Route
from noworse.records.cases import CaseSet, Mask
from noworse.records.settings import Gate, SliceRule
from noworse.records.tables import column_key
from noworse.records.wording import listed, quoted, suggestion
from noworse.suite.config import RouteConfig
from noworse.suite.slices import slices_of
from noworse.suite.suite_file import Suite


def read_route(suite: Suite, config: RouteConfig, cases: CaseSet, key: KeyPath) -> Route:
    where, baseline = suite.at(key), suite.config.baseline.name
    candidates = suite.config.candidates or {}
    known = [baseline, *(name for name, arm in candidates.items() if not (arm and arm.route))]
    for parent in config.parents(baseline):
        if parent not in known:
            raise InputError(
                f"{where}: {quoted(parent)} is no arm with answers of its own."
                f"{suggestion(parent, known)} Choose {listed(known, 20, 'or')}."
            )
    metrics = {column_key(metric.name): metric.name for metric in cases.metrics}
    by_field = dict.fromkeys(metrics.values(), config.default or baseline)
    for field, parent in config.fields.items():
        if column_key(field) not in metrics:
            raise InputError(
                f"{where}: {quoted(field)} is not in `expect`.{suggestion(field, by_field)} "
                f"Choose {listed(by_field, 20, 'or')}."
            )
        by_field[metrics[column_key(field)]] = parent

    shares: dict[str, dict[str, Mask]] = {}

    def give(parent: str, metric: str, rows: Mask) -> None:
        if rows.any():
            own = shares.setdefault(parent, {})
            own[metric] = own.get(metric, rows) | rows

    steps = []
    left = np.ones(len(cases), dtype=np.bool_)
    for rule in config.cases:
        columns = map(cases.table.find, rule.where)
        if gold := [own for own in columns if own and cases.table.overlap(own, cases.gold_columns)]:
            raise InputError(
                f"{where}: {quoted(gold[0])} is the gold answer, which production will not know. "
                "Route by an input column."
            )
        [piece] = slices_of(cases, Gate(), SliceRule(where=rule.where))
        fits = left & np.isin(np.arange(len(cases)), piece.rows)
        if not fits.any():
            raise InputError(
                f"{where}: no case is left for the rule {piece.name}. Correct it, or take it out."
            )
        left &= ~fits
        steps.append((f"where {piece.name}", rule.arm))
        for metric in by_field:
            give(rule.arm, metric, fits)
    for metric, parent in by_field.items():
        give(parent, metric, left.copy())
    if left.any():
        steps += config.fields.items()
        if len(config.fields) < len(by_field):
            steps.append(("otherwise" if steps else "every case", config.default or baseline))
    below = (config.below.confidence, config.below.arm) if config.below else None
    if below and list(shares) == [below[1]]:
        raise InputError(
            f"{where}: {quoted(below[1])} would fall back on itself. Name the arm that is asked "
            "first, with `default`."
        )
    taken = [*(rule.arm for rule in config.cases), *(by_field.values() if left.any() else ())]
    # With one rule or none, the shares tell as much.
    picks = tuple(map(list(shares).index, taken)) if len(config.cases) > 1 else ()
    return Route(shares, repr([rule.where for rule in config.cases]), below, tuple(steps), picks)
