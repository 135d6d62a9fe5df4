"""What `check` would send, without sending it."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec
from rich.text import Text

from noworse.commands.check.preparing import Prepared
from noworse.evaluate.confirm import confirmable
from noworse.records.notices import texts
from noworse.records.wording import counted, listed
from noworse.reports.run_folder import as_json
from noworse.reports.screen import Screen

DRY_RUN_FORMAT = 1

_BASE64 = re.compile(r'(?<=[",])([A-Za-z0-9+/]{24})[A-Za-z0-9+/]{200,}+=*(?=")')


def _calls_to_make(prepared: Prepared) -> int:
    pending = () if prepared.asks_nothing else prepared.lineup.calls.pending()
    return sum(not call.promise for call in pending)


def _judge_calls(prepared: Prepared) -> int:
    if prepared.asks_nothing:
        return 0
    comparing = prepared.preference_judge.most_calls() if prepared.preference_judge else 0
    return comparing + prepared.workspace.scorers.most_judge_calls(prepared.lineup)


def _labeller_calls(prepared: Prepared) -> int:
    return prepared.labeller.most_calls() if prepared.labeller and not prepared.asks_nothing else 0


def render_dry_run(prepared: Prepared, *, width: int) -> Text:
    lineup, scorers = prepared.lineup, prepared.workspace.scorers
    screen, calls = Screen(width), lineup.calls
    cached = len(calls.all) - len(calls.pending())
    wanted = counted(_calls_to_make(prepared), "call")
    judged = f", and up to {_judge_calls(prepared):,} to the judge" * bool(scorers.judge)
    if prepared.labeller:
        judged += f", and up to {_labeller_calls(prepared):,} to the labeller"
    promised = sum(bool(call.promise) for call in calls.all)
    in_batches = f", {promised:,} in open batches" * bool(promised)
    headline = f"{wanted} to make{in_batches} and {cached:,} cached{judged}; nothing was sent"
    screen.banner("dry run", headline)
    screen.warnings(texts(prepared.notices, "warning"))

    def heading(text: str) -> None:
        screen.gap()
        screen.paragraph(text, "bold", lead="")

    def show(request: bytes) -> None:
        text = msgspec.json.format(lineup.redactor.data(request), indent=2).decode()
        screen.line(_BASE64.sub(r"\1…", text))

    for arm in lineup.arms.values():
        if arm.answers:
            heading(f"{arm.name}: answers from {arm.answers.written_as}")
        elif arm.route:
            heading(f"{arm.name}: answers from {listed(arm.route.parents)}")
        elif arm.name in lineup.unchanged:
            heading(f"{arm.name}: unchanged, with the baseline's requests")
        else:
            target, first = lineup.targets[arm.name], calls.cases[0]
            lanes = (own for lane, own in calls.by_lane.items() if lane[0] == arm.name)
            waiting = len(
                {call for own in lanes for call in own if not (call.entry or call.promise)}
            )
            to_make = counted(0 if prepared.asks_nothing else waiting, "call")
            heading(f"{arm.name}: {to_make} to {target.label}")
            if target.shared:
                screen.paragraph("For every case it reads:", "dim", lead="")
                screen.line(as_json(target.shared))
            screen.paragraph(f"For case {first.id}, {target.address}:", "dim", lead="")
            show(target.request(first))
    if (judge := scorers.judge) and scorers.judged:
        waiting_now = judge.pending(scorers.queries(lineup))
        further = ", and up to one for each new answer and metric" * bool(_calls_to_make(prepared))
        heading(f"{judge.target.label}: {counted(len(waiting_now), 'call')}{further}")
        for call in waiting_now[:1]:
            show(call.target.request(call.case))
    screen.gap()
    layout = prepared.workspace.layout
    if layout.gate.confirm > 1 and confirmable(layout, lineup):
        screen.paragraph(
            f"`confirm` adds {counted(layout.gate.confirm - 1, 'call')} to each arm for each case "
            "whose first scores differ. With graded scores, that is nearly every case.",
            lead="",
        )
    if prepared.options.batch and _calls_to_make(prepared):
        screen.paragraph("Each model's first call goes alone, and the rest in batches.", lead="")
    notes = texts(prepared.notices, "note")
    for words in (*notes, "Add --json for the request of every case."):
        screen.paragraph(words, "dim", lead="")
    return screen.text()


def dry_run_json(prepared: Prepared) -> Iterator[bytes]:
    """In pieces, since every request repeats the prompt. Each `body` is the exact bytes."""
    lineup, calls = prepared.lineup, prepared.lineup.calls
    yield b'{"format": %d, "calls": %d, "judge_calls": %d, "labeller_calls": %d, "requests": [' % (
        DRY_RUN_FORMAT,
        _calls_to_make(prepared),
        _judge_calls(prepared),
        _labeller_calls(prepared),
    )
    separator = b"\n"
    for (name, order), lane in calls.by_lane.items():
        target = calls.targets[name][order]
        for index, call in enumerate(lane):
            row, repeat = divmod(index, calls.repeats)
            request: dict[str, Any] = {
                "arm": name,
                "case": calls.cases[row].id,
                "order": order,
                "repeat": repeat,
                "cached": call.entry is not None,
                "to": target.address,
                "body": msgspec.Raw(lineup.redactor.data(target.request(calls.cases[row]))),
            }
            yield separator + msgspec.json.encode(request)
            separator = b",\n"
    yield b"\n]}\n"
