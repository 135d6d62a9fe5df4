"""Any text as inline Markdown that shows it, and does nothing else.

GitHub finds mentions, references, addresses and emoji after it has decoded escapes and entities,
so escaping does not stop them. It leaves code alone, so whatever might be live goes in a code span.
"""

import re
from collections.abc import Iterable, Sequence

from noworse.reports.screen import printable

_WORD = re.compile(
    r"""(?<!\S)(?P<code>\(?`-{0,2}\w[\w -]*`[.,:;)]*)(?!\S)
    | (?<!\S)--[a-z-]+ (?:[ ](?:--[a-z-]+ | [\d.]*\d | \w+=\w+)(?!\S))+  # flags, to copy whole
    | (?P<delimiter>[`|] | (?<!\S)[-+<>/&](?!\S))
    | [^\s`|]+""",
    re.VERBOSE,
)
_INERT = re.compile(
    r"""(?: [A-Za-z0-9'",()] | [^\x00-\x7f]
        | (?<=[A-Za-z])-(?=[A-Za-z]) | (?<=\d)\.(?=\d) | ^[-+](?=\d) | (?<=\d)%$ | ^=$ )*""",
    re.VERBOSE,
)
_COMMIT_OR_HOST = re.compile(r"[0-9a-f]{7}|www", re.IGNORECASE)
_LIST_NUMBER = re.compile(r"(^\d+)([.)])(?!\S)")


def prose(text: str) -> str:
    """One line, in which plain words stay plain. It is safe in a table's cell too."""
    line = _WORD.sub(_word, _one_line(text))
    return _LIST_NUMBER.sub(lambda found: found[1] + _entity(found[2]), line)


def code(text: str) -> str:
    """One line, all of it as code. A backtick or a bar would end the span or the cell."""
    return re.sub(
        r"([`|])|[^`| ](?:[^`|]*[^`| ])?",
        lambda found: _entity(found[0]) if found[1] else f"`{found[0]}`",
        _one_line(text),
    )


def table(titles: Sequence[str], rows: Iterable[Sequence[str]], *, names: int = 1) -> str:
    """The first `names` columns go to the left, and the figures to the right."""
    rule = ["---" if column < names else "--:" for column in range(len(titles))]
    lines = [map(prose, titles), rule, *(map(prose, row) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def _word(found: re.Match[str]) -> str:
    word = found[0]
    if found["code"]:
        return word
    if found["delimiter"]:
        return _entity(word)
    rest = word.lstrip("(\"'")
    core = rest.rstrip(")\"'.,:;?!")
    if _INERT.fullmatch(core) and not _COMMIT_OR_HOST.search(core):
        return word
    return f"{word.removesuffix(rest)}`{core}`{rest.removeprefix(core)}"


def _entity(character: str) -> str:
    return f"&#{ord(character)};"
