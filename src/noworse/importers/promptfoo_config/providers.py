"""promptfoo's providers as an arm's keys. Only named settings are copied, and so no key is."""

import re
from dataclasses import dataclass, replace
from typing import Any

from noworse.files.values import as_text
from noworse.importers.promptfoo_config.source import (
    DATA_ENDINGS,
    Item,
    NoCounterpartError,
    Source,
    is_file,
)

_MODELS = {
    r"openai:responses:(.+)": "openai-responses",
    r"openai:(?:chat:)?(ft:.+|[^:]+)": "openai",
    r"openai:chat:(.+)": "openai",
    r"anthropic:(?:messages:)?([^:]+)": "anthropic",
    r"azure(?:openai)?:chat:(.+)": "azure",
    r"ollama:chat:(.+)": "ollama",
    r"openrouter:(.+)": "openrouter",
    r"google:(gemini[^:]*)": "gemini",
}
_PARAMS = (
    *("temperature", "top_p", "seed", "stop", "frequency_penalty", "presence_penalty"),
    *("max_tokens", "max_completion_tokens", "max_output_tokens", "response_format"),
    *("reasoning_effort", "reasoning", "thinking", "top_k", "stop_sequences"),
)
# promptfoo speaks these vendors' own APIs, and noworse their Chat Completions.
_RENAMED = {
    "gemini": {"maxOutputTokens": "max_tokens", "topP": "top_p", "stopSequences": "stop"},
    "ollama": {"num_predict": "max_tokens"},
    "openai-responses": {"max_tokens": "max_output_tokens"},
}
_VARIABLE = re.compile(r"\{\{\s*env\.(\w+)\s*\}\}")


@dataclass(frozen=True, kw_only=True)
class Provider:
    name: str
    vendor: str
    model: str
    config: Item


def provider_entries(source: Source, given: Item) -> list[Item]:
    """Each as `{id: ..., config: ...}`, however it was written."""
    entries = []
    for item in given.each():
        in_file = is_file(item.value) and item.value.endswith(DATA_ENDINGS)
        for own in source.expanded(item, "providers") if in_file else [item]:
            if not isinstance(own.value, dict):
                entries.append(replace(own, value={"id": own.value}))
            elif "id" not in own.value and len(own.fields()) == 1:
                [(name, inner)] = own.fields().items()
                settings = {key: one.value for key, one in inner.fields().items()}
                entries.append(replace(inner, value=settings | {"id": name}))
            else:
                entries.append(own)
    return entries


def read_provider(source: Source, entry: Item) -> Provider:
    written, config = as_text(entry.get("id").value), entry.get("config")
    for pattern, vendor in _MODELS.items():
        found = re.fullmatch(pattern, written)
        if not found or "{{" in written or found[1] in ("chat", "responses", "messages"):
            continue
        if vendor == "azure" and not config.fields().keys() & {"apiHost", "apiBaseUrl"}:
            raise NoCounterpartError("an Azure provider without its `apiHost`")
        source.leave_out_keys(entry, ("id", "label", "config"), "a provider's")
        name = as_text(entry.get("label").value) or found[1]
        return Provider(name=name, vendor=vendor, model=f"{vendor}:{found[1]}", config=config)
    # The rest of an address or a command may hold a key.
    raise NoCounterpartError(f"this kind of provider: `{re.split(r'[^a-zA-Z-]', written)[0]}`")


def arm_keys(source: Source, provider: Provider, prompt_config: Item) -> dict[str, Any]:
    keys: dict[str, Any] = {"model": provider.model}
    params, renamed = {}, _RENAMED.get(provider.vendor, {})
    for key, item in (provider.config.fields() | prompt_config.fields()).items():
        with source.listing_gaps(item.where):
            if key in ("apiBaseUrl", "apiHost"):
                keys["base_url"] = _address(source, provider.vendor, item, is_host=key == "apiHost")
            elif key == "apiKeyEnvar" and re.fullmatch(r"[A-Z_][A-Z\d_]*", as_text(item.value)):
                keys["api_key_env"] = item.value
            elif key == "apiKey" and (found := _VARIABLE.fullmatch(as_text(item.value))):
                keys["api_key_env"] = found[1]
            elif key == "apiKey":
                raise NoCounterpartError("an `apiKey`: put it in the environment")
            elif key in renamed or (key in _PARAMS and _is_sent_as_it_is(provider, key, item)):
                params[renamed.get(key, key)] = source.content(item, f"`{key}`")
            else:
                raise NoCounterpartError(f"the provider setting `{key}`")
    return keys | ({"params": params} if params else {})


def _is_sent_as_it_is(provider: Provider, key: str, item: Item) -> bool:
    text = as_text(item.value)
    is_moved = provider.vendor == "openai-responses" and key in (
        "response_format",
        "reasoning_effort",
    )
    has_inner_file = "file://" in text and not is_file(item.value)
    return not is_moved and not has_inner_file and not re.search(r"\{\{\s*\w", text)


def _address(source: Source, vendor: str, item: Item, *, is_host: bool) -> str:
    written = _VARIABLE.sub(r"${\1}", as_text(item.value)).rstrip("/")
    if is_host and "://" not in written:
        written = f"https://{written}"
    address = re.sub(r"(?<=://)[^/]*@", "", re.split(r"[?#]", written)[0])
    if address != written:
        source.leave_out("the user and the query of an address, which may hold a key", item.where)
    if vendor == "azure":
        return f"{address}/openai/v1"
    return f"{address}/v1" if is_host else address
