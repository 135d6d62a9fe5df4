"""Which calls come from one application: those with one system prompt and the same tools.

A prompt's *form* is the prompt without its dates. Forms that open or end alike are a *family*.
A form that serves a good share of its family's inputs is an application of its own, such as one
version of a prompt. The family's other forms are one application whose prompt varies.
"""

import re
import sqlite3
from functools import lru_cache

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}"
_DATE = re.compile(
    r"\b(?:\d{1,4}[-/.年]\d\d?[-/.月]\d{1,4}(?:T\d\d:[\d:.]+)?|\d\d?:\d\d[\d:.]*(?: ?[AP]M)?"
    rf"|{_MONTH} \d\d?(?:st|nd|rd|th)?(?:,? \d{{4}})?|\d\d? {_MONTH}(?: \d{{4}})?"
    r"|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day)",
    re.ASCII,
)
_EDGE_LENGTH = 40
_LEAST_SHARE = 0.1
_GROUPING = f"""
CREATE TABLE used AS SELECT form, opening, ending, inputs
FROM (SELECT form, count(DISTINCT input) AS inputs FROM calls GROUP BY form)
JOIN forms ON digest = form;

CREATE TABLE applications (form PRIMARY KEY, application);
INSERT INTO applications
SELECT form, substr(iif(inputs > 1 AND inputs >= {_LEAST_SHARE} * size, form, family), 1, 8)
FROM (
    SELECT *, max(alike_at_start, alike_at_end) AS size,
        iif(alike_at_start >= alike_at_end, opening, ending) AS family
    FROM (
        SELECT *, sum(inputs) OVER (PARTITION BY opening) AS alike_at_start,
            sum(inputs) OVER (PARTITION BY ending) AS alike_at_end
        FROM used
    )
);
"""


@lru_cache(maxsize=16)
def prompt_marks(prompt: str) -> tuple[str, str, str]:
    """Its form, and how that opens and ends."""
    form = _DATE.sub("#", prompt)
    return form, form[:_EDGE_LENGTH], form[-_EDGE_LENGTH:]


def group_applications(database: sqlite3.Connection) -> None:
    """Adds the table `applications`, which gives each form its application's id."""
    database.executescript(_GROUPING)
