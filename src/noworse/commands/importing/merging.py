"""The chosen calls as cases. Calls with equal input and metadata are one case, with their count."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import msgspec

from noworse.commands.importing.spool import Spool, digest
from noworse.importers.traffic.shape import Context, Json, Reply, Setup

_MOST_COLUMNS = 30
_VALUES_LOOKED_AT, _FEWEST_TO_TELL_AN_ID, _DISTINCT_SHARE_OF_AN_ID = 1000, 20, 0.9
_MOST_KEYS = 1000
_CHOSEN = "chosen JOIN calls USING (n)"
_MERGE = """
CREATE TABLE cases AS
SELECT id, sum(draw <= :last) AS count, iif(count(DISTINCT session) = 1, session, '') AS session,
    coalesce(min(iif(has_reply, n, NULL)), min(n)) AS n, max(has_reply) AS has_reply
FROM keyed GROUP BY id HAVING min(draw) <= :last ORDER BY min(n)
"""
_ROWS = """
SELECT cases.id, count, session, chosen.context, text, turns, reply, place
FROM cases CROSS JOIN chosen USING (n) CROSS JOIN calls USING (n) CROSS JOIN bodies USING (n)
CROSS JOIN prompts ON digest = prompt
ORDER BY cases.rowid
"""
_contexts = msgspec.json.Decoder(Context)


@dataclass(frozen=True, kw_only=True)
class LoggedCase:
    id: str
    count: int
    session: str
    """Empty for a request that came from several sessions: it is its own cluster."""
    metadata: dict[str, str]
    turns: list[Json]
    reply: Reply | None
    place: str


class Cases:
    """They stay on disk, and may be read several times."""

    def __init__(self, spool: Spool, sample: int | None) -> None:
        self._spool = spool
        self.prompt_varies = spool.one(f"SELECT min(prompt) != max(prompt) FROM {_CHOSEN}") == 1
        first = spool.one(f"SELECT text FROM {_CHOSEN} JOIN prompts ON digest = prompt")
        self.prompt: str = "" if self.prompt_varies else first
        self.setup, self.calls_set_otherwise = self._commonest_setup()
        self.keys, self.keys_left_out = self._metadata_keys()
        self._merge(sample)
        totals = "SELECT count(*), sum(count), max(count) > 1, sum(has_reply) FROM cases"
        self.size, self.calls, self.has_repeats, self.replies = spool.database.execute(
            totals
        ).fetchone()
        self.has_sessions = bool(
            spool.one(
                "SELECT 1 FROM cases WHERE session != '' GROUP BY session HAVING count(*) > 1"
            )
        )
        self.has_history = self.prompt_varies or any(split(case.turns)[0] for case in self)

    def __iter__(self) -> Iterator[LoggedCase]:
        for row in self._spool.database.execute(_ROWS):
            case_id, count, session, context, prompt, turns, reply, place = row
            system = [{"role": "system", "content": prompt}] if prompt != self.prompt else []
            yield LoggedCase(
                id=case_id,
                count=count,
                session=session,
                metadata=self._kept(_contexts.decode(context)),
                turns=system + msgspec.json.decode(turns),
                reply=msgspec.json.decode(reply, type=Reply) if reply else None,
                place=place,
            )

    def _kept(self, context: Context) -> dict[str, str]:
        return {key: context.metadata[key] for key in self.keys if key in context.metadata}

    def _commonest_setup(self) -> tuple[Setup, int]:
        query = f"SELECT setup, count(*) FROM {_CHOSEN} GROUP BY 1 ORDER BY 2 DESC, min(n) LIMIT 1"
        name, calls = self._spool.database.execute(query).fetchone()
        value = self._spool.one("SELECT value FROM setups WHERE digest = ?", name)
        others = self._spool.one("SELECT count(*) FROM chosen") - calls
        return msgspec.json.decode(value, type=Setup), others

    def _metadata_keys(self) -> tuple[list[str], list[str]]:
        """A key that differs in each call, such as a time, would keep equal requests apart."""
        uses, withheld = Counter[str](), set[str]()
        values: dict[str, list[str]] = defaultdict(list)
        for (stored,) in self._spool.database.execute("SELECT context FROM chosen"):
            context = _contexts.decode(stored)
            if len(withheld) < _MOST_KEYS:
                withheld.update(context.withheld)
            for key, value in context.metadata.items():
                if key in uses or len(uses) < _MOST_KEYS:
                    uses[key] += 1
                    if uses[key] <= _VALUES_LOOKED_AT:
                        values[key].append(value)
        usable = [k for k, _ in uses.most_common() if k not in withheld and not _are_ids(values[k])]
        kept = sorted(usable[:_MOST_COLUMNS])
        return kept, sorted({*uses, *withheld} - set(kept))

    def _merge(self, sample: int | None) -> None:
        """Calls are drawn until there are enough cases, so that counts keep their shares."""
        spool, database = self._spool, self._spool.database
        database.execute("CREATE TABLE keyed (n INTEGER PRIMARY KEY, id, session, draw, has_reply)")
        database.executemany("INSERT INTO keyed VALUES (?, ?, ?, ?, ?)", self._keyed())
        nth = "SELECT min(draw) FROM keyed GROUP BY id ORDER BY 1 LIMIT 2 OFFSET ?"
        draws = database.execute(nth, [min(sample, 2**62) - 1]).fetchall() if sample else []
        last = draws[0][0] if len(draws) == 2 else 1.0
        database.execute(_MERGE, {"last": last})
        left = spool.one("SELECT count(*) FROM keyed WHERE draw > ?", last)
        spool.skip("It is outside the sample", count=left)

    def _keyed(self) -> Iterator[tuple[int, str, str, float, int]]:
        draws = random.Random(0)
        query = f"SELECT n, prompt, input, chosen.context, has_reply FROM {_CHOSEN} ORDER BY n"
        for n, prompt, turns, stored, has_reply in self._spool.database.execute(query):
            context = _contexts.decode(stored)
            content = digest(prompt if self.prompt_varies else "", turns, self._kept(context))
            # A session's own id may be a secret. The letters keep digits from reading as numbers.
            session = digest(context.session or context.trace or n)
            yield n, f"c{content}", f"s{session}", draws.random(), has_reply


def split(turns: list[Json]) -> tuple[list[Json], str]:
    """The earlier turns and the text, such that a suite puts them together as they were."""
    *earlier, last = turns
    text = last["content"]
    if not isinstance(text, str) or last != {"role": "user", "content": text}:
        return turns, ""
    return (turns if earlier[-1:] == [last] else earlier), text


def _are_ids(values: list[str]) -> bool:
    is_enough = len(values) >= _FEWEST_TO_TELL_AN_ID
    return is_enough and len(set(values)) > _DISTINCT_SHARE_OF_AN_ID * len(values)
