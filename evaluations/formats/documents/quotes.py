"""Finding a quote that was copied with other spacing than the text has."""

import re

_VISIBLE = re.compile(r"[^\s\u00ad\u200b\ufeff]+")
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


def find_quote(text: str, quote: str) -> tuple[int, int] | None:
    """The span of a quote in code points, end exclusive: the first exact copy, else the first with other spacing."""
    wanted = squeezed(quote)
    if not wanted:
        return None
    if (start := text.find(quote.strip())) >= 0:
        return start, start + len(quote.strip())
    if (first := squeezed(text).find(wanted)) < 0:
        return None
    return _offset(text, first), _offset(text, first + len(wanted) - 1) + 1


def squeezed(text: str) -> str:
    """A text without its spaces, and with straight quotation marks."""
    return "".join(_VISIBLE.findall(text)).translate(_STRAIGHT_QUOTES)


def _offset(text: str, squeezed_offset: int) -> int:
    for word in _VISIBLE.finditer(text):
        if squeezed_offset < len(word[0]):
            break
        squeezed_offset -= len(word[0])
    return word.start() + squeezed_offset
