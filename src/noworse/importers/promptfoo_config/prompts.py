"""promptfoo's prompts, each as the turns of a chat that are still templates."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from noworse.files.text import read_small_file
from noworse.files.values import as_text
from noworse.importers.promptfoo_config.source import (
    Item,
    NoCounterpartError,
    Source,
    is_file,
    read_data,
)

_BARE_FILE = re.compile(r"[^\s{}]+\.(txt|md|j2|jsonl?|ya?ml|csv|py|[cm]?[jt]s)(:\w+)?")
_ELSEWHERE = re.compile(r"\w+://\S+|exec:.*")
_ROLES = ("system", "developer", "user", "assistant")


@dataclass(frozen=True, kw_only=True)
class Prompt:
    name: str
    where: str
    turns: list[dict[str, str]]
    config: Item
    """Settings that it lays over each provider's."""


def read_prompts(source: Source, given: Item) -> list[Prompt]:
    if isinstance(given.value, dict) and not given.value.keys() & {"id", "raw"}:
        labelled = given.fields().items()
        items = [replace(own, value={"id": name, "label": own.value}) for name, own in labelled]
    else:
        items = given.each()
    prompts = []
    for number, item in enumerate(items or [replace(given, value="{{prompt}}")], 1):
        entry = item if isinstance(item.value, dict) else replace(item, value={"raw": item.value})
        source.leave_out_keys(entry, ("id", "raw", "label", "config"), "a prompt's")
        written = entry.fields().get("raw") or entry.get("id")
        with source.listing_gaps(item.where):
            for name, content in _contents(source, written):
                prompts.append(
                    Prompt(
                        name=as_text(entry.get("label").value) or name or f"prompt-{number}",
                        where=item.where,
                        turns=_turns(content),
                        config=entry.get("config"),
                    )
                )
    return prompts


def _contents(source: Source, item: Item) -> Iterator[tuple[str | None, Any]]:
    text = as_text(item.value)
    if not is_file(text) and _ELSEWHERE.fullmatch(text):
        raise NoCounterpartError("a prompt from a service or a program")
    if is_file(text) or _BARE_FILE.fullmatch(text):
        for path in source.files(item, "a prompt"):
            yield from ((path.stem, content) for content in _in_file(path))
    else:
        yield None, text


def _in_file(path: Path) -> list[Any]:
    match path.suffix.lower():
        case ".txt":
            parts = re.split(r"(?m)^[ \t]*---[ \t]*$", read_small_file(path))
            return [part.strip() for part in parts if part.strip()]
        case ".yaml" | ".yml":
            return [read_data(path).value]
        case ".jsonl":
            return list(read_data(path).value)
        case ".csv":
            raise NoCounterpartError("prompts in a CSV file")
    return [read_small_file(path)]


def _turns(content: Any) -> list[dict[str, str]]:
    if isinstance(content, str):
        if not re.match(r'\s*(\[\s*\{\s*["%]|- role:)', content):
            return [{"role": "user", "content": content}]
        with suppress(msgspec.DecodeError, RecursionError):
            content = msgspec.json.decode(content)
    if not (isinstance(content, list) and content and all(map(_is_plain, content))):
        raise NoCounterpartError("a chat prompt that is no fixed list of turns of text")
    if content[-1]["role"] != "user":
        raise NoCounterpartError("a chat prompt that does not end with the user's turn")
    return content


def _is_plain(turn: Any) -> bool:
    return (
        isinstance(turn, dict)
        and turn.keys() == {"role", "content"}
        and turn["role"] in _ROLES
        and isinstance(turn["content"], str)
    )
