"""The screen: the verdict, then what to read, then what to do."""

import shlex
from pathlib import Path

import polars as pl
from rich.text import Text

from noworse.files.text import display
from noworse.records.results import VERDICTS, Candidate, Findings, Verdict
from noworse.records.runs import Run
from noworse.records.wording import counted, listed, quoted, shortened
from noworse.reports import sentences
from noworse.reports.advice import ruled_out, ways_forward
from noworse.reports.case_tables import arm_answers, broken_cases
from noworse.reports.cost_tables import choices_table, parents_table, usage_table
from noworse.reports.ledger_words import record_lines
from noworse.reports.screen import Screen
from noworse.reports.terminal_tables import (
    arms_table,
    checks_table,
    classes_table,
    miss_list,
    slice_rates_table,
)
from noworse.reports.tool_tables import mistakes_table, tokens_table
from noworse.reports.trust_tables import trust_sections

COLOURS: dict[Verdict, str] = {
    "block": "red",
    "incomplete": "magenta",
    "inconclusive": "yellow",
    "measured": "cyan",
    "ship": "green",
}
_SAMPLES = 3


def render(run: Run, *, width: int, folder: Path | None = None, details: bool = False) -> Text:
    findings, screen = run.findings, Screen(width)
    changed = [candidate for candidate in findings.candidates if not candidate.unchanged]
    several = len(findings.candidates) > 1
    _banner(screen, findings.verdict, sentences.headline(findings))
    screen.warnings(findings.warnings)
    if lines := list(record_lines(findings)):
        screen.gap()
        for line in lines:
            screen.paragraph(line)
    tokens_table(screen, findings)
    if several:
        choices_table(screen, findings)
        if cheapest := sentences.cheapest_words(findings):
            screen.paragraph(cheapest, "bold")
    for candidate in sorted(changed, key=lambda candidate: VERDICTS.index(candidate.verdict)):
        if len(changed) > 1:
            screen.gap()
            _banner(screen, candidate.verdict, sentences.candidate_headline(findings, candidate))
        if not any(check.n for check in candidate.checks):
            continue
        if candidate.skipped:
            screen.gap()
            screen.paragraph(sentences.early_stop_words(findings, candidate))
        if details or candidate.verdict == findings.verdict:
            _candidate(screen, run, candidate, details=details)
        elif candidate.verdict != "ship":
            screen.gap()
            checks_table(screen, findings, candidate, details=False)
        parents_table(screen, findings, candidate)
    if any(figures.scored for arm in findings.arms for figures in arm.metrics):
        screen.gap()
        arms_table(screen, findings)
    mistakes_table(screen, findings)
    usage_table(screen, findings)
    _figures(screen, findings, details=details)
    trust_sections(screen, findings, details=details)
    if changed or not findings.candidates:
        _nothing_right(screen, run)
        _missing(screen, run)
    screen.notes([*sentences.footnotes(findings), *findings.notes])
    _next_steps(screen, findings, folder)
    return screen.text()


def _banner(screen: Screen, verdict: Verdict, headline: str) -> None:
    screen.banner(verdict, headline, COLOURS[verdict])


def _candidate(screen: Screen, run: Run, candidate: Candidate, *, details: bool) -> None:
    findings = run.findings
    if hidden := sentences.hidden_by_average(findings, candidate):
        screen.gap()
        screen.paragraph(hidden)
    screen.gap()
    checks_table(screen, findings, candidate, details=details)
    screen.gap()
    if price := sentences.price_of_change(findings, candidate):
        screen.paragraph(price, "bold")
    screen.paragraph(sentences.pooled_words(findings, candidate))
    for explanation in sentences.explanations(findings, candidate):
        screen.paragraph(explanation)
    if candidate.broken_cases:
        screen.gap()
        _broken(screen, run, candidate)


def _broken(screen: Screen, run: Run, candidate: Candidate) -> None:
    patterns = [
        pooled for pooled in candidate.pooled if pooled.broke_as and pooled.broke_as[0].count > 1
    ]
    for pooled in patterns:
        field = f" in {pooled.metric}" if len(candidate.pooled) > 1 else ""
        screen.paragraph(f"Broken most often{field}: {miss_list(pooled.broke_as, 3)}")
    if not patterns:
        screen.paragraph(
            "Broken:" if candidate.broken_cases <= _SAMPLES else "Broken, for example:"
        )
    broken = broken_cases(run, candidate)
    for case_id in broken["id"].unique(maintain_order=True).head(_SAMPLES):
        case, *_ = by_metric = broken.filter(id=case_id).to_dicts()
        before, after = case["baseline_answer"], case["candidate_answer"]
        if before is None or after is None or before == after:
            change = f"scored {case['baseline_score']:.2g}, now {case['candidate_score']:.2g}"
        else:
            change = f"{shortened(before, 32)} → {shortened(after, 36)}"
        _sample(screen, case["id"], case["text"], change)
        for own in (own for own in by_metric if own["reason"]):
            metric = f"{own['metric']}: " if len(candidate.pooled) > 1 else ""
            screen.paragraph(metric + shortened(own["reason"], 240), lead="    ")


def _sample(screen: Screen, case_id: str, text: str | None, remark: str) -> None:
    screen.paragraph(remark, lead=f"  {shortened(case_id, 24)}  ")
    if text:
        excerpt = Text(shortened(text, screen.width))
        excerpt.truncate(screen.width - 6, overflow="ellipsis")
        screen.line(f'    "{excerpt.plain}"', "dim")


def _figures(screen: Screen, findings: Findings, *, details: bool) -> None:
    if findings.candidates and (missed := findings.arms[0].shortfalls):
        screen.paragraph(
            f"{findings.baseline} already {listed(map(sentences.shortfall_words, missed))}."
        )
    for arm in findings.arms if details or not findings.candidates else ():
        for figures in arm.metrics:
            slice_rates_table(screen, figures, details=details)
            if details:
                classes_table(screen, arm.name, figures)
            if figures.misses:
                screen.gap()
                screen.paragraph(
                    f"Missed most often: {miss_list(figures.misses, 10 if details else 4)}"
                )


def _nothing_right(screen: Screen, run: Run) -> None:
    for arm, arm_figures in zip(run.arms, run.findings.arms, strict=True):
        for metric, figures in zip(run.cases.metrics, arm_figures.metrics, strict=True):
            if figures.rate == 0 and not arm.unchanged:
                screen.gap()
                screen.paragraph(f"{arm.name} gets no {metric.name} right. Some of its answers:")
                frame = arm_answers(run, arm, metric, run.cases.applies(metric))
                for case in (
                    frame.drop_nulls("score").sort("id").head(_SAMPLES).iter_rows(named=True)
                ):
                    said = (
                        "scored 0"
                        if case["answer"] is None
                        else f"answered {quoted(case['answer'], 36)}"
                    )
                    gold = f"gold {quoted(case['gold'], 24)}, " if case["gold"] else ""
                    _sample(screen, case["id"], None, gold + said)


def _missing(screen: Screen, run: Run) -> None:
    for arm, figures in zip(run.arms, run.findings.arms, strict=True):
        if not figures.missing or arm.unchanged:
            continue
        frames = [
            arm_answers(run, arm, metric, run.cases.applies(metric)) for metric in run.cases.metrics
        ]
        lacking = pl.concat(frames).filter(pl.col("score").is_null()).unique("id", keep="first")
        reasons = lacking.group_by("reason").agg(pl.col("id").sort(), pl.len())
        screen.gap()
        reordered = figures.missing - lacking.height
        screen.paragraph(f"{arm.name} is missing {counted(figures.missing, 'case')}:")
        if reordered > 0:
            screen.paragraph(
                f"{reordered:,} in another order, which the budget for flips needs", lead="  - "
            )
        for reason, ids, _ in (
            reasons.sort("len", "reason", descending=[True, False]).head(4).rows()
        ):
            screen.paragraph(
                f"{shortened(reason, 240)} ({listed((shortened(i, 24) for i in ids), 3)})",
                lead="  - ",
            )


def _next_steps(screen: Screen, findings: Findings, folder: Path | None) -> None:
    undecided = [c for c in findings.candidates if c.verdict == "inconclusive" and not c.accepted]
    for candidate in undecided if findings.verdict == "inconclusive" else ():
        screen.gap()
        if known := ruled_out(findings, candidate):
            screen.paragraph(known)
        whose = f" for {candidate.name}" if len(findings.candidates) > 1 else ""
        screen.paragraph(f"Ways forward{whose}:", "bold")
        for way in ways_forward(findings, candidate):
            screen.paragraph(way, lead="  - ")
    screen.gap()
    if findings.verdict == "inconclusive" and findings.exit_code == 0 and undecided:
        screen.paragraph("Passing (exit 0) because thin checks are allowed and none is suspect.")
    if findings.verdict == "incomplete":
        screen.paragraph(
            "Get the missing answers and run again, or count them as wrong with --missing wrong."
        )
    broken = sum(candidate.broken_cases for candidate in findings.candidates)
    if folder and broken:
        what = "the broken case" if broken == 1 else f"all {broken:,} broken cases"
        screen.paragraph(f"Read {what}: {display(folder / 'regressions.csv')}", "bold")
    elif folder:
        screen.paragraph(f"Every case: {display(folder / 'cases.csv')}")
    if folder:
        screen.paragraph(f"In the browser: noworse view {shlex.quote(display(folder))}")
    if folder and any(effects.cases for arm in findings.arms for effects in arm.orders):
        screen.paragraph(f"The cases that flip: {display(folder / 'flips.csv')}")
    if folder and any(arm.acting and arm.acting.threshold is not None for arm in findings.arms):
        screen.paragraph(f"The policy: {display(folder / 'policy.json')}")
