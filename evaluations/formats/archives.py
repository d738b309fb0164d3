"""Zips and folders, from which no path may lead out."""

import lzma
import re
import shutil
import stat
import sys
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from evaluations.errors import Invalid, Problem
from evaluations.formats import limits

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

ZipFile = zipfile.ZipFile

ZIP_START = b"PK\x03\x04"
OLD_OFFICE_START = b"\xd0\xcf\x11\xe0"
"""How .doc and .xls files begin, and also a DOCX or xlsx that has a password."""

_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, ZstdError, EOFError, RuntimeError, ValueError, OSError)
_CLUTTER = {"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini"}
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800


@contextmanager
def open_zip(path: Path, name: str) -> Iterator[ZipFile]:
    """Open a zip that is within the limits; damage found while reading it is `Invalid` too.

    Declared sizes can be trusted, because `zipfile` reads no further than they say.
    """
    limits.check_size(path, name, limits.FILE_BYTES)
    try:
        with ZipFile(path) as archive:
            entries = archive.infolist()
            if len(entries) > limits.ZIP_ENTRIES:
                raise Invalid(Problem(f"the zip has more entries than the limit of {limits.ZIP_ENTRIES:,}", name))
            if sum(entry.file_size for entry in entries) > limits.UNPACKED_BYTES:
                cause = f"the file unpacks to more than the limit of {limits.UNPACKED_BYTES // limits.MEGABYTE:,} MB"
                raise Invalid(Problem(cause, name))
            if any(entry.flag_bits & _ENCRYPTED for entry in entries):
                raise Invalid(Problem("the zip has a password; make it again without one", name))
            yield archive
    except _DAMAGE as error:
        raise Invalid(Problem(f"the file is damaged or is not what its name says ({error})", name)) from None


def unpack(path: Path, into: Path, *, name: str = "") -> Path:
    """Unpack into an empty scratch folder, and return the folder that holds the content."""
    name = name or path.name
    with open_zip(path, name) as archive:
        files = {}
        for entry in archive.infolist():
            spelled = _entry_name(entry)
            if (relative := _relative(spelled)) is None:
                raise Invalid(Problem(f"the entry {spelled!r} leads out of the zip's folder", name))
            if stat.S_ISLNK(entry.external_attr >> 16):
                raise Invalid(Problem(f"the entry {spelled!r} is a link; put the file itself in the zip", name))
            if relative.parts and not spelled.endswith(("/", "\\")) and not _is_clutter(relative):
                files[relative] = entry
        if not files:
            raise Invalid(Problem("the zip holds no files", name))
        for relative, entry in files.items():
            with archive.open(entry) as source:
                try:
                    (into / relative).parent.mkdir(parents=True, exist_ok=True)
                    with (into / relative).open("xb") as target:
                        shutil.copyfileobj(source, target)
                except OSError as error:
                    cause = f"the entry {str(relative)!r} could not be unpacked ({error.strerror or error})"
                    raise Invalid(Problem(cause, name)) from None
    tops = {relative.parts[0] for relative in files}
    return into / tops.pop() if len(tops) == 1 and all(len(relative.parts) > 1 for relative in files) else into


def list_files(folder: Path) -> list[Path]:
    """Every file in and below a folder, in order, without links and what file managers leave behind."""
    found = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return sorted(path for path in found if not _is_clutter(PurePosixPath(path.relative_to(folder).as_posix())))


def resolve(folder: Path, given: str) -> Path:
    """The file that a `file` cell names. Raises `Invalid` with a cause alone, for the caller to place."""
    outside = Invalid(f"the file {given!r} is outside the study's folder")
    if (relative := _relative(given.strip())) is None:
        raise outside
    # macOS saves an accent as a separate character, and a spreadsheet does not.
    for spelling in (str(relative), *(unicodedata.normalize(form, str(relative)) for form in ("NFC", "NFD"))):
        try:
            path = (folder / spelling).resolve()
            if not path.is_relative_to(folder.resolve()):
                raise outside
            if path.is_file():
                return path
        except (OSError, RuntimeError, ValueError):
            break
    raise Invalid(f"there is no file {given!r} in the study's folder")


def _relative(given: str) -> PurePosixPath | None:
    path = PurePosixPath(given.replace("\\", "/"))
    leaves = path.is_absolute() or any(part == ".." or re.match(r"[A-Za-z]:", part) for part in path.parts)
    return None if leaves else path


def _entry_name(entry: zipfile.ZipInfo) -> str:
    """Decode an entry's name. macOS writes UTF-8 names without the flag that says so."""
    if entry.flag_bits & _UTF8_NAME:
        return entry.filename
    try:
        return entry.filename.encode("cp437").decode()
    except UnicodeError:
        return entry.filename


def _is_clutter(path: PurePosixPath) -> bool:
    return not _CLUTTER.isdisjoint(path.parts) or path.name.startswith(("._", "~$"))
