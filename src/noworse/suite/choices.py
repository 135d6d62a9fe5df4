"""Each option with its examples, for models that pick and do not chat."""

import re
from dataclasses import dataclass, field

from noworse.errors import InputError
from noworse.records.arms import Arm
from noworse.records.cases import CaseSet
from noworse.records.labels import NONE, label_key
from noworse.records.tools import Tool, gold_names, tools_in
from noworse.records.wording import quoted
from noworse.suite.turns import Turns


@dataclass
class Choice:
    description: str | None
    """None for a label that only the examples have."""
    examples: list[str] = field(default_factory=list)


def choices(arm: Arm, cases: CaseSet, turns: Turns) -> dict[str, dict[str, Choice]]:
    """By field, then by label, in the order given."""
    if not cases.picked_fields:
        raise InputError(
            f"Arm {quoted(arm.name)}: `{arm.provider}` only picks labels and tools. Use a chat "
            "model."
        )
    by_field = {}
    for name in cases.picked_fields:
        own = {label: Choice(about) for label, about in arm.options.get(name, {}).items()}
        if name == cases.tool_field:
            own = {tool.name: Choice(described(tool)) for tool in arm.tools}
        spelled = {label_key(label, exact=cases.exact): label for label in own}
        for number, example in enumerate(arm.examples, 1):
            gold = (
                tools_in(gold_names(example[name]))[0]
                if name == cases.tool_field
                else example[name]
            )
            label = spelled.setdefault(label_key(gold, exact=cases.exact), gold.strip() or NONE)
            own.setdefault(label, Choice(None)).examples.append(
                turns.as_text(example, f"example {number}")
            )
        if not own and arm.questions.get(name, ("",))[0] != "noul":
            raise InputError(
                f"Arm {quoted(arm.name)} gives `{arm.provider}` nothing to pick from for "
                f"{quoted(name)}. Add `options` or `tools`, with a description of each."
            )
        by_field[name] = own
    return by_field


def name_words(name: str) -> list[str]:
    """`Hotels_4_searchHotel` has the words hotels, search and hotel."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\dA-Z_]*", name)]


def described(tool: Tool) -> str:
    """What a model that only compares texts knows of a tool."""
    return f"{' '.join(name_words(tool.name))}. {tool.description}".strip()
