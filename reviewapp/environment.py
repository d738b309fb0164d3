"""Reading the operator's variables. A bad value is named before anything starts."""

import os
import re
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import dj_database_url
from django.core.exceptions import ImproperlyConfigured


def secret(name: str) -> str:
    """Read a variable exactly as it was given, since a password may end in a space."""
    return os.environ.get(name, "")


def text(name: str, default: str = "") -> str:
    return secret(name).strip() or default


def matching(name: str, pattern: str, wanted: str, default: str = "") -> str:
    value = text(name, default)
    if value and not re.fullmatch(pattern, value):
        raise ImproperlyConfigured(f"{name} must be {wanted}.")
    return value


def amount(name: str, default: float, most: int = 1_000_000) -> float:
    with suppress(ValueError):
        if 0 < (value := float(text(name) or default)) <= most:
            return value
    raise ImproperlyConfigured(f"{name} must be a number above 0, and at most {most:,}.")


def postgresql(name: str) -> dict[str, Any] | None:
    """Django's description of the database that the variable names, if it is set."""
    if not (url := text(name)):
        return None
    with suppress(ValueError):
        if url.startswith(("postgresql://", "postgres://")):
            return dict(dj_database_url.parse(url))
    raise ImproperlyConfigured(f"{name} must look like postgresql://user:password@host:5432/name.")


def stored_secret(path: Path) -> str:
    if not path.exists():
        # Linking a finished file lets processes that start together agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as new, suppress(FileExistsError):
            new.write(secrets.token_urlsafe(50))
            new.flush()
            os.fsync(new.fileno())
            os.link(new.name, path)
    return path.read_text()
