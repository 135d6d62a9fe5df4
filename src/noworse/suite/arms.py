"""From a suite's settings to arms, with everything that they name read."""

from collections.abc import Iterator, Sequence
from glob import iglob
from pathlib import Path
from typing import Any

from noworse.errors import InputError
from noworse.files.text import file_digest, read_text
from noworse.files.yaml_file import KeyPath
from noworse.programs.python_name import PYTHON, PythonName
from noworse.records.arms import AnswerFile, Arm
from noworse.records.cases import CaseSet
from noworse.records.wording import listed, quoted, suggestion
from noworse.suite.config import ArmConfig
from noworse.suite.content import read_examples, read_options
from noworse.suite.inheritance import inherit
from noworse.suite.loading import Suite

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
    reader = _ArmReader(suite, cases)
    arms = [reader.read(baseline.name, baseline, ("baseline",))]
    for name, changes in candidates.items():
        if not only or name in only:
            _refuse_edit_of_a_file(suite, name, changes or ArmConfig())
            arms.append(
                reader.read(name, inherit(baseline, changes or ArmConfig()), ("candidates", name))
            )
    return arms


def _refuse_edit_of_a_file(suite: Suite, name: str, changes: ArmConfig) -> None:
    edits = sorted(changes.model_fields_set - {"answers", "model", "price"})
    if edits and suite.config.baseline.answers and not changes.model and not changes.answers:
        raise InputError(
            f"{suite.at(('candidates', name))}: it changes {listed(f'`{key}`' for key in edits)}, "
            f"but "
            "inherits the baseline's file of answers, which no edit can reach. Give it a `model`, "
            "or `answers` of its own."
        )


def read_baseline(suite: Suite, cases: CaseSet) -> Arm:
    return read_arms(suite, cases, [suite.config.baseline.name])[0]


class _ArmReader:
    def __init__(self, suite: Suite, cases: CaseSet) -> None:
        self._suite = suite
        self._cases = cases
        self._python_values: dict[str, Any] = {}

    def read(self, name: str, config: ArmConfig, key: KeyPath) -> Arm:
        suite, cases = self._suite, self._cases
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
                digest=file_digest(path),
                predicted=answers.predicted,
                score=answers.score,
            )
            return Arm(name=name, place=suite.place, answers=file)
        options = self._source(config.options, (*key, "options"))
        examples = self._source(config.examples, (*key, "examples"))
        return Arm(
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
            structured=bool(config.structured),
            depends_on=self._declared(config.depends_on, (*key, "depends_on")),
            conversation=config.conversation,
            prompt=self._prompt(config, (*key, "prompt")) or None,
            input=config.input,
            options={}
            if options is None
            else read_options(options, cases, suite.at((*key, "options"))),
            examples=()
            if examples is None
            else read_examples(examples, cases, suite.at((*key, "examples"))),
        )

    def _source(self, value: object, key: KeyPath) -> Any:
        """A path, or the content itself."""
        if not isinstance(value, str):
            return value
        if not value.startswith(PYTHON):
            return self._suite.file(value, key)
        if value not in self._python_values:
            name = PythonName.parse(value, self._suite.place, self._suite.at(key))
            self._python_values[value] = name.value()
        content = self._python_values[value]
        if content is None or isinstance(content, str) != (key[-1] == "prompt"):
            wanted = "text" if key[-1] == "prompt" else "a list or a dict"
            raise InputError(
                f"{self._suite.at(key)}: {value} is {quoted(repr(content), 30)}. It must be "
                f"{wanted}, "
                "or a function that returns that."
            )
        return content

    def _prompt(self, config: ArmConfig, key: KeyPath) -> str | None:
        if config.prompt is None or config.prompt.file is None:
            return config.prompt.text if config.prompt else None
        source = self._source(config.prompt.file, key)
        return read_text(source) if isinstance(source, Path) else str(source)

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
