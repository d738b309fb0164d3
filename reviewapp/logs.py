"""Logs as JSON Lines that hold nothing of a study and no credential.

An exception's words can quote a row, and a message's arguments a path or a text. So a line has the message's fixed
wording, its numbers and ids, and each exception's type, code and frames.
"""

import errno
import json
import logging
import re
import traceback
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from evaluations.outages import causes

# For libraries that put a request's path into the wording itself.
PATH_OR_SECRET = re.compile(r"(?<![\w.])/\S+|[0-9a-f]{40}")
LEFT_OUT = "…"


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": PATH_OR_SECRET.sub(LEFT_OUT, _message(record)),
            # Fields that our own code vouches for, given as `extra={"ours": {…}}`.
            **getattr(record, "ours", {}),
        }
        if match := getattr(getattr(record, "request", None), "resolver_match", None):
            line |= {"method": record.request.method, "route": match.route}  # type: ignore[attr-defined]
        if status := getattr(record, "status_code", None):
            line["status"] = status
        if record.exc_info and record.exc_info[1]:
            line["errors"] = [
                {"type": _kind(error), "frames": list(_frames(error))} for error in causes(record.exc_info[1])
            ]
        return json.dumps(line, ensure_ascii=False)


def _message(record: logging.LogRecord) -> str:
    if record.name.startswith("django.security.") or not isinstance(record.msg, str):
        return LEFT_OUT  # The wording is an exception's. The logger's name says what happened.
    given = record.args or ()
    safe = {name: _safe(given[name]) for name in given} if isinstance(given, dict) else tuple(map(_safe, given))
    try:
        return record.msg % safe if safe else record.msg
    except (TypeError, ValueError):
        return record.msg


def _safe(value: object) -> object:
    if isinstance(value, BaseException):
        return _kind(value)
    return value if isinstance(value, int | float | UUID) else LEFT_OUT


def _kind(error: BaseException) -> str:
    code = getattr(error, "sqlstate", None) or getattr(error, "sqlite_errorname", None)
    if isinstance(error, OSError) and error.errno:
        code = errno.errorcode.get(error.errno)
    return f"{type(error).__module__}.{type(error).__qualname__}" + (f" ({code})" if code else "")


def _frames(error: BaseException) -> Iterator[str]:
    for frame, line in traceback.walk_tb(error.__traceback__):
        yield f"{frame.f_globals.get('__name__')}:{line} in {frame.f_code.co_name}"
