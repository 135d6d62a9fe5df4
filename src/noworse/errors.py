"""The one error that users are meant to see."""

import re
from collections.abc import Mapping

# The user's own text is in quotes, and a whole command in backticks: both stay as they are.
_FLAG = re.compile(
    r'"[^"\n]*"|`(?:noworse|git|ray) [^`]*`'
    r"|(?<![\w/-])`?--(?P<flag>[a-z]+(?:-[a-z]+)*)(?: (?P<value>[A-Z]{2,}\b|\w+(?=`)))?`?"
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
        return f"`{name}={found['value'] or ('True' if types[name] is bool else '')}`"

    return _FLAG.sub(spelt, message)
