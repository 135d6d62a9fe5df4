"""What pins and runs alike give to a history."""

import numpy as np

from noworse.gate.layout import Layout
from noworse.gate.pairing import case_scores
from noworse.gate.tally import total
from noworse.ledger.events import Rate
from noworse.records.answers import ScoredArm


def slice_rates(layout: Layout, arm: ScoredArm) -> list[Rate]:
    """Over the cases that have a score."""
    rates, scores = [], case_scores(layout, arm)
    for metric in layout.cases.metrics:
        for piece, rows in layout.checks(metric):
            means = scores[metric.name].mean[rows]
            if n := len(known := means[~np.isnan(means)]):
                mean = total(known) / n
                rates.append(Rate(metric.name, piece.name, not piece.where, n, mean, metric.scale))
    return rates
