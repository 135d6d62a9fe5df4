"""`check --noise`: the baseline against itself, to see what a change of nothing looks like."""

from dataclasses import replace

import numpy as np

from noworse.errors import InputError
from noworse.gate.scored_arms import Gated
from noworse.records.arms import Arm
from noworse.records.notices import Notice, warning
from noworse.records.wording import counted


def twins(baseline: Arm) -> list[Arm]:
    if baseline.answers:
        raise InputError(
            "--noise asks the baseline twice, and this one is a file of answers. Give it a `model`."
        )
    return [baseline, replace(baseline, name=f"{baseline.name}-again")]


def noise_warning(gated: Gated) -> Notice:
    pairs = next(iter(gated.pairs.values())).values()
    scored = np.logical_or.reduce([pair.scored for pair in pairs]).sum()
    confirmed = [pair.confirmed for pair in pairs if pair.confirmed is not None]
    moved = np.logical_or.reduce([*(pair.broke | pair.fixed for pair in pairs), *confirmed]).sum()
    share = f" ({moved / scored:.1%})" if scored else ""
    advice = " `confirm` or `repeats` average that out." if moved else ""
    return warning(
        "noise",
        f"This is the baseline against itself, so any difference is noise: {moved:,} of "
        f"{counted(int(scored), 'case')} changed score{share}.{advice}",
    )
