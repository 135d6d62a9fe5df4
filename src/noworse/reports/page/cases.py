"""The cases that the page carries: all of them, or past a size those that matter most."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from noworse.gate.case_scores import CaseScores
from noworse.gate.picks import Picks, picked_metrics
from noworse.records.answers import ScoredArm
from noworse.records.cases import Floats, Mask
from noworse.records.metrics import Metric
from noworse.records.runs import Run
from noworse.reports.case_tables import alone, paired, slice_key
from noworse.reports.found_groups import rows_of
from noworse.reports.page.previews import Previews
from noworse.reports.page.trajectories import page_trajectories
from noworse.reports.spreadsheet import cut_to

MOST_ROWS = 50_000
_CHARACTERS_IN_ALL = 15_000_000
_SHORTEST_CUT, _LONGEST_CUT = 500, 20_000
_UNCHANGED = 4
_TEXTS = (
    "text",
    "gold",
    "baseline_answer",
    "candidate_answer",
    "baseline_reason",
    "candidate_reason",
    "flips",
)


@dataclass(frozen=True)
class _Part:
    arm: ScoredArm
    metric: Metric
    picks: Picks | None
    rank: Floats
    """For each case, how soon it should be kept; NaN where the metric does not apply."""


@dataclass(frozen=True)
class PageCases:
    data: dict[str, Any]
    left_out: str | None


def page_cases(run: Run) -> PageCases:
    parts = list(_parts(run))
    ranks = np.concatenate([part.rank for part in parts])
    kept, left_out = ~np.isnan(ranks), None
    if (total := int(kept.sum())) > MOST_ROWS:
        changed = np.flatnonzero(ranks < _UNCHANGED)
        kept = np.zeros_like(kept)
        kept[changed[np.argsort(ranks[changed], kind="stable")[:MOST_ROWS]]] = True
        what = "changed, flipped or missing" if run.pairs else "wrong, flipped or missing"
        share = "the" if len(changed) <= MOST_ROWS else f"the worst {MOST_ROWS:,} of the"
        left_out = (
            f"This run has {total:,} results, over the page's limit of {MOST_ROWS:,}. It keeps "
            f"{share} {len(changed):,} that are {what}, and leaves out {total - int(kept.sum()):,}."
        )
    masks = np.split(kept, len(parts))
    frame = pl.concat(_rows(run, part, mask) for part, mask in zip(parts, masks, strict=True))
    frame = _cut(frame.sort("rank", "case", maintain_order=True).drop("rank"))
    shown = np.logical_or.reduce(masks)
    slices = [
        piece.rows[shown[piece.rows]].tolist() if piece.where else None for piece in run.slices
    ]
    found = (rows_of(run, group) for own in run.findings.candidates for group in own.found)
    slices += [rows[shown[rows]].tolist() for rows in found]
    rows = frame.to_dict(as_series=False) | {"trajectories": page_trajectories(run, frame)}
    previews = Previews(run.cases)
    rows["files"] = list(map(previews.of, frame["case"]))
    data = {"rows": rows, "slices": slices, "urls": previews.urls, "is_whole": not left_out}
    return PageCases(data, left_out)


def _parts(run: Run) -> Iterator[_Part]:
    for arm in [arm for arm in run.arms if arm.name in run.pairs] or run.arms[:1]:
        for metric in run.cases.metrics:
            has_orders = arm.answers.orders > 1 and metric in picked_metrics(run.cases)
            picks = Picks.of(arm, metric, len(run.cases)) if has_orders else None
            if run.pairs:
                pair = run.pairs[arm.name][metric.name]
                asked = arm.sample.asked if arm.sample else np.True_
                kinds = [pair.broke, ~pair.scored & asked, pair.fixed]
            else:
                scores = CaseScores.gather(
                    arm.scores[metric.name],
                    run.cases.applies(metric),
                    arm.answers.repeats,
                    run.findings.gate.get("combine", "mean"),
                )
                kinds = [scores.mean < 1, scores.missing, np.zeros_like(scores.missing)]
            rank = np.select([*kinds, picks.flips > 0 if picks else False], range(4), _UNCHANGED)
            flaky = run.pairs[arm.name][metric.name].flaky if run.pairs else False
            rank = rank + (flaky + _by_worst_slice(run, arm, metric)) / 2
            yield _Part(arm, metric, picks, np.where(run.cases.applies(metric), rank, np.nan))


def _by_worst_slice(run: Run, arm: ScoredArm, metric: Metric) -> Floats:
    """From 0 for the cases of the worst slice, to just under 1."""
    checks = [c for own in run.findings.candidates if own.name == arm.name for c in own.checks]
    ranked = sorted(
        (c for c in checks if c.slice and c.metric == metric.name), key=lambda check: check.severity
    )
    rows = {slice_key(piece): piece.rows for piece in run.slices}
    place = np.full(len(run.cases), len(ranked), dtype=np.float64)
    for index, check in reversed(list(enumerate(ranked))):
        place[rows[slice_key(check)]] = index
    return place / (len(ranked) + 1)


def _rows(run: Run, part: _Part, chosen: Mask) -> pl.DataFrame:
    rows, picks, nothing = np.flatnonzero(chosen), part.picks, pl.lit(None, pl.String)
    if run.pairs:
        frame = paired(run, part.arm, part.metric, chosen)
    else:
        frame = alone(run, part.metric, chosen).select(
            pl.all(),
            candidate_answer="answer",
            candidate_score="score",
            candidate_reason="reason",
            baseline_answer=nothing,
            baseline_reason=nothing,
            baseline_score=None,
            steadiness=nothing,
        )
    flips = [
        " / ".join(picks.by_order(row)) if picks and picks.flips[row] > 0 else None
        for row in rows.tolist()
    ]
    return frame.with_columns(flips=pl.Series(flips, dtype=pl.String)).select(
        "id",
        "metric",
        "outcome",
        "steadiness",
        "slices",
        "baseline_score",
        "candidate_score",
        *_TEXTS,
        arm=pl.lit([arm.name for arm in run.arms].index(part.arm.name)),
        case=pl.Series(rows),
        rank=pl.Series(part.rank[rows]),
    )


def _cut(frame: pl.DataFrame) -> pl.DataFrame:
    """Long texts are cut only as far as the whole must shrink."""
    text, longest = pl.col(_TEXTS), _LONGEST_CUT
    sizes = frame.select(text.str.len_chars().fill_null(0)).to_numpy()
    while longest > _SHORTEST_CUT and np.minimum(sizes, longest).sum() > _CHARACTERS_IN_ALL:
        longest = max(longest // 2, _SHORTEST_CUT)
    sign = "… [cut here; run-data/ has it whole]"
    return frame.with_columns(cut_to(frame[name], longest, sign) for name in _TEXTS)
