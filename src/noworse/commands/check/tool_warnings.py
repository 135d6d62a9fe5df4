"""What `check` says of a change to the tools, before any call."""

from collections.abc import Iterator

from noworse.errors import InputError
from noworse.evaluate.lineup import Lineup
from noworse.gate.layout import Layout
from noworse.records.arms import Arm
from noworse.records.notices import Notice, warning
from noworse.records.progress import Watcher
from noworse.records.wording import listed, quoted
from noworse.studies.clauses import removals
from noworse.studies.neighbours import Neighbourhood, PairCoverage
from noworse.suite.choices import described
from noworse.targets.encoder import load_encoder

_MOST_SENTENCES = 3


def tool_warnings(layout: Layout, lineup: Lineup, watcher: Watcher) -> Iterator[Notice]:
    baseline = lineup.baseline
    for arm in lineup.candidates if baseline.tools else ():
        flagged = [removal for removal in removals(baseline.tools, arm.tools) if removal.flagged]
        if flagged:
            lost = (f"{quoted(one.text, 90)} from {one.tool} ({one.job})" for one in flagged)
            yield warning(
                "steering_removed",
                f"{arm.name} removes what looks, by a heuristic, like steering: "
                f"{listed(lost, _MOST_SENTENCES)}.",
            )
        if set(map(described, arm.tools)) - set(map(described, baseline.tools)):
            yield from _stale_slices(layout, baseline, arm, watcher)


def _stale_slices(layout: Layout, baseline: Arm, arm: Arm, watcher: Watcher) -> Iterator[Notice]:
    # A slice that sets two tools against each other is made of labels.
    if (column := layout.cases.tool_field) is None or column in layout.cases.unlabelled:
        return
    try:
        encoder = load_encoder(watcher)
    except InputError as error:
        yield warning(
            "tools_unchecked",
            f"Whether {arm.name} brings two tools close could not be checked. {error}",
        )
        return
    before, after = (Neighbourhood(one.tools, encoder).close_pairs() for one in (baseline, arm))
    coverage = PairCoverage(layout, column)
    if unguarded := [
        f"{a} / {b}" for a, b in sorted(after - before) if not coverage.slice_of((a, b))
    ]:
        yield warning(
            "stale_slices",
            f"The slices are stale: {arm.name} brings tools close that no slice sets against each "
            f"other: {listed(unguarded, 4)}. `noworse tools --arm {arm.name}` proposes slices.",
        )
