"""A command that the user wrote, as words to run on one side of a git ref."""

import os
import re
import shlex
import shutil
from pathlib import Path

from noworse.errors import InputError
from noworse.programs.environment import variables
from noworse.records.places import Place
from noworse.records.secrets import Redactor, command_secrets
from noworse.records.wording import quoted

_SHELL_WORDS = {"|", "||", "&&", ";", "<", ">", ">>", "2>", "2>&1"}
_IS_WINDOWS = os.name == "nt"
_PYTHON = re.compile(r"((uv|poetry|pdm) run )?(python[\d.]*(\.exe)?|\S+\.py) ")


class Command:
    def __init__(self, written: str, place: Place, where: str) -> None:
        self._place, self._where = place, where
        self.written_words = words = _words(written, where)
        self.secrets = command_secrets(words)
        self.variables = variables(place)
        self.words = [self._program(words[0]), *map(self._on_this_side, words[1:])]
        self.is_python = bool(_PYTHON.match(" ".join([Path(words[0]).name, *words[1:], ""])))
        files = (place.path(word) for word in words if len(word) < 250)
        # Only the first: a later file may be one that it writes.
        self.script = next(
            (file for file in files if file.is_file() and not _is_installed(file)), None
        )
        if self.script and place.is_ignored(str(self.script)):
            raise InputError(
                f"{where}: git ignores {self.script.name}, so it has no earlier version. "
                "Run a committed script that builds it."
            )

    def _on_this_side(self, word: str) -> str:
        side = self._place.side
        if side is None or not side.is_old:
            return word
        return word.replace(f"{side.repository}{os.sep}", f"{side.source}{os.sep}")

    def _program(self, word: str) -> str:
        if os.sep in word or "/" in word:
            todays = self._place.home / word
            word = str(todays if _is_installed(todays) else self._place.path(word))
        if found := shutil.which(word, path=self.variables["PATH"]):
            return found
        raise InputError(
            f"{self._where}: {quoted(Redactor(self.secrets).text(Path(word).name))} is no program "
            "that can be run. Check its name and that it is executable, or put its interpreter "
            "before it, as in `python app.py`."
        )


def _words(written: str, where: str) -> list[str]:
    lexer = shlex.shlex(written, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if _IS_WINDOWS:
        lexer.escape = ""  # there a backslash parts folders
    try:
        words = list(lexer)
    except ValueError:
        words = []
    if not words or _SHELL_WORDS & set(words) or "{{" in written or "=" in words[0]:
        raise InputError(
            f"{where}: a command is a program and its arguments, as in `python app.py`, and gets "
            "its input as JSON on standard input. No shell runs it: close every quote, and put "
            "pipes and variables in a script."
        )
    return words


def _is_installed(path: Path) -> bool:
    """In a virtual environment, which both sides of a git ref share."""
    return (path.parent.parent / "pyvenv.cfg").exists()
