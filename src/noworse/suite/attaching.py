"""`attach`: from a column of paths to the files that an arm is sent."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from unicodedata import normalize

from noworse.errors import InputError
from noworse.files.values import as_list
from noworse.records.arms import Arm
from noworse.records.attachments import MOST_BYTES, Attachment, Files
from noworse.records.cases import Case, CaseSet
from noworse.records.nested import value_in
from noworse.records.notices import Notice, warning
from noworse.records.wording import quoted
from noworse.suite.config import ArmConfig
from noworse.suite.parts import Api, Part, translated
from noworse.suite.suite_file import Suite
from noworse.suite.turns import Message

_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF.{4}WEBP",
    "application/pdf": rb"%PDF-",
}
_IMAGE_PATH = r"""(?i)\.(png|jpe?g|gif|webp)(["']\s*\])?\s*$"""
_PDF_PATH = r"""(?i)\.pdf(["']\s*\])?\s*$"""
_TOO_LARGE = f"over the limit of {MOST_BYTES / 1e6:g} MB for a case. Scale down, or split the case"


def with_attachments(suite: Suite, cases: CaseSet) -> CaseSet:
    """With the files of every column that an arm attaches. Those of a git ref are never sent."""
    if suite.place.is_old:
        return cases
    candidates = (suite.config.candidates or {}).items()
    arms: dict[tuple[str, ...], ArmConfig | None] = {("baseline",): suite.config.baseline}
    arms |= {("candidates", name): arm for name, arm in candidates}
    attached: dict[str, dict[str, Files]] = {}
    for key, arm in arms.items():
        column = arm and arm.attach and attach_column(cases, arm.attach, suite.at((*key, "attach")))
        if column and column not in attached:
            own = attached[column] = {}
            for row, cell in enumerate(cases.table[column]):
                if cell and cell not in own:
                    own[cell] = _read_files(cell, suite.place.home, cases.table.at(row))
            if not any(own.values()):
                raise InputError(f"{suite.at((*key, 'attach'))}: {quoted(column)} names no file.")
    return replace(cases, attached=attached) if attached else cases


def attach_column(cases: CaseSet, written: str, where: str) -> str:
    column = cases.table.require(written, "for `attach`")
    if not cases.is_input(column):
        raise InputError(f"{where}: {quoted(column)} is no input column.")
    return column


def files_of_case(arm: Arm, case: Case) -> Files:
    """Always today's, even for a git ref's arm that names a column which today's arms do not."""
    if arm.attach is None:
        return ()
    if arm.attach in case.files:
        return case.files[arm.attach]
    return _read_files(value_in(case.inputs, arm.attach) or "", arm.place.home, f"Case {case.id}")


def files_of_examples(arm: Arm) -> list[Files]:
    """They are part of the arm, so a git ref has its own."""
    place, found = arm.place, []
    for number, example in enumerate(arm.examples, 1):
        cell = (arm.attach and value_in(example, arm.attach)) or ""
        is_shared = any(map(place.is_ignored, _names(cell)))
        where = f"Example {number} of arm {quoted(arm.name)}"
        found.append(_read_files(cell, place.home if is_shared else place.folder, where))
    return found


def with_files(turns: list[Message], files: Files, api: Api | None, what: str) -> list[Message]:
    """They open the user's last turn, since both vendors advise files before the question."""
    has_own_turn = turns[-1]["role"] == "user"
    earlier, last = (turns[:-1], turns[-1]) if has_own_turn else (turns, {"role": "user"})
    said = last.get("content") or []
    parts = [*map(_part, files), *(said if isinstance(said, list) else [said])]
    return [*earlier, last | {"content": translated(parts, "user", api or "chat", what)}]


def unsent_warnings(cases: CaseSet, arms: Sequence[Arm]) -> Iterator[Notice]:
    attached, home = {arm.attach for arm in arms}, arms[0].place.home
    for column in (column for column in cases.input_columns if column not in attached):
        cells = cases.inputs[column].filter(cases.inputs[column] != "")
        are_images = cells.str.contains(_IMAGE_PATH)
        paths = cells.filter(are_images | cells.str.contains(_PDF_PATH))
        if len(paths) <= len(cells) / 2:
            continue
        # A PDF's name may well be only the source of a passage.
        if are_images.any() or any(_is_there(home / name) for name in _names(paths[0])):
            yield warning(
                "files_not_sent",
                f"The column {quoted(column)} names files, such as {quoted(paths[0], 40)}, and no "
                f"arm sends them. Add `attach: {column}` to the baseline.",
            )


def _is_there(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # too long to be a name
        return False


def _part(file: Attachment) -> Part:
    """Without the file's name, which may give the answer away."""
    if file.media_type == "application/pdf":
        return {"type": "file", "file": {"filename": "file.pdf", "file_data": file.data_url()}}
    return {"type": "image_url", "image_url": {"url": file.data_url(), "detail": "auto"}}


def _names(cell: str) -> list[str]:
    listed = as_list(cell)
    names = (name.strip().replace("\\", "/") for name in ([cell] if listed is None else listed))
    return list(filter(None, names))


def _read_files(cell: str, folder: Path, where: str) -> Files:
    files = tuple(_read_file(name, folder, where) for name in _names(cell))
    if sum(file.size for file in files) > MOST_BYTES:
        raise InputError(f"{where}: its files together are {_TOO_LARGE}.")
    return files


def _read_file(name: str, folder: Path, where: str) -> Attachment:
    def refusal(problem: str) -> InputError:
        return InputError(f"{where}: {quoted(name, 100)} {problem}.")

    if re.match(r"https?://|data:", name):
        raise refusal("is an address. Save the file in the suite's folder, and give its path")
    try:
        # A Mac may save the accents of a name apart from their letters.
        spellings = (folder / normalize(form, name) for form in ("NFC", "NFD"))
        path = next(filter(Path.exists, [folder / name, *spellings]), folder / name).resolve()
        if not path.is_relative_to(folder.resolve()):
            raise refusal("leads out of the suite's folder. Copy the file into it")
        if not path.is_file():
            raise refusal('is no file in the suite\'s folder. Write several as ["a.png", "b.png"]')
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except InputError:  # which is a ValueError too
        raise
    except (OSError, ValueError, RuntimeError) as error:
        raise refusal(f"cannot be read: {getattr(error, 'strerror', error)}") from None
    if len(data) > MOST_BYTES:
        raise refusal(f"is {_TOO_LARGE}")
    media_type = next((kind for kind, start in _SIGNATURES.items() if re.match(start, data)), None)
    if media_type is None:
        is_pointer = data.startswith(b"version https://git-lfs")
        fix = "Run `git lfs pull`" if is_pointer else "Convert it"
        raise refusal(f"is not a PNG, JPEG, WebP, GIF or PDF. {fix}")
    digest = sha256(data).hexdigest()
    return Attachment(name=name, path=path, media_type=media_type, size=len(data), digest=digest)
