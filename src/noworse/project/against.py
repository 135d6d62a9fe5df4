"""`check --against REF`: the baseline as it stood at a git ref, against the working tree's."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from noworse.errors import InputError
from noworse.evaluate.lineup import Lineup
from noworse.files.text import display
from noworse.project.git import (
    changed_files,
    export,
    has_file,
    head_commit,
    merge_base,
    repository_of,
)
from noworse.project.links import share_ignored
from noworse.project.loosening import loosenings
from noworse.project.moved_pin import pin_loosenings
from noworse.records.arms import Arm
from noworse.records.cases import CaseSet
from noworse.records.notices import Notice, note, warning
from noworse.records.places import Side
from noworse.records.results import Against
from noworse.records.wording import listed
from noworse.suite.arms import read_arms, read_baseline
from noworse.suite.suite_file import Suite, read_suite
from noworse.targets.own_service import OwnService

WORKING_TREE = "working-tree"
_RUN_HERE = ("python", "command")
_LIBRARY_LIST = r"requirements.*\.txt|.*\.lock|.*-lock\.(json|yaml)|pylock.*\.toml"


@dataclass(frozen=True, kw_only=True)
class Sides:
    ref: str
    commit: str
    old: Suite
    new: Suite
    shared: Sequence[str]
    """Ignored files, which both sides see as they are today."""
    changed: Sequence[str]

    def arms(self, cases: CaseSet, only: Sequence[str]) -> list[Arm]:
        """The suite's candidates take part only when they are named."""
        todays, *named = read_arms(self.new, cases, only or [self.new.config.baseline.name])
        taken = {arm.name for arm in named}
        names = [f"{name} (git)" if name in taken else name for name in (self.ref, WORKING_TREE)]
        old = replace(
            read_baseline(self.old, cases), name=names[0] if self.ref != WORKING_TREE else "base"
        )
        # A router that draws on the suite's baseline means today's.
        renamed = {todays.name: names[1]}
        named = [replace(arm, route=arm.route and arm.route.renamed(renamed)) for arm in named]
        return [old, replace(todays, name=names[1]), *named]

    def record(self, cases: CaseSet) -> Against:
        old, new = self.old, self.new
        loosened = (*pin_loosenings(old, new, cases), *loosenings(old, new, cases))
        return Against(ref=self.ref, commit=self.commit, loosened=loosened)

    def unchanged_warnings(self, lineup: Lineup) -> Iterator[Notice]:
        """Whether a program is unchanged may be known only once it has answered."""
        todays = lineup.candidates[0]
        if todays.name not in lineup.unchanged:
            return
        if lineup.has_nothing_to_compare and not self.changed:
            is_here = head_commit(self.new.place.home) == self.commit
            why = "this commit is already on it" if is_here else "this branch changes no file"
            yield warning(
                "nothing_compared",
                f"Nothing was compared with {self.ref}: {why}, and no tracked file is edited. Run "
                "this on the branch with the change, or name an earlier commit, as in `--against "
                "HEAD~1`.",
            )
        reads = lineup.reads.get(todays.name)
        if reads and (unread := reads.nearby.differing):
            yield warning(
                "unlisted_edits",
                f"This change edits {listed(unread, 4)}, which `depends_on` does not list and the "
                "program was not seen to read. List any that it does read.",
            )

    def notices(self, lineup: Lineup) -> Iterator[Notice]:
        yield from self._service_warnings(lineup)
        data = [name for name in self.shared if not Path(name).name.startswith(".env")]
        if data and lineup.baseline.provider in _RUN_HERE:
            yield note(
                "ignored_files_shared",
                f"Both sides see today's {listed(data, 4)}, which git ignores.",
            )
        todays = lineup.candidates[0]
        if todays.provider not in _RUN_HERE:
            return
        if locks := [name for name in self.changed if re.fullmatch(_LIBRARY_LIST, Path(name).name)]:
            yield warning(
                "libraries_untested",
                f"{listed(locks, 3)} changed, but both sides run with today's libraries, so that "
                "change is not tested.",
            )

    def _service_warnings(self, lineup: Lineup) -> Iterator[Notice]:
        """noworse does not deploy a service, so one address is one version of its code."""
        old, new = (lineup.targets.get(arm.name) for arm in (lineup.baseline, lineup.candidates[0]))
        if not isinstance(old, OwnService) or not isinstance(new, OwnService):
            return
        same_place = old.address == new.address and old.arm.headers == new.arm.headers
        if not same_place or new.arm.name in lineup.unchanged:
            return
        if all(old.request(case) == new.request(case) for case in lineup.calls.cases):
            raise InputError(
                f"Both sides would send the same requests to {new.label}, so the code of "
                f"{self.ref} would never run. Start that version at another address and make "
                "today's a candidate, or run the code as `python:` or `command:`."
            )
        yield warning(
            "same_service",
            f"Both sides ask {new.label}. Only what it is sent is tested, and not its code.",
        )


@contextmanager
def both_sides(path: Path, ref: str) -> Iterator[Sides]:
    path = path.parent.resolve() / path.name
    repository = repository_of(path.parent)
    commit = merge_base(repository, ref)
    new = read_suite(path, Side(repository, repository))
    if not has_file(repository, commit, path):
        raise InputError(
            f"{display(path)} does not exist where this branch left {ref} (commit {commit[:10]}), "
            "so there is no baseline to read. Merge the suite first; until then, run `noworse "
            "check` without --against."
        )
    with TemporaryDirectory(prefix="noworse-", ignore_cleanup_errors=True) as scratch:
        copy = Path(scratch).resolve() / repository.name
        export(repository, commit, copy)
        changed, shared = changed_files(repository, commit, copy), share_ignored(repository, copy)
        try:
            yield Sides(
                ref=ref,
                commit=commit,
                old=read_suite(path, Side(repository, copy, tuple(shared))),
                new=new,
                shared=shared,
                changed=changed,
            )
        except InputError as error:
            raise InputError(str(error).replace(f"{display(copy)}/", f"{ref}:")) from None
