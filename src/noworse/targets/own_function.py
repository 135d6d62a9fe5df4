"""The user's own Python function, in a process of its own or in the caller's."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial

import msgspec

from noworse.errors import InputError
from noworse.programs.held_function import HeldFunction
from noworse.programs.on_ray.parcel import Parcel
from noworse.programs.on_ray.session import RayLostError, RaySession
from noworse.programs.python_name import find_function
from noworse.programs.reads import Reads
from noworse.programs.serving import Caller, serving
from noworse.programs.signature import Function
from noworse.records.arms import Arm
from noworse.records.cases import Case, CaseSet, content_hash
from noworse.records.progress import Watcher
from noworse.records.secrets import named_secrets
from noworse.records.tables import column_key
from noworse.records.wording import listed, quoted
from noworse.suite.columns import USUAL_NAMES
from noworse.targets.http_errors import exception_error
from noworse.targets.own_system import ATTACHMENTS, OwnSystem
from noworse.targets.protocol import CallError, Failure, Send, Target

_CASE = "case"
_PARTS = ("prompt", "options", "tools", "examples", "input")


class OwnFunction(OwnSystem):
    """Its parameters are filled by name: `case`, a column, a part of the arm, or a param."""

    may_ignore_its_arm = False

    def __init__(self, arm: Arm, cases: CaseSet, *, serial: bool, ray: RaySession | None) -> None:
        super().__init__(arm, cases)
        self._name = find_function(arm.model or "", arm.place, f"Arm {quoted(arm.name)}")
        self._serial = serial
        self._ray = ray
        function = self._name.function()
        self.server = self.label = self._name.written
        self.address = f"as arguments of {self.label}"
        self.secrets = tuple(named_secrets(arm.params))
        self.identity = (
            f"python {content_hash([arm.model, self._name.digests(function), arm.depends_on])}"
        )
        if isinstance(self._name, HeldFunction):
            if ray:
                raise InputError(
                    f"Arm {quoted(arm.name)} is a function of this process, which cannot run on "
                    "Ray. Leave out `ray`, or name it as python:FILE:FUNCTION."
                )
            # No `depends_on` could make its answers last, so it is not offered as for opaque arms.
            self.is_cached = self.opaque = False
        else:
            self.reads = Reads(arm, self._name.digests(function), is_python=True)
        self._bind(function, cases)

    def cache_key_suffix(self, others: Iterable[Target]) -> str:
        """A held function may keep state, so two arms share no answer, and neither is unchanged."""
        return super().cache_key_suffix(others) if self.is_cached else f"\0{self.arm.name}"

    def _bind(self, function: Function, cases: CaseSet) -> None:
        offered = [*self.parts(cases[0]), *self.arm.params]
        columns = {column_key(column): column for column in self.columns(cases[0])}
        gold = set(map(column_key, cases.gold_columns))
        self._sources: dict[str, tuple[str, str]] = {}
        for index, parameter in enumerate(function.named):
            name, key = parameter.name, column_key(parameter.name)
            if name == _CASE:
                self._sources[name] = (_CASE, "")
            elif name in offered:
                self._sources[name] = ("arm", name)
            elif key in columns:
                self._sources[name] = ("column", columns[key])
            elif not index and key not in gold and (parameter.required or name not in _PARTS):
                text = (
                    cases.text_column
                    if parameter.takes_text or key in USUAL_NAMES["text"]
                    else None
                )
                self._sources[name] = ("column", text) if text else (_CASE, "")
            elif parameter.required:
                why = (
                    "is the gold answer, which an arm never sees"
                    if key in gold
                    else "nothing fills"
                )
                raise InputError(
                    f"Arm {quoted(self.arm.name)}: {self.label} needs {quoted(name)}, which {why}. "
                    f"It can take {listed(dict.fromkeys([_CASE, *columns, *offered]), 15, 'or')}; "
                    "give any other parameter a default, or a value in `params`."
                )
        self._positional = [p.name for p in function.named if p.kind == "POSITIONAL_ONLY"]
        if not function.named and any(p.kind == "VAR_POSITIONAL" for p in function.parameters):
            self._sources[_CASE], self._positional = (_CASE, ""), [_CASE]
        if self.arm.attach and ATTACHMENTS not in self._sources and not function.takes_any_keyword:
            raise InputError(
                f"Arm {quoted(self.arm.name)}: {self.label} cannot take the files of `attach`. "
                f"Give it a parameter named {ATTACHMENTS}."
            )
        if not any(
            kind != "arm" or key in ("input", ATTACHMENTS) for kind, key in self._sources.values()
        ):
            raise InputError(
                f"Arm {quoted(self.arm.name)}: {self.label} takes nothing of the case. "
                f"Give it a parameter named {listed([_CASE, *columns], 15, 'or')}."
            )
        if function.takes_any_keyword:
            self._sources = {name: ("arm", name) for name in offered} | self._sources
        else:
            taken = {parameter.name for parameter in function.named}
            parts = [part for part in _PARTS if part not in taken]
            parts += ["parameters"] * ("tools" in parts)
            self.ignores |= {
                *parts,
                *(f"params.{name}" for name in self.arm.params if name not in taken),
            }
            if unread := [
                f"`{name}`"
                for name in offered
                if name not in taken and name not in ("options", "tools")
            ]:
                self.notes = (
                    f"{self.label} has no parameter for {listed(unread)}, so it is not given that.",
                )

    def request(self, case: Case) -> bytes:
        columns = self.columns(case)
        values = {
            _CASE: {"": columns},
            "column": columns,
            "arm": {**self.parts(case), **self.arm.params},
        }
        kwargs = {name: values[kind][key] for name, (kind, key) in self._sources.items()}
        args = [kwargs.pop(name) for name in self._positional if name in kwargs]
        return msgspec.json.encode({"args": args, "kwargs": kwargs})

    @asynccontextmanager
    async def connect(self, watcher: Watcher) -> AsyncIterator[Send]:
        async with self._serving(watcher) as call:

            async def send(request: bytes) -> bytes:
                try:
                    outcome = await call(request)
                except RayLostError as error:
                    raise CallError(str(error), Failure.EVERY_CASE) from None
                if outcome.error is None:
                    return bytes(outcome.value)
                if outcome.died:
                    raise CallError(outcome.error, Failure.PASSING)
                raise exception_error(outcome.error, outcome.status)

            yield send

    @asynccontextmanager
    async def _serving(self, watcher: Watcher) -> AsyncIterator[Caller]:
        if isinstance(self._name, HeldFunction):
            yield partial(self._name.call, serial=self._serial)
            return
        assert self.reads
        async with self.reads.watching() as log:
            name = replace(self._name, log=log)
            if self._ray is None:
                served = serving(name, serial=self._serial, say=watcher.say, secrets=self.secrets)
            else:
                parcel = Parcel(name=name, serial=self._serial, secrets=self.secrets)
                served = self._ray.serving(parcel, self.arm.depends_on, watcher.say)
            async with served as call:
                yield call
