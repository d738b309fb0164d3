"""Right-to-left text: from the order in which it stands on a line to the order in which it is read."""

import re
from dataclasses import replace

from evaluations.formats.documents.layout.tokens import Token

_RANGES = "\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
RIGHT_TO_LEFT = re.compile(f"[{_RANGES}]")
_LETTER = re.compile(rf"[^\W\d_{_RANGES}]")
_PARTS = re.compile(rf"(?P<R>[{_RANGES}]+)|(?P<N>[$€£#]?\d+(?:[.,:/٫٬-]\d+)*[%°]?)|(?P<L>[^\W\d_{_RANGES}]+)|(?P<o>.)")
_OPENING, _CLOSING = "([{«", ")]}»"


def is_right_to_left(text: str) -> bool:
    return bool(RIGHT_TO_LEFT.search(text)) and len(RIGHT_TO_LEFT.findall(text)) > len(_LETTER.findall(text))


def put_in_reading_order(pieces: list[Token | str], mirrored: bool) -> list[Token | str]:
    """Order a line's pieces, which come from left to right, or from right to left on a `mirrored` page.

    A token's characters always come from left to right.
    """
    text = "".join(piece.text for piece in pieces if isinstance(piece, Token))
    if not mirrored and not RIGHT_TO_LEFT.search(text):
        return pieces
    parts: list[Token | str] = []
    kinds = ""
    for piece in pieces[::-1] if mirrored else pieces:
        if isinstance(piece, str):
            parts.append(piece)
            kinds += "o"
            continue
        for part in _PARTS.finditer(piece.text):
            parts.append(replace(piece, text=part[0][::-1] if part["R"] else part[0]))
            kinds += str(part.lastgroup)
    if "R" not in kinds and ("L" in kinds or " " not in parts):
        return parts
    ends = kinds.strip("No")[:1] + kinds.strip("No")[-1:]
    if mirrored:
        is_reversed = ends != "LL" or is_right_to_left(text)
    else:
        is_reversed = ends == "RR" or (ends != "LL" and is_right_to_left(text))
    # What runs against the line: Latin words with the numbers after them, or else the right-to-left words.
    for against in re.finditer("L([LNo]*[LN])?" if is_reversed else "R([RNo]*R)?", kinds):
        parts[against.start() : against.end()] = parts[against.start() : against.end()][::-1]
    return _with_brackets_turned(parts[::-1] if is_reversed else parts)


def _with_brackets_turned(parts: list[Token | str]) -> list[Token | str]:
    """Make each bracket face its words. Files differ in whether they record its shape or its meaning."""
    texts = ["", *(part if isinstance(part, str) else part.text for part in parts), ""]
    for before, part, after in zip(texts, parts, texts[2:], strict=False):
        if isinstance(part, Token) and len(part.text) == 1 and (place := (_OPENING + _CLOSING).find(part.text)) >= 0:
            opens, closes = after[:1].isalnum(), before[-1:].strip() != ""
            if opens != closes:
                part.text = (_OPENING if opens else _CLOSING)[place % len(_OPENING)]
    return parts
