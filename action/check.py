"""Runs `noworse check` and exits as it does. Without a verdict, it leaves `error.txt`."""

import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

BAD_INPUT = 2


def run_check(arguments: list[str], folder: Path) -> tuple[int, str]:
    """The exit code, and the message of an error in the input."""
    program = Path(os.environ["RUNNER_TEMP"], "noworse", "bin", "noworse")
    base, suite = os.environ["NOWORSE_ACTION_BASE"], os.environ["NOWORSE_ACTION_SUITE"]
    against = [] if "--drift" in arguments else ["--against", base]
    command = [str(program), "check", *arguments, *against, "--out", str(folder)]
    error: list[str] = []
    with subprocess.Popen(
        [*command, "--", suite], stderr=subprocess.PIPE, encoding="utf-8", errors="replace"
    ) as process:
        # The runner signals only this process, and noworse must hear of it to keep paid answers.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda heard, _: process.send_signal(heard))
        for line in process.stderr or ():
            sys.stderr.write(line)
            if line.startswith(("Error: ", "Usage: ")) or error:
                error.append(line)
    return process.returncode, "".join(error) if process.returncode == BAD_INPUT else ""


def main() -> int:
    folder = Path(os.environ["NOWORSE_ACTION_FOLDER"])
    try:
        arguments = shlex.split(os.environ["NOWORSE_ACTION_ARGUMENTS"])
    except ValueError as problem:
        code, error = BAD_INPUT, f"Error: the input `arguments` cannot be read: {problem}."
        print(error, file=sys.stderr)
    else:
        code, error = run_check(arguments, folder)
    written = folder / "result.json"
    result = json.loads(written.read_bytes()) if written.exists() else None
    if result and result["exit_code"] == code:
        with Path(os.environ["GITHUB_OUTPUT"]).open("a", encoding="utf-8") as output:
            output.write(f"verdict={result['verdict']}\n")
        return code
    if not error:
        error = f"noworse exited {code} with no verdict."
        print(error, file=sys.stderr)
    (folder / "error.txt").write_text(error, encoding="utf-8")
    # Such as after --dry-run: a job that checked nothing must not pass.
    return code or BAD_INPUT


if __name__ == "__main__":
    sys.exit(main())
