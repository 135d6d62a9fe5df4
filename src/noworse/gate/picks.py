"""What an arm picked for each case, in each order of the options."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from noworse.records.answers import ScoredArm
from noworse.records.cases import CaseSet, Floats, Mask
from noworse.records.metrics import Metric

UNUSABLE = ("unparsable", "refused", "cut_off")
_NO_PICK = "(unreadable)"


def picked_metrics(cases: CaseSet) -> list[Metric]:
    return [metric for metric in cases.metrics if metric.traits.gold == "label"]


@dataclass(frozen=True)
class Picks:
    labels: list[str]
    codes: NDArray[np.int64]
    """For each case, order and repeat, a place in `labels`; -1 where there is no answer."""

    @classmethod
    def of(cls, arm: ScoredArm, metric: Metric, size: int) -> "Picks":
        """Two unreadable answers are one pick. Without answers, the scores stand in for them."""
        answer = pl.coalesce("answer", pl.format("(scored {})", "value"))
        pick = pl.when(pl.col("kind").is_in(UNUSABLE)).then(pl.lit(_NO_PICK)).otherwise(answer)
        frame = arm.scores[metric.name].frame.drop_nulls("value").with_columns(pick=pick)
        codes = np.full((size, arm.answers.orders, arm.answers.repeats), -1)
        places = tuple(frame[key].to_numpy() for key in ("case", "order", "repeat"))
        codes[places] = frame["pick"].rank("dense").cast(pl.Int64).to_numpy() - 1
        return cls(frame["pick"].unique().sort().to_list(), codes)

    @cached_property
    def is_whole(self) -> Mask:
        return np.asarray((self.codes >= 0).all(axis=(1, 2)))

    @cached_property
    def flips(self) -> Floats:
        """For each case, the share of repeats in which the orders disagree; NaN if it lacks one."""
        differs = (self.codes != self.codes[:, :1]).any(axis=1).mean(axis=1)
        return np.where(self.is_whole, differs, np.nan)

    def by_order(self, row: int) -> tuple[str, ...]:
        return tuple(
            " | ".join(dict.fromkeys(self.labels[code] for code in own)) for own in self.codes[row]
        )
