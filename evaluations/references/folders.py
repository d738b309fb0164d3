"""The folder that the operator names for an export or a reference set."""

from pathlib import Path
from tempfile import TemporaryFile

from evaluations.errors import Invalid, Problem


def prepare_folder(folder: Path, what: str) -> None:
    """Make the operator's folder. One that is in use or unwritable is refused before anything is logged or numbered."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise Invalid(Problem(f"{what} needs a new or empty folder", str(folder)))
    folder.mkdir(parents=True, exist_ok=True)
    TemporaryFile(dir=folder).close()
