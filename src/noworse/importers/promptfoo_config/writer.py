"""The columns, metrics and arms that stand for a configuration's tests and prompts."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from jinja2 import StrictUndefined
from jinja2.sandbox import SandboxedEnvironment

from noworse.files.values import as_text
from noworse.importers.promptfoo_config.cases import ImportedCase
from noworse.importers.promptfoo_config.nunjucks import filled, filled_within, variables_of
from noworse.importers.promptfoo_config.prompts import Prompt
from noworse.importers.promptfoo_config.providers import (
    Provider,
    arm_keys,
)
from noworse.importers.promptfoo_config.source import Source
from noworse.records.answer_key import ABSENT_TERMS, KEY_POINTS, KEY_ROLES, SHOULD_REFUSE
from noworse.records.tables import column_key
from noworse.suite.columns import USUAL_NAMES

OWN_PROVIDER, NOT_IMPORTED = "provider.py", "not_imported"
BY_PEOPLE = "graded_by_people"
TEST_ID = "test_id"
# Beside a judge, a column with such a name is a reference, and no arm would see it.
_REFERENCES = (*KEY_ROLES, *USUAL_NAMES["gold"], "answer")
_OWN_PROVIDER_CODE = '''def answer(input, prompt=None):
    """`input` is the user's message, and `prompt` the system prompt. Return the reply."""
    raise NotImplementedError("Call your own system in provider.py.")
'''


class _Names:
    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(map(column_key, taken))

    def free(self, wanted: str, mark: str = "_") -> str:
        name, number = wanted, 1
        while column_key(name) in self._taken:
            name = f"{wanted}{mark}{(number := number + 1)}"
        self._taken.add(column_key(name))
        return name


def _slug(name: str, mark: str) -> str:
    return re.sub(r"[^\w.]+" if mark == "-" else r"\W+", mark, name[:60]).strip(mark + ".") or "x"


class Writer:
    def __init__(self, source: Source, cases: Sequence[ImportedCase]) -> None:
        self._source, self._cases = source, cases
        taken = [TEST_ID, NOT_IMPORTED, KEY_POINTS, SHOULD_REFUSE, ABSENT_TERMS]
        self._columns = _Names([*taken, *_REFERENCES * any(case.rubrics for case in cases)])
        self._prompts = _Names()
        self.rows: list[dict[str, Any]] = [{TEST_ID: case.id} for case in cases]
        self.files: dict[str, str] = {}
        self.filled_in: list[str] = []
        self._as_named = {
            name
            for name in dict.fromkeys(name for case in cases for name in case.variables)
            if self._add(name, [case.variables.get(name) for case in cases]) == name
        }
        for name in ("description", "metadata"):
            if any(values := [getattr(case, name) or None for case in cases]):
                self._add(name, values)

    def _add(self, wanted: str, values: Sequence[Any]) -> str:
        column = self._columns.free(_slug(wanted, "_"))
        for row, value in zip(self.rows, values, strict=True):
            row[column] = value
        return column

    def rubrics(self) -> dict[str, dict[str, str]]:
        """Each is a column, since tests have their own, and their text is no template."""
        rubrics = {}
        for name in dict.fromkeys(name for case in self._cases for name in case.rubrics):
            texts = ["\n\n".join(case.rubrics.get(name, ())) or None for case in self._cases]
            column = self._add(f"assert_{name}", texts)
            rubrics[column] = {"text": f"{{{{ {column} }}}}"}
        return rubrics

    def expect(self) -> dict[str, Any]:
        expect: dict[str, Any] = {}
        for name in dict.fromkeys(name for case in self._cases for name in case.checks):
            first, *others = by_case = [case.checks.get(name) for case in self._cases]
            if first and len(first) == 1 and all(own == first for own in others):
                expect[self._columns.free(_slug(f"assert_{name}", "_"))] = first[0]
            else:
                expect[self._add(f"assert_{name}", by_case)] = "assertions"
        if any(case.lost for case in self._cases):
            for values, case in zip(self.rows, self._cases, strict=True):
                values[NOT_IMPORTED] = "\n".join(case.lost) or None
            expect[NOT_IMPORTED] = "human"
        if expect or any(case.rubrics for case in self._cases):
            return expect
        return {self._add(BY_PEOPLE, ["A good answer."] * len(self.rows)): "human"}

    def arms(self, prompts: Sequence[Prompt], providers: Sequence[Provider]) -> dict[str, Any]:
        arms, names = {}, _Names(["edited", "judge"])
        for prompt in prompts:
            with self._source.listing_gaps(prompt.where):
                asking = self._asking(prompt)
                for provider in providers:
                    parts = [prompt.name] if len(prompts) > 1 else []
                    parts += [provider.name] if len(providers) > 1 or not parts else []
                    keys = arm_keys(self._source, provider, prompt.config) | asking
                    arms[names.free(_slug("-".join(parts), "-"), "-")] = keys
                if not providers:
                    self.files[OWN_PROVIDER] = _OWN_PROVIDER_CODE
                    self._source.leave_out_keys(prompt.config, (), "the provider setting")
                    if asking.pop("conversation", None):
                        self._source.leave_out("a chat prompt's earlier turns", prompt.where)
                    keys = {"model": f"python:{OWN_PROVIDER}:answer"} | asking
                    arms[names.free(_slug(prompt.name, "-"), "-")] = keys
        return arms

    def _asking(self, prompt: Prompt) -> dict[str, str]:
        """An arm's keys for what it is sent."""
        *earlier, last = prompt.turns
        by_case = [filled_within(prompt.turns, case.variables) for case in self._cases]
        read = {name for turn in prompt.turns for name in variables_of(turn["content"])}
        for absent in sorted(read.difference(*(case.variables for case in self._cases))):
            what = f"the variable `{absent}`, which no test gives, and so is left empty"
            self._source.leave_out(what, prompt.where)
        name, keys = self._prompts.free(_slug(prompt.name, "_")), {}
        has_system = earlier and earlier[0]["role"] == "system" and earlier[0]["content"].strip()
        is_shared = has_system and not variables_of(earlier[0]["content"])
        if is_shared:
            keys["prompt"] = f"prompts/{name}.md"
            self.files[keys["prompt"]] = filled(earlier[0]["content"], {})
        if earlier[bool(is_shared) :]:
            turns = [own[bool(is_shared) : -1] for own in by_case]
            keys["conversation"] = self._add(f"turns_{name}", turns)
        texts = [own[-1]["content"] for own in by_case]
        if self._gives(last["content"], texts):
            keys["input"] = last["content"]
        else:
            keys["input"] = f"{{{{ {self._add(f'request_{name}', texts)} }}}}"
        if "conversation" in keys or keys["input"] != last["content"]:
            self.filled_in.append(prompt.name)
        return keys

    def _gives(self, template: str, texts: Sequence[str]) -> bool:
        """Whether an arm, to which every column is text, would make these of the template."""
        names = variables_of(template)
        if not names or not names <= self._as_named:
            return False
        environment = SandboxedEnvironment(undefined=StrictUndefined, keep_trailing_newline=True)
        with suppress(Exception):  # a template can raise anything that Python can
            render = environment.from_string(template).render
            return texts == [render(_as_texts(row, names)) for row in self.rows]
        return False


def _as_texts(row: Mapping[str, Any], names: Iterable[str]) -> dict[str, str]:
    return {name: as_text(row[name]) for name in names}
