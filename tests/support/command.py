"""Running `noworse` as a user would."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass

from noworse.cli.main import run


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def said(self):
        """Everything printed, with line wraps undone."""
        return " ".join((self.out + " " + self.err).split())


class Command:
    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, *arguments):
        self._capsys.readouterr()
        code = run([str(argument) for argument in arguments])
        ran = Ran(code, *self._capsys.readouterr())
        assert code != 70, ran.err
        return ran

    def refuses(self, *arguments):
        ran = self(*arguments)
        assert ran.code == 2, ran.said
        assert ran.out == ""
        return ran.said


def start(*arguments, **options):
    """The command as a process of its own."""
    return subprocess.Popen(
        [sys.executable, "-m", "noworse", *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )


@contextmanager
def serving(command, *flags):
    """`review` or `label`, and its page's address."""
    with start(command, "--no-browser", "--json", *flags) as process:
        try:
            yield process, process.stderr.readline().split()[-1]
        finally:
            process.kill()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)
