"""Counting the tokens of a text without asking a provider."""

import re
from collections.abc import Callable, Iterable
from math import ceil
from pathlib import Path

import msgspec

from noworse.errors import InputError
from noworse.records.progress import Watcher
from noworse.records.tools import Tool
from noworse.records.wording import quoted
from noworse.targets.hub import hub_files

PROVIDER = "provider"
_PIECES = re.compile(
    r"([A-Za-z]+)|(\d+)|([\u2e80-\u9fff\uac00-\ud7af]+)|([^\W\d_]+)|(\s*\n\s*| {2,})|([^\w\s]+|_)"
)
# For Latin letters, digits, East Asian scripts, other letters, line breaks and punctuation.
_CHARACTERS_A_TOKEN = (8, 3, 1.2, 3, 16, 2)


def estimated_tokens(text: str) -> int:
    return sum(
        ceil(len(found[0]) / _CHARACTERS_A_TOKEN[(found.lastindex or 1) - 1])
        for found in _PIECES.finditer(text)
    )


def _load_tokenizer(name: str, folder: Path, watcher: Watcher) -> Callable[[str], int]:
    """`name` is a tokenizer.json, here or in `folder`, or a repository on the model hub."""
    import tokenizers

    file = next((str(path) for path in (folder / name, Path(name)) if path.is_file()), None)
    if file is None and (name.endswith(".json") or name.count("/") != 1):
        raise InputError(
            f"There is no tokenizer {quoted(name)}. Name a tokenizer.json, a repository on the "
            "model hub such as Xenova/gpt-4o, or `provider`."
        )
    file = file or hub_files(name, ["tokenizer.json"], watcher)[0]
    try:
        spec = tokenizers.Tokenizer.from_file(file)
        spec.padding = spec.truncation = None
        tokenizer = spec.compile()
    except Exception as error:  # the library raises the bare class
        raise InputError(f"{name} is not a tokenizer.json: {error}.") from None
    added = len(tokenizer.encode("").ids)
    return lambda text: len(tokenizer.encode(text).ids) - added


def text_counter(name: str | None, folder: Path, watcher: Watcher) -> Callable[[str], int]:
    """The named tokenizer, or else the estimate. The provider counts only whole requests."""
    return (
        estimated_tokens
        if name in (None, PROVIDER)
        else _load_tokenizer(str(name), folder, watcher)
    )


def tool_tokens(tools: Iterable[Tool], count: Callable[[str], int]) -> dict[str, int]:
    """Of each definition as compact JSON, so that a budget means the same for any provider."""
    return {tool.name: count(msgspec.json.encode(tool.plain()).decode()) for tool in tools}
