"""From a suite's settings to arms, with everything that they name read."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from glob import iglob
from pathlib import Path
from typing import Any

from noworse.errors import InputError
from noworse.files.text import file_digest, read_small_file
from noworse.files.yaml_file import KeyPath
from noworse.programs.python_name import PYTHON, PythonName
from noworse.records.arms import LOCAL, AnswerFile, Arm, provider_of
from noworse.records.cases import CaseSet
from noworse.records.grades import QUERY_FILES
from noworse.records.metric_kinds import JUDGE
from noworse.records.model_names import CHEAP_MODEL
from noworse.records.tools import Tool
from noworse.records.wording import listed, quoted, suggestion
from noworse.suite.attaching import attach_column
from noworse.suite.blocks import Blocks
from noworse.suite.config import ArmConfig, JudgeConfig, LabellerConfig, PromptConfig
from noworse.suite.content import is_mcp, read_examples, read_options, read_tools
from noworse.suite.inheritance import SOURCES, inherit
from noworse.suite.routes import read_route
from noworse.suite.suite_file import Suite

_NEVER_INPUTS = {".git", ".noworse", "noworse-ledger", "__pycache__", ".venv", "node_modules"}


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
    chosen = {name: own for name, own in candidates.items() if not only or name in only}
    routes = (own.route for own in chosen.values() if own and own.route)
    parents = {parent for route in routes for parent in route.parents(baseline.name)}
    reader = _ArmReader(suite, cases)
    arms = [reader.read(baseline.name, baseline, ("baseline",))]
    for name, own in candidates.items():
        if name in chosen or name in parents:
            changes, key = own or ArmConfig(), ("candidates", name)
            _refuse_unreachable_edit(suite, name, changes)
            arm = reader.edit(reader.read(name, inherit(baseline, changes), key), changes, key)
            arms.append(replace(arm, only_for_a_route=name not in chosen))
    return arms


def _refuse_unreachable_edit(suite: Suite, name: str, changes: ArmConfig) -> None:
    edits = sorted(changes.model_fields_set - {*SOURCES, "price"})
    inherits_a_file = suite.config.baseline.answers and not changes.model and not changes.answers
    if edits and (changes.route or inherits_a_file):
        raise InputError(
            f"{suite.at(('candidates', name))}: it changes {listed(f'`{key}`' for key in edits)}, "
            "but takes answers that already exist, which no edit can reach. Give the edit to an "
            "arm with a `model`."
        )


def read_baseline(suite: Suite, cases: CaseSet) -> Arm:
    return read_arms(suite, cases, [suite.config.baseline.name])[0]


def read_judge(suite: Suite, cases: CaseSet, config: JudgeConfig) -> Arm:
    return _grader(_ArmReader(suite, cases).read(JUDGE, config.as_arm(), ("judge",)), cases)


def read_labeller(suite: Suite, cases: CaseSet, config: LabellerConfig) -> Arm:
    return _grader(_ArmReader(suite, cases).read("labeller", config.as_arm(), ("labeller",)), cases)


def _grader(arm: Arm, cases: CaseSet) -> Arm:
    return replace(arm, attach=QUERY_FILES) if cases.attached else arm


def _overlap(block: str, other: str) -> bool:
    return f"{block}/".startswith(f"{other}/") or f"{other}/".startswith(f"{block}/")


class _ArmReader:
    def __init__(self, suite: Suite, cases: CaseSet) -> None:
        self._suite = suite
        self._cases = cases
        self._python_values: dict[str, Any] = {}
        self._tool_lists: dict[str, tuple[Tool, ...]] = {}

    def read(self, name: str, config: ArmConfig, key: KeyPath) -> Arm:
        suite, cases = self._suite, self._cases
        if sum(bool(getattr(config, source)) for source in SOURCES) != 1:
            raise InputError(
                f"{suite.at(key)}: an arm takes either `model` (such as `local` or "
                f"`{CHEAP_MODEL}`), `answers` (a file) or `route`."
            )
        if config.route and key == ("baseline",):
            raise InputError(
                f"{suite.at(key)}: only a candidate can be a `route`. Give the baseline a `model` "
                "or `answers`."
            )
        if config.route:
            return Arm(
                name=name,
                place=suite.place,
                route=read_route(suite, config.route, cases, (*key, "route")),
            )
        if answers := config.answers:
            path = suite.file(answers.file, (*key, "answers"))
            file = AnswerFile(
                path=path,
                written_as=answers.file,
                digest=file_digest(path),
                arm=answers.arm,
                predicted=answers.predicted,
                score=answers.score,
                orders=answers.orders,
            )
            return Arm(name=name, place=suite.place, answers=file, price=config.price)
        options = self._source(config.options, (*key, "options"))
        examples = self._source(config.examples, (*key, "examples"))
        arm = Arm(
            name=name,
            place=suite.place,
            model=config.model,
            base_url=config.base_url,
            api_key_env=config.api_key_env,
            headers=config.headers or {},
            params={
                name: value for name, value in (config.params or {}).items() if value is not None
            },
            price=config.price,
            caching=config.caching,
            tokenizer=config.tokenizer,
            structured=bool(config.structured),
            depends_on=self._declared(config.depends_on, (*key, "depends_on")),
            conversation=config.conversation,
            attach=self._attach(config, (*key, "attach")),
            prompt=self._text(config.prompt, (*key, "prompt")) or None,
            input=config.input,
            questions=self._questions(config, (*key, "questions")),
            tools=self._tools(config.tools, (*key, "tools")),
            options={}
            if options is None
            else read_options(options, cases, suite.at((*key, "options"))),
            examples=()
            if examples is None
            else read_examples(examples, cases, suite.at((*key, "examples"))),
        )
        return self.edit(arm, config, ("baseline",))

    def edit(self, arm: Arm, config: ArmConfig, key: KeyPath) -> Arm:
        """Apply `drop` and `replace`."""
        if not config.drop and not config.replace:
            return arm
        blocks = Blocks(arm, self._cases)
        texts: dict[str, str] = {}
        for written in config.drop or ():
            for group in blocks.select(written, self._suite.at((*key, "drop"))).values():
                texts |= {block.name: "" for block in group}
        for written, new in (config.replace or {}).items():
            where = self._suite.at((*key, "replace", written))
            block, *more = (
                block for group in blocks.select(written, where).values() for block in group
            )
            if more:
                raise InputError(
                    f"{where}: that names {len(more) + 1} blocks. Replace one, such as "
                    f"{block.name}."
                )
            if any(_overlap(block.name, edited) for edited in texts):
                raise InputError(f"{where}: another edit already covers {block.name}. Keep one.")
            if block.kind == "examples" and not self._cases.text_column:
                raise InputError(
                    f"{where}: the examples have no text column to replace. Edit their file."
                )
            texts[block.name] = self._text(new, (*key, "replace", written)) or ""
        return blocks.edited(texts)

    def _source(self, value: object, key: KeyPath) -> Any:
        """A path, or the content itself."""
        if not isinstance(value, str):
            return value
        if not value.startswith(PYTHON):
            return self._suite.file(value, key)
        if value not in self._python_values:
            name = PythonName.parse(value, self._suite.place, self._suite.at(key))
            self._python_values[value] = name.value()
        content, is_text = self._python_values[value], key[-1] == "prompt" or "replace" in key[1:]
        if content is None or isinstance(content, str) != is_text:
            wanted = "text" if is_text else "a list or a dict"
            raise InputError(
                f"{self._suite.at(key)}: {value} is {quoted(repr(content), 30)}. It must be "
                f"{wanted}, or a function that returns that."
            )
        return content

    def _attach(self, config: ArmConfig, key: KeyPath) -> str | None:
        if not config.attach:
            return None
        if (provider := provider_of(config.model)) in (LOCAL, "systemone"):
            raise InputError(
                f"{self._suite.at(key)}: `{provider}` reads only text. Use a model that takes "
                "files, or give this arm `attach: null`."
            )
        return attach_column(self._cases, config.attach, self._suite.at(key))

    def _questions(self, config: ArmConfig, key: KeyPath) -> dict[str, tuple[str, str | None]]:
        fields, questions = self._cases.label_fields, {}
        for name, question in (config.questions or {}).items():
            if (field := self._cases.table.find(name)) is None or field not in fields:
                raise InputError(
                    f"{self._suite.at(key)}: {quoted(name)} is not a label column in "
                    f"`expect`.{suggestion(name, fields)}"
                )
            questions[field] = (str(question.type), question.instructions)
        return questions if provider_of(config.model) == "systemone" else {}

    def _tools(self, value: object, key: KeyPath) -> tuple[Tool, ...]:
        if value is None or value == []:
            return ()
        if repr(value) not in self._tool_lists:
            where = self._suite.at(key)
            source = value if is_mcp(value) else self._source(value, key)
            self._tool_lists[repr(value)] = read_tools(source, self._suite.place, where)
        return self._tool_lists[repr(value)]

    def _text(self, config: PromptConfig | None, key: KeyPath) -> str | None:
        if config is None or config.file is None:
            return config.text if config else None
        source = self._source(config.file, key)
        return read_small_file(source) if isinstance(source, Path) else str(source)

    def _declared(self, patterns: Sequence[str] | None, key: KeyPath) -> dict[str, str] | None:
        if not patterns:
            return None
        digests: dict[str, str] = {}
        for pattern in patterns:
            files = dict(self._files(pattern))
            if not files and not self._suite.place.is_old:
                raise InputError(
                    f"{self._suite.at(key)}: no file matches {quoted(pattern)} beside the suite. "
                    "Correct it, or take it out."
                )
            digests |= {name: file_digest(file) for name, file in files.items()}
        return dict(sorted(digests.items()))

    def _files(self, pattern: str) -> Iterator[tuple[str, Path]]:
        """Each file with a name that is the same on both sides of a git ref."""
        place = self._suite.place
        exact = [pattern] if place.path(pattern).exists() else None
        for match in exact or iglob(pattern, root_dir=place.folder, recursive=True):  # noqa: PTH207
            path = place.path(match)
            for file in path.rglob("*") if path.is_dir() else [path]:
                name = Path(match, file.relative_to(path))
                if file.is_file() and not _NEVER_INPUTS & (
                    set(name.parts) - set(Path(pattern).parts)
                ):
                    yield name.as_posix(), file
