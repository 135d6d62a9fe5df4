"""The difference between two arms as separate changes, any of which can be undone."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any, Literal, TypeVar

from noworse.commands.why.aligning import aligned, is_reworded, pieces
from noworse.files.values import as_text
from noworse.records.arms import Arm
from noworse.records.cases import CaseSet, content_hash
from noworse.records.tools import Tool, gold_names
from noworse.suite.tool_texts import descriptions, reworded

Kind = Literal["prompt", "input", "options", "examples", "tools", "setting", "model", "program"]
_T = TypeVar("_T")
Build = Callable[[Set[int]], _T]
"""The candidate's version of something, with the changes of these numbers undone."""
_Slot = tuple[int | None, int | None, int | None]
"""An item's old and new place, and the number of the change between them."""

_ADDRESS = ("base_url", "api_key_env", "headers")
_OF_A_MODEL = ("model", *_ADDRESS, "price", "caching", "tokenizer", "depends_on")
_RUN_HERE = ("python", "command")


@dataclass(frozen=True)
class Change:
    kind: Kind
    name: str
    before: str = ""
    after: str = ""
    keys: tuple[str, ...] = ()
    """For a setting or the model: its keys in the suite."""


class Changes:
    def __init__(self, old: Arm, new: Arm, cases: CaseSet) -> None:
        self.all: list[Change] = []
        self._old, self._new, self._cases = old, new, cases
        self._parts: dict[str, Build[Any]] = {}
        self._split_model()
        for key in ("structured", "conversation", "questions", "attach"):
            self._split_fields([key], "setting", f"`{key}`", shown=key, keys=(key,))
        self._parts |= {
            "params": self._params(),
            "prompt": self._optional_text("prompt", old.prompt, new.prompt),
            "input": self._optional_text("input", old.input, new.input),
            "options": self._options(),
            "examples": self._examples(),
            "tools": self._tools(),
        }

    def undoing(self, undone: Set[int], name: str) -> Arm:
        parts = {key: build(undone) for key, build in self._parts.items()}
        return replace(self._new, name=name, **parts)

    def families(self) -> list[frozenset[int]]:
        """The examples of one label that were removed, or added, or moved."""
        by_name: dict[str, list[int]] = {}
        for number, change in enumerate(self.all):
            if change.kind == "examples":
                by_name.setdefault(change.name, []).append(number)
        return [frozenset(numbers) for numbers in by_name.values() if len(numbers) > 1]

    def _add(self, change: Change) -> int:
        self.all.append(change)
        return len(self.all) - 1

    def _whole(self, old: _T, new: _T, change: Change) -> Build[_T]:
        number = None if old == new else self._add(change)
        return lambda undone: old if number in undone else new

    def _split_model(self) -> None:
        old, new = self._old, self._new
        is_program = old.provider in _RUN_HERE and new.provider in _RUN_HERE
        if old.model != new.model:
            kind: Kind = "program" if is_program else "model"
            fields = [*_OF_A_MODEL, "place", "varying_text"]
            self._split_fields(fields, kind, f"the {kind}", shown="model", keys=_OF_A_MODEL)
            return
        # Their values may hold secrets, and are not shown.
        self._split_fields(_ADDRESS, "model", "the model's address or headers", keys=_ADDRESS)
        if is_program:
            self._split_fields(["place", "depends_on"], "program", "the program's own files")

    def _split_fields(
        self,
        fields: Sequence[str],
        kind: Kind,
        what: str,
        *,
        shown: str | None = None,
        keys: tuple[str, ...] = (),
    ) -> None:
        """Fields of an arm that change as one."""
        arms = self._old, self._new
        old, new = ({field: getattr(arm, field) for field in fields} for arm in arms)
        before, after = (as_text(own[shown]) or "" if shown else "" for own in (old, new))
        build = self._whole(old, new, Change(kind, f"changed {what}", before, after, keys))
        self._parts |= {field: _item_of(build, field) for field in fields}

    def _params(self) -> Build[dict[str, Any]]:
        old, new, builds = self._old.params, self._new.params, {}
        for name in {**new, **old}:
            before, after = (as_text(own.get(name)) or "" for own in (old, new))
            change = Change("setting", f"changed `params.{name}`", before, after, ("params", name))
            builds[name] = self._whole(old.get(name), new.get(name), change)
        return lambda undone: {
            name: value for name, build in builds.items() if (value := build(undone)) is not None
        }

    def _slots(
        self,
        old: Sequence[str],
        new: Sequence[str],
        describe: Callable[[str, int | None, int | None], Change],
        is_version: Callable[[str, str], bool] | None = None,
    ) -> list[_Slot]:
        """An item that left one place and came to another is one change."""
        places = list(aligned(old, new, is_version))
        arrivals: dict[str, list[int]] = {}
        for was, now in places:
            if was is None and now is not None:
                arrivals.setdefault(new[now], []).append(now)
        numbers: dict[tuple[int | None, int | None], int] = {}
        for was, now in places:
            if was is not None and now is None and arrivals.get(old[was]):
                moved = self._add(describe("moved", was, None))
                numbers[was, None] = numbers[None, arrivals[old[was]].pop(0)] = moved
        for was, now in places:
            is_same = was is not None and now is not None and old[was] == new[now]
            if not is_same and (was, now) not in numbers:
                verb = "added" if was is None else "removed" if now is None else "reworded"
                numbers[was, now] = self._add(describe(verb, was, now))
        return [(was, now, numbers.get((was, now))) for was, now in places]

    def _list(
        self,
        kind: Kind,
        old: Sequence[_T],
        new: Sequence[_T],
        identify: Callable[[_T], str],
        describe: Callable[[_T], tuple[str, str]],
    ) -> Build[list[_T]]:
        """`describe` gives what an item is called, and its text."""

        def change(verb: str, was: int | None, now: int | None) -> Change:
            what, text = describe(new[now or 0] if was is None else old[was])
            return Change(kind, f"{verb} {what}", *(("", text) if was is None else (text, "")))

        slots = self._slots(list(map(identify, old)), list(map(identify, new)), change)

        def build(undone: Set[int]) -> list[_T]:
            sides = ((old, was) if number in undone else (new, now) for was, now, number in slots)
            return [side[place] for side, place in sides if place is not None]

        return build

    def _text(self, kind: Kind, where: str, before: str, after: str) -> Build[str]:
        old, new = pieces(before), pieces(after)

        def change(verb: str, was: int | None, now: int | None) -> Change:
            texts = (_at(old, was).strip(), _at(new, now).strip())
            return Change(kind, f"{verb} a sentence of {where}", *texts)

        slots = self._slots([*map(str.strip, old)], [*map(str.strip, new)], change, is_reworded)
        # The space after a sentence goes with the changes that follow it, or else is one itself.
        deciders: list[set[int | None]] = []
        spacing = None
        for index, (was, now, number) in enumerate(slots):
            own = {number}
            if number is None and _at(old, was) != _at(new, now):
                own = {s[2] for s in takewhile(lambda s: s[2] is not None, slots[index + 1 :])}
                if not own and spacing is None:
                    spacing = self._add(Change(kind, f"changed the spacing of {where}"))
            deciders.append(own or {spacing})

        def build(undone: Set[int]) -> str:
            text = ""
            for (was, now, _), own in zip(slots, deciders, strict=True):
                piece = _at(new, now) if own.isdisjoint(undone) else _at(old, was)
                needs_space = piece and text and text[-1].isascii() and not text[-1].isspace()
                text += f" {piece}" if needs_space else piece
            return text

        return build

    def _optional_text(self, kind: Kind, old: str | None, new: str | None) -> Build[str | None]:
        is_template = kind == "input" and (not old or not new or "{%" in old + new)
        if is_template:  # half of a loop, or no case at all, is no template
            return self._whole(old, new, Change(kind, "changed the input", old or "", new or ""))
        build = self._text(kind, f"the {kind}", old or "", new or "")
        return lambda undone: build(undone) or None

    def _options(self) -> Build[dict[str, dict[str, str]]]:
        builds = {field: self._field(field) for field in {**self._new.options, **self._old.options}}
        return lambda undone: {
            field: labels for field, build in builds.items() if (labels := build(undone))
        }

    def _field(self, field: str) -> Build[dict[str, str]]:
        old, new = (arm.options.get(field, {}) for arm in (self._old, self._new))
        either = {**old, **new}
        of = f" of {field}" if len(self._cases.label_fields) > 1 else ""
        labels = self._list(
            "options", list(old), list(new), str, lambda one: (f"the option {one}{of}", either[one])
        )
        texts = {
            label: self._text("options", f"the option {label}{of}", old.get(label, text), text)
            for label, text in either.items()
        }
        return lambda undone: {label: texts[label](undone).strip() for label in labels(undone)}

    def _examples(self) -> Build[tuple[Mapping[str, str], ...]]:
        cases = self._cases

        def describe(example: Mapping[str, str]) -> tuple[str, str]:
            golds = (
                gold_names(example[name]) if name == cases.tool_field else example[name]
                for name in cases.picked_fields
            )
            label = next(golds, "")
            text = example.get(cases.text_column or "") or " ".join(example.values())
            return f"an example of {label}" if label else "an example", text

        old, new = self._old.examples, self._new.examples
        build = self._list("examples", old, new, content_hash, describe)
        return lambda undone: tuple(build(undone))

    def _tools(self) -> Build[tuple[Tool, ...]]:
        old, new = ({tool.name: tool for tool in arm.tools} for arm in (self._old, self._new))
        either = old | new
        names = self._list(
            "tools", list(old), list(new), str, lambda n: (f"the tool {n}", either[n].description)
        )
        tools = {name: self._tool(old.get(name, tool), tool) for name, tool in either.items()}
        return lambda undone: tuple(tools[name](undone) for name in names(undone))

    def _tool(self, old: Tool, new: Tool) -> Build[Tool]:
        where = f"the tool {new.name}"
        before, after = dict(descriptions(old)), dict(descriptions(new))
        texts = {
            steps: self._text(
                "tools", f"{'.'.join(steps)} in {where}" if steps else where, before[steps], text
            )
            for steps, text in after.items()
            if steps in before
        }
        bare = [
            reworded(t, lambda steps, text: "-" if steps in texts else text) for t in (old, new)
        ]
        was, now = (as_text(tool.parameters) or "" for tool in (old, new))
        shape = self._whole(
            bare[0], bare[1], Change("tools", f"changed the parameters of {where}", was, now)
        )
        return lambda undone: reworded(
            shape(undone), lambda steps, text: texts[steps](undone) if steps in texts else text
        )


def _at(texts: Sequence[str], place: int | None) -> str:
    return "" if place is None else texts[place]


def _item_of(build: Build[dict[str, Any]], key: str) -> Build[Any]:
    return lambda undone: build(undone)[key]
