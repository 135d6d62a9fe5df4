"""The judge: one model for all arms, whose verdicts are cached and priced apart from theirs."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

import msgspec
import polars as pl

from noworse.errors import InputError
from noworse.records.arms import LOCAL, Arm
from noworse.records.cases import Case, CaseSet, content_hash
from noworse.records.grades import NOT_JUDGED, QUERY_FILES, Brief, Query, Ruling
from noworse.records.judge_figures import JudgeUsage
from noworse.records.notices import Notice, warning
from noworse.records.prices import total_cost
from noworse.records.secrets import without_credentials
from noworse.records.tables import Table
from noworse.records.wording import listed
from noworse.running.calls import Call, Groups, first_call
from noworse.running.reuse import OpenRun, Reuse
from noworse.running.runner import Runner
from noworse.scoring.briefs import faithfulness_brief
from noworse.scoring.rulings import read_ruling
from noworse.targets.protocol import Reply, Target
from noworse.targets.providers import make_target

_TRIES = 2
_ENDINGS = {
    "cut_off": "it was cut off: raise the token cap in `{role}.params`",
    "refused": "it is a refusal",
}
# To its target, a query is a case with a text and nothing else.
_ONE_TEXT = CaseSet(
    table=Table("the judge's request", pl.DataFrame({"text": [""]}), str),
    ids=pl.Series([""]),
    id_column=None,
    text_column="text",
    metrics=(),
    exact=False,
)

Queries = Collection[Collection[Query]]
"""In groups: the queries about every arm's answers to one case, for one metric."""


class Judge:
    def __init__(self, arm: Arm, *, structured: bool, serial: bool) -> None:
        """The arm is named for its role: the judge, or the labeller."""
        if arm.provider in (LOCAL, "systemone"):
            raise InputError(
                f"`{arm.provider}` only picks labels, and cannot be the {arm.name}. Use a chat "
                "model."
            )
        self.arm, self._structured, self._serial = arm, structured, serial
        self._targets: dict[Brief, Target] = {}
        self._calls: dict[Query, Call] = {}
        self._paid: list[tuple[Call, Reply, float | None]] = []
        self._tries: dict[Query, int] = {}
        self.rulings: dict[Query, Ruling] = {}
        self.target = self._target(faithfulness_brief(1))
        """One of its targets, which differ only in their briefs."""
        self.name = self.target.label.removesuffix(f" ({arm.name})")
        params = without_credentials(arm.params)
        parts = [self.target.identity, arm.model, params, arm.input, structured]
        self.fingerprint = content_hash([*parts, arm.attach] if arm.attach else parts)

    def recall(self, queries: Queries, run: OpenRun) -> None:
        """Take what the cache has. Verdicts that meet must be as close in time as answers are."""
        groups = [group for group in queries if any(query not in self._calls for query in group)]
        Reuse(self._grouped(groups), run).fill()
        self._read({query for group in groups for query in group})

    async def ask(self, queries: Queries, runner: Runner, run: OpenRun) -> None:
        self.recall(queries, run)
        reuse = Reuse(self._grouped(queries), run)
        wanted = dict.fromkeys(query for group in queries for query in group)
        while not runner.stopped:
            reuse.drop_other_models()
            if not (pending := [query for query in wanted if self._is_pending(query)]):
                break
            calls = [self._calls[query] for query in pending]
            await runner.ask(calls)
            self._paid += ((call, call.reply, call.paid) for call in calls if call.reply)
            for query in pending:
                self._tries[query] = self._tries.get(query, 0) + bool(self._calls[query].reply)
            self._read(pending)
        self._read(wanted)

    def pending(self, queries: Queries) -> list[Call]:
        wanted = dict.fromkeys(query for group in queries for query in group)
        return [self._call(query) for query in wanted if self._is_pending(query)]

    def usage(self) -> JudgeUsage:
        """Of this run's calls, retries included."""
        paid = {call for call, _, _ in self._paid}
        used = [call for call in self._calls.values() if call.reply]
        return JudgeUsage(
            calls=len(self._paid),
            cached=sum(call not in paid for call in used),
            unreadable=sum(
                bool(call.reply) and not self.rulings[query].verdict
                for query, call in self._calls.items()
            ),
            models=tuple(
                sorted({call.reply.model for call in used if call.reply and call.reply.model})
            ),
            input_tokens=sum(reply.input_tokens or 0 for _, reply, _ in self._paid),
            output_tokens=sum(reply.output_tokens or 0 for _, reply, _ in self._paid),
            cost=total_cost([cost for _, _, cost in self._paid]),
        )

    def warnings(self, queries: Queries) -> Iterator[Notice]:
        pairs = self._grouped(queries).served_differently()
        if versions := {call.reply.model or "" for pair in pairs for call in pair if call.reply}:
            yield warning(
                "model_versions_differ",
                f"The judge answered as {listed(sorted(versions))}, and not alike for both arms, "
                "so a difference may come from the judge. Pin its version.",
            )
        cautions = (c.target.caution(c.case, c.reply) for c in self._calls.values() if c.reply)
        yield from (warning("prompt_cut", words) for words in cautions if words)

    def _is_pending(self, query: Query) -> bool:
        return self._call(query).is_pending

    def _read(self, queries: Iterable[Query]) -> None:
        """Like a failed call, an unreadable verdict is asked for again by the next run."""
        role = self.arm.name
        for query in queries:
            call = self._calls[query]
            if call.reply is None:
                failed = f"The {role} failed. {call.error}"
                ruling = Ruling(None, failed if call.error else NOT_JUDGED.fault)
            else:
                fault = _ENDINGS.get(call.reply.ending, "").format(role=role)
                ruling = Ruling(None, fault) if fault else read_ruling(query.brief, call.text())
                if ruling.verdict is None:
                    ruling = Ruling(None, f"The {role}'s verdict cannot be read: {ruling.fault}")
                    if self._tries.get(query, 0) < _TRIES:
                        call.take(None)
            self.rulings[query] = ruling

    def _grouped(self, queries: Queries) -> Groups:
        return Groups(tuple(map(self._call, group)) for group in queries)

    def _call(self, query: Query) -> Call:
        if query not in self._calls:
            case = Case(
                id="", row=0, inputs={"text": query.data}, gold={}, files={QUERY_FILES: query.files}
            )
            self._calls[query] = first_call(self.arm.name, self._target(query.brief), case)
            self.rulings[query] = NOT_JUDGED
        return self._calls[query]

    def _target(self, brief: Brief) -> Target:
        if brief not in self._targets:
            schema = msgspec.json.decode(brief.schema) if self._structured else None
            arm = replace(self.arm, prompt=brief.prompt, reply_schema=schema, input=None)
            target = make_target(arm, _ONE_TEXT, serial=self._serial)
            if "prompt" in target.ignores:
                raise InputError(
                    f"The {arm.name} {target.label} must be told what to grade. Give it the "
                    "parameters (text, prompt)."
                )
            target.label = f"{target.label} ({arm.name})"
            target.connects_through = next(iter(self._targets.values()), None)
            self._targets[brief] = target
        return self._targets[brief]
