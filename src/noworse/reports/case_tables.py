"""The cases of a run as tables: all of them with their outcomes, or the broken ones."""

from collections.abc import Iterator, Sequence
from dataclasses import fields

import numpy as np
import polars as pl

from noworse.gate.picks import Picks, picked_metrics
from noworse.records.answers import ScoredArm, rows_of
from noworse.records.cases import CaseSet, Floats, Mask, Rows
from noworse.records.labels import edited_where
from noworse.records.metrics import Metric
from noworse.records.results import Candidate, Check, Findings, below_pin, changed_candidates
from noworse.records.runs import Run
from noworse.records.slices import Slice

_SPOILED = {"cut_off": "(cut off) ", "refused": "(refused) "}
_PAIRED_COLUMNS = (
    "id",
    "text",
    "gold",
    "baseline_answer",
    "candidate_answer",
    "outcome",
    "slices",
    "candidate",
    "metric",
    "baseline_score",
    "candidate_score",
    "unstable",
    "reason",
)


def _paired_columns(run: Run) -> list[str]:
    is_confirmed = any(candidate.confirmed for candidate in run.findings.candidates)
    return [*_PAIRED_COLUMNS, *["steadiness"] * is_confirmed]


def all_cases(run: Run) -> pl.DataFrame:
    """A row for each case, metric and changed candidate. With none, the baseline's own rows."""
    if not run.pairs:
        return pl.concat(
            alone(run, metric, run.cases.applies(metric)) for metric in run.cases.metrics
        )
    return pl.concat(
        paired(run, arm, metric, run.cases.applies(metric)).select(_paired_columns(run))
        for arm in run.arms
        if arm.name in run.pairs
        for metric in run.cases.metrics
    )


def regressions(run: Run) -> pl.DataFrame:
    """The cases that broke, from the worst slice of the worst candidate on. Flaky ones are last."""
    columns = [name if name != "outcome" else "worst_slice" for name in _paired_columns(run)]
    changed = changed_candidates(run.findings)
    if not changed:
        return pl.DataFrame(schema=dict.fromkeys(columns, pl.String))
    changed.sort(key=lambda candidate: min(check.severity for check in candidate.checks))
    frames = []
    for candidate in changed:
        frames += [*_broken_since_pin(run, candidate), broken_cases(run, candidate)]
    return pl.concat(frame.select(columns) for frame in frames)


def _broken_since_pin(run: Run, candidate: Candidate) -> Iterator[pl.DataFrame]:
    """For each check that blocks against the pin, the cases that the baseline does not show."""
    arm = run.arm(candidate.name)
    slice_rows = {slice_key(piece): piece.rows for piece in run.slices}
    metrics = {metric.name: metric for metric in run.cases.metrics}
    listed = {name: pair.broke for name, pair in run.pairs[arm.name].items()}
    for check in sorted(below_pin(candidate), key=lambda check: not check.slice):
        pair = run.pin_pairs[arm.name][check.metric]
        in_slice = np.isin(np.arange(len(run.cases)), slice_rows[slice_key(check)])
        broke = in_slice & (pair.broke_mostly if check.must_pass else pair.broke)
        frame = paired(run, arm, metrics[check.metric], broke & ~listed[check.metric])
        listed[check.metric] = listed[check.metric] | broke
        name = f"{check.slice_name}, against the pin"
        yield frame.sort("id").with_columns(worst_slice=pl.lit(name))


def broken_cases(run: Run, candidate: Candidate, most: int | None = None) -> pl.DataFrame:
    """With `most`, at least the first so many cases, each with all its broken metrics."""
    arm = run.arm(candidate.name)
    slice_rows = {slice_key(piece): piece.rows for piece in run.slices}
    # "overall" holds every case, so it only names those that no slice does.
    ranked = sorted(candidate.checks, key=lambda check: (not check.slice, check.severity))
    pairs, worst = run.pairs[candidate.name], {}
    for metric in run.cases.metrics:
        worst[metric.name] = own = np.zeros(len(run.cases), dtype=np.int64)
        for rank, check in reversed(list(enumerate(ranked))):
            if check.metric == metric.name:
                own[slice_rows[slice_key(check)]] = rank
        own += len(ranked) * pairs[metric.name].flaky
    soonest = np.min(
        [np.where(pairs[name].broke, own, np.inf) for name, own in worst.items()], axis=0
    )
    wanted = soonest <= (
        np.partition(soonest, most)[most] if most and most < len(soonest) else np.inf
    )
    frames = []
    for metric in run.cases.metrics:
        broke = pairs[metric.name].broke & wanted
        frames.append(paired(run, arm, metric, broke).with_columns(rank=worst[metric.name][broke]))
    names = pl.Series([check.slice_name for check in ranked])
    broken = pl.concat(frames).sort("rank", "change", "id")
    return broken.with_columns(worst_slice=names.gather(broken["rank"] % len(ranked)))


def arm_answers(run: Run, arm: ScoredArm, metric: Metric, chosen: Mask) -> pl.DataFrame:
    """The chosen cases that this arm was asked, with its `answer`, `score` and `reason`."""
    chosen = chosen & arm.sample.asked if arm.sample else chosen
    said = _said(arm, metric, chosen, takes_worst=run.findings.gate.get("combine") == "all")
    return _described(run, metric, chosen).hstack(said)


def slice_key(of: Slice | Check) -> object:
    name, where = (of.name, of.where) if isinstance(of, Slice) else (of.slice_name, of.slice)
    return name, frozenset(where.items()), of.must_pass


def alone(run: Run, metric: Metric, chosen: Mask) -> pl.DataFrame:
    arm, score = run.arms[0], pl.col("score")
    outcome = (
        pl.when(score == 1).then(pl.lit("right"))
        .when(score == 0).then(pl.lit("wrong"))
        .when(score.is_null()).then(pl.lit("missing"))
        .otherwise(pl.lit("partial"))
    )  # fmt: skip
    frame = arm_answers(run, arm, metric, chosen).with_columns(outcome=outcome)
    return frame.select(
        "id", "text", "gold", "answer", "outcome", "slices", "metric", "score", "unstable", "reason"
    )


def paired(run: Run, arm: ScoredArm, metric: Metric, chosen: Mask) -> pl.DataFrame:
    pair = run.pairs[arm.name][metric.name]
    levels = pair.levels or (np.full_like(pair.change, np.nan),) * 2
    ours, theirs = _said(run.arms[0], metric, chosen), _said(arm, metric, chosen)
    if pair.confirmed is not None:
        ours = _with_further(ours, run.arms[0], metric, chosen, pair.confirmed, ~pair.fixed)
        theirs = _with_further(theirs, arm, metric, chosen, pair.confirmed, pair.fixed)
    before, after = pl.col("baseline_score"), pl.col("candidate_score")
    change, steady, flaky = pl.col("change"), pair.steady[chosen], pair.flaky[chosen]
    scores = [_nullable(own[chosen]) for own in levels]
    if pair.confirmed is not None:
        again = pl.Series(pair.confirmed[chosen])
        scores = [
            ours["score"].zip_with(again, scores[0]),
            theirs["score"].zip_with(again, scores[1]),
        ]
    skipped = pl.lit(pl.Series(~arm.sample.asked[chosen]) if arm.sample else False)
    disputed = pl.lit(pl.Series(pair.disputes.disputed[chosen]) if pair.disputes else False)
    judged = pair.disputes.preferences if pair.disputes else None
    split = pl.lit(pl.Series(judged.split[chosen]) if judged else False)
    if judged:
        reasons = pl.Series(
            map(judged.reasons.get, np.flatnonzero(chosen).tolist()), dtype=pl.String
        )
        theirs = theirs.with_columns(reason=reasons.fill_null(theirs["reason"]))
    outcome = (
        pl.when(skipped).then(pl.lit("skipped"))
        .when(split).then(pl.lit("split"))
        .when(change.is_null() & disputed).then(pl.lit("unlabelled"))
        .when(change.is_null()).then(pl.lit("missing"))
        .when(change < 0).then(pl.lit("broke"))
        .when(change > 0).then(pl.lit("fixed"))
        .when(after.is_null() & ~disputed).then(pl.lit("agreed"))
        .when(judged is not None).then(pl.lit("tied"))
        .when(after == 1).then(pl.lit("both_right"))
        .when(after == 0).then(pl.lit("both_wrong"))
        .otherwise(pl.lit("same_score"))
    )  # fmt: skip
    # The reason of the arm that fell short.
    reason = (
        pl.when(before.is_null() & after.is_not_null() | (change > 0) & (judged is None))
        .then("baseline_reason")
        .when(change < 0).then("candidate_reason")
        .otherwise(pl.coalesce("candidate_reason", "baseline_reason"))
    )  # fmt: skip
    return (
        _described(run, metric, chosen)
        .with_columns(
            candidate=pl.lit(arm.name),
            baseline_answer=ours["answer"],
            candidate_answer=theirs["answer"],
            baseline_score=scores[0],
            candidate_score=scores[1],
            change=_nullable(pair.change[chosen]),
            unstable=ours["unstable"] | theirs["unstable"],
            steadiness=pl.when(pl.Series(steady))
            .then(pl.lit("steady"))
            .when(pl.Series(flaky))
            .then(pl.lit("flaky")),
            baseline_reason=ours["reason"],
            candidate_reason=theirs["reason"],
        )
        .with_columns(outcome=outcome, reason=pl.when(~skipped).then(reason))
    )


def _nullable(values: Floats) -> pl.Series:
    return pl.Series(values, nan_to_null=True)


def case_texts(cases: CaseSet, rows: Rows) -> pl.Series:
    if cases.text_column:
        return cases.table[cases.text_column].gather(rows)
    if not cases.input_columns:
        return pl.repeat("", len(rows), eager=True)
    parts = [pl.lit(f"{column}: ") + pl.col(column) for column in cases.input_columns]
    joined = pl.concat_str(parts, separator="\n", ignore_nulls=True)
    return cases.table.frame[rows].select(joined).to_series()


def _described(run: Run, metric: Metric, chosen: Mask) -> pl.DataFrame:
    cases, rows = run.cases, np.flatnonzero(chosen)
    text = case_texts(cases, rows)
    frame = pl.DataFrame(
        {"id": cases.ids.gather(rows), "text": text, "gold": cases.gold(metric).gather(rows)}
    )
    return frame.with_columns(
        slices=_slice_names(run.slices[1:], chosen), metric=pl.lit(metric.name)
    )


def _slice_names(slices: Sequence[Slice], chosen: Mask) -> pl.Series:
    """Joined layer by layer: each case's first slice, then its second, and so on."""
    places, layers = np.cumsum(chosen) - 1, list[Rows]()
    depth = np.zeros(int(chosen.sum()), dtype=np.int64)
    for number, piece in enumerate(slices, 1):
        own = places[piece.rows[chosen[piece.rows]]]
        for layer in np.unique(depth[own]):
            if layer == len(layers):
                layers.append(np.zeros_like(depth))
            layers[layer][own[depth[own] == layer]] = number
        depth[own] += 1
    names = pl.Series([None, *(piece.name for piece in slices)], dtype=pl.String)
    parts = [names.gather(layer).alias(str(index)) for index, layer in enumerate(layers or [depth])]
    return pl.select(pl.concat_str(parts, separator="; ", ignore_nulls=True)).to_series()


def _scored_answers(arm: ScoredArm, metric: Metric, chosen: Mask) -> pl.DataFrame:
    frame = rows_of(arm.scores[metric.name].frame.filter(order=0), chosen)
    named = frame["kind"].replace_strict(_SPOILED, default="", return_dtype=pl.String)
    is_untidy = (named != "") | frame["answer"].str.contains(r"\s$")

    def tidy(answers: pl.Series) -> pl.Series:
        return (named.filter(is_untidy) + answers).str.strip_chars_end()

    return frame.with_columns(edited_where(frame["answer"], is_untidy, tidy))


def _with_further(
    said: pl.DataFrame, arm: ScoredArm, metric: Metric, chosen: Mask, confirmed: Mask, best: Mask
) -> pl.DataFrame:
    """A confirmed case gets its mean score, and its best or worst answer, to show the change."""
    parts = [_scored_answers(own, metric, chosen & confirmed) for own in (arm, arm.further) if own]
    frame, value = pl.concat(parts), pl.col("value").fill_null(0)
    frame = frame.with_columns(best=pl.Series(best[frame["case"].to_numpy()]))
    ranked = frame.sort(pl.when("best").then(-value).otherwise(value), "repeat")
    shown = ranked.group_by("case").agg(
        pl.col("answer", "reason").first(), score=value.mean(), unstable=value.n_unique() > 1
    )
    shown, again = _for_each(chosen, shown), pl.Series(confirmed[chosen])
    return pl.DataFrame([shown[name].zip_with(again, said[name]) for name in said.columns])


def _said(
    arm: ScoredArm, metric: Metric, chosen: Mask, *, takes_worst: bool = False
) -> pl.DataFrame:
    frame = _scored_answers(arm, metric, chosen)
    if arm.answers.repeats == 1:
        said = frame.select("case", "answer", "reason", score="value", unstable=pl.lit(value=False))
    else:
        answers, values = pl.col("answer").drop_nulls(), pl.col("value").drop_nulls()
        varied = answers.n_unique() > 1
        said = frame.group_by("case").agg(
            answer=pl.when(varied).then(answers.sort().str.join(" | ")).otherwise(answers.first()),
            reason=pl.col("reason").sort_by("value", "reason").drop_nulls().first(),
            score=pl.when(values.len() == arm.answers.repeats).then(
                values.min() if takes_worst else values.mean()
            ),
            unstable=varied | (values.n_unique() > 1),
        )
    is_absent = pl.col("answer" if arm.scores[metric.name].unlabelled else "score").is_null()
    absent = pl.when(is_absent).then(pl.lit(f"{arm.name} has no answer or score"))
    return _for_each(chosen, said).with_columns(
        pl.col("unstable").fill_null(value=False), pl.col("reason").fill_null(absent)
    )


def _for_each(chosen: Mask, by_case: pl.DataFrame) -> pl.DataFrame:
    wanted = pl.DataFrame({"case": np.flatnonzero(chosen)})
    by_case = by_case.cast({"case": pl.Int64})
    return wanted.join(by_case, on="case", how="left", maintain_order="left").drop("case")


def flips(run: Run) -> pl.DataFrame | None:
    """The cases whose answer changes with the order; None if one order was asked."""
    frames = []
    for arm in (arm for arm in run.arms if arm.answers.orders > 1 and not arm.unchanged):
        for metric in picked_metrics(run.cases):
            picks = Picks.of(arm, metric, len(run.cases))
            rows = np.flatnonzero(picks.flips > 0).tolist()
            names = [
                "given_order",
                *(f"order_{order + 1}" for order in range(1, arm.answers.orders)),
            ]
            answers = pl.DataFrame(
                list(map(picks.by_order, rows)), dict.fromkeys(names, pl.String), orient="row"
            )
            described = _described(run, metric, picks.flips > 0).with_columns(arm=pl.lit(arm.name))
            frames.append(described.hstack(answers))
    return pl.concat(frames, how="diagonal") if frames else None


def checks(findings: Findings) -> pl.DataFrame:
    names = [part.name for part in fields(Check) if part.name != "slice"]
    rows = [
        (candidate.name, *(getattr(check, name) for name in names))
        for candidate in findings.candidates
        for check in candidate.checks
    ]
    return pl.DataFrame(rows, schema=["arm", *names], orient="row", infer_schema_length=None)
