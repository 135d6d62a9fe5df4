"""Asking the candidate, with some changes undone, about a few cases."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from noworse.commands.why.changes import Changes
from noworse.commands.why.harm import Harm, with_labels
from noworse.commands.why.search import Undone
from noworse.errors import InputError
from noworse.evaluate.asking import Asking
from noworse.gate.case_scores import CaseScores
from noworse.records.progress import Progress, Watcher
from noworse.records.samples import Round, Sample
from noworse.running.reuse import OpenRun

_ONE_ANSWER_AND_NO_LIMITS = {
    "repeats": 1,
    "combine": "mean",
    "confirm": 0,
    "budget": None,
    "threshold": None,
    "required_accuracy": None,
}


class StoppedError(Exception):
    """Why the search could not go on."""


class Trials:
    def __init__(
        self, harm: Harm, changes: Changes, run: OpenRun, watcher: Watcher, progress: Progress
    ) -> None:
        suite = harm.workspace.suite
        config = suite.config.model_copy(update=_ONE_ANSWER_AND_NO_LIMITS)
        self._workspace = replace(harm.workspace, suite=replace(suite, config=config))
        self._harm, self._changes, self._run = harm, changes, run
        self._watcher, self._progress = watcher, progress
        self._number = 0

    def ask(self, undone: Undone, rows: Sequence[int]) -> list[bool]:
        """Each trial has cache keys of its own: it is asked anew, and can still be resumed."""
        harm, workspace = self._harm, self._workspace
        self._number += 1
        arm = self._changes.undoing(undone, f"why {harm.record.time} {self._number}")
        is_mixed = 0 < len(undone) < len(self._changes.all)
        try:
            lineup = workspace.lineup([arm], apart=[arm.name], is_reordered=False)
        except InputError:
            if is_mixed:  # such as a list of options with none left
                return [False] * len(rows)
            raise
        asked = np.isin(np.arange(len(workspace.cases)), rows)
        asking = Asking(lineup, workspace.scorers, self._run)
        asking.ask(workspace.policy, self._watcher, self._progress, [Round({arm.name: asked})])
        if asking.stopped:
            raise StoppedError(asking.stopped)
        scored = workspace.scorers.scored(lineup, arm.name, Sample(np.arange(len(asked)), asked))
        scores = with_labels(workspace, [scored], harm.labeller)[0].scores[harm.group.metric]
        if labelled := scores.unlabelled:
            values = (labelled.by_anyone or labelled.by_people).values
        else:
            values = CaseScores.gather(scores, asked, 1).mean
        # One model may refuse another's settings, which says only that this mix does not work.
        may_fail = is_mixed and harm.lineup.baseline.model != harm.candidate.model
        errors = scored.answers.column("error").drop_nulls()
        if len(errors) and not may_fail and workspace.layout.gate.missing != "wrong":
            raise StoppedError(f"A call failed: {errors[0]}")
        return [bool(values[row] > harm.halfway[row]) for row in rows]
