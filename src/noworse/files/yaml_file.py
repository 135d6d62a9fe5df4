"""YAML in which labels stay text, with the line of every key."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from noworse.errors import InputError
from noworse.files.text import MOST_NESTING, display, opening, read_text, too_deep
from noworse.records.wording import quoted

_MOST_BYTES = 1024 * 1024
_NUMBER_SIGN = re.compile(r" #\d.*")

KeyPath = tuple[str | int, ...]


@dataclass
class Document:
    name: str
    value: Any = None
    lines: dict[KeyPath, int] = field(default_factory=dict)

    def at(self, path: Sequence[str | int]) -> str:
        """The file, and the line of the deepest part of `path` that it has."""
        known = (tuple(path[:length]) for length in range(len(path), 0, -1))
        line = next((self.lines[part] for part in known if part in self.lines), None)
        return f"{self.name}, line {line}" if line else self.name


def read_yaml(path: Path, *, typed_keys: Collection[str] = (), typed: bool = False) -> Document:
    """Scalars are text or None, unless `typed` or under `typed_keys`: there numbers count."""
    document = Document(display(path))
    with opening(path):
        if path.stat().st_size > _MOST_BYTES:
            raise InputError(f"{document.name} is over the limit of 1 MB. Move content to files.")
    yaml = YAML(typ="safe", pure=True)
    try:
        text = read_text(path)
        root = yaml.compose(text)
        if root is not None:
            if _expanded_size(root, {}) > _MOST_BYTES:
                raise InputError(
                    f"{document.name} expands past the limit of 1 MB. Use fewer aliases."
                )
            document.value = _Converter(document, yaml, typed_keys, text).convert(
                root, (), typed=typed
            )
    except RecursionError:
        raise too_deep(document.name) from None
    except YAMLError as error:
        where, problem = document.name, str(error).splitlines()[0]
        if isinstance(error, MarkedYAMLError) and error.problem_mark:
            where, problem = f"{where}, line {error.problem_mark.line + 1}", str(error.problem)
        raise InputError(
            f"{where} is not valid YAML: {problem}. Indent with spaces, and put quotes around "
            'text that holds ": " or starts with a brace or other sign.'
        ) from None
    except InputError:
        raise
    except (ValueError, OverflowError, AssertionError):  # ruamel.yaml lets these through
        raise InputError(
            f"{document.name} is not valid YAML: it has an escape for no character, or for half "
            "of one, or an unknown %YAML version. Delete or mend it."
        ) from None
    return document


def _expanded_size(node: Node, known: dict[int, int]) -> int:
    """Each anchor is measured once, however often it is used."""
    if isinstance(node, ScalarNode):
        return 1 + len(node.value)
    if id(node) not in known:
        inner = chain.from_iterable(node.value) if isinstance(node, MappingNode) else node.value
        known[id(node)] = 1 + sum(_expanded_size(part, known) for part in inner)
    return known[id(node)]


def _text_of(node: Node) -> str:
    """JSON escapes an emoji as two halves, which ruamel.yaml leaves apart."""
    return str(node.value).encode("utf-16", "surrogatepass").decode("utf-16")


@dataclass
class _Converter:
    document: Document
    yaml: YAML
    typed_keys: Collection[str]
    text: str

    def convert(self, node: Node, path: KeyPath, *, typed: bool) -> Any:
        if len(path) > MOST_NESTING:
            raise RecursionError
        if isinstance(node, MappingNode):
            return self._mapping(node, path, typed=typed)
        if isinstance(node, SequenceNode):
            for index, item in enumerate(node.value):
                self.document.lines[*path, index] = item.start_mark.line + 1
            return [self.convert(v, (*path, i), typed=typed) for i, v in enumerate(node.value)]
        kind = str(node.tag).rpartition(":")[2]
        if kind == "null" or (typed and kind in ("bool", "int", "float")):
            try:
                return self.yaml.constructor.construct_object(node)
            except (ValueError, LookupError):
                pass  # an explicit tag that its text does not fit
        after = _NUMBER_SIGN.match(self.text, node.end_mark.index)
        if (
            after
            and getattr(node, "style", None) is None
            and not typed
            and node.value[:1].isalpha()
        ):
            raise InputError(
                f"{self.document.name}, line {node.end_mark.line + 1}: YAML takes "
                f"{quoted(after[0], 30)} for a comment. Put the text in quotes, or a space after #."
            )
        return _text_of(node)

    def _mapping(self, node: MappingNode, path: KeyPath, *, typed: bool) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key_node, value_node in node.value:
            line = key_node.start_mark.line + 1
            where = f"{self.document.name}, line {line}"
            if not isinstance(key_node, ScalarNode):
                raise InputError(f'{where}: put quotes around text that starts with "{{{{".')
            key = _text_of(key_node)
            if str(key_node.tag).endswith(":merge"):
                sources = self.convert(value_node, path, typed=typed)
                for source in sources if isinstance(sources, list) else [sources]:
                    if not isinstance(source, dict):
                        raise InputError(f"{where}: `<<` takes a mapping, such as `<<: *name`.")
                    merged = source | merged
                continue
            if key in own:
                first = self.document.lines[*path, key]
                raise InputError(f"{where}: {quoted(key)} is already on line {first}. Keep one.")
            self.document.lines[*path, key] = line
            own[key] = self.convert(value_node, (*path, key), typed=typed or key in self.typed_keys)
        return merged | own
