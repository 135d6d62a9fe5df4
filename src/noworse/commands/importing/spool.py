"""A log's calls in a temporary database, so that memory does not grow with the log."""

import hashlib
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import msgspec

from noworse.commands.importing.applications import prompt_marks
from noworse.commands.importing.result import Skipped
from noworse.errors import InputError
from noworse.importers.traffic.reading import MISSHAPEN, MISSHAPEN_REASON, read_log
from noworse.importers.traffic.shape import BatchResult, Call, Context, Entry, UnusableError

_PLACES_NAMED = 3
# Long values have tables of their own, which keeps a pass over `calls` short.
_TABLES = """
PRAGMA journal_mode = OFF;
CREATE TABLE calls (
    n INTEGER PRIMARY KEY, id UNIQUE, model, prompt, form, setup, input, trace, context, batch_id,
    has_reply
);
CREATE TABLE bodies (n INTEGER PRIMARY KEY, place, turns, reply);
CREATE TABLE prompts (digest PRIMARY KEY, text);
CREATE TABLE setups (digest PRIMARY KEY, value);
CREATE TABLE forms (digest PRIMARY KEY, opening, ending);
CREATE TABLE parents (trace PRIMARY KEY, context);
CREATE TABLE results (batch_id, reply);
"""
# Separate batches often use the same ids, and then no reply is known to be this request's.
_JOIN_BATCHES = """
CREATE TABLE joined AS SELECT n, reply
FROM (SELECT n, batch_id FROM calls WHERE batch_id NOTNULL GROUP BY 2 HAVING count(*) = 1)
JOIN (SELECT reply, batch_id FROM results GROUP BY 2 HAVING count(*) = 1) USING (batch_id)
WHERE reply NOTNULL;
UPDATE bodies SET reply = joined.reply FROM joined WHERE joined.n = bodies.n;
UPDATE calls SET has_reply = 1 WHERE n IN (SELECT n FROM joined);
"""
_encode = msgspec.json.encode


def digest(*values: Any) -> str:
    return hashlib.sha256(_encode(values, order="sorted")).hexdigest()[:16]


def merged(own: Context, parent: Context) -> Context:
    return Context(
        trace=own.trace,
        session=own.session or parent.session,
        metadata=parent.metadata | own.metadata,
        withheld=sorted({*own.withheld, *parent.withheld}),
    )


class Spool:
    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database
        self.formats: dict[str, None] = {}
        self._skipped: dict[str, tuple[int, list[str]]] = {}
        database.executescript(_TABLES)

    def one(self, query: str, *values: Any) -> Any:
        """The first value of the first row, if there is one."""
        row = self.database.execute(query, values).fetchone()
        return row[0] if row else None

    def skip(self, reason: str, place: str | None = None, count: int = 1) -> None:
        before, places = self._skipped.get(reason, (0, []))
        if place and len(places) < _PLACES_NAMED:
            places.append(place)
        if count:
            self._skipped[reason] = (before + count, places)

    @property
    def skipped(self) -> list[Skipped]:
        return [
            Skipped(reason=reason, count=count, places=places)
            for reason, (count, places) in self._skipped.items()
        ]

    def fill(self, paths: Sequence[Path]) -> None:
        for path in paths:
            for place, kind, entry in read_log(path):
                try:
                    self._add(entry, place)
                except MISSHAPEN:
                    self.skip(MISSHAPEN_REASON, place)
                if kind and isinstance(entry, Call):
                    self.formats[kind] = None
        self.database.executescript(_JOIN_BATCHES)
        unjoined = self.one("SELECT count(reply) - (SELECT count(*) FROM joined) FROM results")
        self.skip("A batch's result has no request with its custom_id, or several", count=unjoined)

    def _add(self, entry: Entry | UnusableError, place: str) -> None:
        match entry:
            case UnusableError():
                self.skip(str(entry), place)
            case Context():
                self.skip("It is not a model call")
                if entry.trace and (entry.session or entry.metadata):
                    self._add_parent(entry)
            case BatchResult():
                self._insert("results", entry.batch_id, entry.reply and _encode(entry.reply))
            case Call():
                self._add_call(entry, place)

    def _add_parent(self, context: Context) -> None:
        if known := self.one("SELECT context FROM parents WHERE trace = ?", context.trace):
            context = merged(msgspec.json.decode(known, type=Context), context)
        self.database.execute(
            "REPLACE INTO parents VALUES (?, ?)", (context.trace, _encode(context))
        )

    def _add_call(self, call: Call, place: str) -> None:
        setup, context = call.setup, call.context
        turns, reply = _encode(call.turns), call.reply and _encode(call.reply)
        undated, opening, ending = prompt_marks(call.prompt)
        tools = sorted(str(tool.get("function", tool).get("name")) for tool in setup.tools)
        prompt, form, setup_digest = digest(call.prompt), digest(undated, tools), digest(setup)
        added = self._insert(
            "calls",
            *(None, call.id, setup.model, prompt, form, setup_digest, digest(call.turns)),
            *(context.trace, _encode(context), call.batch_id, reply is not None),
        )
        if not added.rowcount:
            self.skip("The same call was read before", place)
            return
        self._insert("bodies", added.lastrowid, place, turns, reply)
        self._insert("prompts", prompt, call.prompt)
        self._insert("setups", setup_digest, _encode(setup))
        self._insert("forms", form, digest("opening", opening, tools), digest(ending, tools))

    def _insert(self, table: str, *values: Any) -> sqlite3.Cursor:
        marks = ", ".join("?" * len(values))
        return self.database.execute(f"INSERT OR IGNORE INTO {table} VALUES ({marks})", values)


@contextmanager
def spooled(paths: Sequence[Path]) -> Iterator[Spool]:
    """SQLite keeps a database with no name on disk, and deletes it when it closes."""
    with closing(sqlite3.connect("")) as database:
        try:
            spool = Spool(database)
            spool.fill(paths)
            yield spool
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith(
                ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANT")
            ):
                raise
            raise InputError(
                f"The log cannot be sorted on disk: {error}. Set TMPDIR to a folder with room."
            ) from None
