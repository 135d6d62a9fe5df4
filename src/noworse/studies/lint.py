"""What is wrong with a set, as far as can be seen without asking a model."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
import polars as pl

from noworse.gate.layout import Layout
from noworse.gate.status import level_for
from noworse.records.arms import Arm
from noworse.records.cases import CaseSet
from noworse.records.labels import NONE, fold, label_key
from noworse.records.tools import EITHER
from noworse.records.wording import counted, listed, quoted, shortened
from noworse.stats.sample_size import smallest_size
from noworse.studies.overlap import NEARLY, alike_pairs, near_pairs, shingles, squeezed
from noworse.studies.personal_data import personal_data
from noworse.suite.tool_texts import descriptions
from noworse.targets.encoder import Encoder

MOST_FOR_NEAR_MATCHES = 50_000
_SHORTEST_QUOTE = 20
_SAME_MEANING = 0.95


@dataclass(frozen=True, kw_only=True)
class Finding:
    rule: str
    severity: Literal["error", "warning"]
    message: str
    cases: tuple[str, ...] = ()


def quick_findings(cases: CaseSet, arms: Sequence[Arm]) -> Iterator[Finding]:
    """The errors, which are cheap enough to look for in every run."""
    texts = _texts(cases)
    yield from _leaks(cases, texts, arms)
    yield from _conflicts(cases)
    yield from _unoffered(cases, arms)


def all_findings(layout: Layout, arms: Sequence[Arm], encoder: Encoder | None) -> Iterator[Finding]:
    cases = layout.cases
    texts = _texts(cases)
    yield from quick_findings(cases, arms)
    yield from _sizes(layout)
    yield from _uncovered(cases, arms)
    yield from _blank_gold(cases)
    yield from _personal_data(cases)
    if len(cases) > MOST_FOR_NEAR_MATCHES:
        yield _warning(
            "near_duplicate",
            f"Near matches were not looked for, past the limit of {MOST_FOR_NEAR_MATCHES:,} cases.",
        )
        return
    yield from _duplicates(cases, texts, encoder)
    yield from _near_leaks(cases, texts, arms, encoder)


def _warning(rule: str, message: str, cases: Iterable[str] = ()) -> Finding:
    return Finding(rule=rule, severity="warning", message=message, cases=tuple(cases))


def _about(cases: CaseSet, rows: Iterable[int]) -> tuple[str, tuple[str, ...]]:
    """`3 cases (a, b and c)`, and their ids. Without an id column, a case is named by its line."""
    found = sorted(set(rows))
    names = [
        shortened(cases.ids[row], 24) if cases.id_column else cases.table.position(row)
        for row in found[:6]
    ]
    more = f" and {len(found) - 6:,} more" if len(found) > 6 else ""
    return f"{counted(len(found), 'case')} ({', '.join(names)}{more})", tuple(
        cases.ids.gather(found)
    )


def _text(cases: CaseSet, values: Mapping[str, str]) -> str:
    if cases.text_column:
        return values.get(cases.text_column, "")
    return max((values.get(column, "") for column in cases.input_columns), key=len, default="")


def _texts(cases: CaseSet) -> list[str]:
    if cases.text_column:
        return cases.table[cases.text_column].fill_null("").to_list()
    return [_text(cases, case.inputs) for case in cases]


def _prose(arm: Arm) -> str:
    options = (about for labels in arm.options.values() for about in labels.values())
    tools = (text for tool in arm.tools for _, text in descriptions(tool))
    return "\n".join([arm.prompt or "", arm.input or "", *options, *tools])


def _leaked_rows(cases: CaseSet, texts: Sequence[str], arm: Arm) -> dict[str, frozenset[int]]:
    examples, prose = (
        {fold(_text(cases, example)) for example in arm.examples} - {""},
        " ".join(fold(_prose(arm)).split()),
    )
    folded = [fold(text) for text in texts] if examples or prose else []
    quotes = (
        " ".join(text.split())
        if len(text.encode()) >= _SHORTEST_QUOTE and len(text) <= len(prose)
        else ""
        for text in folded
    )
    return {
        "examples": frozenset(row for row, text in enumerate(folded) if text in examples),
        "prompt or descriptions": frozenset(
            row for row, text in enumerate(quotes) if text and text in prose
        ),
    }


def _leaks(cases: CaseSet, texts: Sequence[str], arms: Sequence[Arm]) -> Iterator[Finding]:
    sharing: dict[tuple[str, frozenset[int]], list[str]] = {}
    for arm in arms:
        for place, rows in _leaked_rows(cases, texts, arm).items():
            if rows:
                sharing.setdefault((place, rows), []).append(arm.name)
    for (place, rows), names in sharing.items():
        words, ids = _about(cases, rows)
        message = (
            f"Leaked into the {place} of {listed(names, 3)}: {words}. That flatters the score; "
            f"take them out of one or the other."
        )
        yield Finding(rule="leak", severity="error", message=message, cases=ids)


def _conflicts(cases: CaseSet) -> Iterator[Finding]:
    if not cases.input_columns or not cases.picked_fields:
        return
    inputs = cases.table.frame[cases.input_columns].fill_null("").to_struct("inputs")
    gold = pl.DataFrame([cases.labels(field) for field in cases.picked_fields]).to_struct("gold")
    differs = (
        pl.DataFrame([inputs, gold])
        .select(pl.col("gold").n_unique().over("inputs") > 1)
        .to_series()
    )
    if cases.text_column and differs.any():
        words, ids = _about(cases, differs.arg_true())
        message = (
            f"The same input has different labels in {words}, so no arm can get them all right. "
            f"Settle on one."
        )
        yield Finding(rule="conflict", severity="error", message=message, cases=ids)


def _offered(cases: CaseSet, arms: Sequence[Arm], field: str) -> dict[str, str]:
    is_tool = field == cases.tool_field
    labels = (
        label
        for arm in arms
        for label in ([t.name for t in arm.tools] if is_tool else arm.options.get(field, ()))
    )
    return {label_key(label, exact=cases.exact): label for label in labels}


def _unoffered(cases: CaseSet, arms: Sequence[Arm]) -> Iterator[Finding]:
    for field in cases.label_fields:
        offered, golds = _offered(cases, arms, field), cases.labels(field)
        strays = [
            gold
            for gold in golds.unique().sort()
            if gold != NONE and label_key(gold, exact=cases.exact) not in offered
        ]
        if offered and strays:
            words, ids = _about(cases, golds.is_in(strays).arg_true())
            message = (
                f"No arm has {listed(map(quoted, strays), 4, 'or')} among its options, and that is "
                f"the {field} of {words}."
            )
            yield Finding(rule="gold_not_an_option", severity="error", message=message, cases=ids)


def _sizes(layout: Layout) -> Iterator[Finding]:
    short = {}
    for metric in layout.cases.metrics:
        for piece, rows in layout.checks(metric):
            fewest = smallest_size(partial(layout.rule(piece, level_for(1)).is_safe, 0, 0), 1) or 0
            has = len(rows) if layout.clusters is None else len(np.unique(layout.clusters[rows]))
            if has < fewest and not (piece.watch or piece.must_pass):
                short[piece.name] = f"{has:,} of {fewest:,}"
    if overall := short.pop(layout.slices[0].name, None):
        yield _warning(
            "too_few_cases",
            f"Too few cases for any verdict of ship: {overall}. See `noworse plan`.",
        )
    if short:
        names = listed(f"{name} ({size})" for name, size in short.items())
        yield _warning(
            "small_slice",
            f"Too few cases to be safe even if none changes: {names}. Add some, or watch these "
            f"slices.",
        )


def _uncovered(cases: CaseSet, arms: Sequence[Arm]) -> Iterator[Finding]:
    for field in cases.picked_fields:
        golds = (
            own for gold in cases.labels(field).unique() for own in (gold, *gold.split(EITHER))
        )
        covered = {label_key(gold, exact=cases.exact) for gold in golds}
        if idle := [
            quoted(label)
            for key, label in _offered(cases, arms, field).items()
            if key not in covered
        ]:
            yield _warning(
                "option_without_cases",
                f"No case has the {field} {listed(idle, last='or')}, so a change could break it "
                f"unseen.",
            )


def _blank_gold(cases: CaseSet) -> Iterator[Finding]:
    for metric in cases.metrics:
        if metric.column and metric.name != cases.tool_field:
            blank = (cases.table[metric.column].fill_null("").str.strip_chars() == "").arg_true()
            if blank.len():
                words, ids = _about(cases, blank)
                meaning = "no answer is right" if metric.has_labels else "it does not apply"
                yield _warning(
                    "blank_gold",
                    f"The {metric.name} is blank in {words}, which means that {meaning}. Fill in "
                    f"any that were forgotten.",
                    ids,
                )


def _personal_data(cases: CaseSet) -> Iterator[Finding]:
    by_kind: dict[str, list[int]] = {}
    for case in cases:
        for kind in personal_data("\n".join([*case.inputs.values(), *case.gold.values()])):
            by_kind.setdefault(kind, []).append(case.row)
    for kind, rows in by_kind.items():
        words, ids = _about(cases, rows)
        yield _warning(
            "personal_data",
            f"What looks like {kind} is in {words}. Redact it before the set goes to a provider or "
            f"into git.",
            ids,
        )


def _duplicates(cases: CaseSet, texts: Sequence[str], encoder: Encoder | None) -> Iterator[Finding]:
    first: dict[str, int] = {}
    pairs = {(first.setdefault(fold(text), row), row) for row, text in enumerate(texts) if text}
    rows = list(first.values())
    distinct = [texts[row] for row in rows]
    near = set(near_pairs(distinct))
    if encoder and distinct:
        vectors = encoder.embed(distinct)
        near.update(alike_pairs(vectors, vectors, _SAME_MEANING))
    golds = list(zip(*(cases.labels(column) for column in cases.gold_columns), strict=True)) or [
        ()
    ] * len(texts)
    groups: dict[tuple[bool, bool], list[tuple[int, int]]] = {}
    for is_near, found in ((False, pairs), (True, {(rows[a], rows[b]) for a, b in near})):
        for a, b in sorted(found):
            if a < b:
                groups.setdefault((golds[a] == golds[b], is_near), []).append((a, b))
    for (agree, is_near), own in sorted(groups.items()):
        _, ids = _about(cases, (row for pair in own for row in pair))
        a, b = own[0]
        what = (
            f"{counted(len(own), 'pair')} of cases {'nearly share' if is_near else 'share'} a text"
        )
        why = ", which then counts twice" if agree else ", with different labels"
        rule = ("near_" if is_near else "") + (
            "duplicate" if agree else "duplicate_with_other_label"
        )
        yield _warning(
            rule, f"{what}{why}, such as {_about(cases, (a, b))[0]}: {quoted(texts[a])}.", ids
        )


def _near_leaks(
    cases: CaseSet, texts: Sequence[str], arms: Sequence[Arm], encoder: Encoder | None
) -> Iterator[Finding]:
    examples = list({_text(cases, example) for arm in arms for example in arm.examples} - {""})
    rows = {row for row, _ in near_pairs(texts, examples)} if examples else set()
    if encoder and examples:
        rows |= {
            row
            for row, _ in alike_pairs(encoder.embed(texts), encoder.embed(examples), _SAME_MEANING)
        }
    lines = [
        shingles(line)
        for line in {line for arm in arms for line in _prose(arm).split("\n")}
        if len(line) >= _SHORTEST_QUOTE
    ]
    anywhere = set().union(*lines)
    for row, text in enumerate(texts if lines else ()):
        own = shingles(text) if len(squeezed(text).encode()) >= _SHORTEST_QUOTE else set()
        if (
            own
            and len(own & anywhere) >= NEARLY * len(own)
            and any(len(own & line) >= NEARLY * len(own) for line in lines)
        ):
            rows.add(row)
    if rows := rows.difference(
        *(exact for arm in arms for exact in _leaked_rows(cases, texts, arm).values())
    ):
        words, ids = _about(cases, rows)
        yield _warning("near_leak", f"An arm's examples or prompt nearly hold {words}.", ids)
