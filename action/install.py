"""Installs noworse as a tool, so that it runs the suite's code with the job's Python."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

BAD_INPUT = 2


def requirements(source: Path, names: list[str]) -> list[str]:
    """A name that is not an extra of noworse is a vendor's, and so an extra of any-llm."""
    project = tomllib.loads((source / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    own = {name for name in names if name in project["optional-dependencies"]}
    arguments = []
    if vendors := [name for name in names if name not in own]:
        own.add("providers")
        arguments = ["--with", f"any-llm-sdk[{','.join(vendors)}]"]
    return [*arguments, f"{source}[{','.join(sorted(own))}]" if own else str(source)]


def main() -> int:
    names = os.environ["EXTRAS"].lower().replace(",", " ").split()
    if not all(re.fullmatch(r"[a-z0-9]+", name) for name in names):
        error = (
            "Error: the input `extras` must be names with commas between, such as `mcp,bedrock`."
        )
        print(error, file=sys.stderr)
        Path(os.environ["FOLDER"], "error.txt").write_text(error, encoding="utf-8")
        return BAD_INPUT
    installer = Path(os.environ["RUNNER_TEMP"], "noworse", "installer")
    wanted = requirements(Path(os.environ["GITHUB_ACTION_PATH"]), names)
    for command in (
        [sys.executable, "-I", "-m", "venv", str(installer)],
        [f"{installer}/bin/python", "-I", "-m", "pip", "install", "--quiet", "uv"],
        # Not quiet, since uv only warns of an extra that does not exist.
        [f"{installer}/bin/uv", "tool", "install", "--force", "--python", sys.executable, *wanted],
    ):
        if code := subprocess.call(command):
            return code
    return 0


if __name__ == "__main__":
    sys.exit(main())
