"""`review`: which answers a person is to grade, and keeping each grade."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np
from msgspec.structs import replace

from noworse.errors import InputError
from noworse.files.stored import DAMAGE, decode_stored
from noworse.files.text import display, write_whole
from noworse.gate.layout import lay_out
from noworse.gate.pairing import case_scores
from noworse.ledger.events import Drawn, Graded, Review
from noworse.ledger.grades import last_words, person, settled_grades, updated
from noworse.ledger.hashes import short_ids
from noworse.project.finding_runs import find_run
from noworse.project.git import head_commit
from noworse.project.ledger_folder import ledger_at
from noworse.project.state import State
from noworse.project.stored_runs import StoredRun, read_run
from noworse.records.cases import content_hash
from noworse.records.grades import GRADES, Grade
from noworse.records.metrics import Metric
from noworse.records.samples import shuffled_places
from noworse.records.tables import column_key
from noworse.records.wording import listed, quoted, suggestion
from noworse.scoring.cards import is_pass_or_fail
from noworse.studies.graded import deal

DRAFT_FORMAT = 1
_USUAL_SAMPLE = 30

GradedBy = Literal["nobody", "this person", "only others"]


class _Draft(msgspec.Struct):
    """Grades that are given, and not yet in the ledger."""

    format: int
    seed: int
    grades: dict[str, Graded]
    drawn: dict[str, Drawn] = {}
    """How each came to be graded, since the review may be resumed with other flags."""


@dataclass(frozen=True, kw_only=True)
class ReviewOptions:
    run: Path | None = None
    metric: str | None = None
    by: str | None = None


class Reviewing:
    def __init__(self, path: Path, options: ReviewOptions) -> None:
        """The suite need not exist, as after `compare`. It is not read: the run has all of it."""
        found = find_run(path, run=options.run)
        self.suite, self.folder = found.suite, found.folder
        self._home, self.by = self.suite.parent, options.by
        self._state, self.ledger = State(self._home), ledger_at(self._home)
        self._suite_name = self.ledger.name_of(self.suite)
        self.run = read_run(self.folder)
        asked = metric_to_review(self.run, options.metric)
        self._is_all_needed = asked.traits.graded_by == "person"
        self.metric = self.run.cases.graded_as(asked)
        self.grades = tuple(g for g in GRADES if g != "partial" or not is_pass_or_fail(self.metric))
        self.layout = lay_out(self.run.cases, self.run.gate)
        self.dealt = deal(self.run.cases, self.run.arms, self.metric)
        if not self.dealt:
            raise InputError(
                f"{display(self.folder)} has no answers to grade, only scores or failed calls."
            )
        self._ids = short_ids(self.run.cases)
        # A draft may be stored under the name as it was typed.
        typed = self._draft_of(self.by)
        self._draft_path = typed if typed.exists() else self._draft_of(person(self.by))
        self._seed = self._draft().seed if self._draft_path.exists() else secrets.randbits(48)

    @property
    def reviews(self) -> list[Review]:
        return [review for review in self.ledger.of(Review) if review.metric == self.metric.name]

    def draw(
        self, size: int | None, *, flipped: bool, graded_by: GradedBy
    ) -> tuple[list[str], Drawn]:
        """All answers to random cases, and those of a paused review, shuffled."""
        recorded, anyones = self._recorded(), settled_grades(self.reviews).keys()
        wanted = {
            "nobody": self.dealt.keys() - anyones,
            "this person": recorded.keys(),
            "only others": anyones - {key for key, one in recorded.items() if one.grade},
        }[graded_by]
        left = {key: one.rows for key, one in self.dealt.items() if key in wanted}
        rows = {row for own in left.values() for row in own}
        if flipped:
            rows &= self._flipped()
        takes_all = flipped or graded_by != "nobody" or self._is_all_needed
        size = size or (len(rows) if takes_all else _USUAL_SAMPLE)
        places = shuffled_places(self.run.cases.ids, self._seed)
        chosen = set(sorted(rows, key=places.__getitem__)[:size])
        saved = self.saved()
        keys = [key for key in self.dealt if key in saved or chosen.intersection(left.get(key, ()))]
        shuffled = [keys[place] for place in np.argsort(shuffled_places(keys, self._seed))]
        if flipped:
            return shuffled, "flipped"
        return shuffled, "all" if size >= len(rows) else "sample"

    def saved(self) -> Mapping[str, Graded]:
        grades = self._draft().grades
        return {key: one for key, one in grades.items() if one.grade or one.dispute is not None}

    def outdated(self) -> int:
        """How many saved grades are of an answer or a label that this run does not have."""
        return sum(key not in self.dealt for key in self.saved())

    def standing(self) -> dict[str, Graded]:
        """All that this person says of each card, finished or not."""
        recorded = self._recorded()
        return recorded | {
            key: updated(recorded.get(key), one) for key, one in self.saved().items()
        }

    def graded(self, key: str, grade: Grade | None, dispute: str | None = None) -> Graded:
        dealt = self.dealt[key]
        own = None if self.metric.traits.graded_by == "person" else dealt.scorer_grade
        return Graded(key, self._ids[dealt.rows[0]], grade, own, dispute)

    def save(self, graded: Graded, drawn: Drawn = "sample") -> None:
        draft = self._draft()
        draft.grades[graded.card] = graded
        draft.drawn.setdefault(graded.card, drawn)
        self._write(draft)

    def finish(self, drawn: Drawn) -> int:
        """Move the saved grades into the ledger, and count them."""
        origins, recorded = self._draft().drawn, self._recorded()
        by_draw: dict[Drawn, list[Graded]] = {}
        for key, one in self.saved().items():
            if one.grade or one.dispute or (key in recorded and recorded[key].dispute):
                # An outdated grade holds if its answer comes back, but the scorer may be another.
                scorer_grade = self.graded(key, None).scorer_grade if key in self.dealt else None
                own = by_draw.setdefault(origins.get(key, drawn), [])
                own.append(replace(one, scorer_grade=scorer_grade))
        for origin, grades in by_draw.items():
            self.record(grades, origin)
        self._draft_path.unlink(missing_ok=True)
        return sum(map(len, by_draw.values()))

    def record(self, grades: list[Graded], drawn: Drawn) -> None:
        if grades:
            review = Review(
                suite=self._suite_name,
                commit=head_commit(self._home),
                metric=self.metric.name,
                by=self.by,
                scorer=self.run.arms[0].scores[self.metric.name].fingerprint,
                drawn=drawn,
                grades=grades,
            )
            self.ledger.add(review)

    def _recorded(self) -> dict[str, Graded]:
        by = person(self.by)
        return {key: said[by] for key, said in last_words(self.reviews).items() if by in said}

    def _draft_of(self, by: str | None) -> Path:
        name = content_hash([self._suite_name, self.metric.name, by])[:16]
        return self._state.folder / "reviews" / f"{name}.json"

    def _flipped(self) -> set[int]:
        before, *others = (
            case_scores(self.layout, arm)[self.metric.name].mean for arm in self.run.arms
        )
        rows = {row for after in others for row in np.flatnonzero(abs(after - before) > 0).tolist()}
        if not rows:
            raise InputError(
                f"No case changed its {self.metric.name} in {display(self.folder)}. Leave out "
                "--flipped."
            )
        return rows

    def _draft(self) -> _Draft:
        path = self._draft_path
        if not path.exists():
            return _Draft(DRAFT_FORMAT, self._seed, {})
        try:
            return decode_stored(path.read_bytes(), _Draft, newest=DRAFT_FORMAT, source=path)
        except (OSError, *DAMAGE) as error:
            raise InputError(
                f"{display(path)} holds unfinished grades, and cannot be read ({error}). Mend it, "
                "or move it away."
            ) from None

    def _write(self, draft: _Draft) -> None:
        self._state.create()
        try:
            self._draft_path.parent.mkdir(exist_ok=True)
            write_whole(self._draft_path, msgspec.json.encode(draft))
        except OSError as error:
            raise InputError(
                f"{display(self._draft_path)} cannot be written: {error.strerror}."
            ) from None


def metric_to_review(run: StoredRun, name: str | None) -> Metric:
    metrics = run.cases.metrics
    if name is None:
        return (run.cases.graded_by("person") or run.cases.graded_by("judge") or metrics)[0]
    if found := next((m for m in metrics if column_key(m.name) == column_key(name)), None):
        return found
    names = [metric.name for metric in metrics]
    raise InputError(
        f"--metric: the run has no {quoted(name)}.{suggestion(name, names)} Choose "
        f"{listed(names, 20, 'or')}."
    )
