"""What people's grades say, once the arms have their names back."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from statistics import fmean

from noworse.commands.review.disputes import Dispute, open_disputes
from noworse.commands.review.steps import Reviewing
from noworse.files.text import display
from noworse.ledger.grades import last_words, settled_grades
from noworse.records.grades import Grade
from noworse.studies.agreement import Concord, by_group, concord


@dataclass(frozen=True, kw_only=True)
class ArmGrades:
    name: str
    correct: int
    partial: int
    incorrect: int
    broke: int | None
    """Among the cases that are graded in the baseline too."""
    fixed: int | None


@dataclass(frozen=True, kw_only=True)
class Disagreement:
    id: str
    arms: tuple[str, ...]
    answer: str
    people: Grade
    scorer: Grade


@dataclass(frozen=True, kw_only=True)
class Vote:
    by: str | None
    grade: Grade


@dataclass(frozen=True, kw_only=True)
class Split:
    """An answer that people graded differently."""

    id: str
    answer: str
    votes: tuple[Vote, ...]
    counted: Grade


@dataclass(frozen=True, kw_only=True)
class Unblinded:
    format: int = 1
    run: str
    metric: str
    scorer: str
    answers: int
    graded: int
    unfinished: int
    """Saved, and not counted until their review is finished."""
    outdated: int
    """Saved, and of an answer or a label that this run does not have."""
    random: bool
    """Whether the graded answers are a random sample of the run's."""
    arms: tuple[ArmGrades, ...]
    agreement: Concord | None
    """People first, and the scorer second."""
    by_arm: tuple[Concord, ...]
    by_slice: tuple[Concord, ...]
    disagreements: tuple[Disagreement, ...]
    splits: tuple[Split, ...]
    disputes: tuple[Dispute, ...]


def unblind(reviewing: Reviewing) -> Unblinded:
    """With all that anyone has said of this run's answers."""
    dealt, metric, ids = reviewing.dealt, reviewing.metric, reviewing.run.cases.ids
    people = {
        key: grade for key, grade in settled_grades(reviewing.reviews).items() if key in dealt
    }
    pairs = {
        key: (grade, theirs)
        for key, grade in people.items()
        if (theirs := dealt[key].scorer_grade) and metric.traits.graded_by != "person"
    }
    arms = {key: tuple(dict.fromkeys(arm for arm, _ in dealt[key].given)) for key in pairs}
    members = {
        piece.name: set(rows.tolist())
        for piece, rows in reviewing.layout.checks(metric)
        if piece.where
    }
    drawn = {r.drawn for r in reviewing.reviews if any(one.card in people for one in r.grades)}
    return Unblinded(
        run=display(reviewing.folder),
        metric=metric.name,
        scorer=metric.scorer,
        answers=len(dealt),
        graded=len(people),
        unfinished=sum(key in dealt and bool(one.grade) for key, one in reviewing.saved().items()),
        outdated=reviewing.outdated(),
        random=len(people) == len(dealt) or "flipped" not in drawn,
        arms=tuple(_arm_grades(reviewing, people)),
        agreement=concord("overall", list(pairs.values())) if pairs else None,
        by_arm=by_group(
            {
                f"arm={a.name}": [pairs[k] for k in pairs if a.name in arms[k]]
                for a in reviewing.run.arms
            }
        ),
        by_slice=by_group(
            {
                name: [pairs[k] for k in pairs if rows.intersection(dealt[k].rows)]
                for name, rows in members.items()
            }
        ),
        disagreements=tuple(
            Disagreement(
                id=ids[dealt[key].rows[0]],
                arms=arms[key],
                answer=dealt[key].card.answer,
                people=ours,
                scorer=theirs,
            )
            for key, (ours, theirs) in sorted(pairs.items(), key=lambda item: dealt[item[0]].rows)
            if ours != theirs
        ),
        splits=tuple(_splits(reviewing, people)),
        disputes=tuple(open_disputes(reviewing)),
    )


def _splits(reviewing: Reviewing, people: Mapping[str, Grade]) -> Iterator[Split]:
    said = last_words(reviewing.reviews)
    for key, grade in people.items():
        votes = tuple(Vote(by=by, grade=one.grade) for by, one in said[key].items() if one.grade)
        if any(vote.grade != grade for vote in votes):
            dealt = reviewing.dealt[key]
            case_id = reviewing.run.cases.ids[dealt.rows[0]]
            yield Split(id=case_id, answer=dealt.card.answer, votes=votes, counted=grade)


def _arm_grades(reviewing: Reviewing, people: Mapping[str, Grade]) -> Iterator[ArmGrades]:
    worth = {"correct": 1.0, "partial": reviewing.run.gate.partial_credit, "incorrect": 0.0}
    by_arm: dict[str, dict[int, list[Grade]]] = {arm.name: {} for arm in reviewing.run.arms}
    for key, grade in people.items():
        for arm, row in reviewing.dealt[key].given:
            by_arm[arm].setdefault(row, []).append(grade)
    means = [
        {row: fmean(map(worth.__getitem__, own)) for row, own in rows.items()}
        for rows in by_arm.values()
    ]
    for (name, rows), mean in zip(by_arm.items(), means, strict=True):
        grades = [grade for own in rows.values() for grade in own]
        changes = [mean[row] - means[0][row] for row in mean.keys() & means[0].keys()]
        is_baseline = mean is means[0]
        yield ArmGrades(
            name=name,
            correct=grades.count("correct"),
            partial=grades.count("partial"),
            incorrect=grades.count("incorrect"),
            broke=None if is_baseline else sum(change < 0 for change in changes),
            fixed=None if is_baseline else sum(change > 0 for change in changes),
        )
