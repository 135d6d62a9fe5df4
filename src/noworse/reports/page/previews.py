"""A case's files as a page shows them: inside the page, so that it asks for nothing."""

from contextlib import suppress
from typing import NamedTuple

from noworse.errors import InputError
from noworse.records.attachments import MOST_BYTES, Attachment
from noworse.records.cases import CaseSet


class Preview(NamedTuple):
    name: str
    digest: str


class Previews:
    """The files that are asked for first get the room. Any other is shown by its name."""

    def __init__(self, cases: CaseSet) -> None:
        self._cases, self._room = cases, MOST_BYTES
        self.urls: dict[str, str] = {}
        """By digest."""

    def of(self, row: int) -> list[Preview]:
        files = self._cases[row].all_files if self._cases.attached else ()
        for file in files:
            self._keep(file)
        return [Preview(file.name, file.digest) for file in files]

    def _keep(self, file: Attachment) -> None:
        if file.digest not in self.urls and file.size <= self._room:
            with suppress(InputError):  # it has changed since the run
                self.urls[file.digest] = file.data_url()
                self._room -= file.size
