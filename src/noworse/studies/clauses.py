"""The likely job of each sentence in a tool's description. A heuristic, for English."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from noworse.records.labels import fold
from noworse.records.tools import Tool
from noworse.suite.choices import name_words
from noworse.suite.outline import sentences
from noworse.suite.tool_texts import descriptions

Job = Literal[
    "hands off to another tool",
    "says when not to call",
    "precondition",
    "repeated across tools",
    "example",
    "restates the name",
    "repeats the schema",
    "describes",
]
STEERING_JOBS: tuple[Job, ...] = (
    "hands off to another tool",
    "says when not to call",
    "precondition",
)

_HANDS_OFF = re.compile(
    r"\b(use|call|try|prefer)\b.{1,60}\binstead\b(?! of)|\b(another|a different|other) tool\b"
)
_WHEN_NOT = re.compile(
    r"\b(do not|don't|never|avoid|should not|shouldn't|must not|no need to)\b"
    r".{0,20}\b(use|using|used|call|calling|called|invoke)\b"
    r"|\bnever (guess|invent|make up|assume)\b|\bask the user (first|before)\b"
    r"|\bnot (for|meant|intended|suitable|designed)\b"
    r"|\b(does not|doesn't|cannot|can't|will not|won't|never)\s+(\w+ly )?"
    r"(search|find|return|cover|support|handle|include|create|send|work|read)"
)
_PRECONDITION = re.compile(
    r"\bonly\b.{0,30}\b(if|when|after|once)\b"
    r"|\b(before|prior to) (calling|using|you call|you use)\b"
    r"|\b(must|have to|need to|needs to) "
    r"(first|already|have|be (called|used|signed|logged|confirmed))\b|\b(make sure|ensure) "
    r"|\brequires\b|\bcall\b.{1,40}\bfirst\b|\bconfirm\b.{0,30}\b(first|before)\b"
)
_EXAMPLE = re.compile(
    r"^\W*(for (example|instance)|e\.g\.|examples?\b|such as|typical (requests|queries))"
)
_SCHEMA_WORDS = re.compile(
    r"\b(parameters?|arguments?|takes|accepts|pass|optional|required|defaults?)\b"
)
_FILLER = re.compile(
    r"an?|and|for|in|of|on|or|the|this|that|to|tool|use|it|is|with|by|from|you|can"
)
_STEM = 5


@dataclass(frozen=True, kw_only=True)
class Clause:
    tool: str
    parameter: str | None
    text: str
    job: Job
    other_tools: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Removal(Clause):
    flagged: bool
    """It steered calls, and nothing in the new description seems to do its job."""


def audit(tools: Sequence[Tool]) -> list[Clause]:
    found = [(tool, " ".join(steps), text) for tool in tools for steps, text in _sentences(tool)]
    said = {(tool.name, _plain(text)) for tool, parameter, text in found if not parameter}
    users = Counter(text for _, text in said)
    mentions = {tool.name: _mention(tool.name) for tool in tools}
    clauses = []
    for tool, parameter, text in found:
        plain = _plain(text)
        others = tuple(
            name
            for name, mention in mentions.items()
            if name != tool.name and mention.search(plain)
        )
        job = _job(tool, parameter, plain, names_another=bool(others), is_repeated=users[plain] > 1)
        clauses.append(
            Clause(
                tool=tool.name, parameter=parameter or None, text=text, job=job, other_tools=others
            )
        )
    return clauses


def removals(before: Sequence[Tool], after: Sequence[Tool]) -> list[Removal]:
    """The sentences that tools which still exist have lost."""
    names, old = {tool.name for tool in after}, audit(before)
    new = audit(after)
    had, has = ({(c.tool, _plain(c.text)) for c in clauses} for clauses in (old, new))
    stand_ins = {(c.tool, c.job, c.other_tools) for c in new if (c.tool, _plain(c.text)) not in had}
    return [
        Removal(
            **vars(clause),
            flagged=clause.job in STEERING_JOBS
            and (clause.tool, clause.job, clause.other_tools) not in stand_ins
            and names.issuperset(clause.other_tools),
        )
        for clause in old
        if clause.tool in names and (clause.tool, _plain(clause.text)) not in has
    ]


def _sentences(tool: Tool) -> Iterator[tuple[tuple[str, ...], str]]:
    for steps, text in descriptions(tool):
        yield from ((steps, text[part.start : part.end].strip()) for part in sentences(text))


def _plain(text: str) -> str:
    return " ".join(fold(text).replace("’", "'").split())


def _mention(name: str) -> re.Pattern[str]:
    """A name that is an ordinary word counts only where it is plainly a tool's."""
    exact, words = re.escape(fold(name)), " ".join(name_words(name))
    if " " in words:
        return re.compile(rf"(?<![\w.]){exact}(?!\w)|\b{re.escape(words)} tool\b")
    return re.compile(rf"`{exact}`|\b{exact} tool\b|\b(use|call|see|prefer) {exact}\b(?!\w)")


def _job(tool: Tool, parameter: str, plain: str, *, names_another: bool, is_repeated: bool) -> Job:
    is_precondition = _PRECONDITION.search(plain) is not None
    if _HANDS_OFF.search(plain) or (names_another and not is_precondition):
        return "hands off to another tool"
    if _WHEN_NOT.search(plain):
        return "says when not to call"
    if is_precondition:
        return "precondition"
    if is_repeated and not parameter:
        return "repeated across tools"
    if _EXAMPLE.search(plain):
        return "example"
    stems = _stems(re.findall(r"[^\W_]+", plain))
    own = _stems(name_words(parameter or tool.name))
    if len(stems & own) >= min(2, len(own)) > 0 and len(stems - own) <= 4:
        return "repeats the schema" if parameter else "restates the name"
    properties = tool.parameters.get("properties")
    if parameter or not isinstance(properties, dict):
        return "describes"
    named = sum(_stems(name_words(name)) <= stems for name in properties)
    is_a_repeat = named > 2 or (named and _SCHEMA_WORDS.search(plain))
    return "repeats the schema" if is_a_repeat else "describes"


def _stems(words: Sequence[str]) -> set[str]:
    return {word.removesuffix("s")[:_STEM] for word in words if not _FILLER.fullmatch(word)}


def dangling(before: Sequence[Tool], after: Sequence[Tool]) -> list[Clause]:
    """The sentences that still point to a tool which has gone."""
    gone = [tool for tool in before if all(tool.name != other.name for other in after)]
    names = {tool.name for tool in gone}
    return [
        c
        for c in audit([*after, *gone])
        if c.tool not in names and names.intersection(c.other_tools)
    ]
