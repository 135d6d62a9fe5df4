"""The calls behind one answer, for whoever grades it by a rubric."""

import msgspec
import polars as pl

from noworse.records.cases import CaseSet
from noworse.records.labels import NONE
from noworse.records.nested import text_at
from noworse.records.tools import read_calls
from noworse.records.trajectories import moves_of, trajectories, unread_messages
from noworse.scoring.marks import Said


def calls_behind(cases: CaseSet, said: Said) -> str | None:
    """Messages that are not understood are given whole, since they may hold a call."""
    returned = said.returned.decode(errors="replace").strip() if said.returned else ""
    listed = said.tool_calls or text_at(returned, "tool_calls")
    # A program may also return its messages alone.
    messages = returned if returned.startswith("[") else text_at(returned, "messages")
    if messages:
        rows, no_calls = pl.Series([said.row]), pl.Series([None], dtype=pl.String)
        [trajectory] = trajectories(cases, rows, pl.Series([messages]), no_calls)
        made = [move for move in moves_of(trajectory or "[]") if move.kind == "call"]
        if len(made) > sum(call.name != NONE for call in read_calls(listed or "") or ()):
            calls = [{"name": move.text, "arguments": move.arguments} for move in made]
            return msgspec.json.encode(calls).decode()
    if listed and listed != "[]":
        return listed
    return unread_messages(text_at(returned, "messages"))
