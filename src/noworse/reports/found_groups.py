"""A harmed group that no slice names, in words that any report can use."""

from collections.abc import Iterator

import msgspec
import numpy as np

from noworse.records.cases import Mask, Rows
from noworse.records.results import Candidate, Findings, Found
from noworse.records.runs import Run
from noworse.records.wording import amount, counted
from noworse.reports.numbers import p_value, points


def group_name(findings: Findings, group: Found) -> str:
    is_one_of_several = len(findings.arms[0].metrics) > 1
    return f"{group.metric}: " * is_one_of_several + group.description


def group_names(findings: Findings, candidate: Candidate) -> str:
    first, *others = candidate.found
    rest = f", and on {counted(len(others), 'more group')}" if others else ""
    return group_name(findings, first) + rest


def group_words(findings: Findings, group: Found) -> str:
    is_counted = not (group.broke % 1 or group.fixed % 1)
    lost, gained = ("broke", "fixed") if is_counted else ("lost", "gained")
    return (
        f"{group_name(findings, group)}: {amount(group.broke)} {lost}, {amount(group.fixed)} "
        f"{gained} ({points(group.change)} points, {p_value(group.p)})."
    )


def heading(findings: Findings) -> str:
    only_shown = "; only reported" if findings.gate["discover"] == "report" else ""
    return f"Found outside the named slices (a search overstates the drop{only_shown}):"


def is_all_to_read(candidate: Candidate) -> bool:
    """Whether its groups' cases say more than any other broken ones would."""
    is_named = any(c.slice and c.status in ("worse", "suspect") for c in candidate.checks)
    return bool(candidate.found) and not is_named


def ways_on(findings: Findings, candidate: Candidate) -> Iterator[str]:
    """For the groups that hold this candidate."""
    cases = findings.gate["min_cases"]
    if rules := [_rule(group) for group in candidate.found if group.slice]:
        yield f"Name it in the suite: `slices: [{', '.join(dict.fromkeys(rules))}]`"
    if not all(group.slice for group in candidate.found):
        yield "Mark such cases in a column, and slice by it."
    trait = candidate.found[0].description.split(" ", 2)[2]
    yield f"To settle it, add about {cases} new cases {trait}: these were picked for their drop."
    yield "If the drop is meant, accept it with `noworse decide --accept`, or `--discover report`."


def rows_of(run: Run, group: Found) -> Rows:
    return np.flatnonzero(run.cases.ids.is_in(group.ids).to_numpy())


def typical(run: Run, candidate: Candidate, group: Found, most: int) -> Mask:
    is_first = run.cases.ids.is_in(group.ids[:most]).to_numpy()
    chosen: Mask = is_first & run.pairs[candidate.name][group.metric].broke
    return chosen


def _rule(group: Found) -> str:
    """JSON, which YAML reads whatever the value holds."""
    where = msgspec.json.format(msgspec.json.encode(group.slice), indent=0).decode()
    return f"{{where: {where}}}"
