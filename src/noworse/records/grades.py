"""What a judge or a person is asked about one answer, and the grades that they give."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import msgspec

from noworse.records.attachments import Files

Grade = Literal["correct", "partial", "incorrect"]
QUERY_FILES = "files"
"""What a grader attaches: all the files of the case that it is asked about."""
GRADES: tuple[Grade, ...] = ("correct", "partial", "incorrect")


def grade_of(kind: str) -> Grade | None:
    """From the kind of a score."""
    grades: dict[str, Grade | None] = {"missing": None, "right": "correct", "partial": "partial"}
    return grades.get(kind, "incorrect")


@dataclass(frozen=True)
class Brief:
    """The judge's instructions, which many requests share."""

    prompt: str
    schema: str
    """Of the reply, as JSON."""


class Query(NamedTuple):
    """One request to the judge. It names no arm and no case, so equal answers make one."""

    brief: Brief
    data: str
    files: Files = ()

    @classmethod
    def about(cls, brief: Brief, data: object, files: Files) -> "Query":
        return cls(brief, msgspec.json.format(msgspec.json.encode(data), indent=1).decode(), files)


class Ruling(NamedTuple):
    """The judge's reply, checked against its schema; or why there is none."""

    verdict: dict[str, Any] | None
    fault: str = ""


NOT_JUDGED = Ruling(None, "The judge was not asked")
