"""`python:FILE:NAME`: a value or a function in the user's code."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import msgspec

from noworse.errors import InputError
from noworse.programs.environment import interpreter, source_root, variables
from noworse.programs.held_function import HeldFunction
from noworse.programs.imports import is_literal_in, source_digests
from noworse.programs.process import Exited, Process
from noworse.programs.read_log import ReadLog, read_log
from noworse.programs.signature import Function
from noworse.records.places import Place
from noworse.records.wording import quoted, shortened, suggestion

PYTHON = "python:"
_DOTTED = r"[^\W\d]\w*(\.[^\W\d]\w*)*"
_NO_CONTENT = (".env", "_version.py")


@dataclass(frozen=True, kw_only=True)
class PythonName:
    written: str
    where: str
    """What names it, for messages."""
    place: Place
    source: str
    """A file, or a module's dotted name."""
    name: str
    folders: Sequence[Path] = ()
    """Where to look for modules before the usual places."""
    log: Path | None = None
    """Where its process is to log what it reads."""

    @classmethod
    def parse(cls, written: str, place: Place, where: str) -> Self:
        source, _, name = (part.strip() for part in written.partition(":")[2].rpartition(":"))
        is_file = source.endswith(".py")
        if not re.fullmatch(_DOTTED, name) or not (is_file or re.fullmatch(_DOTTED, source)):
            raise InputError(
                f"{where}: write {quoted(written)} as python:FILE:NAME, such as "
                "python:app.py:answer."
            )
        if is_file and not (file := place.path(source)).is_file():
            near = suggestion(file.name, [other.name for other in file.parent.glob("*.py")])
            raise InputError(f"{where}: there is no file {quoted(source)} beside the suite.{near}")
        if is_file and place.is_ignored(source):
            raise InputError(
                f"{where}: git ignores {quoted(source)}, so it has no earlier version. Commit it."
            )
        return cls(written=written, where=where, place=place, source=source, name=name)

    def value(self) -> Any:
        """A function is called, with no arguments."""
        with read_log() as log:
            with closing(replace(self, log=log.path).start(wants_value=True)) as process:
                value = msgspec.json.decode(self.greeting(process))
            if self.place.is_old:
                self._refuse_ignored_source(value, log)
        return value

    def _refuse_ignored_source(self, value: Any, log: ReadLog) -> None:
        files = [Path(name) for kind, name in log.news() if kind == "file" and Path(name).is_file()]
        ignored = [file for file in files if self.place.is_ignored(str(file))]
        suspects = [file.name for file in ignored if not file.name.startswith(_NO_CONTENT)]
        code = [file for file in files if file.suffix == ".py" and file not in ignored]
        if suspects and not is_literal_in(code, value):
            raise InputError(
                f"{self.where}: {self.written} reads {quoted(suspects[0])}, which git ignores, so "
                "it has no earlier version. Commit that file, or build the value from its sources."
            )

    def function(self) -> Function:
        if self.written not in self.place.inspected:
            with closing(self.start()) as process:
                self.place.inspected[self.written] = bytes(self.greeting(process))
        return msgspec.json.decode(self.place.inspected[self.written], type=Function)

    def digests(self, function: Function) -> dict[str, str]:
        """The same on both sides of a git ref, if the files are."""
        if (key := f"files of {self.written}") not in self.place.inspected:
            folders = [Path(folder) for folder in function.folders]
            self.place.inspected[key] = source_digests(
                map(Path, function.files), folders, source_root(self.place)
            )
        return dict(self.place.inspected[key])

    def call_each(self, requests: Sequence[bytes], timeout: float) -> Iterator[Exited]:
        """One after another. A call that ends or hangs the process fails alone."""
        remaining = list(reversed(requests))
        while remaining:
            with closing(self.start(serial=True)) as process:
                self.greeting(process)
                while remaining and process.is_alive:
                    try:
                        yield process.call(remaining.pop()).result(timeout)
                    except TimeoutError:
                        yield Exited(error=f"No result within {timeout:g} seconds")
                        break

    def start(
        self,
        *,
        wants_value: bool = False,
        serial: bool = False,
        say: Callable[[str], None] | None = None,
        secrets: Sequence[str] = (),
    ) -> Process:
        is_file, root = self.source.endswith(".py"), source_root(self.place)
        task = {
            "file": str(self.place.path(self.source).resolve()) if is_file else None,
            "module": self.source,
            "name": self.name,
            "root": str(root),
            "paths": [str(path) for path in (*self.folders, self.place.folder, root / "src", root)],
            "wants_value": wants_value,
            "serial": serial,
        }
        return Process(self.place, task, say, secrets, environment=variables(self.place, self.log))

    def greeting(self, process: Process) -> msgspec.Raw:
        outcome = process.greeting.result()
        if outcome.error is None:
            return outcome.value
        advice = ""
        if outcome.error.startswith("ModuleNotFoundError") or outcome.died:
            advice = (
                f" It ran with {interpreter(self.place)}; set NOWORSE_PYTHON if the project "
                "uses another."
            )
        raise InputError(
            f"{self.where}: {self.written} cannot be loaded. "
            f"{shortened(outcome.error, 400)}.{advice}"
        )


def find_function(written: str, place: Place, where: str) -> PythonName | HeldFunction:
    if written in place.functions:
        return HeldFunction(written=written, where=where, place=place)
    return PythonName.parse(written, place, where)
