"""What a suite held when a run was made, so that a later verdict is never on another version."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import msgspec

from noworse.evaluate.gating import stored_arm
from noworse.evaluate.lineup import Lineup
from noworse.ledger.hashes import input_keys
from noworse.project.git import repository_of
from noworse.project.workspace import Workspace
from noworse.records.arms import Arm
from noworse.records.cases import content_hash
from noworse.records.places import Side
from noworse.records.secrets import Redactor
from noworse.records.settings import Gate
from noworse.suite.arms import read_arms
from noworse.suite.suite_file import read_suite
from noworse.targets.protocol import Target
from noworse.targets.providers import make_target

_PROGRAMS = ("python", "command")


class SuiteState(msgspec.Struct, frozen=True, kw_only=True):
    """Kept in the folder of a run with unlabelled cases, under `suite_state`."""

    parts: dict[str, str]
    """A hash of each part, by the words for it."""
    reads: dict[str, dict[str, str]]
    """For each arm, by its name in the suite: the files that its program read, with digests."""


def suite_state(workspace: Workspace, lineup: Lineup) -> SuiteState:
    config = workspace.suite.config
    # Against a git ref, the suite's baseline runs under another name.
    todays = {
        arm.name if arm.name in (config.candidates or {}) else config.baseline.name: arm
        for arm in lineup.arms.values()
        if not arm.place.is_old
    }
    programs = {name: lineup.targets[a.name] for name, a in todays.items() if _is_a_program(a)}
    files = {name: lineup.reads[name].project_files(read) for name, read in lineup.was_read.items()}
    return SuiteState(
        parts=_parts(workspace, [replace(a, name=name) for name, a in todays.items()], programs),
        reads={name: files.get(arm.name, {}) for name, arm in todays.items()},
    )


def changes_since(
    then: SuiteState, path: Path, gate: Gate, *, is_against_git: bool
) -> Iterator[str]:
    """`gate` is the run's, with the flags that it was given. No call is made."""
    repository = repository_of(path.parent) if is_against_git else None
    suite = read_suite(path, Side(repository, repository) if repository else None)
    if content_hash(suite.document.value) != then.parts.get(suite.path.name):
        yield suite.path.name
        return
    workspace = Workspace.of(suite, {"unlabelled": gate.unlabelled, "exact": gate.exact})
    arms = read_arms(suite, workspace.cases, list(then.reads))
    programs = {
        arm.name: make_target(arm, workspace.cases, serial=True)
        for arm in arms
        if _is_a_program(arm)
    }
    now = _parts(workspace, arms, programs)
    yield from (part for part, digest in then.parts.items() if digest != now.get(part))
    for name, target in programs.items():
        if target.reads:
            yield from target.reads.changed(then.reads[name])


def _is_a_program(arm: Arm) -> bool:
    return arm.provider in _PROGRAMS


def _parts(
    workspace: Workspace, arms: Iterable[Arm], programs: Mapping[str, Target]
) -> dict[str, str]:
    suite, cases, scorers = workspace.suite, workspace.cases, workspace.scorers
    files = cases.attached and input_keys(cases)
    parts: dict[str, object] = {
        suite.path.name: suite.document.value,
        "the cases": [cases.table.frame.to_dict(as_series=False), files],
        "the scorers": [scorer.fingerprint for scorer in scorers.by_metric.values()],
    }
    for grader in filter(None, [scorers.judge, workspace.labeller]):
        parts[f"the {grader.arm.name}"] = _content(grader.arm)
    for arm in arms:
        code = programs[arm.name].identity if arm.name in programs else None
        parts[f"arm {arm.name}"] = [_content(arm), code]
    return {part: content_hash(content) for part, content in parts.items()}


def _content(arm: Arm) -> object:
    return [stored_arm(arm, Redactor([])), arm.answers and arm.answers.digest]
