"""What leaving out or moving each block of an arm would save."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from noworse.records.wording import listed, money
from noworse.studies.billing import Tariff
from noworse.studies.tokens import PLACEHOLDER, Meter, Shape, fixed_input, variable_start
from noworse.suite.blocks import Block, Blocks


@dataclass(frozen=True, kw_only=True)
class Saving:
    """What the bill falls by. It is negative when a shorter prompt costs more."""

    tokens: int
    is_estimate: bool
    per_request: float | None
    per_year: float | None


class BlockCosts:
    def __init__(self, blocks: Blocks, meter: Meter, tariff: Tariff) -> None:
        self.blocks, self.tariff = blocks, tariff
        self._meter = meter
        self.shape = meter.shape(blocks.arm)

    def without(self, names: Collection[str], arm_name: str | None = None) -> Saving:
        arm = self.blocks.without(names)
        return self._saving(self._meter.shape(replace(arm, name=arm_name or ""), self.shape))

    def most_that_stay_cached(self, names: Sequence[str]) -> list[str]:
        """As many of these blocks, taken in order, as can go without losing the cache."""
        if not self.tariff.cached_tokens(self.shape):
            return []
        gone: list[str] = []
        for name in names:
            shorter = self._meter.shape(self.blocks.without([*gone, name]), self.shape)
            if self.tariff.cached_tokens(shorter):
                gone.append(name)
        return gone

    def is_cached(self, block: Block) -> bool:
        arm = self.blocks.arm
        start = variable_start(arm)
        if start is not None:
            is_before = block.kind in ("tools", "parameters") or (
                block.kind == "prompt" and block.end <= start
            )
        else:
            is_before = block.kind != "input" or block.end <= self._first_input_variable
        return is_before and bool(self.tariff.cached_tokens(self.shape))

    def moves(self) -> Iterator[str]:
        """Text after the first part that varies is never cached, wherever it is the same."""
        arm, leaves = self.blocks.arm, [b for b in self.blocks.all.values() if not b.children]
        varying = [
            block.name
            for block in leaves
            if block.kind == "prompt"
            and (
                PLACEHOLDER.search(block.text)
                if arm.varying_text is None
                else block.text in arm.varying_text
            )
        ]
        late = [b for b in leaves if b.kind == "input" and b.start > self._first_input_variable]
        if varying:
            rest = self._meter.shape(self.blocks.without(varying), self.shape)
            moved = replace(rest, varying=self.shape.input - rest.fixed)
            if worth := self._worth(moved):
                yield (
                    f"Moving {listed(varying, 3)}, which varies, out of the prompt and next to the "
                    f"case would let what follows it be cached, and save {worth}."
                )
        if late:
            shorter = self.blocks.without(block.name for block in late)
            prompt = "\n\n".join(filter(None, [arm.prompt, *(block.text for block in late)]))
            if worth := self._worth(self._meter.shape(replace(shorter, prompt=prompt), self.shape)):
                yield (
                    f"Moving {listed((b.name for b in late), 3)} from after the case into the "
                    f"prompt would save {worth}."
                )

    @property
    def _first_input_variable(self) -> int:
        return len(fixed_input(self.blocks.arm))

    def _saving(self, shape: Shape) -> Saving:
        before, after = self.tariff.a_request(self.shape), self.tariff.a_request(shape)
        saved = None if before is None or after is None else round(before - after, 14)
        return Saving(
            tokens=round(self.shape.input - shape.input),
            is_estimate=shape.is_estimate,
            per_request=saved,
            per_year=self.tariff.a_year(saved),
        )

    def _worth(self, shape: Shape) -> str | None:
        saving = self._saving(shape)
        is_worth_it = (saving.per_request or 0) > 0.01 * (self.tariff.a_request(self.shape) or 0)
        return amount_words(saving.per_request or 0, saving.per_year) if is_worth_it else None


def amount_words(per_request: float, per_year: float | None) -> str:
    if per_year is None:
        return f"{money(abs(per_request) * 1000)} per 1,000 requests"
    return f"{money(abs(per_year))} a year"
