"""An arm with all its files read, ready to render requests or to go to another process."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from noworse.records.cases import Mask
from noworse.records.places import Place
from noworse.records.prices import Caching, Price
from noworse.records.tools import Tool

LOCAL = "local"
EXAMPLE_REPLY = "(reply)"
"""The key of an example's reply, where that is not simply its gold."""

Options = Mapping[str, Mapping[str, str]]
"""For each gold column, each label's description, in the order given."""


@dataclass(frozen=True, kw_only=True)
class AnswerFile:
    path: Path
    written_as: str
    digest: str
    arm: str | None = None
    predicted: str | None = None
    score: str | None = None
    orders: Mapping[str, tuple[str, ...] | None] | None = None


@dataclass(frozen=True)
class Route:
    shares: Mapping[str, Mapping[str, Mask]]
    """For each parent and metric, the cases that are taken from it."""
    rules: str = ""
    """As they were written."""
    below: tuple[float, str] | None = None
    """Under this confidence, that parent is asked too, and its answer is used."""
    steps: tuple[tuple[str, str], ...] = ()
    """In words and in order, for reports: what is taken, and from which parent."""
    picks: tuple[int, ...] = ()
    """The place in `shares` of each rule's parent, and then of each field's."""

    @property
    def parents(self) -> list[str]:
        fallback = [self.below[1]] if self.below else []
        return list(dict.fromkeys([*self.shares, *fallback]))

    def renamed(self, names: Mapping[str, str]) -> "Route":
        shares = {names.get(parent, parent): share for parent, share in self.shares.items()}
        below = self.below and (self.below[0], names.get(self.below[1], self.below[1]))
        steps = tuple((what, names.get(parent, parent)) for what, parent in self.steps)
        return Route(shares, self.rules, below, steps, self.picks)


@dataclass(frozen=True, kw_only=True)
class Arm:
    name: str
    place: Place
    model: str | None = None
    answers: AnswerFile | None = None
    route: Route | None = None
    only_for_a_route: bool = False
    """It is asked because a router draws on it, and gets no verdict of its own."""
    base_url: str | None = None
    api_key_env: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    params: Mapping[str, Any] = field(default_factory=dict)
    price: Price | None = None
    caching: Caching | None = None
    varying_text: str | None = None
    """The text of the block that `caching.variable_from` names; empty for `none`."""
    tokenizer: str | None = None
    structured: bool = False
    reply_schema: Mapping[str, Any] | None = None
    """The judge's replies are held to this."""
    depends_on: Mapping[str, str] | None = None
    """The hash of each declared file."""
    conversation: str | None = None
    attach: str | None = None
    prompt: str | None = None
    input: str | None = None
    options: Options = field(default_factory=dict)
    tools: tuple[Tool, ...] = ()
    questions: Mapping[str, tuple[str, str | None]] = field(default_factory=dict)
    """By field: System One's type of question, and its instructions."""
    examples: tuple[Mapping[str, str], ...] = ()
    """Each under the set's column names."""

    @property
    def provider(self) -> str | None:
        return provider_of(self.model)

    @property
    def model_name(self) -> str:
        return (self.model or "").partition(":")[2].strip()


def provider_of(model: str | None) -> str | None:
    return model.partition(":")[0].strip().lower() if model else None
