"""The one error that users are meant to see."""

import re
from collections.abc import Mapping

# The user's own text is in quotes, and a whole command in backticks: both stay as they are.
_FLAG = re.compile(
    r'"[^"\n]*"|`(?:noworse|git|ray) [^`]*`'
    r"|(?<![\w/-])(?P<tick>`)?--(?P<flag>[a-z]+(?:-[a-z]+)*)"
    r"(?(tick)(?: (?P<value>[^`]+))?`|(?: (?P<placeholder>[A-Z]{2,}\b))?)"
)


class InputError(ValueError):
    """A file, argument or setting cannot be used. The message gives the cause and the fix."""


def as_arguments(message: str, types: Mapping[str, object]) -> str:
    """Spell each flag as the Python argument of that name, if `types` has one."""

    def spelt(found: re.Match[str]) -> str:
        flag = (found["flag"] or "").replace("-", "_")
        name = next((name for name in (flag, f"{flag}s") if name in types), None)
        if name is None:
            return found[0]
        value = found["value"] or found["placeholder"] or ""
        if types[name] is bool:
            value = "True"
        elif value and not value.isupper() and not value.isdecimal():
            value = '"' + value.strip("'\"") + '"'
        return f"`{name}={value}`"

    return _FLAG.sub(spelt, message)
