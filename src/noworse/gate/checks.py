"""Every check of one candidate."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from noworse.gate.audit import Audit
from noworse.gate.disputes import as_said_by
from noworse.gate.early import EarlyRule
from noworse.gate.evidence import Evidence, evidence_of
from noworse.gate.layout import Layout
from noworse.gate.preferences import PreferenceAudit
from noworse.gate.status import ALPHA
from noworse.records.results import Check
from noworse.records.runs import Pair
from noworse.records.samples import Sample
from noworse.records.slices import Slice
from noworse.stats.paired_tests import holm, sign_flip


def gather(
    layout: Layout, pairs: Mapping[str, Pair], level: float, sample: Sample | None = None
) -> list[tuple[Evidence, Audit | None]]:
    """A check on unlabelled cases has an audit."""
    pieces = list(_pieces(layout, pairs))
    tests = sum(not piece.must_pass for _, piece in pieces)
    gathered: list[tuple[Evidence, Audit | None]] = []
    for metric, piece in pieces:
        pair = pairs[metric]
        if pair.disputes:
            kind = PreferenceAudit if pair.disputes.preferences else Audit
            audit = kind(layout, metric, piece, pair, pair.disputes, level=level, tests=tests)
            gathered.append((audit.counted, audit))
        else:
            gathered.append((evidence_of(layout, metric, piece, pair, level, sample), None))
    return gathered


def _raw_p(gathered: Sequence[tuple[Evidence, Audit | None]]) -> dict[int, tuple[float, float]]:
    """That each check fell, and that it rose, by its place."""
    return {
        index: (1.0, 1.0)
        if item.skipped or (audit and not audit.is_complete)
        else sign_flip(item.tally.changes)
        for index, (item, audit) in enumerate(gathered)
        if not item.piece.must_pass
    }


def raw_p_fell(
    layout: Layout, pairs: Mapping[str, Pair], level: float, sample: Sample | None
) -> list[float]:
    return [fell for fell, _ in _raw_p(gather(layout, pairs, level, sample)).values()]


def run_checks(
    layout: Layout,
    pairs: Mapping[str, Pair],
    level: float,
    sample: Sample | None = None,
    beside: Sequence[float] = (),
) -> tuple[Check, ...]:
    """`beside` are the p-values of another comparison that could block this candidate."""
    gathered = gather(layout, pairs, level, sample)
    raw = _raw_p(gathered)
    family = [*(fell for fell, _ in raw.values()), *beside]
    p_fell = dict(zip(raw, holm(family), strict=False))
    p_rose = dict(zip(raw, holm([rose for _, rose in raw.values()]), strict=True))
    checks = []
    for index, (item, audit) in enumerate(gathered):
        traffic, change = layout.traffic, pairs[item.metric].change
        weighted = traffic.mean(change, item.rows) if traffic else None
        check = _check(item, p_fell.get(index), p_rose.get(index), len(family), weighted)
        check = audit.amended(check) if audit else check
        # No label could add to a found group that is only thin, and nobody chose its size.
        is_settled = item.piece.is_found and check.status == "thin" and not check.held_by
        checks.append(replace(check, watch=True) if is_settled else check)
    return tuple(checks)


def _pieces(layout: Layout, pairs: Mapping[str, Pair]) -> Iterator[tuple[str, Slice]]:
    for metric in layout.cases.metrics:
        disputes = pairs[metric.name].disputes
        for piece, rows in layout.checks(metric):
            if not (piece.is_by_answer and disputes):
                yield metric.name, replace(piece, rows=rows)
            elif own := as_said_by(layout, piece, disputes):
                yield metric.name, own
        yield from ((metric.name, piece) for piece in pairs[metric.name].gatherings)


def _check(
    item: Evidence,
    p_fell: float | None,
    p_rose: float | None,
    tests: int,
    traffic_change: float | None,
) -> Check:
    tally, piece, rule = item.tally, item.piece, item.rule
    status, held_by = item.status(p_fell, tests)
    improved = p_rose is not None and p_rose <= ALPHA and -tally.drop > rule.tolerance
    low = high = needed = None
    if tally.n and item.skipped and not piece.must_pass:
        early = EarlyRule(rule, tests)
        low, high = early.interval(tally)
        p_fell, improved = early.p_moved(-tally.changes, tally.n), early.improved(tally)
    elif tally.n:
        low, high = tally.interval(rule.level)
    if status in ("suspect", "thin") and not held_by and not item.skipped:
        needed = 1 if piece.must_pass else rule.cases_needed(tally, tests)
    return Check(
        metric=item.metric,
        slice=piece.where,
        slice_name=piece.name,
        status=status,
        n=tally.n,
        cases=len(piece.rows),
        skipped=item.skipped,
        broke=tally.broke,
        fixed=tally.fixed,
        baseline=tally.levels[0] / tally.n if tally.n and tally.levels else None,
        candidate=tally.levels[1] / tally.n if tally.n and tally.levels else None,
        change=(tally.fixed - tally.broke) / tally.n if tally.n else None,
        low=low,
        high=high,
        margin=piece.margin,
        min_cases=piece.min_cases,
        p_adjusted=p_fell,
        cases_needed=needed,
        improved=improved,
        watch=piece.watch,
        must_pass=piece.must_pass,
        held_by=held_by,
        traffic_change=traffic_change,
    )
