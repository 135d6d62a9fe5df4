"""Where in a JSON answer a candidate breaks most."""

from collections import Counter
from collections.abc import Iterator

import polars as pl

from noworse.gate.scored_arms import Gated
from noworse.records.answers import ScoredArm, rows_of
from noworse.records.cases import CaseSet, Mask
from noworse.records.metrics import Metric
from noworse.records.notices import Notice, note
from noworse.scoring.json_values import (
    Difference,
    object_in,
    parsed_gold,
    part_for,
    path_name,
    spelled,
)

_MOST_PATHS = 5


def broken_paths(gated: Gated) -> Iterator[Notice]:
    cases, (baseline, *candidates) = gated.layout.cases, gated.arms
    for arm in candidates:
        for metric in cases.metrics:
            pair = gated.pairs.get(arm.name, {}).get(metric.name)
            if not pair or pair.disputes or not metric.traits.names_paths:
                continue
            broke = pair.broke & cases.gold(metric).str.contains(r"^\s*[\[{]").to_numpy()
            if not broke.any():
                continue
            before, after = (_faults(cases, metric, own, broke) for own in (baseline, arm))
            counts = Counter(name for _, name in sorted(after - before))
            if commonest := [f"{name} ({n:,})" for name, n in counts.most_common(_MOST_PATHS)]:
                words = f"{arm.name} breaks {metric.name} most often at {', '.join(commonest)}."
                yield note("broken_paths", words)


def _faults(cases: CaseSet, metric: Metric, arm: ScoredArm, among: Mask) -> set[tuple[int, str]]:
    """Each case with each of its wrong paths."""
    golds, match_by = cases.gold(metric), metric.options.get("match_by", ())
    frame = rows_of(arm.scores[metric.name].frame, among)
    frame = frame.filter(pl.col("kind").is_in(["wrong", "partial"]), order=0)
    found = set()
    for row, answer in frame.select("case", "answer").drop_nulls().unique().iter_rows():
        try:
            given, wanted = object_in(answer), parsed_gold(golds[row])
        except ValueError:
            continue
        given = part_for(wanted, given, metric.column)
        difference = Difference(spelled(given, match_by), spelled(wanted, match_by), match_by)
        found |= {(row, path_name(path, of_any_item=True)) for path in difference.paths}
    return found
