"""`view`: finding a run's page."""

import shutil
import zipfile
import zlib
from pathlib import Path
from tempfile import mkdtemp

from noworse.errors import InputError
from noworse.files.text import display, opening
from noworse.project.finding_runs import find_run
from noworse.records.runs import PAGE

_LARGEST_PAGE = 512 * 1024 * 1024


def find_page(path: Path) -> Path:
    """`path` is a run or a suite, as for `find_run`, or a run's page or zip."""
    with opening(path):
        path.stat()
    if path.suffix.lower() == ".zip":
        return _unzipped(path)
    if path.suffix.lower() == ".html":
        return path.absolute()
    folder = find_run(path, of_any_suite=True).folder
    if not (folder / PAGE).is_file():
        raise InputError(f"{display(folder)} has no page. Run `compare` again with --all-reports.")
    return (folder / PAGE).absolute()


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
