"""`shrink`: search on one part of the cases, then confirm one candidate on the rest."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic import Field

from noworse.commands.cheaper.experiment import Experiment
from noworse.commands.cheaper.search import Harm, Trial, search
from noworse.commands.cheaper.shrink_limits import Purse, refuse_too_small
from noworse.commands.cheaper.shrunk_files import Written, write_shrunk
from noworse.commands.cheaper.splitting import split
from noworse.errors import InputError
from noworse.evaluate.asking import Asking
from noworse.evaluate.findings import build_findings, finished
from noworse.evaluate.gate_warnings import gate_warnings
from noworse.evaluate.gating import gate_lineup, scored_arms, stored_arms
from noworse.project.flags import from_flags
from noworse.project.judge_findings import judge_findings
from noworse.project.run_record import run_record
from noworse.records.arms import Arm
from noworse.records.cases import content_hash
from noworse.records.notices import Notice, note, warning
from noworse.records.progress import Progress, Watcher
from noworse.records.results import EXIT_CODES, Findings
from noworse.records.runs import Run
from noworse.records.settings import Rate, Settings
from noworse.records.wording import counted, listed
from noworse.running.reuse import OpenRun
from noworse.studies.billing import Tariff
from noworse.studies.block_costs import BlockCosts, Saving
from noworse.suite.blocks import Block

SHRUNK = "shrunk"


class ShrinkSettings(Settings):
    search_share: Annotated[Rate, Field(ge=0.1, le=0.9)] = 0.4
    enough: Annotated[Rate, Field(gt=0)] = 1.0
    seed: int = 0
    keep: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Shrinking:
    format: int = 1
    verdict: str
    """The confirmation's; or `nothing_to_drop`, or `incomplete` if the search was stopped."""
    exit_code: int
    baseline: str
    seed: int
    search_cases: int
    confirm_cases: int
    trials: int
    dropped: tuple[str, ...] = ()
    kept: tuple[str, ...]
    tokens: int
    """The baseline's average request."""
    saving: Saving | None = None
    written: Written | None = None
    confirmation: Findings | None = None
    warnings: tuple[str, ...]
    notices: tuple[Notice, ...]
    assumptions: tuple[str, ...]


def _names_to_try(experiment: Experiment, keep: Sequence[str]) -> list[str]:
    """The smallest blocks within the chosen ones, but for those within the kept ones."""

    def within(groups: Iterable[Sequence[Block]]) -> tuple[str, ...]:
        return tuple(f"{block.name}/" for group in groups for block in group)

    blocks = experiment.blocks
    chosen = within(experiment.chosen.values())
    kept = within(group for one in keep for group in blocks.select(one, "--keep").values())
    return [
        name
        for name, block in blocks.all.items()
        if not block.children and f"{name}/".startswith(chosen) and not f"{name}/".startswith(kept)
    ]


class Shrinker:
    def __init__(self, experiment: Experiment, flags: Mapping[str, Any], watcher: Watcher) -> None:
        self._experiment, self._watcher = experiment, watcher
        self._settings = settings = from_flags(ShrinkSettings, flags)
        self._names = _names_to_try(experiment, settings.keep)
        if not self._names:
            raise InputError("--keep leaves no block to try. Keep fewer.")
        whole = experiment.workspace
        parts = split(whole.layout, settings.search_share, settings.seed)
        refuse_too_small(parts[1], settings.search_share)
        self._searching, self._confirming = map(whole.with_layout, parts)
        self._guard, self._tried = experiment.guard(
            "shrink", [self._names, settings.model_dump(), whole.policy.max_cost]
        )
        self._progress = Progress(open_ended=True)
        self._trials = 0
        self._notices: list[Notice] = []
        self._is_stopped = False

    @contextmanager
    def run(self) -> Iterator[tuple[Shrinking, Run | None]]:
        experiment = self._experiment
        with experiment.open_run(("shrink", self._settings.seed), writes=True) as open_run:
            pricing = experiment.pricing(open_run, self._watcher)
            costs = pricing.block_costs(experiment.baseline)
            found = self._search(open_run, costs)
            costs = pricing.block_costs(experiment.baseline)  # now with the provider's usage
            names, saving = self._cheapest(found, costs)
            run = self._confirm(open_run, names) if names and not self._is_stopped else None
            self._watcher.finish()
            self._record_look(run)
            if run and saving:
                run = replace(run, cut=saving.tokens / round(costs.shape.input))
            verdict, exit_code = self._ending(run)
            dropped = experiment.blocks.with_emptied_sections(names) if run else []
            written = self._write(names, dropped) if run and not exit_code else None
            yield (
                Shrinking(
                    verdict=verdict,
                    exit_code=exit_code,
                    baseline=experiment.baseline.name,
                    seed=self._settings.seed,
                    search_cases=len(self._searching.cases),
                    confirm_cases=len(self._confirming.cases),
                    trials=self._trials,
                    dropped=tuple(dropped),
                    kept=tuple(name for name in self._names if not run or name not in names),
                    tokens=round(costs.shape.input),
                    saving=saving if run else None,
                    written=written,
                    confirmation=run.findings if run else None,
                    warnings=tuple(dict.fromkeys(notice.text for notice in self._notices)),
                    notices=tuple(dict.fromkeys(self._notices)),
                    assumptions=tuple(pricing.words(costs.blocks.arm, costs.shape)),
                ),
                run,
            )
            if not self._is_stopped:
                open_run.finish()

    def _write(self, names: Sequence[str], dropped: Sequence[str]) -> Written:
        own = self._experiment
        blocks = [own.blocks.all[name] for name in dropped]
        shrunk = self._arm(names, SHRUNK)
        return write_shrunk(own.source, own.workspace.cases, own.baseline, shrunk, blocks)

    def _ending(self, confirmation: Run | None) -> tuple[str, int]:
        if confirmation:
            return confirmation.findings.verdict, confirmation.findings.exit_code
        if self._is_stopped:
            return "incomplete", EXIT_CODES["incomplete"]
        return "nothing_to_drop", 0

    def _record_look(self, confirmation: Run | None) -> None:
        """The search chose by its cases, so they are seen, though no figure of them is shown."""
        parts = [self._searching, self._confirming] if confirmation else [self._searching]
        ids = {name for part in parts for name in part.cases.ids}
        used = self._experiment.workspace.cases.ids.is_in(list(ids)).to_numpy()
        looked = self._guard.record("shrink", self._tried, used, is_complete=not self._is_stopped)
        self._notices += looked.notices

    def _arm(self, names: Sequence[str], name: str) -> Arm:
        return self._experiment.without(self._experiment.blocks.with_emptied_sections(names), name)

    def _search(self, open_run: OpenRun, costs: BlockCosts) -> list[list[str]]:
        workspace, baseline = self._searching, self._experiment.baseline
        sizes = {name: costs.without([name]).tokens for name in self._names}
        purse = Purse(workspace, self._confirming, Tariff(baseline).uncached(costs.shape))
        self._watcher.say(
            f"Searching {counted(len(sizes), 'block')} on {len(workspace.cases):,} cases, and "
            f"keeping {len(self._confirming.cases):,} to confirm on."
        )
        ratio = len(self._confirming.layout.slices[0].rows) / len(workspace.cases)

        enough, gone = self._settings.enough * sum(sizes.values()), 0

        def harm_without(names: list[str]) -> Harm | None:
            nonlocal gone
            if 0 < enough <= gone:
                return None
            arm = self._arm(names, f"trial-{content_hash(sorted(names))[:12]}")
            try:
                lineup = workspace.lineup([baseline, arm], is_reordered=False)
            except InputError:  # nothing is left for the model to pick from
                return Harm.CLEAR
            asking = Asking(lineup, workspace.scorers, open_run)
            if not purse.allows(len(lineup.calls.pending()), self._progress):
                words = "The search ended early, to leave enough of --max-cost to confirm."
                self._notices.append(warning("search_ended_early", words))
                return None
            trial = Trial(
                workspace.layout,
                lineup,
                workspace.scorers,
                seed=self._settings.seed,
                confirm_ratio=ratio,
            )
            asking.ask(workspace.policy, self._watcher, self._progress, trial.rounds())
            self._trials += 1
            if asking.stopped:  # only the reason concerns the user, and that comes first
                self._is_stopped = True
                self._notices.append(next(asking.warnings()))
                return None
            if len(names) == len(self._names) and lineup.seems_to_ignore(arm.name):
                raise InputError(
                    f"Without any of these blocks, {lineup.targets[arm.name].label} gave the very "
                    "same answers, so it may not read what it is sent under `_arm`. Have it do so."
                )
            if trial.harm is Harm.NONE:
                gone = sum(sizes[name] for name in names)
            return trial.harm

        return search(sorted(self._names, key=lambda name: -sizes[name]), harm_without)

    def _cheapest(
        self, found: Sequence[list[str]], costs: BlockCosts
    ) -> tuple[list[str], Saving | None]:
        """Not always the shortest: a prefix may become too short to be cached."""
        if not found:
            return [], None
        if still_cached := costs.most_that_stay_cached(found[-1]):
            found = [*found, still_cached]
        savings = [
            (names, costs.without(self._experiment.blocks.with_emptied_sections(names)))
            for names in found
        ]
        worthwhile = [
            (names, saving) for names, saving in savings if (saving.per_request or 0) >= 0
        ]
        if not worthwhile:
            self._notices.append(
                warning(
                    "bill_would_rise",
                    "Some blocks could go, but the prefix would be too short to be cached, and the "
                    "bill would rise.",
                )
            )
            return [], None
        return max(worthwhile, key=lambda entry: (entry[1].per_request or 0, len(entry[0])))

    def _confirm(self, open_run: OpenRun, names: Sequence[str]) -> Run:
        workspace, baseline = self._confirming, self._experiment.baseline
        lineup = workspace.lineup(
            [baseline, self._arm(names, SHRUNK if baseline.name != SHRUNK else "shrunk-again")]
        )
        asking = Asking(lineup, workspace.scorers, open_run)
        asking.ask(workspace.policy, self._watcher, self._progress)
        self._is_stopped = bool(asking.stopped)
        self._notices += asking.warnings()
        layout = workspace.layout.excusing_nothing() if asking.stopped else workspace.layout
        arms, ledger = scored_arms(lineup, workspace.scorers, {}), self._guard.ledger
        gated = gate_lineup(layout, lineup, workspace.scorers, arms)
        gated = replace(gated, candidates=(replace(gated.candidates[0], differs_in=()),))
        judge = judge_findings(gated, workspace, ledger)
        left_out = note(
            "left_out",
            f"{lineup.candidates[0].name} leaves out {listed(names, 10)}. The search never saw "
            "these cases.",
        )
        notices = [*gate_warnings(gated), *judge.notices, left_out]
        record = run_record(gated, lineup, ledger, workspace.judge_print)
        configuration = {"arms": stored_arms(lineup), **judge.configuration, "record": record}
        configuration["origin"] = workspace.origin()
        return finished(gated, build_findings(gated, notices, judge=judge.record), configuration)
