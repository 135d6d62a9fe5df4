"""The limits that an arm must meet on its own, whatever the baseline does."""

from collections.abc import Mapping

from noworse.gate.case_scores import CaseScores
from noworse.gate.layout import Layout
from noworse.gate.tally import total
from noworse.records.results import Shortfall


def shortfalls(layout: Layout, scores: Mapping[str, CaseScores]) -> tuple[Shortfall, ...]:
    found = []
    for metric, minimum in layout.minimums.items():
        own = scores[metric]
        # A missing case might be right, unless no later run is going to ask for it.
        counted = own.applies & ~own.missing if layout.gate.missing == "wrong" else own.applies
        best_case = own.filled(1, counted).mean[counted]
        if len(best_case) and (rate := round(total(best_case) / len(best_case), 9)) < minimum:
            found.append(Shortfall(kind="minimum", name=metric, limit=minimum, observed=rate))
    return tuple(found)
