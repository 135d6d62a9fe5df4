"""A request's model, tools and settings. Only settings known to hold no secret are copied."""

from functools import lru_cache
from typing import Any

import msgspec

from noworse.errors import InputError
from noworse.files.tool_file import tools_from
from noworse.importers.traffic.shape import Json, Setup, UnusableError, decoded
from noworse.records.arms import LOCAL
from noworse.suite.parts import Api

RESPONSES = "openai-responses"
_PROVIDERS = {name: name for name in ("openai", "anthropic", "gemini", "openrouter", "ollama")}
_PROVIDERS |= {"vllm": "vllm", "hosted_vllm": "vllm", RESPONSES: RESPONSES}
_PROVIDERS |= dict.fromkeys(("gcp.gemini", "google", "google_genai"), "gemini")
_APIS: dict[str, Api] = {RESPONSES: "responses", "anthropic": "anthropic", LOCAL: "text"}

_COMMON = {"temperature", "top_p", "tool_choice", "service_tier"}
_OPENAIS = {*_COMMON, "parallel_tool_calls", "top_logprobs"}
_SETTINGS: dict[Api, set[str]] = {
    "chat": {
        *_OPENAIS,
        *("max_tokens", "max_completion_tokens", "stop", "seed", "response_format", "logprobs"),
        *("frequency_penalty", "presence_penalty", "logit_bias", "reasoning_effort", "verbosity"),
        *("top_k", "min_p", "repetition_penalty", "chat_template_kwargs", "reasoning"),
    },
    "responses": {*_OPENAIS, "max_output_tokens", "text", "reasoning", "truncation", "include"},
    "anthropic": {*_COMMON, "max_tokens", "top_k", "stop_sequences", "thinking", "output_config"},
    "text": {"no_tool_below"},
}
# A tracer has one name for a setting, whatever the API.
_RENAMED: dict[Api, dict[str, str]] = {
    "chat": {"stop_sequences": "stop"},
    "responses": {"max_tokens": "max_output_tokens"},
    "anthropic": {"stop": "stop_sequences", "max_completion_tokens": "max_tokens"},
    "text": {},
}
_ANTHROPIC_CHOICES = {"auto": "auto", "none": "none", "required": "any"}
_READ_ELSEWHERE = {"model", "messages", "input", "system", "instructions", "tools", "functions"}
_NO_BEARING = {
    *("stream", "stream_options", "streaming", "store", "n", "user", "metadata", "timeout"),
    *("safety_identifier", "prompt_cache_key", "max_retries", "model_name", "_type"),
}
_NO_SETTINGS = _READ_ELSEWHERE | _NO_BEARING
_TAKE_TEXT = {
    *("stop", "stop_sequences", "tool_choice", "service_tier"),
    *("reasoning_effort", "verbosity", "truncation"),
}


def api_of(provider: str) -> Api:
    return _APIS.get(provider, "chat")


def setup_of(body: Json, named: str) -> Setup:
    """`named` is the provider, if the log has it."""
    named = named.lower()
    model = str(body.get("model") or "").strip().removeprefix(f"{named}/")
    if "embed" in model:
        raise UnusableError("It is not a chat request")
    provider = _provider(body, model, named)
    api = api_of(provider)
    typed = {key: _typed(key, own) for key, own in body.items() if key not in _NO_SETTINGS}
    given = {
        _RENAMED[api].get(key, key): own for key, own in typed.items() if own not in (None, {}, [])
    }
    params = {
        key: value
        for key, value in given.items()
        if key in _SETTINGS[api] and (key in _TAKE_TEXT or not isinstance(value, str))
    }
    tools = decoded(body.get("tools") or body.get("functions")) or []
    if tools and not _can_be_offered(msgspec.json.encode(tools)):
        raise UnusableError("It offers a tool that the provider runs, or that is not valid")
    return Setup(
        provider=provider,
        model=model,
        tools=msgspec.convert(tools, list[Json]),
        params=_for_anthropic(params) if api == "anthropic" else params,
        left_out=sorted(given.keys() - params.keys()),
        unknown_provider="" if named in _PROVIDERS else named,
    )


def _typed(key: str, value: Any) -> Any:
    """A CSV file, and some tracers, store numbers and objects as text."""
    if not isinstance(value, str):
        return value
    try:
        found = msgspec.json.decode(value.lower() if value.isalpha() else value)
    except msgspec.DecodeError:
        return value
    return value if key in _TAKE_TEXT and isinstance(found, int | float) else found


def _provider(body: Json, model: str, named: str) -> str:
    if model == LOCAL:
        return LOCAL
    if named in _PROVIDERS:
        provider = _PROVIDERS[named]
    elif "system" in body or model.startswith("claude"):
        provider = "anthropic"
    else:
        provider = "gemini" if model.startswith("gemini") else "openai"
    return RESPONSES if provider == "openai" and not body.get("messages") else provider


def _for_anthropic(params: Json) -> Json:
    """A gateway logs what its caller sent, which is in OpenAI's shape."""
    changed: dict[str, Any] = {}
    match params.get("tool_choice"):
        case str(word):
            changed["tool_choice"] = {"type": _ANTHROPIC_CHOICES.get(word, word)}
        case {"function": {"name": name}}:
            changed["tool_choice"] = {"type": "tool", "name": name}
    if isinstance(stop := params.get("stop_sequences"), str):
        changed["stop_sequences"] = [stop]
    return params | changed


@lru_cache(maxsize=64)
def _can_be_offered(tools: bytes) -> bool:
    try:
        tools_from(msgspec.json.decode(tools), "")
    except InputError:
        return False
    return True
