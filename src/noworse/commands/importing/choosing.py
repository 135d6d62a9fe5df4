"""Which calls of a log become cases: `--where`, then the largest application."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import msgspec

from noworse.commands.importing.applications import group_applications
from noworse.commands.importing.result import Application
from noworse.commands.importing.spool import Spool, merged
from noworse.errors import InputError
from noworse.importers.traffic.shape import Context, Setup, as_string, decoded
from noworse.records.labels import fold
from noworse.records.wording import listed, quoted, shortened, suggestion

Filters = dict[str, set[str]]

_MOST_LISTED = 100
_MOST_REMEMBERED = 100
_CALLS = """
SELECT n, application, model, calls.context, parents.context
FROM calls JOIN applications USING (form) LEFT JOIN parents USING (trace)
"""
_LARGEST = """
SELECT application, size, text, value
FROM (
    SELECT application, count(*) AS size, min(n) AS n FROM fitting
    GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT ?
)
JOIN calls USING (n) JOIN prompts ON prompts.digest = prompt JOIN setups ON setups.digest = setup
ORDER BY 2 DESC, 1
"""
_contexts = msgspec.json.Decoder(Context)


def read_filters(where: Sequence[str]) -> Filters:
    """A call must fit every key, with any of that key's values."""
    filters: Filters = defaultdict(set)
    for written in where:
        key, equals, value = written.partition("=")
        if not equals or not key.strip():
            raise InputError(f"--where {quoted(written)}: write KEY=VALUE, as in `plan=pro`.")
        filters[key.strip()].add(fold(value))
    return filters


def choose(spool: Spool, filters: Filters) -> list[Application]:
    """Adds the table `chosen`, which has each call of the first application, with its context."""
    database, seen = spool.database, defaultdict[str, Counter[str]](Counter)
    group_applications(database)
    database.execute("CREATE TABLE fitting (n INTEGER PRIMARY KEY, application, context)")
    database.executemany("INSERT INTO fitting VALUES (?, ?, ?)", _fitting(spool, filters, seen))
    largest = database.execute(_LARGEST, [_MOST_LISTED]).fetchall()
    if not largest:
        raise _nothing_fits(filters, seen)
    taken, size = largest[0][:2]
    others = spool.one("SELECT count(*) FROM fitting") - size
    spool.skip("It belongs to another application", count=others)
    database.execute("DELETE FROM fitting WHERE application != ?", [taken])
    database.execute("ALTER TABLE fitting RENAME TO chosen")
    return [
        Application(
            id=name,
            prompt=shortened(prompt, 200),
            tools=len(msgspec.json.decode(setup, type=Setup).tools),
            calls=calls,
            taken=name == taken,
        )
        for name, calls, prompt, setup in largest
    ]


def _fitting(
    spool: Spool, filters: Filters, seen: dict[str, Counter[str]]
) -> Iterator[tuple[int, str, bytes]]:
    """`seen` gathers some keys and values, for a message if nothing fits."""
    for n, application, model, own, parent in spool.database.execute(_CALLS):
        context = _contexts.decode(own)
        if parent:
            context = merged(context, _contexts.decode(parent))
        values = context.metadata | {"application": application, "model": model}
        if all(_has(values, key, wanted) for key, wanted in filters.items()):
            yield n, application, msgspec.json.encode(context)
            continue
        spool.skip("It does not fit --where")
        for key, value in values.items():
            if (key in seen or len(seen) < _MOST_REMEMBERED) and len(seen[key]) < _MOST_REMEMBERED:
                seen[key][value] += 1


def _has(values: dict[str, str], key: str, wanted: set[str]) -> bool:
    """A list, such as `tags`, has each of its items."""
    value = values.get(key, values.get(key.removeprefix("metadata."), ""))
    items = decoded(value)
    items = items if isinstance(items, list) else []
    return any(fold(as_string(one)) in wanted for one in (value, *items))


def _nothing_fits(filters: Filters, seen: dict[str, Counter[str]]) -> InputError:
    facts = []
    for written in filters:
        if (key := written.removeprefix("metadata.")) not in seen:
            return InputError(
                f"--where: no call has a {quoted(key)} that can be used.{suggestion(key, seen)} "
                f"The keys are {listed(map(quoted, seen), most=15)}."
            )
        values = (quoted(value) for value, _ in seen[key].most_common())
        facts.append(f"{quoted(key)} is {listed(values, last='or')}.")
    return InputError(f"No call fits --where. In the log, {' '.join(facts)}")
