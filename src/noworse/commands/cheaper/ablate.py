"""`ablate`: one arm for each block, without it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from noworse.commands.cheaper.block_effects import BlockEffect, effect_of
from noworse.commands.cheaper.experiment import Experiment
from noworse.evaluate.asking import Asking, recall
from noworse.evaluate.concluding_arms import stored_arm
from noworse.evaluate.lineup import Lineup
from noworse.gate.status import level_for
from noworse.gate.verdict import EXIT_CODES, decide
from noworse.project.judge_findings import with_judge
from noworse.project.pricing import Pricing
from noworse.project.run_record import shown_cases
from noworse.project.workspace import after_a_stop
from noworse.records.progress import Progress, Watcher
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
        recall(lineup, run)
        return _forecast(experiment, lineup, experiment.pricing(run, watcher))


@contextmanager
def run_ablation(experiment: Experiment, watcher: Watcher) -> Iterator[tuple[Ablation, Run]]:
    workspace, lineup = experiment.workspace, _lineup(experiment)
    guard, tried = experiment.guard("ablate", list(experiment.chosen))
    with experiment.open_run("ablate", writes=True) as open_run:
        asking, pricing = Asking(lineup, open_run), experiment.pricing(open_run, watcher)
        watcher.say(_forecast(experiment, lineup, pricing).words())
        pricing.block_costs(experiment.baseline)  # a bad assumption must cost nothing
        asking.ask(workspace.policy, watcher, Progress())
        watcher.finish()
        layout = after_a_stop(workspace.layout) if asking.stopped else workspace.layout
        run = decide(
            layout.without_limits(),
            [replace(lineup.scored(name), unchanged=False) for name in lineup.arms],
            level_for(1),
        )
        costs, effects = pricing.block_costs(experiment.baseline), []
        for candidate in run.findings.candidates:
            blocks = experiment.chosen[candidate.name]
            saving = costs.without([block.name for block in blocks], candidate.name)
            effects.append(
                effect_of(run, candidate, "\n".join(block.text for block in blocks), saving)
            )
        lacks = layout.gate.missing != "wrong" and any(effect.missing for effect in effects)
        looked = guard.record("ablate", tried, shown_cases(run), is_complete=not lacks)
        ablation = Ablation(
            exit_code=EXIT_CODES["incomplete"] if lacks else 0,
            baseline=experiment.baseline.name,
            cases=len(workspace.cases),
            blocks=tuple(effects),
            warnings=(
                *asking.warnings(each_arm_matters=False),
                *with_judge(run, workspace, guard.ledger).findings.warnings,
                *looked.warnings,
                *looked.notes,
            ),
            assumptions=tuple(pricing.words(costs.blocks.arm, costs.shape)),
        )
        yield (
            ablation,
            replace(
                run,
                configuration={
                    "arms": [stored_arm(experiment.baseline, lineup.redactor)],
                    "ablated": list(experiment.chosen),
                },
            ),
        )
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
    calls = len(lineup.calls.pending())
    return Forecast(
        blocks=tuple(experiment.chosen),
        calls=calls,
        cost=each and each * calls,
        judge_calls=lineup.most_judge_calls(),
    )
