"""From an arm's `model` to its target."""

from noworse.errors import InputError
from noworse.records.arms import LOCAL, Arm
from noworse.records.cases import CaseSet
from noworse.records.wording import quoted
from noworse.targets.hosted import HostedModel, Provider
from noworse.targets.local import LocalModel
from noworse.targets.openai_chat import ChatCompletions
from noworse.targets.protocol import Target

_HOSTED: dict[str, tuple[type[HostedModel], Provider]] = {
    "openai": (ChatCompletions, Provider("https://api.openai.com/v1", "OPENAI_API_KEY")),
}


def make_target(arm: Arm, cases: CaseSet) -> Target:
    if arm.provider == LOCAL and not arm.model_name:
        return LocalModel(arm, cases)
    if arm.provider in _HOSTED:
        wire, provider = _HOSTED[arm.provider]
        return wire(arm, cases, provider)
    raise InputError(
        f"Arm {quoted(arm.name)}: the model {quoted(arm.model or '')} names no known provider. "
        "Write `local`, or `openai:NAME`."
    )
