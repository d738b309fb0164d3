"""The random strings in links and tokens. They are too long to guess, so a fast digest keeps them safe."""

import hashlib
import re
from secrets import token_hex


def new_secret() -> str:
    """Make a secret in hexadecimal, so that a double click selects it whole and no command takes it for an option."""
    return token_hex(20)


def holds_secret(content: bytes) -> bool:
    """Whether it has anything that `new_secret` could have made."""
    return re.search(rb"(?<![0-9a-f])[0-9a-f]{40}(?![0-9a-f])", content) is not None


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
