"""From an arm's `model` to its target."""

from dataclasses import replace

from noworse.errors import InputError
from noworse.programs.on_ray.session import RaySession
from noworse.records.arms import LOCAL, Arm
from noworse.records.cases import CaseSet
from noworse.records.prices import Price
from noworse.records.wording import listed, quoted, suggestion
from noworse.targets.anthropic_messages import Messages
from noworse.targets.any_llm_provider import AnyLLMProvider, listed_vendor, other_providers
from noworse.targets.hosted import HostedModel, Provider
from noworse.targets.local import LocalModel
from noworse.targets.openai_chat import AzureChat, ChatCompletions, OllamaChat, OpenRouterChat
from noworse.targets.openai_responses import Responses
from noworse.targets.own_command import OwnCommand
from noworse.targets.own_function import OwnFunction
from noworse.targets.own_service import OwnService
from noworse.targets.protocol import Target
from noworse.targets.rates import Rates
from noworse.targets.system_one import SystemOne

LLAMACPP_URL = "http://127.0.0.1:9931/v1"
_OPENAI = Provider(
    base_url="https://api.openai.com/v1",
    key_variable="OPENAI_API_KEY",
    url_variable="OPENAI_BASE_URL",
    vendor="openai",
)
_SELF_HOSTED = Provider(needs_key=False)
_HOSTED: dict[str, tuple[type[HostedModel], Provider]] = {
    "openai": (ChatCompletions, _OPENAI),
    "openai-responses": (Responses, _OPENAI),
    "anthropic": (
        Messages,
        Provider(
            base_url="https://api.anthropic.com",
            key_variable="ANTHROPIC_API_KEY",
            key_header="x-api-key",
            url_variable="ANTHROPIC_BASE_URL",
            vendor="anthropic",
        ),
    ),
    "systemone": (
        SystemOne,
        Provider(
            base_url="https://api.typesafe.ai", key_variable="TYPESAFE_API_KEY", vendor="typesafe"
        ),
    ),
    "azure": (
        AzureChat,
        Provider(key_variable="AZURE_OPENAI_API_KEY", key_header="api-key", vendor="azure"),
    ),
    "gemini": (
        ChatCompletions,
        Provider(
            base_url="https://generativelanguage.googleapis.com/v1beta/openai",
            key_variable="GEMINI_API_KEY",
            vendor="google",
        ),
    ),
    "openrouter": (
        OpenRouterChat,
        Provider(
            base_url="https://openrouter.ai/api/v1",
            key_variable="OPENROUTER_API_KEY",
            vendor="openrouter",
        ),
    ),
    "ollama": (OllamaChat, replace(_SELF_HOSTED, base_url="http://127.0.0.1:11434/v1")),
    "vllm": (ChatCompletions, replace(_SELF_HOSTED, base_url="http://127.0.0.1:8000/v1")),
    "llamacpp": (ChatCompletions, replace(_SELF_HOSTED, base_url=LLAMACPP_URL)),
}


def make_target(
    arm: Arm, cases: CaseSet, *, serial: bool = False, ray: RaySession | None = None
) -> Target:
    """`serial` says that only one call is in flight at a time. A function runs on `ray`."""
    if arm.provider == LOCAL and not arm.model_name:
        return LocalModel(arm, cases)
    if arm.provider in _HOSTED:
        wire, provider = _HOSTED[arm.provider]
        return wire(arm, cases, provider)
    if arm.provider == "python":
        return OwnFunction(arm, cases, serial=serial, ray=ray)
    if arm.provider == "command":
        return OwnCommand(arm, cases)
    if arm.provider in ("http", "https") or (arm.model or "").startswith("${"):
        return OwnService(arm, cases)
    others = other_providers()
    if arm.provider in others:
        return AnyLLMProvider(arm, cases)
    ours = [*_HOSTED, "python", "command"]
    further = (
        "one that any-llm knows"
        if others
        else "install noworse with its extra `providers` for Bedrock, Vertex and others"
    )
    raise InputError(
        f"Arm {quoted(arm.name)}: {quoted(arm.provider or '')} is no known "
        f"provider.{suggestion(arm.provider or '', [LOCAL, *ours, *others])} Write `local`, an "
        f"http(s) address, or PROVIDER:NAME with {listed(ours, 20, 'or')}; or {further}."
    )


def rates_of(arm: Arm) -> Rates:
    """Without making its target, which for a program would start it."""
    if arm.provider == LOCAL:
        return Rates(arm.price or Price(input=0, output=0))
    if arm.provider in _HOSTED:
        vendor = _HOSTED[arm.provider][1].vendor
    elif arm.provider in (None, "python", "command", "http", "https"):
        vendor = None
    else:
        vendor = listed_vendor(arm.provider or "")
    return Rates(
        arm.price, vendor=vendor, url=arm.base_url or "", model=arm.model_name, params=arm.params
    )
