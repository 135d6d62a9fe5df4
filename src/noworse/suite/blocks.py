"""The named blocks of an arm, and the arm with some of them dropped or replaced."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import partial
from typing import Literal

from noworse.errors import InputError
from noworse.records.arms import Arm
from noworse.records.cases import CaseSet
from noworse.records.labels import fold
from noworse.records.tools import gold_names
from noworse.records.wording import listed, quoted, suggestion
from noworse.suite.outline import Part, outline, sentences
from noworse.suite.tool_texts import Steps, descriptions, reworded

Kind = Literal["tools", "parameters", "prompt", "options", "examples", "input"]
_LONGEST_TITLE = 40


@dataclass(frozen=True, kw_only=True)
class Block:
    name: str
    kind: Kind
    text: str
    source: tuple[str, ...] = ()
    """Which text it is in: an option's field and label, or a tool and the steps to a parameter."""
    start: int
    """Its place in its text, or an example's index."""
    end: int = 0
    children: tuple[str, ...] = ()


class Blocks:
    """In the order in which a chat model reads them. A section's blocks follow it."""

    def __init__(self, arm: Arm, cases: CaseSet) -> None:
        self.arm = arm
        self._text_column = cases.text_column
        found: list[Block] = []
        self._whole_tools = {}
        for tool, name in zip(arm.tools, _distinct(tool.name for tool in arm.tools), strict=True):
            self._whole_tools[f"tools/{name}"] = Block(
                name=f"tools/{name}",
                kind="tools",
                text=tool.description,
                source=(tool.name,),
                start=0,
            )
            texts = dict(descriptions(tool))
            for (steps, text), inner in zip(
                texts.items(), _distinct(" ".join(steps) for steps in texts), strict=True
            ):
                group = f"tools/{name}/{inner}" if steps else f"tools/{name}"
                found += _of_text(
                    text,
                    sentences(text),
                    "parameters" if steps else "tools",
                    group,
                    ("tools", tool.name, "", *steps),
                )
        found += _of_text(arm.prompt or "", outline(arm.prompt or ""), "prompt", "prompt")
        for field, field_name in zip(arm.options, _distinct(arm.options), strict=True):
            labels = arm.options[field]
            group = f"options/{field_name}" if len(cases.label_fields) > 1 else "options"
            for (label, about), name in zip(labels.items(), _distinct(labels), strict=True):
                found += _of_text(
                    about, sentences(about), "options", f"{group}/{name}", (field, label)
                )
        for index, example in enumerate(arm.examples):
            golds = [
                gold_names(example[name]) if name == cases.tool_field else example[name]
                for name in cases.picked_fields
            ]
            label = f"/{_slug(golds[0] or 'none')}" if golds else ""
            text = example.get(cases.text_column or "") or " ".join(example.values())
            found.append(
                Block(name=f"examples{label}/{index + 1}", kind="examples", text=text, start=index)
            )
        fixed = _of_text(arm.input or "", outline(arm.input or ""), "input", "input")
        found += (block for block in fixed if not re.search(r"\{[{%#]|[}%#]\}", block.text))
        self.all = {block.name: block for block in found}

    def select(self, written: str, where: str) -> dict[str, list[Block]]:
        """By full name: a block, or a group such as `examples/refund`; each of them for a `*`."""
        groups: dict[str, list[Block]] = {}
        for name, block in self.all.items():
            steps = name.split("/")
            for length in range(1, len(steps)):
                groups.setdefault("/".join(steps[:length]), []).append(block)
        groups |= {name: [block] for name, block in (self.all | self._whole_tools).items()}
        wanted = "/".join(map(_slug, written.strip("/ ").split("/")))
        names = [
            name
            for name in groups
            for tail in ["/".join(name.split("/")[-wanted.count("/") - 1 :])]
            if fnmatchcase(tail, wanted) and tail.count("/") == wanted.count("/")
        ]
        if written in self.all or (
            "*" in wanted and any(n.startswith(wanted.partition("*")[0]) for n in names)
        ):
            names = [name for name in names if name.count("/") == wanted.count("/")]
        if not names:
            raise InputError(
                f"{where}: no block is named {quoted(written)}.{suggestion(written, groups)} "
                "`noworse blocks` lists them."
            )
        if len(names) > 1 and "*" not in wanted:
            spelled = (name if "/" in name else f"{name}/*" for name in names)
            raise InputError(
                f"{where}: {quoted(written)} could be {listed(spelled, last='or')}. Write one in "
                "full."
            )
        return {name: groups[name] for name in names}

    def with_emptied_sections(self, names: Collection[str]) -> list[str]:
        """A heading or a pair of tags goes with the last of its blocks."""
        gone = set(names)
        for block in reversed(self.all.values()):
            if block.children and gone.issuperset(block.children):
                gone = gone - set(block.children) | {block.name}
        return [name for name in self.all if name in gone]

    def without(self, names: Iterable[str]) -> Arm:
        return self.edited(dict.fromkeys(names, ""))

    def edited(self, texts: Mapping[str, str]) -> Arm:
        """Each named block gives way to its text. An empty one drops it."""
        arm = self.arm
        edits: dict[object, list[tuple[Block, str]]] = {}
        for name, text in texts.items():
            block = self._whole_tools.get(name) or self.all[name]
            if text and name in self._whole_tools:
                raise InputError(
                    f"`replace`: {name} is a whole tool. Replace one of its sentences, such as "
                    f"{name}/1."
                )
            edits.setdefault(block.source or block.kind, []).append((block, text))
        examples = {block.start: text for block, text in edits.get("examples", ())}
        return replace(
            arm,
            prompt=_spliced(arm.prompt or "", edits.get("prompt", ())) or None,
            tools=tuple(
                reworded(tool, partial(_tool_text, edits, tool.name))
                for tool in arm.tools
                if (tool.name,) not in edits
            ),
            input=arm.input and _spliced(arm.input, edits.get("input", ())),
            options={
                field: {
                    label: _spliced(about, edits.get((field, label), ()))
                    for label, about in labels.items()
                }
                for field, labels in arm.options.items()
            },
            examples=tuple(
                {**example, self._text_column or "": examples[index]}
                if index in examples
                else example
                for index, example in enumerate(arm.examples)
                if examples.get(index) != ""
            ),
        )


def _tool_text(
    edits: Mapping[object, Sequence[tuple[Block, str]]], tool: str, steps: Steps, text: str
) -> str:
    return _spliced(text, edits.get(("tools", tool, "", *steps), ()))


def _of_text(
    text: str, parts: Sequence[Part], kind: Kind, group: str, source: tuple[str, ...] = ()
) -> Iterator[Block]:
    for part, title in zip(parts, _distinct(part.title for part in parts), strict=True):
        name = f"{group}/{title}"
        yield Block(
            name=name,
            kind=kind,
            text=text[part.start : part.end].strip(),
            source=source,
            start=part.start,
            end=part.end,
            children=tuple(
                f"{name}/{own}" for own in _distinct(child.title for child in part.children)
            ),
        )
        yield from _of_text(text, part.children, kind, name, source)


def _slug(title: str) -> str:
    return "-".join(re.findall(r"[\w*]+", fold(title)))[:_LONGEST_TITLE].rstrip("-") or "text"


def _distinct(titles: Iterable[str]) -> list[str]:
    """Titles that repeat are numbered."""
    slugs = [_slug(title.replace("*", "")) for title in titles]
    times, taken = Counter(slugs), set(slugs)
    numbers: Counter[str] = Counter()
    names = []
    for slug in slugs:
        name = slug
        while times[slug] > 1 and name in taken:
            numbers[slug] += 1
            name = f"{slug[: _LONGEST_TITLE - 6].rstrip('-')}-{numbers[slug]}"
        taken.add(name)
        names.append(name)
    return names


def _spliced(text: str, edits: Iterable[tuple[Block, str]]) -> str:
    pieces, done = [], 0
    for block, new in sorted(edits, key=lambda edit: (edit[0].start, -edit[0].end)):
        if block.start >= done:  # else it lies within one that has gone
            old = text[block.start : block.end]
            pieces += [
                text[done : block.start],
                new.rstrip() + old[len(old.rstrip()) :] if new else "",
            ]
            done = block.end
    if not pieces:
        return text
    body = "".join([*pieces, text[done:]]).rstrip()
    return body and body + text[len(text.rstrip()) :]
