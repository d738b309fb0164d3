"""A text without the differences that retyping makes, and its digest."""

import hashlib
import unicodedata


def normalise_text(text: str) -> str:
    """Strip a text of the differences that retyping makes: compatibility forms, letter case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def digest(plain_text: str) -> str:
    return hashlib.sha256(plain_text.encode(errors="replace")).hexdigest()[:20]
