"""`summary.md`: a run as a comment on a pull request."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from noworse.records.results import VERDICTS, Candidate, Findings, Verdict, changed_candidates
from noworse.records.runs import Run
from noworse.records.wording import counted, listed, shortened
from noworse.reports import found_groups, sentences
from noworse.reports.advice import exit_words, ruled_out, ways_forward, why_command
from noworse.reports.case_words import (
    Shown,
    broken_samples,
    group_samples,
    missing_words,
    nothing_right,
)
from noworse.reports.footnotes import footnotes
from noworse.reports.ledger_words import record_lines
from noworse.reports.markdown import code, prose, table
from noworse.reports.table_cells import (
    arm_columns,
    check_row,
    check_titles,
    patterns_broken,
    status_meaning,
)

# GitHub takes 65,536 characters. Bytes are never fewer, and the rest is for whoever posts it.
MOST_BYTES = 60_000
_MOST_ROWS = 20
_SAMPLES, _TYPICAL = 5, 3
_LONGEST_SENTENCE = 4_000
_MARKS: dict[Verdict, str] = {
    "block": "⛔",
    "incomplete": "⏳",
    "inconclusive": "❔",
    "measured": "📏",
    "ship": "✅",
}


class _Part(NamedTuple):
    """Kept or left out whole."""

    noun: str
    markdown: str


def summary_markdown(run: Run) -> str:
    findings = run.findings
    kept = [f"## {_verdict(findings.verdict, sentences.headline(findings))}"]
    if words := exit_words(findings):
        kept.append(_sentence(words))
    if command := why_command(run):
        kept.append(f"To find the edit that did it, run {code(command)} after this check.")
    room, left_out = MOST_BYTES - sum(map(_size, kept)) - 500, Counter[str]()
    for part in _parts(run):
        # However many warnings there are, the checks get their room.
        reserved = MOST_BYTES // 2 if part.noun == "warning" else 0
        if _size(part.markdown) <= room - reserved:
            kept.append(part.markdown)
            room -= _size(part.markdown)
        else:
            left_out[part.noun] += 1
    if left_out:
        what = listed(counted(count, noun) for noun, count in left_out.items())
        kept.append(f"**Left out to fit a comment:** {what}. See `result.json` and `cases.csv`.")
    return "\n\n".join(kept) + "\n"


def _size(markdown: str) -> int:
    return len(markdown.encode()) + len("\n\n")


def _parts(run: Run) -> Iterator[_Part]:
    findings = run.findings
    for warning in findings.warnings:
        yield _Part("warning", f"> [!WARNING]\n> {_sentence(warning)}")
    yield from (_Part("note", _sentence(line)) for line in record_lines(findings))
    for line in filter(
        None, [sentences.cheapest_words(findings), sentences.already_missed(findings)]
    ):
        yield _Part("note", _sentence(line))
    changed = changed_candidates(findings)
    for candidate in sorted(changed, key=lambda candidate: VERDICTS.index(candidate.verdict)):
        blocks = list(_candidate(run, candidate)) if any(c.n for c in candidate.checks) else []
        if len(changed) > 1:
            headline = sentences.candidate_headline(findings, candidate)
            blocks.insert(0, f"### {_verdict(candidate.verdict, headline)}")
        if blocks:
            yield _Part("candidate", "\n\n".join(blocks))
    if changed or not findings.candidates:
        for words, samples in nothing_right(run, _SAMPLES):
            yield _Part("case list", f"{_sentence(words)}\n\n{_cases(samples)}")
        for words, reasons in missing_words(run):
            yield _Part("case list", f"{_sentence(words)}\n\n{_bullets(reasons)}")
    yield from _figures(findings)


def _candidate(run: Run, candidate: Candidate) -> Iterator[str]:
    findings = run.findings
    if candidate.skipped:
        yield _sentence(sentences.early_stop_words(findings, candidate))
    if hidden := sentences.hidden_by_average(findings, candidate):
        yield _sentence(hidden)
    yield from _checks(findings, candidate)
    if candidate.found:
        yield f"**{found_groups.heading(findings)}**"
    for group in candidate.found:
        yield _sentence(found_groups.group_words(findings, group))
        yield _cases(group_samples(run, candidate, group, _TYPICAL))
    if price := sentences.price_of_change(findings, candidate):
        yield _sentence(price)
    yield from map(_sentence, sentences.explanations(findings, candidate))
    # Beside a candidate that decides the run, the others' cases would only be in the way.
    if candidate.broken_cases and candidate.verdict == findings.verdict:
        yield from _broken(run, candidate)
    if findings.verdict == candidate.verdict == "inconclusive" and not candidate.accepted:
        yield "**Ways forward**"
        if known := ruled_out(findings, candidate):
            yield _sentence(known)
        yield _bullets(ways_forward(findings, candidate, run.cut))


def _checks(findings: Findings, candidate: Candidate) -> Iterator[str]:
    """The worst of those that are not safe, and each overall check."""
    ranked = sorted(candidate.checks, key=lambda check: check.severity)
    pressing = ranked[0].status in ("worse", "suspect")
    thin = sentences.worst_first(candidate, "thin")[: 5 if pressing else _MOST_ROWS]
    shown = [*sentences.worst_first(candidate, "worse", "suspect"), *thin][:_MOST_ROWS]
    shown += [check for check in ranked if not check.slice and check not in shown][:_MOST_ROWS]
    rows = [(check.status, check_row(findings, check)) for check in shown]
    yield table(
        ("status", "slice", *check_titles(findings, candidate)),
        (
            (f"{row.mark}\u00a0{status}", shortened(row.name, 120), *row.cells)
            for status, row in rows
        ),
        names=2,
    )
    listed_counts = Counter(check.status for check in shown)
    legend = []
    for status, count in Counter(check.status for check in ranked).items():
        hidden = count - listed_counts[status]
        rest = f" ({hidden:,} not listed)" if hidden and status != "safe" else ""
        verb = counted(count, "check is", "checks are")
        legend.append(f"{verb} {status}{rest}: {status_meaning(findings, status)}.")
    yield _sentence(" ".join(legend))


def _broken(run: Run, candidate: Candidate) -> Iterator[str]:
    total = candidate.broken_cases
    rest = f"; the first {_SAMPLES} are here, and all in `regressions.csv`" * (total > _SAMPLES)
    yield f"**{counted(total, 'case')} broke**{rest}."
    yield from map(_sentence, patterns_broken(candidate))
    yield _cases(broken_samples(run, candidate, _SAMPLES))


def _cases(samples: Iterable[Shown]) -> str:
    lines = []
    for case in samples:
        lines.append(f"- {code(shortened(case.id, 40))}: {prose(case.remark)}")
        if case.text and case.text.strip():
            lines.append(f"  > {prose(shortened(case.text, 200))}")
        lines += (f"  - {prose(reason)}" for reason in case.reasons[:_SAMPLES])
    return "\n".join(lines)


def _figures(findings: Findings) -> Iterator[_Part]:
    blocks = []
    if any(figures.scored for arm in findings.arms for figures in arm.metrics):
        names, columns = arm_columns(findings)
        shown = {title: columns[title] for title in ("scored", "score", "95% interval")}
        rows = zip((shortened(name, 120) for name in names), *shown.values(), strict=True)
        blocks.append(table(("arm", *shown), rows))
    if not findings.candidates and blocks:
        yield _Part("table", blocks.pop())
    pooled = [
        f"{c.name}: {sentences.pooled_words(findings, c)}"
        for c in findings.candidates
        if c.pooled and not c.labelling
    ]
    if notes := dict.fromkeys([*pooled, *footnotes(findings), *findings.notes]):
        blocks.append(_bullets(notes))
    if blocks:
        folded = ["<details><summary>Figures and notes</summary>", *blocks, "</details>"]
        yield _Part("closing section", "\n\n".join(folded))


def _verdict(verdict: Verdict, headline: str) -> str:
    return f"{_MARKS[verdict]} {verdict.capitalize()}: {prose(shortened(headline, 600))}"


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {_sentence(line)}" for line in lines)


def _sentence(text: str) -> str:
    if len(text) <= _LONGEST_SENTENCE:
        return prose(text)
    return f"{prose(text[:_LONGEST_SENTENCE])} … (cut here; `result.json` has it all)"
