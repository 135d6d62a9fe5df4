"""An image or a PDF that belongs to a case. Its bytes are read only when they are needed."""

from base64 import b64encode
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from noworse.errors import InputError
from noworse.records.wording import quoted

MOST_BYTES = 20_000_000
"""Of one case's files. As base64, they then fit the smallest limit on a request, 32 MB."""


@dataclass(frozen=True, kw_only=True)
class Attachment:
    name: str
    """As the case has it."""
    path: Path = field(compare=False)
    media_type: str
    size: int
    digest: str

    def base64(self) -> str:
        """Other bytes must never pass under this digest."""
        data = b""
        with suppress(OSError):
            if self.path.is_file() and self.path.stat().st_size == self.size:
                data = self.path.read_bytes()
        if sha256(data).hexdigest() != self.digest:
            raise InputError(f"{quoted(self.name)} changed while it was in use. Run again.")
        return b64encode(data).decode()

    def data_url(self) -> str:
        return f"data:{self.media_type};base64,{self.base64()}"


Files = tuple[Attachment, ...]


def digests(files: Iterable[Attachment]) -> str:
    return " ".join(file.digest for file in files)
