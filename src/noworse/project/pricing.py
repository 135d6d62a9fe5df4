"""The assumptions under which a suite's arms are priced."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from noworse.errors import InputError
from noworse.project.workspace import Workspace
from noworse.records.arms import Arm
from noworse.records.cases import CaseSet, Mask
from noworse.records.prices import Caching
from noworse.records.progress import Watcher
from noworse.records.settings import Dollars, Rate, Seconds, Settings
from noworse.running.cache import Cache
from noworse.studies.billing import Tariff
from noworse.studies.block_costs import BlockCosts
from noworse.studies.tokens import PLACEHOLDER, Meter, Shape
from noworse.suite.blocks import Blocks

_PriceName = Literal[
    "input", "output", "cache_read", "cache_write", "cache_write_1h", "cache_write_12h", "request"
]


class Assumptions(Settings):
    """Flags that replace what the suite and the price list say."""

    requests_per_day: Annotated[float, Field(gt=0)] | None = None
    model: str | None = None
    price: dict[_PriceName, Dollars] = Field(default={})
    tokenizer: str | None = None
    cache_minimum: Annotated[int, Field(ge=0)] | None = None
    cache_lifetime: Seconds | None = None
    hit_rate: Rate | None = None
    variable_from: str | None = None
    output_tokens: Annotated[float, Field(ge=0)] | None = None


class Pricing:
    """Prices the arms of one suite under one set of assumptions."""

    def __init__(
        self, workspace: Workspace | None, cache: Cache, assumptions: Assumptions, watcher: Watcher
    ) -> None:
        """Without a workspace it gives tariffs, and measures nothing."""
        self._workspace, self._cache, self._watcher = workspace, cache, watcher
        self.assumptions = assumptions
        self._varying = {"none": ""}
        traffic = workspace and workspace.layout.gate.traffic
        self.requests_per_day = assumptions.requests_per_day or (
            traffic.requests_per_day if traffic else None
        )

    @property
    def _cases(self) -> CaseSet:
        if self._workspace is None:
            raise InputError("--variable-from names a block of a suite's prompt. Leave it out.")
        return self._workspace.cases

    @cached_property
    def meter(self) -> Meter:
        return Meter(self._cases, self._cache, self._watcher, self.assumptions.output_tokens)

    def meter_for(self, cases: Mask) -> Meter:
        some = self._cases.take(np.flatnonzero(cases))
        return Meter(some, self._cache, self._watcher, self.assumptions.output_tokens)

    def assumed(self, arm: Arm) -> Arm:
        given, own = self.assumptions, arm.caching or Caching()
        flags = {
            "minimum": given.cache_minimum,
            "lifetime": given.cache_lifetime,
            "hit_rate": given.hit_rate,
        }
        caching = own.model_copy(
            update={key: value for key, value in flags.items() if value is not None}
        )
        variable = given.variable_from or own.variable_from
        # By the first arm's text, since another arm may have dropped or renamed the block.
        if variable and variable not in self._varying:
            chosen = Blocks(arm, self._cases).select(variable, "variable_from")
            name, (block, *_) = next(iter(chosen.items()))
            if block.kind != "prompt":
                raise InputError(
                    f"variable_from: {name} is not in the prompt. Name a block that is, or `none`."
                )
            self._varying[variable] = block.text
        return replace(
            arm,
            caching=caching,
            varying_text=self._varying.get(variable or ""),
            tokenizer=given.tokenizer or arm.tokenizer,
        )

    def tariff(self, arm: Arm) -> Tariff:
        if model := self.assumptions.model:
            arm = replace(arm, model=model, base_url=None, price=None)
        return Tariff(
            arm, self.requests_per_day, {str(k): v for k, v in self.assumptions.price.items()}
        )

    def block_costs(self, arm: Arm) -> BlockCosts:
        arm, cases = self.assumed(arm), self._cases
        return BlockCosts(Blocks(arm, cases), self.meter, self.tariff(arm))

    def traffic_words(self) -> str:
        if self.requests_per_day:
            return f"{self.requests_per_day:,.0f} requests a day (--requests-per-day)."
        return "For yearly figures, set `traffic: {requests_per_day: N}`, or --requests-per-day."

    def words(self, arm: Arm, shape: Shape) -> Iterator[str]:
        yield self.traffic_words()
        yield from self.tariff(arm).assumptions(shape)
        yield f"Tokens are from {shape.counted_by} (--tokenizer NAME, or provider)."
        if self.assumptions.output_tokens is None:
            source = (
                "as in cached answers"
                if shape.counted_by.endswith("usage")
                else "as long as the gold, with no reasoning"
            )
            yield f"Replies are {source} (--output-tokens)."
        named = arm.varying_text is not None
        if (
            self.tariff(arm).caches(shape)
            and not named
            and (found := PLACEHOLDER.search(arm.prompt or ""))
        ):
            yield (
                f"Production fills in {found[0]}, so nothing after it is cached (--variable-from "
                "BLOCK, or none)."
            )
