"""Cases that match each other, or something that an arm is shown."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from noworse.records.arms import Arm
from noworse.records.cases import CaseSet
from noworse.records.labels import fold
from noworse.records.wording import counted, listed, quoted
from noworse.studies.lint_findings import Finding, about, name_of, warning
from noworse.studies.overlap import NEARLY, alike_pairs, near_pairs, shingles, squeezed
from noworse.suite.tool_texts import descriptions
from noworse.targets.encoder import Encoder

_SHORTEST_QUOTE = 20
_SAME_MEANING = 0.95


def _text(cases: CaseSet, values: Mapping[str, str]) -> str:
    if cases.text_column:
        return values.get(cases.text_column, "")
    return max((values.get(column, "") for column in cases.input_columns), key=len, default="")


def texts_of(cases: CaseSet) -> list[str]:
    if cases.text_column:
        return cases.with_digests(cases.table[cases.text_column].fill_null("")).to_list()
    return [_text(cases, case.inputs) for case in cases]


def _prose(arm: Arm) -> str:
    options = (about for labels in arm.options.values() for about in labels.values())
    tools = (text for tool in arm.tools for _, text in descriptions(tool))
    return "\n".join([arm.prompt or "", arm.input or "", *options, *tools])


def _leaked_rows(cases: CaseSet, texts: Sequence[str], arm: Arm) -> dict[str, frozenset[int]]:
    examples = {fold(_text(cases, example)) for example in arm.examples} - {""}
    prose = " ".join(fold(_prose(arm)).split())

    def is_quoted(text: str) -> bool:
        fits = len(text.encode()) >= _SHORTEST_QUOTE and len(text) <= len(prose)
        return fits and " ".join(text.split()) in prose

    folded = [fold(text) for text in texts] if examples or prose else []
    return {
        "examples": frozenset(row for row, text in enumerate(folded) if text in examples),
        "prompt or descriptions": frozenset(
            row for row, text in enumerate(folded) if is_quoted(text)
        ),
    }


def leaks(cases: CaseSet, texts: Sequence[str], arms: Sequence[Arm]) -> Iterator[Finding]:
    sharing: dict[tuple[str, frozenset[int]], list[str]] = {}
    for arm in arms:
        for place, rows in _leaked_rows(cases, texts, arm).items():
            if rows:
                sharing.setdefault((place, rows), []).append(arm.name)
    for (place, rows), names in sharing.items():
        words, ids = about(cases, rows)
        message = (
            f"Leaked into the {place} of {listed(names, 3)}: {words}. That flatters the score; "
            "take them out of one or the other."
        )
        yield Finding(rule="leak", severity="error", message=message, cases=ids)


def conflicts(cases: CaseSet) -> Iterator[Finding]:
    if not cases.input_columns or not cases.picked_fields:
        return
    inputs = cases.inputs.frame.fill_null("").to_struct("inputs")
    gold = pl.DataFrame([cases.labels(field) for field in cases.picked_fields]).to_struct("gold")
    differs = (
        pl.DataFrame([inputs, gold])
        .select(pl.col("gold").n_unique().over("inputs") > 1)
        .to_series()
    )
    if cases.text_column and differs.any():
        words, ids = about(cases, differs.arg_true())
        message = (
            f"The same input has different labels in {words}, so no arm can get them all right. "
            "Settle on one."
        )
        yield Finding(rule="conflict", severity="error", message=message, cases=ids)


def duplicates(cases: CaseSet, texts: Sequence[str], encoder: Encoder | None) -> Iterator[Finding]:
    first: dict[str, int] = {}
    pairs = {(first.setdefault(fold(text), row), row) for row, text in enumerate(texts) if text}
    rows = list(first.values())
    distinct = [texts[row] for row in rows]
    near = set(near_pairs(distinct))
    if encoder and distinct:
        vectors = encoder.embed(distinct)
        near.update(alike_pairs(vectors, vectors, _SAME_MEANING))
    columns = [cases.labels(column) for column in cases.gold_columns]
    golds = list(zip(*columns, strict=True)) if columns else [()] * len(texts)
    groups: dict[tuple[bool, bool], list[tuple[int, int]]] = {}
    for is_near, found in ((False, pairs), (True, {(rows[a], rows[b]) for a, b in near})):
        for a, b in sorted(found):
            if a < b:
                groups.setdefault((golds[a] == golds[b], is_near), []).append((a, b))
    for (agree, is_near), own in sorted(groups.items()):
        _, ids = about(cases, (row for pair in own for row in pair))
        a, b = own[0]
        what = (
            f"{'Nearly the' if is_near else 'The'} same text is in {counted(len(own), 'pair')} of "
            "cases"
        )
        why = ", and so counts twice" if agree else ", with different labels"
        rule = ("near_" if is_near else "") + (
            "duplicate" if agree else "duplicate_with_other_label"
        )
        yield warning(
            rule,
            f"{what}{why}, such as {name_of(cases, a)} and {name_of(cases, b)}: "
            f"{quoted(texts[a])}.",
            ids,
        )


def near_leaks(
    cases: CaseSet, texts: Sequence[str], arms: Sequence[Arm], encoder: Encoder | None
) -> Iterator[Finding]:
    examples = list({_text(cases, example) for arm in arms for example in arm.examples} - {""})
    rows = {row for row, _ in near_pairs(texts, examples)} if examples else set()
    if encoder and examples:
        alike = alike_pairs(encoder.embed(texts), encoder.embed(examples), _SAME_MEANING)
        rows.update(row for row, _ in alike)
    rows.update(_nearly_quoted(texts, arms))
    for arm in arms:
        rows.difference_update(*_leaked_rows(cases, texts, arm).values())
    if rows:
        words, ids = about(cases, rows)
        yield warning("near_leak", f"An arm's examples or prompt nearly hold {words}.", ids)


def _nearly_quoted(texts: Sequence[str], arms: Sequence[Arm]) -> Iterator[int]:
    distinct = {line for arm in arms for line in _prose(arm).split("\n")}
    lines = [shingles(line) for line in distinct if len(line) >= _SHORTEST_QUOTE]
    if not lines:
        return
    anywhere = set().union(*lines)
    for row, text in enumerate(texts):
        if len(squeezed(text).encode()) < _SHORTEST_QUOTE:
            continue
        own = shingles(text)
        enough = NEARLY * len(own)
        if len(own & anywhere) >= enough and any(len(own & line) >= enough for line in lines):
            yield row
