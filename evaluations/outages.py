"""Failures of what the site stands on, told apart from faults in its code."""

import errno
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass

from django.db import InterfaceError, OperationalError


@dataclass(frozen=True)
class Outage:
    status: int
    cause: str


DISK_FULL = Outage(507, "The server's disk is full or cannot be written")
NO_DATABASE = Outage(503, "The database cannot be reached")
NO_STORAGE = Outage(503, "The storage for uploads cannot be reached")

POSTGRESQL_DISK_FULL = "53100"


def outage_behind(error: BaseException) -> Outage | None:
    chain = list(causes(error))
    if any(map(_out_of_space, chain)):
        return DISK_FULL
    if any(type(each).__module__.startswith("botocore.") for each in chain):
        return NO_STORAGE
    # To SQLite, a mistake in a query is operational too.
    mistaken = any(_sqlite_code(each) == sqlite3.SQLITE_ERROR for each in chain)
    return NO_DATABASE if isinstance(error, OperationalError | InterfaceError) and not mistaken else None


def causes(error: BaseException) -> Iterator[BaseException]:
    """The error, and then each one that led to it."""
    seen: list[BaseException] = []
    current: BaseException | None = error
    while current is not None and current not in seen:
        yield current
        seen.append(current)
        current = current.__cause__ or current.__context__


def _out_of_space(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    sqlite = _sqlite_code(error) in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
    return sqlite or getattr(error, "sqlstate", None) == POSTGRESQL_DISK_FULL


def _sqlite_code(error: BaseException) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
