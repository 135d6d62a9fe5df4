"""Text files, and the errors that opening any file can raise."""

import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from noworse.errors import InputError
from noworse.records.wording import suggestion

MOST_NESTING = 100
MOST_RECORD_BYTES = 64 * 1024 * 1024
MOST_UNPACKED_BYTES = 8 * 1024**3


def display(path: Path) -> str:
    """The path as the user would type it from here."""
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


@contextmanager
def opening(path: Path) -> Iterator[None]:
    """Turn a failure to read `path` into a message."""
    try:
        yield
    except FileNotFoundError:
        siblings = [file.name for file in path.parent.glob("*")]
        hint = suggestion(path.name, siblings)
        raise InputError(f"{display(path)}: no such file.{hint}") from None
    except OSError as error:
        raise InputError(f"{display(path)} cannot be read: {error.strerror or error}.") from None
    except UnicodeDecodeError:
        raise InputError(
            f"{display(path)} is not UTF-8 or UTF-16 text. Save it again with the encoding UTF-8 "
            '(in Excel: "CSV UTF-8").'
        ) from None


def encoding_of(path: Path) -> str:
    with opening(path), path.open("rb") as file:
        return json.detect_encoding(file.read(4))


def read_text(path: Path) -> str:
    with opening(path):
        return path.read_text(encoding=encoding_of(path))


def read_small_file(path: Path) -> str:
    """A file that is one value, such as a prompt or a list of tools."""
    with opening(path):
        if path.stat().st_size > MOST_RECORD_BYTES:
            raise too_large(display(path))
    return read_text(path)


def bounded_lines(path: Path, *, newline: str | None = None) -> Generator[str, None, None]:
    """A line past the limit is refused before all of it is in memory."""
    with path.open(encoding=encoding_of(path), newline=newline) as file:
        for number, line in enumerate(iter(lambda: file.readline(MOST_RECORD_BYTES + 1), ""), 1):
            if len(line) > MOST_RECORD_BYTES:
                raise too_large(f"{display(path)}, line {number}")
            yield line


def line_end_of(path: Path) -> str:
    with opening(path), path.open(encoding=encoding_of(path), newline="") as file:
        return "\r\n" if file.readline().endswith("\r\n") else "\n"


def saved_like(original: Path, text: str) -> bytes:
    """With the encoding and the line ends of `original`."""
    return text.replace("\n", line_end_of(original)).encode(encoding_of(original))


def read_bytes(path: Path) -> bytes:
    with opening(path):
        return path.read_bytes()


def too_large(where: str) -> InputError:
    return InputError(f"{where} is over the limit of 64 MB for one record. Shorten or split it.")


def too_deep(where: str) -> InputError:
    return InputError(f"{where} is nested past the limit of {MOST_NESTING} levels. Flatten it.")


def file_digest(path: Path) -> str:
    with opening(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def not_unicode(name: str, error: UnicodeEncodeError) -> InputError:
    near = error.object[max(error.start - 20, 0) : error.end + 20]
    return InputError(f"{name} holds half of a character, near {near!a}. Delete or mend it.")


def write_whole(path: Path, data: bytes) -> None:
    """A reader, or a killed writer, finds the old file or the new one, and never a part."""
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    try:
        with draft.open("xb") as file:
            with suppress(OSError):  # there is no old file, or its disk keeps no modes
                shutil.copymode(path, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
