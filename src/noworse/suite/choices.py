"""Each option with its examples, for models that pick and do not chat."""

from dataclasses import dataclass, field

from noworse.errors import InputError
from noworse.records.arms import Arm
from noworse.records.cases import CaseSet
from noworse.records.labels import NONE, label_key
from noworse.records.wording import quoted
from noworse.suite.turns import Turns


@dataclass
class Choice:
    description: str | None
    """None for a label that only the examples have."""
    examples: list[str] = field(default_factory=list)


def choices(arm: Arm, cases: CaseSet, turns: Turns) -> dict[str, dict[str, Choice]]:
    """By field, then by label, in the order given."""
    if not cases.label_fields:
        raise InputError(
            f"Arm {quoted(arm.name)}: `{arm.provider}` only picks labels. Use a chat model."
        )
    by_field = {}
    for name in cases.label_fields:
        own = {label: Choice(about) for label, about in arm.options.get(name, {}).items()}
        spelled = {label_key(label, exact=cases.exact): label for label in own}
        for number, example in enumerate(arm.examples, 1):
            key = label_key(example[name], exact=cases.exact)
            label = spelled.setdefault(key, example[name].strip() or NONE)
            own.setdefault(label, Choice(None)).examples.append(
                turns.as_text(example, f"example {number}")
            )
        if not own:
            raise InputError(
                f"Arm {quoted(arm.name)} gives `{arm.provider}` nothing to pick from for "
                f"{quoted(name)}. Add `options`, with a description of each label."
            )
        by_field[name] = own
    return by_field
