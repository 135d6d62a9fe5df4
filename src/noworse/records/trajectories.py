"""What an agent said and did, in one shape whichever API it used."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, Literal

import msgspec
import polars as pl

from noworse.records.cases import CaseSet
from noworse.records.labels import NONE, map_distinct
from noworse.records.metrics import Metric
from noworse.records.nested import opened
from noworse.records.tools import call_of, read_calls

COUNTS = ("steps", "calls", "failed_calls")
"""The paths that count something of a trajectory."""
_USUAL_FAILURE = r"(?i)^\W*error\b"
_SPEAKERS = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai"), "agent"),
    **dict.fromkeys(("tool", "function"), "tool"),
    **dict.fromkeys(("system", "developer"), "system"),
}
_CALL = re.compile(r"(tool_use|_call)$")
_RESULT = re.compile(r"(tool_result|_call_output)$")
_SILENT = re.compile(r"thinking|reasoning|image|file|document|audio|mcp_list_tools")
_encoder = msgspec.json.Encoder(decimal_format="number")


class Move(msgspec.Struct, omit_defaults=True):
    kind: Literal["user", "agent", "call"]
    text: str
    """What was said, or the tool's name."""
    step: int = 0
    """Which of the model's turns made it, from 1."""
    arguments: Any = None
    result: str | None = None
    is_error: bool = False
    """The result was marked as one."""
    failed: bool = False
    """That, or the result reads like one."""


class _UnknownShapeError(Exception):
    """What is not understood may hold a call, so it is never passed over."""


def needs_trajectory(metric: Metric) -> bool:
    return metric.traits.reads_actions or is_a_count(metric)


def is_a_count(metric: Metric) -> bool:
    return metric.traits.reads_returned == "by_path" and metric.path in COUNTS


def moves_of(trajectory: str) -> list[Move]:
    return msgspec.json.decode(trajectory, type=list[Move])


def count_of(trajectory: str, path: str) -> str:
    moves = moves_of(trajectory)
    counts = {
        "steps": max(move.step for move in moves) if moves else 0,
        "calls": sum(move.kind == "call" for move in moves),
        "failed_calls": sum(move.failed for move in moves),
    }
    return str(counts[path])


def last_words(trajectories: pl.Series) -> pl.Series:
    def said(trajectory: str) -> str:
        return next((e.text for e in reversed(moves_of(trajectory)) if e.kind == "agent"), "")

    return map_distinct(trajectories, said)


def trajectories(
    cases: CaseSet, rows: pl.Series, messages: pl.Series, tool_calls: pl.Series
) -> pl.Series:
    """For each answer, its moves as JSON, without the case's earlier turns. Null if unknown."""
    patterns = (m.options.get("failed") for m in cases.metrics if m.traits.reads_actions)
    failure = re.compile(next(filter(None, patterns), _USUAL_FAILURE))
    earlier = {
        row: [turns for text in cases[row].inputs.values() if (turns := _read(_messages_in(text)))]
        for row in rows.unique()
    }
    found: list[str | None] = []
    for row, given, calls in zip(rows, messages, tool_calls, strict=True):
        own = _messages_in(given)
        whole = _read(own)
        moves = _after(earlier[row], whole)
        # Beside the calls, `messages` may be only what the model was sent.
        listed = _listed_calls(calls)
        if own and whole is None and not listed:
            listed = None  # the messages that could not be read may hold a call
        if listed is not None and (moves is None or _calls_in(moves) < len(listed)):
            moves = listed
        for move in moves or ():
            move.failed = move.is_error or bool(move.result and failure.search(move.result))
        found.append(None if moves is None else _encoder.encode(moves).decode())
    return pl.Series("trajectory", found, dtype=pl.String)


def unread_messages(given: str | bytes | None) -> str | None:
    """As JSON, if they are in a shape that is not understood."""
    messages = _messages_in(given)
    is_unread = any(isinstance(one, dict) for one in messages) and _read(messages) is None
    return _encoder.encode(messages).decode() if is_unread else None


def _calls_in(moves: Sequence[Move]) -> int:
    return sum(move.kind == "call" for move in moves)


def _listed_calls(text: str | None) -> list[Move] | None:
    if text is None or (calls := read_calls(text)) is None:
        return None
    return [_call(name, arguments, 1) for name, arguments in calls if name != NONE]


def _call(name: str, arguments: Any, step: int) -> Move:
    inside = opened(arguments)
    return Move("call", name, step, (arguments or {}) if inside is None else inside)


def _after(earlier: Sequence[list[Move]], moves: list[Move] | None) -> list[Move] | None:
    """An agent may hand back the turns that it was given, which are none of its doing."""
    if moves is None:
        return None

    def outline(own: Sequence[Move]) -> list[tuple[str, str, Any]]:
        return [(move.kind, move.text, move.arguments) for move in own]

    for turns in earlier:
        if outline(moves[: len(turns)]) == outline(turns):
            given, moves = max(move.step for move in turns), moves[len(turns) :]
            for move in moves:
                move.step = max(move.step - given, 0)
            break
    return moves if any(move.kind != "user" for move in moves) else None


def _messages_in(given: str | bytes | None) -> list[Any]:
    """From a list of messages, or an object that has one as `messages`."""
    value = opened(given.decode(errors="replace") if isinstance(given, bytes) else given)
    messages = opened(value.get("messages")) if isinstance(value, dict) else value
    return messages if isinstance(messages, list) else []


def _read(messages: list[Any]) -> list[Move] | None:
    if messages:
        with suppress(_UnknownShapeError):
            return _Reader(messages).moves
    return None


class _Reader:
    def __init__(self, messages: list[Any]) -> None:
        self.moves: list[Move] = []
        self._step, self._is_agents_turn = 0, False
        self._waiting: list[tuple[Any, Move]] = []
        for message in messages:
            self._message(message)

    def _message(self, message: Any) -> None:
        if not isinstance(message, dict):
            raise _UnknownShapeError
        speaker = _SPEAKERS.get(str(message.get("role") or message.get("type")))
        if speaker is None:  # the Responses API lists calls and results among the messages
            self._part(message, "agent")
        elif not message.keys() & {"content", "tool_calls", "function_call"}:
            raise _UnknownShapeError
        elif speaker == "tool":
            self._result(message)
        elif speaker != "system":
            content = message.get("content")
            for part in content if isinstance(content, list) else filter(None, [content]):
                self._part(part, speaker)
            calls = opened(message.get("tool_calls")) or message.get("function_call") or []
            for call in calls if isinstance(calls, list) else [calls]:
                self._call(call)

    def _part(self, part: Any, speaker: str) -> None:
        if isinstance(part, str):
            part = {"type": "text", "text": part}
        kind = str(part.get("type")) if isinstance(part, dict) else ""
        if _CALL.search(kind):
            self._call({"name": kind} | part)  # a vendor's own tool has only a type
        elif _RESULT.search(kind):
            self._result(part)
        elif kind.endswith(("text", "refusal")):
            self._say(speaker, _text(part.get("text") or part.get("refusal")))
        elif not _SILENT.search(kind):
            raise _UnknownShapeError

    def _say(self, speaker: str, text: str) -> None:
        if not text.strip():
            return
        if speaker == "user":
            self._is_agents_turn = False
            self.moves.append(Move("user", text))
        else:
            self.moves.append(Move("agent", text, self._agents_step()))

    def _agents_step(self) -> int:
        if not self._is_agents_turn:
            # A model may use an id again, so a result belongs to a call of the last step.
            self._step, self._is_agents_turn, self._waiting = self._step + 1, True, []
        return self._step

    def _call(self, item: Any) -> None:
        if not isinstance(item, dict) or (call := call_of(item)) is None:
            raise _UnknownShapeError
        move = _call(call.name, call.arguments, self._agents_step())
        own_id = item.get("call_id") or item.get("id")
        # LangChain lists a call among the content, and again under `tool_calls`.
        is_listed_twice = item.get("type") == "tool_call" and (own_id, move) in self._waiting
        if not (own_id and is_listed_twice):
            self.moves.append(move)
            self._waiting.append((own_id, move))

    def _result(self, item: dict[str, Any]) -> None:
        self._is_agents_turn = False
        wanted = item.get("tool_call_id") or item.get("tool_use_id") or item.get("call_id")
        for own_id, move in self._waiting:
            if move.result is None and wanted in (own_id, None):
                move.result = _text(item.get("content") or item.get("output"))
                move.is_error = item.get("is_error") is True or item.get("status") == "error"
                return


def _text(content: Any) -> str:
    if isinstance(content, list) and (texts := list(_texts(content))):
        return "\n".join(texts)
    if content is None or isinstance(content, str):
        return content or ""
    return _encoder.encode(content).decode()


def _texts(parts: list[Any]) -> Iterator[str]:
    for part in parts:
        if isinstance(part, dict) and "type" in part and isinstance(part.get("text"), str):
            yield part["text"]
