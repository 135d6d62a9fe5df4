"""A suite made ready for any command that asks its arms."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, fields, replace
from math import inf
from pathlib import Path
from typing import Any, Self

from noworse.evaluate.judge import Judge
from noworse.evaluate.lineup import Lineup
from noworse.evaluate.preflight import refuse_unmeasurable
from noworse.evaluate.scorers import Scorers, scorers_for
from noworse.gate.layout import Layout, lay_out
from noworse.ledger.events import Review
from noworse.ledger.grades import settled_grades
from noworse.project.flags import from_flags, overridden, tightened
from noworse.project.git import has_edits, head_commit, tree_state
from noworse.project.ledger_folder import ledger_at
from noworse.project.nearby import files_near
from noworse.project.state import State
from noworse.records.answers import Answers
from noworse.records.arms import Arm
from noworse.records.cases import CaseSet, content_hash
from noworse.running.cache import Cache
from noworse.running.calls import Calls
from noworse.running.reuse import OpenRun
from noworse.running.runner import CallPolicy
from noworse.running.turns import IdlePrograms, one_at_a_time
from noworse.suite.arms import read_judge, read_labeller
from noworse.suite.config import Overrides
from noworse.suite.loading import read_cases
from noworse.suite.suite_file import Suite, find_suite, read_suite


@dataclass(frozen=True, kw_only=True)
class Workspace:
    suite: Suite
    layout: Layout
    scorers: Scorers
    state: State
    labeller: Judge | None = None

    @classmethod
    def at(cls, path: Path, settings: Mapping[str, Any]) -> Self:
        return cls.of(read_suite(find_suite(path)), settings)

    @classmethod
    def of(
        cls, suite: Suite, settings: Mapping[str, Any], state_beside: Path | None = None
    ) -> Self:
        """`settings` are suite keys, given as flags or arguments."""
        given = from_flags(Overrides, settings)
        suite = replace(suite, config=overridden(suite.config, given))
        cases = tightened(read_cases(suite, suite.config), given)
        layout, judge = lay_out(cases, suite.config), None
        if config := suite.config.judge:
            arm = read_judge(suite, cases, config)
            judge = Judge(arm, structured=config.structured, serial=suite.config.concurrency == 1)
        labeller = None
        if (own := suite.config.labeller) and cases.unlabelled:
            arm = read_labeller(suite, cases, own)
            labeller = Judge(arm, structured=own.structured, serial=suite.config.concurrency == 1)
        return cls(
            labeller=labeller,
            suite=suite,
            layout=layout,
            scorers=_scorers(suite, cases, judge),
            state=State(state_beside or suite.place.home),
        )

    @property
    def cases(self) -> CaseSet:
        return self.layout.cases

    @property
    def judge_print(self) -> str | None:
        """Of every model that grades, compares or labels answers, with what it is told."""
        others = []
        if judge := self.scorers.judge:
            criteria = (own.options.get("criteria") for own in self.cases.preferred)
            others += [(judge.fingerprint, own) for own in criteria]
        if self.labeller and (config := self.suite.config.labeller):
            others.append((self.labeller.fingerprint, config.criteria))
        grading = self.scorers.judge_print
        return content_hash([grading, others])[:16] if others else grading

    def origin(self) -> dict[str, Any]:
        """What tells the reader of a report which suite it is of, and at which commit."""
        home = self.suite.place.home.resolve()
        commit = head_commit(home)
        return {
            "suite": f"{home.name}/{self.suite.path.name}",
            "commit": commit,
            "edited": bool(commit) and has_edits(home),
        }

    @property
    def policy(self) -> CallPolicy:
        return CallPolicy(
            **{part.name: getattr(self.suite.config, part.name) for part in fields(CallPolicy)}
        )

    def with_layout(self, layout: Layout) -> Self:
        """For other cases: a part of the set, or another version of it."""
        return replace(
            self, layout=layout, scorers=_scorers(self.suite, layout.cases, self.scorers.judge)
        )

    def lineup(
        self,
        arms: Sequence[Arm],
        apart: Collection[str] = (),
        *,
        is_reordered: bool = True,
        differing: Sequence[str] = (),
    ) -> Lineup:
        """`differing` are the tracked files that differ between the sides of a git ref."""
        graders = [own.target for own in (self.scorers.judge, self.labeller) if own]
        lineup = Lineup(
            self.cases,
            arms,
            self.suite.config,
            apart,
            is_reordered=is_reordered,
            nearby=lambda: files_near(self.suite, differing),
            secrets=[secret for target in graders for secret in target.secrets],
            recorded=lambda: ledger_at(self.suite.place.home).fingerprints(),
        )
        refuse_unmeasurable(lineup, self.scorers, self.suite.config, graders)
        return lineup

    def recall_verdicts(self, answers: Iterable[Answers]) -> None:
        """What the judge has said of these answers, at any time. It makes no call."""
        if judge := self.scorers.judge:
            with self.state.open_cache(writes=False) as cache:
                run = OpenRun(
                    cache, Calls(self.cases, {}, 1), context=None, max_age=inf, fresh=False
                )
                judge.recall(self.scorers.queries_about(answers), run)

    @contextmanager
    def open_run(
        self, lineup: Lineup, *, writes: bool, fresh: bool = False, context: object = None
    ) -> Iterator[OpenRun]:
        """Unless it `writes`, nothing is created."""
        if any(target.opaque for target in lineup.targets.values()):
            context = (context, tree_state(self.suite.place.home))
        is_read = writes or lineup.targets or self.scorers.judge
        graders = (own.target for own in (self.scorers.judge, self.labeller) if own)
        idle = IdlePrograms(t.reads for t in (*lineup.targets.values(), *graders) if t.reads)
        max_age = self.suite.config.max_age
        with (
            self.state.open_cache(writes=writes) if is_read else Cache.open(None) as cache,
            one_at_a_time(self.state.folder, cache, idle.begin_wait) if writes else nullcontext(),
        ):
            yield OpenRun(
                cache, lineup.calls, context=context, max_age=max_age, fresh=fresh, idle=idle
            )


def _scorers(suite: Suite, cases: CaseSet, judge: Judge | None) -> Scorers:
    reviews = ledger_at(suite.place.home).of(Review) if cases.graded_by("person") else []
    return scorers_for(suite, cases, judge, settled_grades(reviews))
