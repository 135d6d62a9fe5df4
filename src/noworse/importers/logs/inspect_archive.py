"""Inspect's `.eval` file: a ZIP archive of JSON members, packed with Zstandard."""

import sys
import zipfile
import zlib
from copy import copy
from pathlib import Path
from typing import Any

from noworse.errors import InputError
from noworse.files.text import MOST_RECORD_BYTES, MOST_UNPACKED_BYTES, display, opening, too_large
from noworse.importers.logs.inspect_ai import TOOL, read_samples
from noworse.importers.logs.parsing import damaged, decode_log
from noworse.importers.logs.shape import LoggedArm

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_ZSTANDARD = 93
_HEADERS = ("header.json", "_journal/start.json")
# zipfile raises RuntimeError for a password or an unknown method, and ValueError for a bad offset.
_DAMAGE = (zipfile.BadZipFile, zstd.ZstdError, zlib.error, EOFError, RuntimeError, ValueError)


def read_archive(path: Path) -> LoggedArm:
    name = display(path)
    with opening(path):
        try:
            archive = zipfile.ZipFile(path)
        except _DAMAGE:
            raise damaged(name, TOOL, "it is cut short, or no ZIP archive") from None
        with archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
                raise InputError(f"{name} unpacks past the limit of 8 GB. Run fewer samples a log.")
            # A sample that was run again is appended under the same name, and the last one counts.
            members = {member.filename: member for member in archive.infolist()}
            header = next(filter(None, map(members.get, _HEADERS)), None)
            if header is None:
                raise damaged(name, TOOL, "it has no header.json")
            samples = (
                (inner, _decoded(archive, member, name))
                for inner, member in members.items()
                if inner.startswith("samples/") and inner.endswith(".json")
            )
            return read_samples(name, _decoded(archive, header, name), samples)


def _decoded(archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str) -> Any:
    where = f"{name}, {member.filename}"
    if member.file_size > MOST_RECORD_BYTES:
        raise too_large(where)
    try:
        text = _unpacked(archive, member).decode()
    except _DAMAGE:
        raise damaged(where, TOOL, "it cannot be unpacked") from None
    return decode_log(text, where)


def _unpacked(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.compress_type != _ZSTANDARD:
        with archive.open(member) as file:
            return file.read(member.file_size)
    # zipfile stops after the first Zstandard frame even in 3.14, so it only hands over the bytes.
    packed: Any = copy(member)
    packed.compress_type, packed.file_size = zipfile.ZIP_STORED, member.compress_size
    packed.CRC = None
    with archive.open(packed) as frames, zstd.open(frames) as unpacking:
        data = unpacking.read(member.file_size)
    if zlib.crc32(data) != member.CRC:
        raise zipfile.BadZipFile
    return data
