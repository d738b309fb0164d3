"""Writes ordered tokens out as a page's text, with each word's offsets and box."""

from collections.abc import Sequence

from evaluations.formats.documents.extraction import Page, Word
from evaluations.formats.documents.layout.paragraphs import SOFT_HYPHEN
from evaluations.formats.documents.layout.tokens import UNSPACED, Box, Token, enclose
from evaluations.formats.documents.notation import STRUCK_END, STRUCK_START


def write_page(width: float, height: float, pieces: Sequence[Token | str]) -> Page:
    """A string among the pieces, even an empty one, ends a word."""
    texts: list[str] = []
    words: list[tuple[int, int, Box, bool]] = []
    length, is_struck, between, is_parted = 0, False, "", True
    for piece in pieces:
        if isinstance(piece, str):
            between, is_parted = piece if piece == "\n" else between + piece, True
            continue
        between = between if texts else between.lstrip("\n")
        ends = is_struck and (not piece.struck or between.strip(" ") != "")
        starts = piece.struck and (ends or not is_struck)
        before = STRUCK_END * ends + between + STRUCK_START * starts
        text = piece.text.replace(SOFT_HYPHEN, "-")
        start, length = length + len(before), length + len(before) + len(text)
        if is_parted or before or UNSPACED.match(text) or UNSPACED.match(texts[-1][-1]):
            words.append((start, length, piece.box, piece.doubtful))
        else:
            start, _, box, doubtful = words[-1]
            words[-1] = start, length, enclose([box, piece.box]), doubtful or piece.doubtful
        texts.append(before + text)
        is_struck, between, is_parted = piece.struck, "", False
    placed = (Word(start, end, *_fractions(box, width, height), doubtful) for start, end, box, doubtful in words)
    return Page(width, height, "".join(texts) + STRUCK_END * is_struck, tuple(placed))


def _fractions(box: Box, width: float, height: float) -> tuple[float, float, float, float]:
    edges = box.left / width, box.top / height, box.right / width, box.bottom / height
    left, top, right, bottom = [0.0 if edge < 0 else 1.0 if edge > 1 else int(edge * 1e4 + 0.5) / 1e4 for edge in edges]
    return left, top, right, bottom
