"""From a suite file to its cases and arms."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from noworse.errors import InputError
from noworse.files.tables import read_table
from noworse.files.text import display, opening, read_text
from noworse.files.yaml_file import Document, KeyPath, read_yaml
from noworse.records.arms import AnswerFile, Arm
from noworse.records.cases import GIVEN, LABEL, CaseSet, Metric
from noworse.records.settings import Gate
from noworse.records.tables import Table
from noworse.records.wording import listed, quoted, suggestion
from noworse.suite.cases import load_cases, refuse_absent_gold
from noworse.suite.columns import ALL_USUAL_NAMES, choose, first_usual
from noworse.suite.config import TYPED_KEYS, ArmConfig, SuiteConfig
from noworse.suite.content import read_examples, read_options
from noworse.suite.inheritance import inherit
from noworse.suite.slices import gate_columns
from noworse.suite.validation import validated

SUITE_NAME = "noworse.yaml"


@dataclass(frozen=True)
class Suite:
    path: Path
    document: Document
    config: SuiteConfig

    @property
    def folder(self) -> Path:
        return self.path.parent

    def at(self, key: Sequence[str | int]) -> str:
        return _place(self.document, key)

    def file(self, written: str, key: KeyPath) -> Path:
        path = self.folder / written
        if "\n" in written or len(written) > 250 or not path.exists():
            near = suggestion(written, [file.name for file in self.folder.iterdir()])
            inline = " For the prompt itself, write `{text: ...}`." if key[-1] == "prompt" else ""
            raise InputError(
                f"{self.at(key)}: there is no file {quoted(written)} beside the "
                f"suite.{near or inline}"
            )
        return path


def find_suite(path: Path) -> Path:
    path = path.absolute() / SUITE_NAME if path.is_dir() else path.absolute()
    if not path.exists():
        raise InputError(
            f"There is no suite at {display(path)}. Name its file or folder, "
            "or write one with `noworse init`."
        )
    return path


def read_suite(path: Path) -> Suite:
    document = read_yaml(path, typed_keys=TYPED_KEYS)
    config = validated(SuiteConfig, document.value or {}, lambda key: _place(document, key))
    return Suite(path, document, config)


def _place(document: Document, key: Sequence[str | int]) -> str:
    names = ".".join(part for part in key if isinstance(part, str) and "[" not in part)
    return f"{document.at(key)}, {names}" if names else document.at(key)


def read_cases(suite: Suite, gate: Gate) -> CaseSet:
    config = suite.config
    named = [*(config.expect or ()), *filter(None, [config.id]), *gate_columns(gate)]
    table = read_table(suite.file(config.cases, ("cases",)), expected=[*ALL_USUAL_NAMES, *named])
    metrics = _metrics(suite, table)
    text_column = first_usual(table, "text")
    cases = load_cases(
        table,
        id_column=table.require(config.id, "for `id`")
        if config.id
        else choose(table, "id", None, "id:"),
        text_column=None if text_column in [metric.column for metric in metrics] else text_column,
        metrics=metrics,
        exact=gate.exact,
    )
    refuse_absent_gold(cases)
    return cases


def _metrics(suite: Suite, table: Table) -> list[Metric]:
    expect = suite.config.expect
    if expect is None:
        column = choose(table, "gold", None, "expect:")
        arms = [suite.config.baseline, *filter(None, (suite.config.candidates or {}).values())]
        if not column and not any(arm.model for arm in arms):
            return [Metric("score", GIVEN, None)]
        if not column:
            raise InputError(
                f"{suite.document.name} does not say which column of {table.name} holds the right "
                f"answers. Add `expect: COLUMN`. {table.column_list()}"
            )
        expect = {column: LABEL}
    for name, scorer in expect.items():
        if scorer != LABEL:
            raise InputError(f"{suite.at(('expect', name))}: there is no scorer {quoted(scorer)}.")
    columns = {table.require(name, "for `expect`"): scorer for name, scorer in expect.items()}
    return [Metric(column, scorer, column) for column, scorer in columns.items()]


def read_arms(suite: Suite, cases: CaseSet, only: Sequence[str] = ()) -> list[Arm]:
    """The baseline, then the candidates: all, or those named in `only`."""
    baseline, candidates = suite.config.baseline, suite.config.candidates or {}
    if baseline.name in candidates:
        where = suite.at(("candidates", baseline.name))
        raise InputError(f"{where}: the baseline has this name. Rename one of them.")
    for name in only:
        if name != baseline.name and name not in candidates:
            names = [baseline.name, *candidates]
            raise InputError(
                f"{suite.document.name} has no arm {quoted(name)}.{suggestion(name, names)} "
                f"Its arms: {listed(names, most=20)}."
            )
    arms = [read_baseline(suite, cases)]
    for name, changes in candidates.items():
        if not only or name in only:
            config = inherit(baseline, changes or ArmConfig())
            arms.append(_read_arm(suite, cases, name, config, ("candidates", name)))
    return arms


def read_baseline(suite: Suite, cases: CaseSet) -> Arm:
    return _read_arm(suite, cases, suite.config.baseline.name, suite.config.baseline, ("baseline",))


def _read_arm(suite: Suite, cases: CaseSet, name: str, config: ArmConfig, key: KeyPath) -> Arm:
    if bool(config.model) == bool(config.answers):
        raise InputError(
            f"{suite.at(key)}: an arm takes either `model` (such as `local` or "
            "`openai:gpt-4o-mini`) or `answers` (a file)."
        )
    if answers := config.answers:
        path = suite.file(answers.file, (*key, "answers"))
        file = AnswerFile(
            path=path,
            written_as=answers.file,
            digest=_digest(path),
            predicted=answers.predicted,
            score=answers.score,
        )
        return Arm(name=name, answers=file)

    def source(part: str, value: object) -> object:
        return suite.file(value, (*key, part)) if isinstance(value, str) else value

    prompt = config.prompt and config.prompt.text
    if config.prompt and config.prompt.file is not None:
        prompt = read_text(suite.file(config.prompt.file, (*key, "prompt")))
    options, examples = source("options", config.options), source("examples", config.examples)
    return Arm(
        name=name,
        model=config.model,
        base_url=config.base_url,
        api_key_env=config.api_key_env,
        params={name: value for name, value in (config.params or {}).items() if value is not None},
        prompt=prompt or None,
        input=config.input,
        options={}
        if options is None
        else read_options(options, cases, suite.at((*key, "options"))),
        examples=()
        if examples is None
        else read_examples(examples, cases, suite.at((*key, "examples"))),
    )


def _digest(path: Path) -> str:
    with opening(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
