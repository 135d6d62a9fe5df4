"""`view`: finding a run's page."""

import shutil
import zipfile
import zlib
from pathlib import Path
from tempfile import mkdtemp

from noworse.errors import InputError
from noworse.files.text import display, opening
from noworse.project.run_record import read_record
from noworse.project.state import State
from noworse.records.runs import PAGE

_LARGEST_PAGE = 512 * 1024 * 1024


def find_page(path: Path) -> Path:
    """`path` is a run's folder or its zip, or a suite or its folder, for the last run there."""
    with opening(path):
        path.stat()
    if path.suffix.lower() == ".zip":
        return _unzipped(path)
    folder = path if path.is_dir() else path.parent
    if path.suffix.lower() == ".html":
        return path.absolute()
    runs = reversed(State(folder).runs())
    for run in (folder, *runs) if path.is_dir() else (run for run in runs if _is_of(run, path)):
        if (run / PAGE).is_file():
            return (run / PAGE).absolute()
        if (run / "result.json").is_file():
            raise InputError(f"{display(run)} has no page. Run `compare` again with --all-reports.")
    raise InputError(
        f"{display(path.absolute())} has no run. Run `noworse check` first; or, after --out, name "
        "that folder."
    )


def _is_of(run: Path, suite: Path) -> bool:
    record = read_record(run)
    return record is not None and Path(record.suite).name == suite.name


def _unzipped(archive: Path) -> Path:
    try:
        with opening(archive), zipfile.ZipFile(archive) as members:
            pages = [member for member in members.infolist() if Path(member.filename).name == PAGE]
            if len(pages) != 1 or pages[0].file_size > _LARGEST_PAGE:
                raise InputError(
                    f"{display(archive)} does not hold one run. Unpack it, and name a run's folder."
                )
            page = Path(mkdtemp(prefix="noworse-")) / PAGE
            with members.open(pages[0]) as source, page.open("wb") as copy:
                shutil.copyfileobj(source, copy)
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError(
            f"{display(archive)} cannot be unpacked ({error}). Download it again."
        ) from None
    return page
