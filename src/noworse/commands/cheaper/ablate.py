"""`ablate`: one arm for each block, without it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from noworse.commands.cheaper.block_effects import BlockEffect, effect_of
from noworse.commands.cheaper.experiment import Experiment
from noworse.evaluate.asking import Asking, recall
from noworse.evaluate.findings import build_findings, finished
from noworse.evaluate.gating import stored_arm
from noworse.evaluate.lineup import Lineup
from noworse.gate.scored_arms import gate_arms
from noworse.gate.status import level_for
from noworse.project.judge_findings import judge_findings
from noworse.project.pricing import Pricing
from noworse.project.run_record import shown_cases
from noworse.records.notices import Notice
from noworse.records.progress import Progress, Watcher
from noworse.records.results import EXIT_CODES
from noworse.records.runs import Run
from noworse.records.wording import counted, money
from noworse.studies.billing import Tariff


@dataclass(frozen=True, kw_only=True)
class Ablation:
    format: int = 1
    exit_code: int
    baseline: str
    cases: int
    blocks: tuple[BlockEffect, ...]
    warnings: tuple[str, ...]
    notices: tuple[Notice, ...]
    assumptions: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Forecast:
    format: int = 1
    blocks: tuple[str, ...]
    calls: int
    cost: float | None
    judge_calls: int

    def words(self) -> str:
        cost = f", about {money(self.cost)}" if self.cost else ""
        cost += f", and up to {self.judge_calls:,} to the judge" * bool(self.judge_calls)
        return (
            f"{counted(len(self.blocks), 'block')} to leave out in turn: "
            f"{counted(self.calls, 'call')} to make{cost}."
        )


def forecast(experiment: Experiment, watcher: Watcher) -> Forecast:
    lineup = _lineup(experiment)
    with experiment.open_run("ablate", writes=False) as run:
        recall(lineup, experiment.workspace.scorers, run)
        return _forecast(experiment, lineup, experiment.pricing(run, watcher))


@contextmanager
def run_ablation(experiment: Experiment, watcher: Watcher) -> Iterator[tuple[Ablation, Run]]:
    workspace, lineup = experiment.workspace, _lineup(experiment)
    guard, tried = experiment.guard("ablate", list(experiment.chosen))
    with experiment.open_run("ablate", writes=True) as open_run:
        asking, pricing = (
            Asking(lineup, workspace.scorers, open_run),
            experiment.pricing(open_run, watcher),
        )
        watcher.say(_forecast(experiment, lineup, pricing).words())
        pricing.block_costs(experiment.baseline)  # a bad assumption must cost nothing
        asking.ask(workspace.policy, watcher, Progress())
        watcher.finish()
        layout = workspace.layout.excusing_nothing() if asking.stopped else workspace.layout
        arms = [replace(workspace.scorers.scored(lineup, n), unchanged=False) for n in lineup.arms]
        gated = gate_arms(layout.without_limits(), arms, level_for(1))
        stored = [stored_arm(experiment.baseline, lineup.redactor)]
        described = {"arms": stored, "ablated": [*experiment.chosen], "origin": workspace.origin()}
        run = finished(gated, build_findings(gated), described)
        costs, effects = pricing.block_costs(experiment.baseline), []
        for candidate in run.findings.candidates:
            blocks = experiment.chosen[candidate.name]
            saving = costs.without([block.name for block in blocks], candidate.name)
            effects.append(
                effect_of(run, candidate, "\n".join(block.text for block in blocks), saving)
            )
        lacks = layout.gate.missing != "wrong" and any(effect.missing for effect in effects)
        looked = guard.record("ablate", tried, shown_cases(gated), is_complete=not lacks)
        judge = judge_findings(gated, workspace, guard.ledger)
        notices = (*asking.warnings(each_arm_matters=False), *judge.notices, *looked.notices)
        ablation = Ablation(
            exit_code=EXIT_CODES["incomplete"] if lacks else 0,
            baseline=experiment.baseline.name,
            cases=len(workspace.cases),
            blocks=tuple(effects),
            warnings=tuple(dict.fromkeys(notice.text for notice in notices)),
            notices=notices,
            assumptions=tuple(pricing.words(costs.blocks.arm, costs.shape)),
        )
        yield ablation, run
        if not asking.stopped:
            open_run.finish()


def _lineup(experiment: Experiment) -> Lineup:
    arms = (
        experiment.without([b.name for b in blocks], name)
        for name, blocks in experiment.chosen.items()
    )
    return experiment.workspace.lineup([experiment.baseline, *arms], is_reordered=False)


def _forecast(experiment: Experiment, lineup: Lineup, pricing: Pricing) -> Forecast:
    each = Tariff(experiment.baseline).uncached(
        pricing.meter.shape(experiment.baseline, asks_provider=False)
    )
    calls = sum(not call.promise for call in lineup.calls.pending())
    return Forecast(
        blocks=tuple(experiment.chosen),
        calls=calls,
        cost=each and each * calls,
        judge_calls=experiment.workspace.scorers.most_judge_calls(lineup),
    )
