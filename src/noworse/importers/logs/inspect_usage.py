"""What an Inspect sample spent, without the calls of its scorers."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct

from noworse.importers.logs.parsing import Amount, Count
from noworse.importers.logs.shape import Spent


class LoggedUsage(Struct):
    input_tokens: Count = 0
    """Without the cached ones."""
    output_tokens: Count = 0
    input_tokens_cache_read: Count | None = None
    input_tokens_cache_write: Count | None = None
    total_cost: Amount | None = None

    @property
    def read(self) -> int:
        cached = (self.input_tokens_cache_read or 0) + (self.input_tokens_cache_write or 0)
        return self.input_tokens + cached


class Output(Struct):
    completion: str | None = None
    choices: list[dict[str, Any]] = []
    usage: LoggedUsage | None = None
    time: Amount | None = None


class LoggedCall(Struct):
    model: str
    output: Output
    cache: str | None = None


def split_events(events: Sequence[Mapping[str, Any]]) -> tuple[list[Any], list[Any]]:
    """The model calls of the solver, and those of the scorers."""
    own: list[Any] = []
    judging: list[Any] = []
    is_scoring = False
    for event in events:
        kind = event.get("event")
        is_scoring |= (kind, event.get("type")) in (("span_begin", "scorers"), ("step", "scorer"))
        if kind == "model":
            is_judge = event.get("origin") == "scorer" or event.get("role") == "grader"
            (judging if is_scoring or is_judge else own).append(event)
    return own, judging


def spent(
    by_model: Mapping[str, LoggedUsage],
    output: Output,
    own: Sequence[LoggedCall],
    judging: Sequence[LoggedCall],
) -> Spent:
    times = [call.output.time for call in own] if len(own) > 1 else [output.time]
    is_timed = None not in times and not any(call.cache == "read" for call in own)
    latency = 1000 * sum(filter(None, times)) if is_timed else None
    only_judges = {call.model for call in judging} - {call.model for call in own}
    signed = [(1, usage) for model, usage in by_model.items() if model not in only_judges]
    if not signed:
        return Spent(latency_ms=latency)
    signed += [
        (-1, call.output.usage)
        for call in judging
        if call.model not in only_judges and call.output.usage and call.cache != "read"
    ]
    is_priced = all(usage.total_cost is not None for _, usage in signed)
    cost = sum(sign * (usage.total_cost or 0) for sign, usage in signed)
    return Spent(
        cost=max(cost, 0) if is_priced else None,
        latency_ms=latency,
        input_tokens=sum(sign * usage.read for sign, usage in signed),
        cache_read_tokens=sum(sign * (use.input_tokens_cache_read or 0) for sign, use in signed),
        output_tokens=sum(sign * usage.output_tokens for sign, usage in signed),
    )
