"""Files as they were handed in, with zips opened, sorted into tables, documents and other tools' files."""

import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from evaluations.errors import Invalid, Problem
from evaluations.formats import cells, documents, foreign, limits, tables
from evaluations.formats.archives import list_files, resolve, unpack
from evaluations.importers.definition import FILE, is_study_folder
from evaluations.importers.sources import COLUMN_NAMES, TABLES
from evaluations.scratch import scratch_folder

# These cannot be read. They become cases all the same, so that the failure is seen and the file can be replaced.
_DOCUMENTS = (*documents.SUFFIXES, ".doc", ".odt", ".rtf")
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff")
_TABLES = (*tables.SUFFIXES, ".ndjson", ".xls")


class Documents:
    """The documents and pictures that came along, by their paths inside `folder`. `names` can be cases' documents."""

    def __init__(self, folder: Path, paths: Sequence[Path] = ()) -> None:
        self.folder = folder
        self.paths = dict.fromkeys(path.relative_to(folder).as_posix() for path in paths)
        self.names = [name for name in self.paths if name.lower().endswith(_DOCUMENTS)]
        self._by_spelling: dict[str, set[str]] = defaultdict(set)
        for name in self.paths:
            path = PurePosixPath(name)
            for spelling in (name, path.name, path.stem, str(path.with_suffix(""))):
                self._by_spelling[cells.folded(spelling)].add(name)
        self._stems = Counter(map(without_suffix, self.names))

    def __len__(self) -> int:
        return len(self.names)

    def find(self, name: str | None) -> str | None:
        """The file that a cell means, whatever its letter case, with or without its folders or its suffix."""
        if (given := (name or "").replace("\\", "/")) in self.paths:
            return given
        parts = given.split("/")
        for start in range(len(parts)) if self.paths and ".." not in parts else ():
            if len(found := self._by_spelling.get(cells.folded("/".join(parts[start:])), set())) == 1:
                return next(iter(found))
        return None

    def key(self, name: str) -> str:
        """The key of a case that is named after its document."""
        name = name.replace("\\", "/")
        name = name.rpartition("/")[2] if re.match(r"/|[A-Za-z]:", name) else name
        return stem if self._stems[stem := without_suffix(name)] < 2 else name

    def without_pictures(self) -> list[str]:
        return [name for name in self.names if not name.lower().endswith(_PICTURES)]


def without_suffix(name: str) -> str:
    """A document's name without its suffix. Any other name stays whole."""
    return name.rpartition(".")[0] or name if name.lower().endswith(_DOCUMENTS) else name


def is_file(folder: Path | None, name: str) -> bool:
    try:
        return bool(folder and resolve(folder, name))
    except Invalid:
        return False


@dataclass(frozen=True)
class SortedFiles:
    documents: Documents
    tables: list[Path] = field(default_factory=list)
    foreign: list[Path] = field(default_factory=list)
    # What a zip held besides.
    unread: list[Path] = field(default_factory=list)


@contextmanager
def sort_files(paths: Sequence[Path], all_tables: bool = False) -> Iterator[SortedFiles]:
    """Sort files into tables, documents and other tools' files.

    `all_tables` is for a caller who has said which table the files are.
    """
    with scratch_folder() as scratch:
        gathered = Path(scratch, "documents")
        gathered.mkdir()
        by_kind, kept = SortedFiles(Documents(gathered)), []
        for number, path in enumerate(paths):
            for file, name in _opened(path, Path(scratch, str(number))):
                suffix, loose = file.suffix.lower(), file == path
                is_table = suffix == ".txt" and loose and (all_tables or _has_header(file))
                if suffix in (*_DOCUMENTS, *_PICTURES) and not is_table:
                    kept.append(_gather(file, gathered / name, path))
                elif not all_tables and suffix in (*_TABLES, ".eval", "") and foreign.recognise(file):
                    by_kind.foreign.append(file)
                elif suffix in (*_TABLES, ".txt"):
                    by_kind.tables.append(file)
                elif loose:
                    readable = ", ".join((*tables.SUFFIXES, *documents.SUFFIXES, ".eval", ".zip"))
                    raise Invalid(Problem(f"this kind of file cannot be read; these can: {readable}", file.name))
                else:
                    by_kind.unread.append(file)
        yield SortedFiles(Documents(gathered, kept), by_kind.tables, by_kind.foreign, by_kind.unread)


def _opened(path: Path, scratch: Path) -> list[tuple[Path, str]]:
    if is_study_folder(path):
        raise Invalid(Problem(f"this has a {FILE}, so it is a whole study; import it by itself, as one", path.name))
    if not path.is_dir():
        limits.check_size(path, path.name, limits.FILE_BYTES)
        if path.suffix.lower() != ".zip":
            return [(path, path.name)]
        scratch.mkdir()
        path = unpack(path, scratch)
    return [(file, file.relative_to(path).as_posix()) for file in list_files(path)]


def _gather(file: Path, target: Path, came_in: Path) -> Path:
    """Copy a document into the import's folder.

    `file` cells may lead only into one folder, so documents from several places are brought together.
    """
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with file.open("rb") as source, target.open("xb") as copy:
            shutil.copyfileobj(source, copy)
    except (FileExistsError, NotADirectoryError):
        raise Invalid(Problem(f'two documents are named "{target.name}"; rename one', came_in.name)) from None
    return target


def _has_header(path: Path) -> bool:
    """Whether a .txt file is a table. A spreadsheet saved as text is a .txt too."""
    with path.open("rb") as file:
        lines = file.read(2_000).replace(b"\0", b"").decode("ascii", "ignore").splitlines()
    names = {tables.column_name(cell) for line in lines[:1] for cell in re.split("[,;\t]", line)}
    return path.stem.lower() in TABLES or len(names & {"id", *COLUMN_NAMES}) > 1
