"""A run's arms with every label that the ledger, `--labels` and the labeller have for them."""

from collections.abc import Callable, Iterator, Sequence

from noworse.ledger.labels import Sitting, save
from noworse.ledger.store import UnwritableError
from noworse.project.label_file import Cell, sitting_from
from noworse.project.labels import Labels
from noworse.records.answers import ScoredArm
from noworse.records.notices import Notice, note, warning
from noworse.records.wording import counted

ByModel = Callable[[Labels, Sequence[Sitting]], Iterator[Sitting]]


def labelled_arms(
    labels: Labels, cells: Sequence[Cell], *, keeps: bool = True, by_model: ByModel | None = None
) -> tuple[list[ScoredArm], list[Notice]]:
    """With `keeps`, new labels go into the ledger. `by_model` adds to the labels so far."""
    given, models = labels.stored(), []
    given.append(sitting_from(cells, labels, given))
    notices = list(_kept(labels, given[-1])) if keeps else []
    for sitting in by_model(labels, given) if by_model else ():
        given.append(sitting)
        notices += _kept(labels, sitting) if keeps else ()
        models.append(sitting.model)
    return labels.applied(given, *models), notices


def _kept(labels: Labels, new: Sitting) -> Iterator[Notice]:
    if not new.labels:
        return
    try:
        save(labels.ledger, new)
    except UnwritableError as error:
        yield warning("not_recorded", f"The labels were not kept: {error}.")
    else:
        whose = " by the model" if new.model else ""
        number = counted(len(new.labels), f"new label{whose} is", f"new labels{whose} are")
        yield note("labels_kept", f"{number} kept in {labels.ledger.folder.name}/.")
