"""The agents' trajectories that the page carries, for the cases that matter most."""

from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl

from noworse.records.answers import ScoredArm
from noworse.records.runs import Run
from noworse.records.trajectories import Move, moves_of, needs_trajectory
from noworse.scoring.json_values import by_value

_CHARACTERS_IN_ALL = 10_000_000
_LONGEST_TEXT = 2000
_Shown = tuple[str, str, str | None, bool]
"""A move's kind, text, result, and whether it failed."""


def page_trajectories(run: Run, rows: pl.DataFrame) -> list[dict[str, Any] | None]:
    """For each row of the page. With repeats, the two that show its change most clearly."""
    wanted = {metric.name for metric in run.cases.metrics if needs_trajectory(metric)}
    if not wanted:
        return [None] * rows.height
    known = {(n, m): _by_score(arm, m) for n, arm in enumerate(run.arms) for m in wanted}
    shown: list[dict[str, Any] | None] = []
    room = _CHARACTERS_IN_ALL
    for arm, metric, case, outcome in rows.select("arm", "metric", "case", "outcome").iter_rows():
        own = known.get((arm, metric), {}).get(case)
        if not own or room < 0:
            shown.append(None)
            continue
        baseline = known[0, metric].get(case) if arm else None
        ours, theirs = (0, -1) if outcome == "fixed" else (-1, 0)
        chosen = [baseline[ours], own[theirs]] if baseline else [own[theirs]]
        room -= sum(len(trajectory) for _, trajectory in chosen)
        sides = [moves_of(trajectory) for _, trajectory in chosen]
        shown.append(
            {
                "sides": [list(map(_shown, moves)) for moves in sides],
                "repeats": [repeat + 1 for repeat, _ in chosen] if len(own) > 1 else None,
                "parts": parting(*sides) if baseline else None,
            }
        )
    return shown


def parting(before: Sequence[Move], after: Sequence[Move]) -> tuple[int, int] | None:
    """On each side, the first call that differs; or, if none does, the first words that do.

    Two runs of a model seldom use the same words, so calls come first.
    """
    for kinds in (("call",), ("call", "agent", "user")):
        ours, theirs = (_outline(moves, kinds) for moves in (before, after))
        for (here, one), (there, other) in zip(ours, theirs, strict=False):
            if one != other:
                return here, there
    return None


def _outline(moves: Sequence[Move], kinds: Iterable[str]) -> list[tuple[int, object]]:
    """It ends with the place after the last of those kinds, where the other side goes on."""
    own: list[tuple[int, object]] = [
        (place, (move.kind, move.text, by_value(move.arguments)))
        for place, move in enumerate(moves)
        if move.kind in kinds
    ]
    return [*own, (own[-1][0] + 1 if own else 0, None)]


def _by_score(arm: ScoredArm, metric: str) -> dict[int, list[tuple[int, str]]]:
    """Each case's repeats, the worst first."""
    keys = ["case", "order", "repeat"]
    frame = arm.answers.frame.select(*keys, arm.answers.column("trajectory")).drop_nulls()
    scored = frame.filter(order=0).join(arm.scores[metric].frame, on=keys).sort("value", "repeat")
    by_case: dict[int, list[tuple[int, str]]] = {}
    for case, repeat, trajectory in scored.select("case", "repeat", "trajectory").iter_rows():
        by_case.setdefault(case, []).append((repeat, trajectory))
    return by_case


def _shown(move: Move) -> _Shown:
    text = f"{move.text} {by_value(move.arguments)}" if move.kind == "call" else move.text
    return move.kind, _cut(text), move.result and _cut(move.result), move.failed


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…"
