"""What is wrong with a set, as far as can be seen without asking a model."""

from collections.abc import Iterator, Sequence

import numpy as np

from noworse.gate.layout import Layout
from noworse.records.arms import Arm
from noworse.records.cases import CaseSet
from noworse.records.labels import NONE, label_key
from noworse.records.tools import tools_in
from noworse.records.wording import listed, quoted
from noworse.studies.lint_findings import Finding, about, warning
from noworse.studies.lint_matches import conflicts, duplicates, leaks, near_leaks, texts_of
from noworse.studies.personal_data import personal_data
from noworse.targets.encoder import Encoder

MOST_FOR_NEAR_MATCHES = 50_000


def quick_findings(cases: CaseSet, arms: Sequence[Arm]) -> Iterator[Finding]:
    """The errors, which are cheap enough to look for in every run."""
    texts = texts_of(cases)
    yield from leaks(cases, texts, arms)
    yield from conflicts(cases)
    yield from _unoffered(cases, arms)


def all_findings(layout: Layout, arms: Sequence[Arm], encoder: Encoder | None) -> Iterator[Finding]:
    cases = layout.cases
    texts = texts_of(cases)
    yield from quick_findings(cases, arms)
    yield from _sizes(layout)
    yield from _uncovered(cases, arms)
    yield from _blank_gold(cases)
    yield from _personal_data(cases)
    if len(cases) > MOST_FOR_NEAR_MATCHES:
        yield warning(
            "near_duplicate",
            f"Near matches were not looked for, past the limit of {MOST_FOR_NEAR_MATCHES:,} cases.",
        )
        return
    yield from duplicates(cases, texts, encoder)
    yield from near_leaks(cases, texts, arms, encoder)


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
            words, ids = about(cases, golds.is_in(strays).arg_true())
            message = (
                f"No arm has {listed(map(quoted, strays), 4, 'or')} among its options, and that is "
                f"the {field} of {words}."
            )
            yield Finding(rule="gold_not_an_option", severity="error", message=message, cases=ids)


def _sizes(layout: Layout) -> Iterator[Finding]:
    short = layout.too_small()
    if overall := short.pop(layout.slices[0].name, None):
        yield warning(
            "too_few_cases",
            f"Too few cases for any verdict of ship: {overall}. See `noworse plan`.",
        )
    if short:
        names = listed(f"{name} ({size})" for name, size in short.items())
        yield warning(
            "small_slice",
            f"Too few cases to be safe even if none changes: {names}. Add some, or watch these "
            "slices.",
        )


def _uncovered(cases: CaseSet, arms: Sequence[Arm]) -> Iterator[Finding]:
    for field in cases.picked_fields:
        golds = (own for gold in cases.labels(field).unique() for own in (gold, *tools_in(gold)))
        covered = {label_key(gold, exact=cases.exact) for gold in golds}
        if idle := [
            quoted(label)
            for key, label in _offered(cases, arms, field).items()
            if key not in covered
        ]:
            yield warning(
                "option_without_cases",
                f"No case has the {field} {listed(idle, last='or')}, so a change could break it "
                "unseen.",
            )


def _blank_gold(cases: CaseSet) -> Iterator[Finding]:
    for metric in cases.metrics:
        if metric.name != cases.tool_field:
            blank = np.flatnonzero(
                cases.gold(metric) == NONE if metric.has_labels else ~cases.applies(metric)
            ).tolist()
            if blank:
                words, ids = about(cases, blank)
                meaning = "no answer is right" if metric.has_labels else "it does not apply"
                yield warning(
                    "blank_gold",
                    f"The gold for {metric.name} is blank in {words}, which means that {meaning}. "
                    "Fill in any that were forgotten.",
                    ids,
                )


def _personal_data(cases: CaseSet) -> Iterator[Finding]:
    by_kind: dict[str, list[int]] = {}
    for case in cases:
        for kind in personal_data("\n".join([*case.inputs.values(), *case.gold.values()])):
            by_kind.setdefault(kind, []).append(case.row)
    for kind, rows in by_kind.items():
        words, ids = about(cases, rows)
        yield warning(
            "personal_data",
            f"What looks like {kind} is in {words}. Redact it before the set goes to a provider or "
            "into git.",
            ids,
        )
