"""Small pieces of English that messages share."""

from collections.abc import Iterable
from difflib import get_close_matches
from math import floor, log10


def counted(n: float, noun: str, plural: str | None = None) -> str:
    return f"{amount(n)} {noun if n == 1 else plural or noun + 's'}"


def amount(n: float) -> str:
    return f"{n:,.0f}" if n == round(n) else f"{n:,.1f}"


def shortened(text: str, most: int = 60) -> str:
    """One line of at most `most` characters."""
    line = " ".join(text[: most * 4].split())
    return line if len(line) <= most and len(text) <= most * 4 else line[: most - 1] + "…"


def quoted(text: str, most: int = 60) -> str:
    return f'"{shortened(text, most)}"'


def listed(items: Iterable[str], most: int = 6, last: str = "and") -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    words = list(items)
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence to append, naming the nearest choice if one is near."""
    by_folded = {choice.casefold(): choice for choice in choices}
    near = get_close_matches(word[:200].casefold(), by_folded, n=1)
    return f" Did you mean {quoted(by_folded[near[0]])}?" if near else ""


def money(dollars: float) -> str:
    """With enough digits that a small sum does not read as nothing."""
    if dollars < 0:
        return f"-{money(-dollars)}"
    if dollars >= 1000:
        return f"${dollars:,.0f}"
    if dollars >= 0.1 or not dollars:
        return f"${dollars:,.2f}"
    return f"${dollars:.{1 - floor(log10(dollars))}f}"


def duration(seconds: float) -> str:
    for size, unit in ((86_400, "day"), (3600, "hour"), (60, "minute")):
        if seconds >= size:
            return counted(round(seconds / size), unit)
    return counted(round(seconds), "second")
