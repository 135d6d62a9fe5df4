"""What a run could not measure, found before anything is paid for."""

from collections.abc import Sequence

from noworse.errors import InputError
from noworse.evaluate.gate_warnings import HOW_TO_GET_CONFIDENCE
from noworse.evaluate.lineup import Lineup
from noworse.evaluate.scorers import Scorers
from noworse.gate.combining import refuse_uncombinable
from noworse.gate.limits import unmeasurable
from noworse.records.metrics import FAITHFULNESS
from noworse.records.wording import quoted
from noworse.scoring.cards import CONTEXT
from noworse.scoring.kinds.tool import refuse_bad_gold
from noworse.suite.config import SuiteConfig
from noworse.targets.own_system import OwnSystem
from noworse.targets.protocol import Target


def refuse_unmeasurable(
    lineup: Lineup, scorers: Scorers, config: SuiteConfig, graders: Sequence[Target]
) -> None:
    """`graders` are the judge and the labeller."""
    refuse_bad_gold(lineup.cases, list(lineup.arms.values()))
    _refuse_secret_gold(lineup)
    from_files = {name: own.repeats for name, own in lineup.from_files.items()}
    refuse_uncombinable(config, dict.fromkeys(lineup.targets, config.repeats) | from_files)
    if lineup.has_nothing_to_compare:
        return
    for paid in [*lineup.targets.values(), *graders]:
        if config.max_cost is not None and not paid.may_be_priced:
            raise InputError(
                f"--max-cost needs the price of {paid.label}, which is unknown. Give it dollars "
                f"a million tokens: `price: {{input: 0.15, output: 0.6}}`."
            )
    if FAITHFULNESS in scorers.judged and not lineup.cases.table.find(CONTEXT):
        _refuse_lack_of_context(lineup)
    _refuse_fleeting_answers(lineup)
    _refuse_lack_of_confidence(lineup, config)
    for name in (arm.name for arm in lineup.candidates or [lineup.baseline]):
        if (target := lineup.targets.get(name)) and name not in lineup.unchanged:
            unknown = {
                "cost_per_1k": not target.may_be_priced,
                "tool_tokens": not lineup.arms[name].tools,
                "latency_p95_ms": bool(target.local_batch_size),
                "flip_rate": lineup.is_reordered and len(lineup.calls.targets[name]) < 2,
            }
            for budget in config.caps:
                if unknown[budget]:
                    raise unmeasurable(budget, name)


def _refuse_secret_gold(lineup: Lineup) -> None:
    cases = lineup.cases
    for column in cases.gold_columns if lineup.targets else ():
        golds = cases.table[column]
        for gold in golds.drop_nulls().unique(maintain_order=True):
            if lineup.redactor.text(gold) != gold:
                raise InputError(
                    f"{cases.table.at((golds == gold).arg_true()[0])}: the {column} holds the "
                    "value of an environment variable that is named like a secret. noworse hides "
                    "such values in answers, so it could not score this. Rename the variable."
                )


def _refuse_lack_of_context(lineup: Lineup) -> None:
    lacking = [name for name, target in lineup.targets.items() if not isinstance(target, OwnSystem)]
    lacking += (name for name, own in lineup.from_files.items() if CONTEXT not in own.frame.columns)
    if lacking:
        raise InputError(
            f"Arm {quoted(lacking[0])} gives no `context`, and the cases have no such column, so "
            "the judge cannot check its faithfulness. Add one, or write `judge: {model: MODEL, "
            "metrics: correctness}`."
        )


def _refuse_lack_of_confidence(lineup: Lineup, config: SuiteConfig) -> None:
    able = {name for name, target in lineup.targets.items() if target.may_give_confidence}
    able |= {name for name, own in lineup.from_files.items() if "confidence" in own.frame.columns}
    if config.needs_confidence and not able:
        raise InputError(
            f"A threshold needs a confidence, and no arm gives one. {HOW_TO_GET_CONFIDENCE}"
        )
    for arm in lineup.candidates:
        if arm.route and arm.route.below and (lacking := sorted(arm.route.shares.keys() - able)):
            raise InputError(
                f"Arm {quoted(arm.name)} routes by the confidence of {quoted(lacking[0])}, which "
                f"gives none. {HOW_TO_GET_CONFIDENCE}"
            )


def _refuse_fleeting_answers(lineup: Lineup) -> None:
    opaque = [name for name, target in lineup.targets.items() if target.opaque]
    if opaque and lineup.cases.graded_by("person"):
        raise InputError(
            f"Arm {quoted(opaque[0])} is asked anew in every run, so people's grades would be for "
            "answers that are gone. List its files in `depends_on`."
        )
