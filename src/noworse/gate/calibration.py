"""Whether an arm that says 80% is right 80% of the time."""

from typing import Literal

import msgspec
import numpy as np

from noworse.gate.layout import Layout
from noworse.records.answers import ScoredArm, rows_of
from noworse.records.cases import Floats, Mask
from noworse.records.labels import label_key
from noworse.records.trust import Bin, Calibration

_EDGES = np.array([0, 0.2, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97, 1])


def calibration(
    layout: Layout, arm: ScoredArm, cases: Mask, confidence: Floats, is_right: Mask
) -> Calibration:
    """By the probability of each picked label, where every case has one; a confidence is none."""
    source: Literal["probabilities", "confidence"] = "probabilities"
    stated, right = np.array(_probabilities(layout, arm, cases)).reshape(-1, 2).T
    if not len(stated) or np.isnan(stated).any():
        source, stated, right = "confidence", confidence[cases], is_right[cases]
    places = np.searchsorted(_EDGES[1:-1], stated, side="right")
    bins = tuple(
        Bin(
            low=float(_EDGES[place]),
            high=float(_EDGES[place + 1]),
            n=int((places == place).sum()),
            stated=float(stated[places == place].mean()),
            accuracy=float(right[places == place].mean()),
        )
        for place in np.unique(places)
    )
    error = sum(own.n * abs(own.stated - own.accuracy) for own in bins) / len(stated)
    return Calibration(source=source, error=error, bins=bins)


def _probabilities(layout: Layout, arm: ScoredArm, cases: Mask) -> list[tuple[float, bool]]:
    if "probabilities" not in arm.answers.frame.columns:
        return []
    given = (
        rows_of(arm.answers.frame, cases).filter(order=0, repeat=0).select("case", "probabilities")
    )
    found = []
    for field in layout.cases.picked_fields:
        scores = arm.scores[field].frame.filter(order=0, repeat=0).join(given, on="case")
        for answer, value, written in scores.select("answer", "value", "probabilities").iter_rows():
            found.append((_of(written, field, answer or ""), value == 1))
    return found


def _of(written: str | None, field: str, answer: str) -> float:
    """`written` has a probability for each label; or, for each field, those."""
    try:
        chances = msgspec.json.decode(written or "{}", type=dict)
        own = msgspec.convert(
            chances[field] if isinstance(chances.get(field), dict) else chances, dict[str, float]
        )
    except (msgspec.MsgspecError, RecursionError):
        return np.nan
    by_key = {label_key(label, exact=False): chance for label, chance in own.items()}
    chance = by_key.get(label_key(answer, exact=False), np.nan)
    return chance if 0 <= chance <= 1 else np.nan
