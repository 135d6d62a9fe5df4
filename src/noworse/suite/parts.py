"""A turn's content parts, written in any vendor's shape, in the shape that one API takes."""

import re
from dataclasses import dataclass
from typing import Any, Literal

import msgspec

from noworse.errors import InputError
from noworse.records.wording import quoted

Api = Literal["chat", "responses", "anthropic", "text"]
"""`text` stands for a model that reads nothing else."""
Part = dict[str, Any]
BREAKPOINT = "prompt_cache_breakpoint"

_TEXTS = ("text", "input_text", "output_text")
_IMAGES = ("image_url", "input_image", "image")
_FILES = ("file", "input_file", "document")
_RECORDINGS = ("input_audio", "audio_url", "video_url")
_OWN_TYPES: dict[Api, tuple[str, ...]] = {
    "chat": ("text", "image_url", "file", "refusal", "thinking", *_RECORDINGS),
    "responses": ("input_text", "output_text", "input_image", "input_file", "refusal"),
    "anthropic": ("text", "image", "document", "thinking", "tool_use", "tool_result"),
    "text": ("text",),
}
_PAYLOADS = ("text", "image_url", "file", "source")
_ANTHROPIC_MEDIA = ("image/png", "image/jpeg", "image/webp", "image/gif", "application/pdf")
_DATA_URL = re.compile(r"data:([^;,]+)[^,]*;base64,")


@dataclass(frozen=True, kw_only=True)
class _Media:
    is_image: bool
    url: str = ""
    """On the web, or a `data:` address."""
    file_id: str | None = None
    """In OpenAI's store."""
    filename: str = "file.pdf"
    detail: str = "auto"


class _UnusableError(Exception):
    pass


def translated(content: list[Any], role: str, api: Api, where: str) -> list[Part] | str:
    """The API's own parts stay as they are, and so do types that only some server may know."""
    parts = []
    for number, part in enumerate(content, 1):
        try:
            parts.append(_part(part, role, api))
        except _UnusableError as error:
            raise InputError(f"{where}, part {number}: {error}.") from None
    if api == "responses" and role == "assistant" and any(p["type"] == "input_text" for p in parts):
        return readable(parts)
    return parts


def readable(content: Any) -> str:
    """With a word in place of each image, file or recording."""
    if not isinstance(content, list):
        return content or ""
    return "\n".join(map(_in_words, content))


def with_breakpoint(content: list[Part] | str, api: Api, mark: Any) -> list[Part]:
    """OpenAI caches the request up to the end of this content."""
    *first, last = content if isinstance(content, list) else [_text(content, api)]
    return [*first, last | {BREAKPOINT: mark}]


def _in_words(part: Any) -> str:
    kind = part.get("type") if isinstance(part, dict) else None
    for word, kinds in (("image", _IMAGES), ("file", _FILES), ("recording", _RECORDINGS)):
        if kind in kinds:
            return f"[{word}]"
    text = part.get("text") if kind in _TEXTS else part
    return text if isinstance(text, str) else msgspec.json.encode(part).decode()


def _part(written: Any, role: str, api: Api) -> Part:
    if isinstance(written, str):
        return _text(written, api)
    if not isinstance(written, dict) or not isinstance(kind := written.get("type"), str):
        raise _UnusableError('it has no `type`. Write {"type": "text", "text": "Hello"}')
    # Parquet gives every part the keys of all the others, as nulls.
    part = {key: own for key, own in written.items() if own is not None or key not in _PAYLOADS}
    if kind in _OWN_TYPES[api]:
        return part
    is_openais = api in ("chat", "responses")
    mark = {BREAKPOINT: part[BREAKPOINT]} if is_openais and part.get(BREAKPOINT) else {}
    if kind in _TEXTS:
        if not isinstance(part.get("text"), str):
            raise _UnusableError("it has no `text`. Add it")
        return _text(part["text"], api) | mark
    if api == "text":
        raise _UnusableError("this arm's model reads only text. Use a model that takes such parts")
    if kind in _IMAGES + _FILES:
        if role != "user" and (role != "tool" or api == "chat"):
            raise _UnusableError(f"this arm's API takes only text from the {role}. Move the part")
        return _WRITERS[api](_media(part)) | mark
    if any(kind in types for types in _OWN_TYPES.values()):
        raise _UnusableError(
            f"this arm's API has nothing like the type {quoted(kind)}. Use a provider that takes it"
        )
    return part


def _text(text: str, api: Api) -> Part:
    return {"type": "input_text" if api == "responses" else "text", "text": text}


def _media(part: Part) -> _Media:
    inner = (part.get(key) for key in ("image_url", "file", "source"))
    own = next((value for value in inner if isinstance(value, dict)), part)
    addresses = (own.get(key) for key in ("url", "image_url", "file_data", "file_url"))
    url = next((address for address in addresses if isinstance(address, str)), "")
    if own.get("type") == "base64" and own.get("media_type") and own.get("data"):
        url = f"data:{own['media_type']};base64,{own['data']}"
    file_id = None if "source" in part else own.get("file_id")
    if not (file_id or url.startswith(("http://", "https://")) or _DATA_URL.match(url)):
        raise _UnusableError("give it a web address, or a data: address with base64")
    named = {key: own[key] for key in ("filename", "detail") if own.get(key)}
    return _Media(is_image=part["type"] in _IMAGES, url=url, file_id=file_id, **named)


def _for_chat(media: _Media) -> Part:
    if media.is_image and media.url:
        return {"type": "image_url", "image_url": {"url": media.url, "detail": media.detail}}
    if media.is_image or media.url.startswith("http"):
        raise _UnusableError(
            "Chat Completions takes no image by its id, and no file by its address. Put its bytes "
            "in the case, or use `openai-responses:`"
        )
    return {"type": "file", "file": _file(media)}


def _for_responses(media: _Media) -> Part:
    if not media.is_image:
        return {"type": "input_file", **_file(media)}
    source = {"image_url": media.url} if media.url else {"file_id": media.file_id}
    return {"type": "input_image", **source, "detail": media.detail}


def _file(media: _Media) -> Part:
    if media.url.startswith("data:"):
        return {"filename": media.filename, "file_data": media.url}
    return {"file_url": media.url} if media.url else {"file_id": media.file_id}


def _for_anthropic(media: _Media) -> Part:
    if not media.url:
        raise _UnusableError("it is stored with another vendor. Put its bytes in the case")
    source = {"type": "url", "url": media.url}
    if found := _DATA_URL.match(media.url):
        if found[1] not in _ANTHROPIC_MEDIA:
            raise _UnusableError(
                f"Anthropic does not take {quoted(found[1])}. Use PNG, JPEG, WebP, GIF or PDF"
            )
        source = {"type": "base64", "media_type": found[1], "data": media.url[found.end() :]}
    return {"type": "image" if media.is_image else "document", "source": source}


_WRITERS = {"chat": _for_chat, "responses": _for_responses, "anthropic": _for_anthropic}
