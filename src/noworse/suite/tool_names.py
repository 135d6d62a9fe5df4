"""Tool names as the model APIs allow them."""

import hashlib
import re
from collections.abc import Sequence

from noworse.errors import InputError
from noworse.records.tools import Tool
from noworse.records.wording import quoted

_LONGEST = 64


def wire_name(name: str) -> str:
    allowed = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if len(allowed) <= _LONGEST:
        return allowed
    return f"{allowed[: _LONGEST - 9]}_{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def names_by_wire(tools: Sequence[Tool], arm: str) -> dict[str, str]:
    names: dict[str, str] = {}
    for tool in tools:
        if (other := names.setdefault(wire_name(tool.name), tool.name)) != tool.name:
            raise InputError(
                f"Arm {quoted(arm)}: providers allow only letters, digits, _ and - in a tool's "
                f"name, so {quoted(other)} and {quoted(tool.name)} would both be "
                f"{quoted(wire_name(other))}. Rename one."
            )
    return names
