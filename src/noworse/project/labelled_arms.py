"""A run's arms with every label that the ledger and `--labels` have for them."""

from collections.abc import Sequence

from noworse.ledger.labels import save
from noworse.ledger.store import UnwritableError
from noworse.project.label_file import Cell, sitting_from
from noworse.project.labels import Labels
from noworse.records.answers import ScoredArm
from noworse.records.notices import Notice, note, warning
from noworse.records.wording import counted


def labelled_arms(
    labels: Labels, cells: Sequence[Cell], *, keeps: bool = True
) -> tuple[list[ScoredArm], list[Notice]]:
    """With `keeps`, the labels in `cells` go into the ledger."""
    stored, notices = labels.stored(), []
    new = sitting_from(cells, labels, stored)
    if new.labels and keeps:
        try:
            save(labels.ledger, new)
            words = f"{counted(len(new.labels), 'new label is', 'new labels are')} kept in "
            notices.append(note("labels_kept", f"{words}{labels.ledger.folder.name}/."))
        except UnwritableError as error:
            notices.append(warning("not_recorded", f"The labels were not kept: {error}."))
    return labels.applied([*stored, new]), notices
