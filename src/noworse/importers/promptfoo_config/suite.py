"""From a configuration to the keys of a suite, its cases and its files."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined
from jinja2.sandbox import SandboxedEnvironment

from noworse.errors import InputError
from noworse.files.text import display
from noworse.files.values import as_text
from noworse.importers.promptfoo_config.cases import ImportedCase, default_test, read_cases
from noworse.importers.promptfoo_config.nunjucks import filled, filled_within, variables_of
from noworse.importers.promptfoo_config.prompts import Prompt, read_prompts
from noworse.importers.promptfoo_config.providers import (
    Provider,
    arm_keys,
    provider_entries,
    read_provider,
)
from noworse.importers.promptfoo_config.source import Item, NoCounterpartError, Source, read_data
from noworse.records.answer_key import ABSENT_TERMS, KEY_POINTS, KEY_ROLES, SHOULD_REFUSE
from noworse.records.model_names import CHEAP_MODEL
from noworse.records.secrets import Redactor, is_credential, named_secrets
from noworse.records.tables import column_key
from noworse.records.wording import listed
from noworse.suite.columns import USUAL_NAMES

CASES_FILE, OWN_PROVIDER, NOT_IMPORTED = "cases.jsonl", "provider.py", "not_imported"
BY_PEOPLE = "graded_by_people"
_ID = "test_id"
_READ = ("prompts", "providers", "targets", "tests", "defaultTest", "evaluateOptions")
_ONLY_DESCRIBE = ("description", "$schema", "assertionTemplates")
_OF_A_GRADER = ("model", "base_url", "api_key_env", "params")
# Beside a judge, a column with such a name is a reference, and no arm would see it.
_REFERENCES = (*KEY_ROLES, *USUAL_NAMES["gold"], "answer")
_RUNNING = {"repeat": "repeats", "maxConcurrency": "concurrency"}
_OWN_PROVIDER_CODE = '''def answer(input, prompt=None):
    """`input` is the user's message, and `prompt` the system prompt. Return the reply."""
    raise NotImplementedError("Call your own system in provider.py.")
'''


@dataclass(frozen=True, kw_only=True)
class Converted:
    suite: dict[str, Any]
    rows: list[dict[str, Any]]
    files: dict[str, str]
    gaps: dict[str, list[str]]
    """What was left out, each with its places."""
    filled_in: list[str]
    """The prompts that stand in the cases, since no arm's template would give the same text."""
    scorers: set[str]


def convert(path: Path) -> Converted:
    source, config = Source(path), read_data(path)
    source.leave_out_keys(config, (*_READ, *_ONLY_DESCRIBE), "the key")
    given = config.fields().get("providers") or config.get("targets")
    entries, providers = provider_entries(source, given), []
    for entry in entries:
        with source.listing_gaps(entry.where):
            providers.append(read_provider(source, entry))
    cases = _cases(source, config, entries)
    writer = _Writer(source, cases)
    arms = writer.arms(read_prompts(source, config.get("prompts")), providers)
    if not arms:
        raise _nothing_to_import(source, "prompt")
    suite: dict[str, Any] = {"cases": CASES_FILE, "id": _ID, "expect": writer.expect() or None}
    graders = provider_entries(source, default_test(source, config).get("options").get("provider"))
    if rubrics := writer.rubrics():
        grader = _grader(source, graders, next(iter(arms.values())))
        suite["judge"] = grader | {"metrics": [], "rubrics": rubrics}
    suite |= _running(source, config.get("evaluateOptions")) | _as_suite(arms)
    redactor = Redactor(_secrets(config, [*entries, *graders], cases))
    return Converted(
        suite=redactor.within(suite),
        rows=redactor.within(writer.rows),
        files=redactor.within(writer.files),
        gaps={redactor.text(what): places for what, places in source.gaps.items()},
        filled_in=writer.filled_in,
        scorers={one["scorer"] for case in cases for own in case.checks.values() for one in own},
    )


def _cases(source: Source, config: Item, entries: Sequence[Item]) -> list[ImportedCase]:
    obstacle = "`extensions`" if config.get("extensions").value else None
    for entry in entries:
        if entry.get("transform").value:
            obstacle = "a provider's `transform`"
        elif entry.get("config").fields().keys() & {"tools", "functions"}:
            obstacle = "a provider's tools"
    try:
        cases = read_cases(source, config, obstacle=obstacle)
    except NoCounterpartError as error:
        raise InputError(
            f"{config.get('defaultTest').where}: {error} cannot be imported. Write it out as YAML."
        ) from None
    if not cases:
        raise _nothing_to_import(source, "test")
    return cases


def _grader(source: Source, given: Sequence[Item], baseline: Mapping[str, Any]) -> dict[str, Any]:
    """The configuration's own, or else the baseline's model, whose server has the data already."""
    keys = {"model": CHEAP_MODEL} if OWN_PROVIDER in baseline["model"] else dict(baseline)
    keys.pop("params", None)
    for entry in given[:1]:
        with source.listing_gaps(entry.where):
            keys = arm_keys(source, read_provider(source, entry), replace(entry, value={}))
    return {key: keys[key] for key in _OF_A_GRADER if key in keys} | {"input": baseline["input"]}


def _nothing_to_import(source: Source, what: str) -> InputError:
    left_out = f" Left out: {listed(source.gaps)}." if source.gaps else ""
    return InputError(
        f"{display(source.path)} has no {what} that can be imported.{left_out} Write them in the "
        "configuration, or in files that it names."
    )


def _running(source: Source, options: Item) -> dict[str, int]:
    keys = {}
    for key, item in options.fields().items():
        if key in _RUNNING and type(item.value) is int and item.value > 0:
            keys[_RUNNING[key]] = item.value
        else:
            source.leave_out(f"the option `{key}`", item.where)
    return keys


def _secrets(config: Item, entries: Sequence[Item], cases: Sequence[ImportedCase]) -> list[str]:
    """To be hidden wherever else they stand."""
    settings = [config.get("env").value, *(entry.value for entry in entries)]
    own = (
        {name: value}
        for case in cases
        for name, value in (case.variables | case.metadata).items()
        if isinstance(value, str) and is_credential(name, value)
    )
    found = [secret for one in [*settings, *own] for secret in named_secrets({"": one})]
    names = {entry.get("config").get("apiKeyEnvar").value for entry in entries}
    return [secret for secret in found if secret not in names]


def _as_suite(arms: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """A candidate inherits from the baseline, so what it lacks is set to null."""
    (name, baseline), *others = arms.items()
    candidates = {}
    for other, arm in others:
        keys = dict.fromkeys(baseline) | arm
        if "params" in baseline:
            keys["params"] = dict.fromkeys(baseline["params"]) | arm.get("params", {})
        # Another vendor or host does not inherit these two.
        candidates[other] = {
            key: value
            for key, value in keys.items()
            if value != baseline.get(key) or key in ("base_url", "api_key_env")
        }
    return {
        "baseline": {"name": name, **baseline},
        "candidates": candidates or {"edited": {"input": baseline["input"]}},
    }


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


class _Writer:
    def __init__(self, source: Source, cases: Sequence[ImportedCase]) -> None:
        self._source, self._cases = source, cases
        taken = [_ID, NOT_IMPORTED, KEY_POINTS, SHOULD_REFUSE, ABSENT_TERMS]
        self._columns = _Names([*taken, *_REFERENCES * any(case.rubrics for case in cases)])
        self._prompts = _Names()
        self.rows: list[dict[str, Any]] = [{_ID: case.id} for case in cases]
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
