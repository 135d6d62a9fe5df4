"""The judge of `prefer`: it compares two answers in both orders, until the checks are settled."""

from collections.abc import Sequence

import msgspec

from noworse.evaluate.judge import Judge
from noworse.evaluate.lineup import Lineup
from noworse.ledger.labels import Label
from noworse.project.labeller import ModelLabeller
from noworse.project.labels import Labels
from noworse.project.workspace import Workspace
from noworse.records.disputes import Due
from noworse.records.grades import Query
from noworse.records.scorer_options import PreferOptions
from noworse.scoring.briefs import preference_brief

_ORDERS = 2


class PreferenceJudge(ModelLabeller):
    def __init__(self, workspace: Workspace, model: Judge, lineup: Lineup) -> None:
        self._briefs = {
            metric.name: preference_brief(metric.settings(PreferOptions).criteria or "")
            for metric in workspace.cases.preferred
        }
        super().__init__(workspace, model, lineup, list(self._briefs), [self._briefs])

    def most_calls(self) -> int:
        return _ORDERS * sum(int(own.sum()) for rivals in self._differing() for own in rivals)

    def _queries(self, labels: Labels, due: Due) -> list[Query]:
        shown = labels.answers(*due)
        about = (
            {"input": self._inputs[due.row], "answers": {"1": first, "2": second}}
            for first, second in (shown, shown[::-1])
        )
        brief, files = self._briefs[due.metric], labels.cases[due.row].all_files
        return [Query.about(brief, data, files) for data in about]

    def _label(self, labels: Labels, due: Due, rulings: Sequence[dict[str, str]]) -> Label:
        shown, (row, metric, _) = labels.answers(*due), due
        one, other = (
            set(order) if ruling["verdict"] == "tie" else {order[int(ruling["verdict"]) - 1]}
            for order, ruling in zip((shown, shown[::-1]), rulings, strict=True)
        )
        label = labels.picked(row, metric, one, shown)
        if one != other:
            label = msgspec.structs.replace(labels.skipped(row, metric, shown), is_split=True)
        # In the order that it saw, "answer 1" is the one that the label lists as first.
        first, reason = labels.name_of(metric, shown[0]), rulings[0]["reason"]
        return msgspec.structs.replace(label, reason=reason, first=first)
