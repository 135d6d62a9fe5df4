"""`pin`: write down how one arm scores today, for later changes to be held against."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from noworse.commands.history.afresh import Afresh, Asked
from noworse.commands.history.rates import slice_rates
from noworse.errors import InputError
from noworse.files.text import display
from noworse.ledger.events import Pin, Rate
from noworse.ledger.hashes import content_columns, content_keys
from noworse.project.pins import pinned_metrics, pins_of
from noworse.project.workspace import Workspace
from noworse.records.notices import Notice
from noworse.records.progress import Watcher
from noworse.records.wording import counted, listed, shortened


@dataclass(frozen=True, kw_only=True)
class NewPin:
    format: int = 1
    id: str
    file: str
    arm: str
    cases: int
    rates: list[Rate]
    earlier_rates: list[Rate]
    """Of the pin that it replaces."""
    notices: list[Notice]


def make_pin(
    path: Path, arm: str | None, settings: Mapping[str, Any], watcher: Watcher, *, spend: bool
) -> NewPin:
    workspace = Workspace.at(path, settings)
    cases = workspace.cases
    if cases.preferred:
        raise InputError(
            f"A pin holds each case's score, and {cases.preferred[0].name} is a preference, which "
            "gives an arm none of its own. Pin a suite without `prefer`."
        )
    if cases.unlabelled:
        raise InputError(
            f"A pin holds each case's score, and some cases have no label for "
            f"{listed(cases.unlabelled)}. Pin a suite whose cases are all labelled."
        )
    afresh = Afresh(workspace, arm, spend=spend)
    ledger = afresh.ledger
    earlier = pins_of(ledger.store, ledger.name, cases)
    with afresh.asked("pin", watcher) as asked:
        _refuse_incomplete(afresh.name, asked)
        [scored] = asked.alone.arms
        rates = slice_rates(workspace.layout, scored)
        columns = content_columns(cases)
        keys = content_keys(cases, columns)
        rows = sorted(range(len(keys)), key=keys.__getitem__)
        looked = afresh.look("pin", asked)
        event = Pin(
            arm=afresh.name,
            fingerprint=afresh.fingerprint,
            models=list(asked.alone.figures[0].usage.models),
            judge=workspace.scorers.judge_print,
            rates=rates,
            columns=columns,
            cases=sorted(keys),
            metrics=pinned_metrics(workspace, scored, rows),
        )
        is_broken = not any(rate.rate for rate in rates)
        pin = None if is_broken else ledger.add(event)
    if pin is None:  # outside the block, so that these answers are not resumed
        raise InputError(
            f"{afresh.name} gets no case right, so nothing could fall below it, and it was not "
            "pinned. Read its answers with `noworse check`."
        )
    return NewPin(
        id=pin.id,
        file=display(ledger.store.folder / f"{pin.id}.json"),
        arm=pin.arm,
        cases=len(cases),
        rates=rates,
        earlier_rates=earlier[-1].rates if earlier else [],
        notices=[*asked.notices, *looked.notices],
    )


def _refuse_incomplete(name: str, asked: Asked) -> None:
    if not asked.missing:
        return
    causes = [notice.text for notice in asked.notices if notice.code == "run_stopped"]
    for own in asked.alone.arms[0].scores.values():
        reasons = own.frame.filter(kind="missing")["reason"].drop_nulls()
        causes += (f"{shortened(reason, 240).rstrip('.')}." for reason in reasons.head(1))
    raise InputError(
        f"Nothing was pinned: {name} lacks a score for {counted(asked.missing, 'case')}. "
        + "".join(f"{cause} " for cause in causes[:1])
        + "The answers so far are kept: run the same command to go on."
    )
