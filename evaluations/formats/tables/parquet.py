"""Parquet files. Values keep their types as in JSON: a struct or a map is a record, and a date is ISO text."""

import math
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, time, timedelta
from pathlib import Path
from typing import Any

from evaluations.errors import Invalid, Problem
from evaluations.formats import limits
from evaluations.formats.isolation import Reader, TooLarge
from evaluations.formats.sizes import batches_by_size, size_of
from evaluations.formats.spool import Spool
from evaluations.formats.tables.table import Row, Table, check_width, column_name, valid_rows
from evaluations.formats.text import unstorable

_READER = Reader()
_ROWS_AT_ONCE = 2_000
_TOO_LARGE = f"its cells hold more than the limit of {limits.UNPACKED_BYTES // limits.MEGABYTE:,} MB"


def read_parquet(path: Path, name: str) -> Table:
    """Read a file in a child process, since a small one can unpack to any size. Its rows wait in a temporary file."""
    spool = Spool()
    try:
        first, *places, last = (spool.add(part) for part in _READER.stream(_read_parts, path, name))
    except TooLarge as error:
        raise Invalid(Problem(f"{error}; save it with smaller row groups, or as JSON Lines", name)) from None
    rows = lambda: valid_rows(row for place in places for row in spool.get(place))  # noqa: E731
    return Table(name, spool.get(first), rows, spool.get(last))


def _read_parts(path: Path, name: str) -> Iterator[Any]:
    """The columns, then the rows in batches, then the notes."""
    # It takes 0.2 s and 50 MB to load, which only the child that reads a Parquet file should pay.
    import pyarrow.parquet

    # The default pool reserves more address space than the child may have.
    pyarrow.set_memory_pool(pyarrow.system_memory_pool())
    binary: set[str] = set()
    try:
        with pyarrow.parquet.ParquetFile(path, buffer_size=limits.MEGABYTE, pre_buffer=False) as file:
            columns = _columns(file.schema_arrow.names, name)
            yield columns
            yield from batches_by_size(_rows(file, columns, binary, name), _ROWS_AT_ONCE)
    except MemoryError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise Invalid(Problem(f"this is not a readable Parquet file ({str(error)[:200]})", name)) from None
    yield tuple(f"{name}: binary data in {column!r}, such as pictures, was left out." for column in sorted(binary))


def _columns(spellings: list[str], name: str) -> dict[str, str]:
    check_width(len(spellings), name)
    if cause := unstorable(spellings):
        raise Invalid(Problem(cause, name))
    columns: dict[str, str] = {}
    for place, given in enumerate(spellings, 1):
        spelling = given.strip() if column_name(given) else f"Column {place}"
        if (column := column_name(spelling)) in columns:
            raise Invalid(Problem(f"{columns[column]!r} and {spelling!r} name the same column; rename one", name))
        columns[column] = spelling
    return columns


def _rows(file: Any, columns: dict[str, str], binary: set[str], name: str) -> Iterator[Row | Problem]:
    groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
    room, number = limits.UNPACKED_BYTES, 0
    # Every cell takes a pointer, even if the file packs a billion of them into a few bytes.
    if max(sum(group.total_byte_size for group in groups), 8 * file.metadata.num_rows * len(columns)) > room:
        raise Invalid(Problem(_TOO_LARGE, name))
    for index, group in enumerate(groups):
        at_once = limits.BATCH_BYTES * group.num_rows // max(group.total_byte_size, 1)
        for batch in file.iter_batches(min(max(at_once, 1), 256), [index], use_threads=False):
            if (room := room - batch.nbytes) < 0:
                raise Invalid(Problem(_TOO_LARGE, name))
            arrays = zip(batch.columns, columns.values(), strict=True)
            lists = [[_plain(value, spelling, binary) for value in _values(array)] for array, spelling in arrays]
            for values in zip(*lists, strict=True):
                number += 1
                if cause := limits.ROW_TOO_LONG if size_of(values) > limits.ROW_LENGTH else unstorable(list(values)):
                    yield Problem(cause, name, number)
                elif any(value is not None and value != "" for value in values):
                    yield Row(number, dict(zip(columns, values, strict=True)))


def _values(array: Any) -> Any:
    kind = str(array.type)
    if kind == "float":
        # By way of its digits, or a 32-bit 0.1 would be 0.10000000149.
        array = array.cast("string").cast("double")
    elif kind.startswith(("timestamp[ns", "duration[ns")):
        # Python keeps microseconds. A time with a zone is stored in UTC.
        array = array.cast(f"{kind.partition('[')[0]}[us]", safe=False)
    return array.to_pylist(maps_as_pydicts="strict")


def _plain(value: Any, column: str, binary: set[str]) -> Any:
    """A value as JSON would hold it. A column with bytes that are not text is added to `binary`."""
    match value:
        case None | str() | int():
            return value
        case float():
            return value if math.isfinite(value) else None
        case dict():
            return {str(_plain(key, column, binary)): _plain(part, column, binary) for key, part in value.items()}
        case list() | tuple():
            return [_plain(part, column, binary) for part in value]
        case bytes():
            # Older writers do not mark their strings as such.
            with suppress(UnicodeError):
                if 0 not in value:
                    return value.decode()
            binary.add(column)
            return None
        case date() | time():
            return value.isoformat()
    return value.total_seconds() if isinstance(value, timedelta) else str(value)
