"""From an arm's `model` to its target. Each kind of target is imported on use."""

from dataclasses import replace
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from noworse.errors import InputError
from noworse.records.arms import LOCAL, Arm
from noworse.records.cases import CaseSet
from noworse.records.prices import Price
from noworse.records.wording import listed, quoted, suggestion
from noworse.targets.hosted import Provider
from noworse.targets.protocol import Target
from noworse.targets.rates import Rates
from noworse.targets.vendor_batches import AnthropicBatches, OpenAIBatches

if TYPE_CHECKING:
    from noworse.programs.on_ray.session import RaySession

LLAMACPP_URL = "http://127.0.0.1:9931/v1"
_OPENAI = Provider(
    base_url="https://api.openai.com/v1",
    key_variable="OPENAI_API_KEY",
    url_variable="OPENAI_BASE_URL",
    vendor="openai",
    batch_api=OpenAIBatches,
)
_SELF_HOSTED = Provider(needs_key=False)
_CHAT = "openai_chat:ChatCompletions"
_HOSTED = {
    "openai": (_CHAT, _OPENAI),
    "openai-responses": ("openai_responses:Responses", _OPENAI),
    "anthropic": (
        "anthropic_messages:Messages",
        Provider(
            base_url="https://api.anthropic.com",
            key_variable="ANTHROPIC_API_KEY",
            key_header="x-api-key",
            url_variable="ANTHROPIC_BASE_URL",
            vendor="anthropic",
            batch_api=AnthropicBatches,
        ),
    ),
    "systemone": (
        "system_one:SystemOne",
        Provider(
            base_url="https://api.typesafe.ai", key_variable="TYPESAFE_API_KEY", vendor="typesafe"
        ),
    ),
    "azure": (
        "openai_chat:AzureChat",
        Provider(key_variable="AZURE_OPENAI_API_KEY", key_header="api-key", vendor="azure"),
    ),
    "gemini": (
        _CHAT,
        Provider(
            base_url="https://generativelanguage.googleapis.com/v1beta/openai",
            key_variable="GEMINI_API_KEY",
            vendor="google",
        ),
    ),
    "openrouter": (
        "openai_chat:OpenRouterChat",
        Provider(
            base_url="https://openrouter.ai/api/v1",
            key_variable="OPENROUTER_API_KEY",
            vendor="openrouter",
        ),
    ),
    "ollama": (
        "openai_chat:OllamaChat",
        replace(_SELF_HOSTED, base_url="http://127.0.0.1:11434/v1"),
    ),
    "vllm": (_CHAT, replace(_SELF_HOSTED, base_url="http://127.0.0.1:8000/v1")),
    "llamacpp": (_CHAT, replace(_SELF_HOSTED, base_url=LLAMACPP_URL)),
}


def make_target(
    arm: Arm, cases: CaseSet, *, serial: bool = False, ray: "RaySession | None" = None
) -> Target:
    """`serial` says that only one call is in flight at a time. A function runs on `ray`."""
    if arm.provider == LOCAL and not arm.model_name:
        return _target("local:LocalModel", arm, cases)
    if arm.provider in _HOSTED:
        wire, provider = _HOSTED[arm.provider]
        return _target(wire, arm, cases, provider)
    if arm.provider == "python":
        return _target("own_function:OwnFunction", arm, cases, serial=serial, ray=ray)
    if arm.provider == "command":
        return _target("own_command:OwnCommand", arm, cases)
    if arm.provider in ("http", "https") or (arm.model or "").startswith("${"):
        return _target("own_service:OwnService", arm, cases)
    from noworse.targets.any_llm_provider import AnyLLMProvider, other_providers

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


def _target(name: str, *args: Any, **kwargs: Any) -> Target:
    kind: type[Target] = resolve_name(f"noworse.targets.{name}")
    return kind(*args, **kwargs)


def ray_session(setting: bool | str, concurrency: int) -> "RaySession | None":
    """From the suite's `ray`."""
    if not setting:
        return None
    from noworse.programs.on_ray.session import RaySession

    return RaySession(None if setting is True else setting, concurrency)


def rates_of(arm: Arm) -> Rates:
    """Without making its target, which for a program would start it."""
    if arm.provider == LOCAL:
        return Rates(arm.price or Price(input=0, output=0))
    if arm.provider in _HOSTED:
        vendor = _HOSTED[arm.provider][1].vendor
    elif arm.provider in (None, "python", "command", "http", "https"):
        vendor = None
    else:
        from noworse.targets.any_llm_provider import listed_vendor

        vendor = listed_vendor(arm.provider or "")
    return Rates(
        arm.price, vendor=vendor, url=arm.base_url or "", model=arm.model_name, params=arm.params
    )
