"""What `--batch` cannot be used with, and what it still asks call by call."""

from collections.abc import Iterator

from noworse.errors import InputError
from noworse.evaluate.lineup import Lineup
from noworse.project.workspace import Workspace
from noworse.records.notices import Notice, note
from noworse.records.wording import listed, quoted

_USUAL_TIERS = (None, "auto", "default", "standard_only")


def refuse_unbatchable(workspace: Workspace, lineup: Lineup, *, stops_early: bool) -> None:
    config, judge = workspace.suite.config, workspace.scorers.judge
    if stops_early:
        raise InputError(
            "--stop-early asks in many small rounds, and with --batch each can take a day. Leave "
            "one out."
        )
    if config.max_cost is not None:
        raise InputError(
            "A batch's cost is known only when it ends, so --batch cannot keep to --max-cost. "
            "Leave one out. `noworse plan` estimates the cost."
        )
    if any(call.target.batch_api for call in lineup.timed_calls):
        raise InputError(
            "An answer in a batch has no latency, so --batch cannot measure the budget for "
            "latency_p95_ms. Leave one out."
        )
    asked = [(lineup.arms[name], target) for name, target in lineup.targets.items()]
    if judge and workspace.scorers.judged:
        asked.append((judge.arm, judge.target))
    if not (batched := [arm for arm, target in asked if target.batch_api]):
        raise InputError(
            "--batch needs an arm, or a judge that grades each answer, whose model is `openai:`, "
            "`openai-responses:` or `anthropic:`. Leave it out."
        )
    for arm in batched:
        for name in ("speed", "service_tier"):
            if arm.params.get(name) not in _USUAL_TIERS:
                raise InputError(
                    f"{quoted(arm.name)} sets `{name}`, which a batch cannot have. Take it out, or "
                    "leave out --batch."
                )


def unbatched_notes(workspace: Workspace, lineup: Lineup) -> Iterator[Notice]:
    judge = workspace.scorers.judge
    lacking = [name for name, target in lineup.targets.items() if not target.batch_api]
    if judge and workspace.scorers.judged and not judge.target.batch_api:
        lacking.append("the judge")
    in_rounds = ["the labeller"] if workspace.labeller else []
    if judge and workspace.cases.preferred:
        in_rounds.append("the judge of `prefer`")
    for names, why in ((lacking, "for lack of a batch API"), (in_rounds, "in many small rounds")):
        if names:
            yield note("not_batched", f"Asked call by call, {why}: {listed(names)}.")
