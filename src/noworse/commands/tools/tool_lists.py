"""The tool lists that `noworse tools` is pointed at: a suite's, or bare files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from noworse.errors import InputError
from noworse.files.yaml_file import read_yaml
from noworse.programs.python_name import PYTHON, PythonName
from noworse.project.against import both_sides
from noworse.project.workspace import Workspace
from noworse.records.arms import Arm
from noworse.records.places import Place
from noworse.records.secrets import Redactor, command_secrets
from noworse.records.wording import quoted, shortened
from noworse.suite.arms import read_arms
from noworse.suite.content import is_mcp, read_tools
from noworse.suite.suite_file import find_suite


@dataclass(frozen=True, kw_only=True)
class ToolLists:
    workspace: Workspace | None
    baseline: Arm
    changed: Sequence[Arm]
    """Those to set against the baseline."""
    shown: Arm


def tool_lists(sources: Sequence[str], *, arm: str | None, against: str | None) -> ToolLists:
    first, *rest = sources or ["."]
    if not _is_suite(first):
        if arm or against or len(rest) > 1:
            raise InputError(
                "With tools files, name one, or the old and the new. --arm and --against need a "
                "suite."
            )
        arms = [_bare(source) for source in sources]
        return ToolLists(workspace=None, baseline=arms[0], changed=arms[1:], shown=arms[-1])
    if rest:
        raise InputError("Name one suite, or one or two tools files.")
    only = [arm] if arm else []
    workspace = Workspace.at(Path(first), {})
    if against:
        with both_sides(find_suite(Path(first)), against) as sides:
            arms = sides.arms(workspace.cases, only)
    else:
        arms = read_arms(workspace.suite, workspace.cases, only)
    shown = arms[-1] if arm or against else arms[0]
    if not shown.tools:
        raise InputError(
            f"Arm {quoted(shown.name)} has no `tools`. Add them, or name a tools file."
        )
    return ToolLists(
        workspace=workspace,
        baseline=arms[0],
        changed=[one for one in arms[1:] if one.tools],
        shown=shown,
    )


def _is_suite(source: str) -> bool:
    if is_mcp(source) or source.startswith(PYTHON):
        return False
    path = Path(source)
    if path.suffix.lower() not in (".yaml", ".yml"):
        return path.is_dir()
    value = read_yaml(path).value
    return isinstance(value, dict) and "baseline" in value


def _bare(source: str) -> Arm:
    place = Place(Path.cwd())
    name = shortened(
        Redactor(command_secrets(source.removeprefix("mcp:").split())).text(source), 200
    )
    if source.startswith(PYTHON):
        content = PythonName.parse(source, place, name).value()
    else:
        content = source if is_mcp(source) else Path(source)
    return Arm(name=name, place=place, tools=read_tools(content, place, name))
