"""How much input is accepted. docs/formats.md states the same figures."""

from pathlib import Path

from evaluations.errors import Invalid, Problem

MEGABYTE = 1024 * 1024

FILE_BYTES = 1024 * MEGABYTE
UNPACKED_BYTES = 4096 * MEGABYTE
DOCUMENT_BYTES = 200 * MEGABYTE
ZIP_ENTRIES = 200_000
UPLOAD_FILES = 500
PAGES = 5_000
TEXT_LENGTH = 10_000_000
STEPS = 20_000
"""The messages, calls and results of one conversation."""
NESTING = 100
COLUMNS = 2_000
ROW_LENGTH = 64_000_000
"""Enough for the longest text with every character escaped."""
ROW_VALUES = 2_000_000
LOG_BYTES = 400 * MEGABYTE
"""Of what is taken from an import's evaluation logs, which is held until it is stored."""
READER_BYTES = 640 * MEGABYTE
"""The memory that reading a workbook, DOCX or PDF may take, and `READER_GROWTH` times the file's size more."""
READER_GROWTH = 50
OCR_BYTES = 3072 * MEGABYTE
"""The address space that OCR may take on top of that. It uses far less memory than it reserves."""
PICTURE_PIXELS = 64_000_000
BATCH_BYTES = 4 * MEGABYTE
"""How much of a table is held at a time."""
PROBLEMS = 100
"""A reader stops after this many bad rows: the rest are likely to be the same fault."""

REQUEST_BYTES = FILE_BYTES + MEGABYTE
"""One upload, with room for the form around its files."""

UPLOAD_TOO_LARGE = f"One upload can hold at most {FILE_BYTES // MEGABYTE:,} MB. Send the files in several parts."
UPLOAD_TOO_MANY = f"One upload can hold at most {UPLOAD_FILES} files. Put them in a zip."
TOO_DEEP = f"JSON is nested deeper than the limit of {NESTING} levels"
ROW_TOO_LONG = f"a row is longer than the limit of {ROW_LENGTH:,} characters or {ROW_VALUES:,} values"


def is_exceeded(refusal: Invalid) -> bool:
    """Whether a refusal is for a limit. Every such refusal names it in these words."""
    return any("than the limit of" in problem.cause for problem in refusal.problems)


def check_size(path: Path, name: str, limit: int) -> None:
    """Refuse a missing or oversized file before any of it is read."""
    if not path.is_file():
        raise Invalid(Problem("there is no such file", name))
    if path.stat().st_size > limit:
        raise Invalid(Problem(f"the file is larger than the limit of {limit // MEGABYTE:,} MB", name))
