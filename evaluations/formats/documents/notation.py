"""How a plain text writes what a document shows by its type: raised, lowered and struck text, and boxes."""

import re

TICKED, UNTICKED = "☒", "☐"
STRUCK_START, STRUCK_END = "[struck out: ", "]"

_RAISED = dict(zip("0123456789+-−–=()ni", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ⁿⁱ", strict=True))
_LOWERED = dict(zip("0123456789+-−–=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎", strict=True))
# These mean the same on the line: the ends of ordinals, and marks that are raised by nature.
_LEVEL = re.compile(r"st|nd|rd|th|ère|ème|er|re|[®™©°ºª*†‡′″,]+", re.IGNORECASE)


def struck(text: str) -> str:
    before, words, after = split_padding(text)
    return f"{before}{STRUCK_START}{words}{STRUCK_END}{after}" if words else text


def raised(text: str) -> str:
    """A superscript: ⁶ where Unicode has the characters, and otherwise ^(a+b)."""
    return text if _LEVEL.fullmatch(text.strip()) else _shifted(text, _RAISED, "^")


def lowered(text: str) -> str:
    """A subscript: ₂ where Unicode has the characters, and otherwise _(max)."""
    return _shifted(text, _LOWERED, "_")


def split_padding(text: str) -> tuple[str, str, str]:
    """The space before a text's words, the words, and the space after them."""
    words = text.strip()
    start = len(text) - len(text.lstrip())
    return text[:start], words, text[start + len(words) :]


def _shifted(text: str, forms: dict[str, str], sign: str) -> str:
    before, words, after = split_padding(text)
    if all(character in forms for character in words):
        return before + "".join(map(forms.__getitem__, words)) + after
    return f"{before}{sign}({words}){after}"
