"""The smallest pieces of a drawing: text that shows, text that does not, and JSON's escapes."""

import re
from html import escape

from evaluations.conversations.json_nodes import unescape

_LONE_RETURN = re.compile("\r(?!\n)")
_ESCAPE = re.compile(r"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\u\w{4}|\\.")
_HTML_PIECE = re.compile(r"(<[^>]*>)|(&[^;]+;)|[^<&]+")


def shown(text: str) -> str:
    """Text that reaches the DOM as it is. A parser would turn a raw CR into LF, and a CR alone breaks no line."""
    html = escape(text, quote=False)
    return _LONE_RETURN.sub("\r<br>", html).replace("\r", "&#13;") if "\r" in html else html


def unseen(text: str) -> str:
    return f"<i>{shown(text)}</i>" if text else ""


def attribute(value: str) -> str:
    """A value for an attribute, in which no masked name is found to be drawn as a pill."""
    return escape(value).replace("[", "&#91;").replace("\r", "&#13;")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def with_escapes(html: str, written: str) -> str:
    """Turn a drawing of what a JSON string spells into one of the string as it is `written`, which looks the same."""
    # Last first: where each escape stands in what is spelled, and how it is written.
    escapes, shorter = [], 0
    for found in _ESCAPE.finditer(written):
        escapes.append((found.start() - shorter, found[0]))
        shorter += len(found[0]) - 1
    if not escapes:
        return html
    escapes.reverse()
    pieces: list[str] = []
    at = 0
    for piece in _HTML_PIECE.finditer(html):
        characters = () if piece[1] else [piece[2]] if piece[2] else piece[0]
        done = 0
        while escapes and escapes[-1][0] < at + len(characters):
            place, spelling = escapes.pop()
            pieces += ("".join(characters[done : place - at]), _escape(spelling))
            done = place - at + 1
        pieces.append(piece[1] or "".join(characters[done:]))
        at += len(characters)
    return "".join(pieces)


def _escape(spelling: str) -> str:
    return f'<span data-shows="{attribute(unescape(spelling).replace(chr(0), "?"))}">{unseen(spelling)}</span>'
