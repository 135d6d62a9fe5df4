"""From a configuration to the keys of a suite, its cases and its files."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from noworse.errors import InputError
from noworse.files.text import display
from noworse.files.values import as_text
from noworse.importers.promptfoo_config.cases import ImportedCase, default_test, read_cases
from noworse.importers.promptfoo_config.prompts import read_prompts
from noworse.importers.promptfoo_config.providers import (
    arm_keys,
    provider_entries,
    read_provider,
)
from noworse.importers.promptfoo_config.source import Item, NoCounterpartError, Source, read_data
from noworse.importers.promptfoo_config.writer import OWN_PROVIDER, TEST_ID, Writer
from noworse.records.model_names import CHEAP_MODEL
from noworse.records.secrets import Redactor, is_credential, named_secrets
from noworse.records.wording import listed

CASES_FILE = "cases.jsonl"
_READ = ("prompts", "providers", "targets", "tests", "defaultTest", "evaluateOptions")
_ONLY_DESCRIBE = ("description", "$schema", "assertionTemplates")
_OF_A_GRADER = ("model", "base_url", "api_key_env", "params")
_RUNNING = {"repeat": "repeats", "maxConcurrency": "concurrency"}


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
    writer = Writer(source, cases)
    arms = writer.arms(read_prompts(source, config.get("prompts")), providers)
    if not arms:
        raise _nothing_to_import(source, "prompt")
    suite: dict[str, Any] = {"cases": CASES_FILE, "id": TEST_ID, "expect": writer.expect() or None}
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
        if key in _RUNNING and re.fullmatch(r"[1-9][0-9]{0,8}", count := as_text(item.value)):
            keys[_RUNNING[key]] = int(count)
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
